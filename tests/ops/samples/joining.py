import functorch_lite as fl
from tests.records import Bad, S, T, record

record(
    "fl.cat",
    S([T(2, 3), T(2, 1)], 1),
    S([T(0), T(2, 3), T(2, 1, dtype="int32")], -1),
    Bad(fl.ShapeError, "dim=1", [T(2, 3), T(2, 1)]),
    Bad(fl.ShapeError, "no tensors", []),
    Bad(fl.ArgumentError, "list of tensors", T(2, 3)),
    complex=True,
)
record("fl.stack", S([T(2, 3), T(2, 3)], 1), Bad(fl.ShapeError, "tensor 1", [T(2), T(3)]))
record("fl.hstack", S([T(2, 3), T(2, 1)]), S([T(), T(2)]))
record("fl.vstack", S([T(3), T(2, 3)]))
record("fl.dstack", S([T(3), T(1, 3)]))
record("fl.column_stack", S([T(2), T(2, 3)]))

record(
    "fl.split",
    S(T(5, 2), 2),
    S(T(2, 3), [1, 0, 2], -1),
    S(T(0), 2),
    Bad(fl.ArgumentError, "positive", T(4), 0),
)
record("fl.split_with_sizes", S(T(3), [1, 2]), Bad(fl.ShapeError, "add up to 3", T(3), [1, 1]))
record("fl.chunk", S(T(2, 4), 3, 1), S(T(0), 2), Bad(fl.ArgumentError, "at least 1", T(4), 0))
record("fl.tensor_split", S(T(5), 3), S(T(4), [3, 1, -1, 9]), S(T(2, 4), indices=[1, 3], dim=1))
record("fl.hsplit", S(T(2, 4), 2), Bad(fl.ShapeError, "tensor_split(3, 0)", T(4), 3))
record("fl.vsplit", S(T(3, 2), [1]), Bad(fl.ShapeError, "2 or more", T(4), 2))
record("fl.dsplit", S(T(1, 2, 4), 2), Bad(fl.ShapeError, "3 or more", T(2, 4), 2))
record("fl.unbind", S(T(2, 3), 1), Bad(fl.DimError, "scalar", T()))
