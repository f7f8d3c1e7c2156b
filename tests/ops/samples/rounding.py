from math import inf

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record

WIDE = T(2, 3, low=-9, high=9)

for name in ["floor", "ceil", "trunc", "frac"]:
    record(f"fl.{name}", S(WIDE))
record(
    "fl.round",
    S(T.of([0.5, 1.5, 2.5, 2.6])),
    S(WIDE, decimals=2),
    S(T.of([149, 250, -351]), decimals=-2),
    Bad(fl.DTypeError, "decimals", index(2, high=2), decimals=-1),
)
record("fl.frexp", S(WIDE), Kink(T.of([0, 1, inf])))
record("fl.ldexp", S(T(2, 3), T(3)), S(T.of([1e-30], constant=True), T.of([150], dtype="int64")))
record("fl.nextafter", S(T(2, 3), T(3)))
