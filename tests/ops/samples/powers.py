import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record

POSITIVE = T(2, 3, low=0.5)

for name in ["reciprocal", "sqrt", "rsqrt"]:
    record(f"fl.{name}", S(POSITIVE), complex=True)
record(
    "fl.pow",
    S(POSITIVE, T(3)),
    S(T(3), 3),
    S(POSITIVE, -0.5),
    S(POSITIVE, 1.7),
    S(2, T(3)),
    Kink(T.of([0, 0, 0]), T.of([0, 1, 2])),
    S(T.of([[-1], [0], [1], [3]], dtype="int32"), T.of([-3, 0, 2, 65], dtype="int32")),
    Bad(fl.DomainError, "negative power", index(2, high=3), -1),
    Bad(fl.ArgumentError, "input or exponent must be a tensor", 2, 3),
    complex=True,
)
record("fl.square", S(T(2, 3)))
record("fl.float_power", S(POSITIVE, T(3, dtype="float64")), S(T(3, low=0, dtype="float64"), 0.1))
record("fl.hypot", S(T(2, 3), T(3)), Kink(T.of([3e30]), T.of([4e30])))
