from math import nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, mask, record

ZEROS = Kink(T.of([-2, -0.0, 0, nan]))

record("fl.neg", S(T(2, 3)), Bad(fl.DTypeError, "bool", mask(2)), complex=True)
record("fl.positive", S(T(3)), Bad(fl.DTypeError, "bool", mask(2)))
for name in ["abs", "sgn"]:
    record(f"fl.{name}", S(T(2, 3)), ZEROS, Kink(T.of([0, 1j], dtype="complex64")), complex=True)
record("fl.sign", S(T(2, 3)), ZEROS, Bad(fl.DTypeError, "complex", T(2, dtype="complex64")))
record("fl.signbit", S(T(2, 3)), ZEROS)
record("fl.copysign", S(T(2, 3), T(3)), Kink(T.of([0, 1]), -0.0))
record(
    "fl.heaviside",
    S(T.of([-1, 0, 2], constant=True), T(2, 1, constant=True)),
    Bad(fl.DTypeError, "one dtype", T(2), index(2, high=2)),
)
