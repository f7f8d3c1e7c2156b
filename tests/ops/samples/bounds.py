from math import inf, nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record

TIES = Kink(T.of([1, nan, 1, 0]), T.of([1, 1, nan, inf]))

for name in ["maximum", "minimum", "fmax", "fmin"]:
    record(f"fl.{name}", S(T(2, 3), T(3)), TIES, Bad(fl.ArgumentError, "other must be", T(2), 0))
record(
    "fl.clamp",
    S(T(4, 3), T(3), T(4, 1)),
    Kink(T.of([-1, 0, 0.5, 1, 2, nan]), 0.0, 1.0),
    S(index(4, low=-3, high=3), max=0.5),
    Bad(fl.ArgumentError, "at least one", T(2)),
    Bad(fl.DomainError, "300", T(2, dtype="uint8"), min=300),
)
for name in ["clamp_min", "clamp_max"]:
    record(f"fl.{name}", S(T(2, 3), T(3)), TIES)
record(
    "fl.nan_to_num",
    S(T(3)),
    Kink(T.of([1, nan, inf, -inf]), 2.0, neginf=-3.0),
    complex="values",
)
