from math import inf

import functorch_lite as fl
from tests.records import Bad, S, T, record

INTEGERS = T.of([7, -7, 6, 0], dtype="int64"), T.of([[2], [-3]], dtype="int64")
BY_ZERO = T.of([6, 6], dtype="int64"), T.of([3, 0], dtype="int64")
ZERO_DIVISION = Bad(fl.DomainError, "divisor is 0", *BY_ZERO)
EXTREMES = T.of([1, -1, inf, 0], constant=True), T.of([[inf], [0], [0.1]], constant=True)

record("fl.true_divide", S(T(2, 3), T(3, low=1)), complex=True)
record(
    "fl.div",
    S(T(2, 3), T(3, low=1)),
    S(T(2, 3, low=-9, high=9), T(3, low=1), rounding_mode="trunc"),
    S(*INTEGERS, rounding_mode="trunc"),
    S(*INTEGERS, rounding_mode="floor"),
    Bad(fl.DomainError, "divisor is 0", *BY_ZERO, rounding_mode="trunc"),
    Bad(fl.ArgumentError, "'ceil'", T(2), T(2), rounding_mode="ceil"),
)
record(
    "fl.floor_divide",
    S(T(2, 3, low=-9, high=9, constant=True), T(3, low=1, constant=True)),
    S(*INTEGERS),
    S(*EXTREMES).with_nan(),
    ZERO_DIVISION,
)
for name in ["remainder", "fmod"]:
    floats = S(T(2, 3, low=-9, high=9), T.of([1.5, -2.5, 3]))
    record(f"fl.{name}", floats, S(*INTEGERS), S(*EXTREMES).with_nan(), ZERO_DIVISION)
for name in ["gcd", "lcm"]:
    pairs = S(T.of([12, -18, 0, 7]), T.of([[8], [-27], [0]]))
    floats = Bad(fl.DTypeError, "integer", T(2, dtype="float32"), T(2))
    record(f"fl.{name}", pairs, floats, dtype="int64")
