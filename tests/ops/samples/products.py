import numpy as np

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

record(
    "fl.matmul",
    S(T(2, 1, 3, 4), T(5, 4, 2)),
    S(T(3), T(3)),
    S(T(2, 3), T(3)),
    S(T(3), T(2, 3, 4)),
    S(T(0, 2, 3), T(1, 3, 4)),
    S(T(2, 0), T(0, 3)),
    Bad(fl.ShapeError, "inner sizes", T(2, 3), T(4, 3)),
    Bad(fl.DTypeError, "one dtype", T(2, 3), T(3, 4, dtype="float16")),
    complex=True,
)
record("fl.mm", S(T(2, 3), T(3, 4)), Bad(fl.ShapeError, "2-D", T(3), T(3, 4)))
record(
    "fl.bmm",
    S(T(2, 3, 4), T(2, 4, 1)),
    Bad(fl.ShapeError, "batch sizes", T(1, 3, 4), T(2, 4, 1)),
)
record("fl.mv", S(T(2, 3), T(3)), Bad(fl.ShapeError, "1-D", T(2, 3), T(3, 1)))
record("fl.dot", S(T(3), T(3)), Bad(fl.ShapeError, "inner sizes", T(3), T(1)))
record("fl.vdot", S(T(3), T(3)), Bad(fl.ShapeError, "1-D", T(1, 3), T(3)), complex=True)
record("fl.outer", S(T(2), T(3)), Bad(fl.ShapeError, "1-D", T(2, 1), T(3)))
record("fl.kron", S(T(2, 3), T(2, 2, 1)), S(T(), T(2)))
record(
    "fl.inner",
    S(T(2, 3), T(4, 2, 3)),
    S(T(), T(2, 3)),
    Bad(fl.ShapeError, "last sizes", T(2, 3), T(2, 1)),
)
record(
    "fl.tensordot",
    S(T(2, 3, 4), T(4, 5, 2), ([0, -1], [2, 0])),
    S(T(2, 3, 4), T(3, 1, 2)),
    S(T(2), T(3), 0),
    Bad(fl.ShapeError, "differ in size", T(2, 3), T(2, 3), 1),
    Bad(fl.ShapeError, "cannot contract", T(2), T(2)),
)
record(
    "fl.addmm",
    S(T(4), T(2, 3), T(3, 4), beta=2, alpha=3),
    Kink(T.of([np.nan]), T(2, 3), T(3, 4), beta=0),
    Bad(fl.ShapeError, "does not broadcast", T(3, 2, 4), T(2, 3), T(3, 4)),
)
record("fl.addmv", S(T(2), T(2, 3), T(3), alpha=2), S(T(), T(2, 3), T(3), beta=0.5))
record(
    "fl.addr",
    S(T(2, 3), T(2), T(3)),
    S(T(3), T(2), T(3), beta=0.5, alpha=-2),
    Bad(fl.DTypeError, "integer", *(T(2, dtype="int32") for _ in range(3)), alpha=0.5),
)
record("fl.baddbmm", S(T(3, 1), T(2, 3, 4), T(2, 4, 2), beta=2))
record(
    "fl.addbmm",
    S(T(3, 2), T(2, 3, 4), T(2, 4, 2), alpha=2),
    Bad(fl.ShapeError, "inner sizes", T(3, 2), T(2, 3, 4), T(2, 3, 2)),
)
record(
    "F.linear",
    S(T(2, 5, 3), T(4, 3), T(4)),
    S(T(3), T(4, 3)),
    S(T(2, 3), T(3)),
    Bad(fl.ShapeError, "weight.T", T(2, 3), T(3, 4)),
    Bad(fl.ShapeError, "bias", T(2, 3), T(4, 3), T(3)),
)
record(
    "F.bilinear",
    S(T(2, 3), T(2, 4), T(5, 3, 4), T(5)),
    S(T(3), T(4), T(5, 3, 4)),
    Bad(fl.ShapeError, "leading sizes", T(2, 3), T(1, 4), T(5, 3, 4)),
)
