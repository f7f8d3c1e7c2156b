import numpy as np

import functorch_lite as fl
from tests.records import Bad, S, T, elsewhere, record

record(
    "fl.reshape",
    S(T(2, 3), (3, -1)),
    S(T(0, 3), shape=(3, 0)),
    Bad(fl.ShapeError, "[2, 3]", T(2, 3), (4,)),
    complex=True,
)
record("Tensor.reshape_as", S(T(2, 3), T(6, constant=True)))
record(
    "Tensor.view",
    S(T(2, 3), 3, -1),
    S(T(2, 2, dtype="int32", low=0, high=70000), np.dtype("int16")),
    Bad(fl.ShapeError, "whole number", T(3, dtype="int16"), np.dtype("int32")),
)
record("Tensor.view_as", S(T(2, 3), T(6, constant=True)))
record("Tensor.contiguous", S(T(2, 3)))
record("fl.flatten", S(T(2, 3, 2), 1), S(T()), Bad(fl.DimError, "comes after", T(2, 3), 1, 0))
record("fl.ravel", S(T(2, 3)))
record("fl.unflatten", S(T(2, 6), -1, (3, -1)), Bad(fl.ShapeError, "[2, 6]", T(2, 6), 1, (4, 2)))
record("fl.unsqueeze", S(T(2, 3), -1), Bad(fl.DimError, "[-3, 2]", T(2, 3), 3))
record("fl.squeeze", S(T(1, 3, 1)), S(T(1, 3, 1), (0, 1)), S(T(), 0))
record("fl.atleast_1d", S(T()))
record("fl.atleast_2d", S(T(3), T()), S([T(2)]))
record("fl.atleast_3d", S(T(3)), S(T(2, 3), T(1, 1, 1, 2)))

record(
    "Tensor.expand",
    S(T(3, 1), 2, -1, 4),
    Bad(fl.ShapeError, "3 cannot become 1", T(3, 4), 1, 4),
    complex=True,
)
record("Tensor.expand_as", S(T(3, 1), T(3, 2, constant=True)))
record("fl.broadcast_to", S(T(3), (2, 3)))
record("fl.broadcast_tensors", S(T(2, 1), T(3)), Bad(fl.ShapeError, "2 and 3", T(2), T(3)))
elsewhere("tests/ops/test_indexing.py", "fl.broadcast_shapes")
record(
    "Tensor.sum_to_size",
    S(T(2, 3, 2), 3, 1),
    S(T(dtype="bool"), ()),
    Bad(fl.ShapeError, "broadcast", T(2, 3), 2),
)

record(
    "fl.permute",
    S(T(2, 3, 4), (2, 0, 1)),
    Bad(fl.DimError, "more than once", T(2, 3), (0, -2)),
    Bad(fl.ShapeError, "each dimension", T(2, 3), (0,)),
)
record("fl.transpose", S(T(2, 3, 4), 0, -1), S(T(), 0, -1))
record("fl.swapaxes", S(T(2, 3), 0, 1))
record(
    "fl.movedim",
    S(T(2, 3, 4), (0, 1), (-1, 0)),
    Bad(fl.ArgumentError, "different numbers", T(2, 3), (0, 1), (0,)),
)
record("fl.t", S(T(2, 3)), S(T(3)), Bad(fl.ShapeError, "x.mT", T(2, 3, 4)))
record("property.T", S(T(2, 3)))
record("property.mT", S(T(2, 3, 4)), Bad(fl.ShapeError, "unsqueeze", T(3)))
record("property.H", S(T(2, 3)), Bad(fl.ShapeError, "x.mH", T(2, 3, 4)), complex=True)
record("property.mH", S(T(2, 3, 4)), complex=True)
record("fl.adjoint", S(T(2, 3)), complex=True)
