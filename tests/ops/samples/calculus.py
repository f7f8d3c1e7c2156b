import numpy as np

import functorch_lite as fl
from tests.records import Bad, S, T, record

POINTS = T(4, low=1, high=3, make=np.cumsum)

record(
    "fl.diff",
    S(T(3, 2), 2, 0, T(1, 2), T(2, 2)),
    S(T(2), 5),
    Bad(fl.ArgumentError, "negative", T(3), -1),
)
record(
    "fl.gradient",
    S(T(4, 2), spacing=[POINTS], dim=[0], edge_order=2),
    S(T(2, 3), spacing=0.5),
    Bad(fl.ShapeError, "3 points", T(2), edge_order=2),
    Bad(fl.ArgumentError, "2 dimensions", T(2, 2), spacing=[1.0]),
)
record(
    "fl.trapezoid",
    S(T(4, 2), POINTS, dim=0),
    S(T(2, 3), dx=0.5),
    Bad(fl.ShapeError, "3 points", T(3), POINTS),
)
record("fl.cumulative_trapezoid", S(T(2, 3), T(1, 3)), wraps=True)
