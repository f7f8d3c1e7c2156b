import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

MIXED = Bad(fl.DTypeError, "one dtype", T(2), T(2, dtype="float16"))

for name in ["real", "conj", "resolve_conj"]:
    record(f"fl.{name}", S(T(2, 3)), dtype="complex64")
for name in ["imag", "view_as_real"]:
    real = Bad(fl.DTypeError, "complex", T(2, dtype="float32"))
    record(f"fl.{name}", S(T(2, 3)), real, dtype="complex64")
record("fl.angle", S(T(2, 3)), Kink(T.of([-1, 0, 2], dtype="float32")), dtype="complex64")
for name in ["complex", "polar"]:
    record(f"fl.{name}", S(T(2, 3, low=0.5), T(3)), MIXED)
record("fl.view_as_complex", S(T(3, 2)), Bad(fl.ShapeError, "size 2", T(2, 3)))
