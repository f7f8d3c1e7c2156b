import functorch_lite as fl
from tests.records import Bad, S, T, record

record(
    "fl.matmul",
    S(T(2, 1, 3, 4), T(5, 4, 2)),
    S(T(3), T(3)),
    S(T(2, 3), T(3)),
    Bad(fl.ShapeError, "inner sizes", T(2, 3), T(4, 3)),
    complex=True,
)
record("F.linear", S(T(2, 3), T(4, 3), T(4)))
