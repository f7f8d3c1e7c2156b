import functorch_lite as fl
from tests.records import Bad, S, T, record

record(
    "fl.diagonal",
    S(T(3, 2, 4), 1, 0, -1),
    S(T(3, 2), -2),
    S(T(2, 3), 5),
    Bad(fl.DimError, "different", T(2, 3), 0, 1, -1),
    complex=True,
)
record("linalg.diagonal", S(T(2, 3, 3), offset=-1))
record("fl.diag_embed", S(T(2, 3), -1, 2, 0))
record(
    "fl.diagonal_scatter",
    S(T(2, 4), T(2), 1),
    Bad(fl.ShapeError, "replaces is [2]", T(2, 3), T(3)),
)
record("fl.diag", S(T(3), 1), S(T(2, 3)), Bad(fl.ShapeError, "diag_embed", T(2, 2, 2)))
record("fl.diagflat", S(T(2, 2), -1))
record("fl.trace", S(T(2, 3)), Bad(fl.ShapeError, "matrix", T(2, 2, 2)))
record("fl.block_diag", S(T(2, 1), T(), T(2)), Bad(fl.ShapeError, "tensor 1", T(), T(1, 1, 1)))
record("fl.tril", S(T(2, 3, 4), -1), Bad(fl.ShapeError, "matrix", T(3)))
record("fl.triu", S(T(3, 4), 1))
record("fl.tril_indices", S(3, 4, -1), Bad(fl.ShapeError, "negative", -1, 2))
record("fl.triu_indices", S(3, 2), S(0, 2))
