from math import inf

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

POSITIVE = T(2, 3, low=0.5, high=4)
AROUND_POLES = T.of([0.3, 4, 20, -0.4, -30.3])
WIDE = T.of([0.2, -1.5, 3, 7.9, 9.3, 50])

for path in ["fl.erf", "fl.erfc", "special.ndtr"]:
    record(path, S(T(2, 3)))
record("fl.erfinv", S(T(2, 3, low=-0.9, high=0.9)))
record("special.erfcx", S(WIDE))
record("special.log_ndtr", S(T.of([0, 3, 9, -2, -12, -40])))
record("special.ndtri", S(T(2, 3, low=0.05, high=0.95)))

record("fl.lgamma", S(POSITIVE))
record("fl.digamma", S(POSITIVE), S(T.of([0, -0.0, -1, -2.5], constant=True)).with_nan())
record("fl.mvlgamma", S(T(3, low=2, high=5), 3), Bad(fl.ArgumentError, "at least 1", T(2), 0))
record("fl.polygamma", S(2, AROUND_POLES), Bad(fl.ArgumentError, "negative", -1, T(2)))
record("Tensor.polygamma", S(POSITIVE, 1), S(POSITIVE, 0))
record(
    "special.zeta",
    S(T(3, low=2, high=5, constant=True), POSITIVE),
    S(T.of([[-1], [0], [1], [2]], constant=True), T.of([-2, 0, 3], constant=True)).with_nan(),
)
for name in ["igamma", "igammac"]:
    shapes, points = [0, 0, 1, inf, inf, 1, -1], [0, 1, 0, 1, inf, inf, 1]
    edges = S(T.of(shapes, constant=True), T.of(points, constant=True)).with_nan()
    record(f"fl.{name}", S(T(3, low=1, high=4, constant=True), POSITIVE), edges)

for path in ["fl.i0", "special.i1"]:
    record(path, S(T.of([0, 0.5, -1.5, 3])))
for path in ["special.i0e", "special.i1e"]:
    record(path, S(T.of([0.5, -1.5, 29, 31, -80])), Kink(T.of([0])))
