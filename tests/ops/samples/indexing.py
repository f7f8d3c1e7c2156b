import functorch_lite as fl
from tests.records import Bad, Kink, S, T, elsewhere, index, mask, record


def at(values):
    return T.of(values, dtype="int64")


REPEATS = at([[0, 2, 0, 0], [1, 1, 2, 1]])

record(
    "Tensor.__getitem__",
    S(T(3, 4, 3), (index(2, high=3, low=-3), slice(1, None, 2), index(2, 1, high=3))),
    S(T(2, 3, 4), (-1, None, ..., slice(1, 3))),
    S(T(2, 3, 4), (index(high=2), slice(None), index(2, high=4))),
    Bad(fl.OutOfRangeError, "index 7 is out of range for dimension 0, of size 3", T(3), at([0, 7])),
    Bad(fl.OutOfRangeError, "index -4", T(3), -4),
    Bad(fl.DimError, "too many", T(3), (0, 0)),
    Bad(fl.DimError, "the mask has shape [2]", T(3), mask(2)),
    Bad(fl.DimError, "do not match", T(3, 3), (at([0, 1]), at([0, 1, 2]))),
    Bad(fl.ArgumentError, "x.flip", T(3), slice(None, None, -1)),
    Bad(IndexError, "index.long()", T(3), T(2)),
    Bad(IndexError, "not an index", T(3), 1.0),
    complex=True,
)
elsewhere("tests/ops/test_indexing.py", "internal.at_update")
record(
    "fl.index_put",
    S(T(3, 4), (at([2, -3]), at([1, 1])), T(2)),
    S(T(3, 2), (at([1, 1, 0]),), T(2), accumulate=True),
    Bad(fl.ShapeError, "does not broadcast to [2]", T(3), (at([0, 1]),), T(3)),
    Bad(fl.DTypeError, "values.to", T(3), (at([0]),), at([1])),
)

record(
    "fl.gather",
    S(T(3, 3), 1, index(2, 4, high=3)),
    S(T(), 0, at([0, 0])),
    Bad(fl.OutOfRangeError, "index -1", T(3), 0, at([-1])),
    Bad(fl.ShapeError, "number of dimensions", T(2, 3), 0, at([0])),
    Bad(fl.ShapeError, "larger than input", T(1, 3), 1, REPEATS),
    Bad(fl.DTypeError, "integers", T(3), 0, T(2)),
)
record(
    "fl.take_along_dim",
    S(T(1, 4, 2), index(3, 2, 1, high=4), 1),
    S(T(2, 3), index(2, 2, high=6)),
)
record("fl.take", S(T(2, 3), index(2, 2, low=-6, high=6)), Bad(IndexError, "6", T(2, 3), at([6])))
record(
    "fl.index_select",
    S(T(2, 3, 2), 1, index(4, high=3)),
    S(T(), 0, at([0])),
    Bad(fl.OutOfRangeError, "index 3", T(3), 0, at([3])),
    Bad(fl.DimError, "vector", T(3), 0, REPEATS),
)

record(
    "fl.scatter",
    S(T(3, 3), 1, at([[2, 0], [0, 1]]), T(2, 2)),
    S(T(3, 3), 1, at([[2, 0], [0, 1]]), T(3, 3, constant=True)),  # PyTorch's gradient would raise
    S(T(2, 3), 1, REPEATS, 1.5),
    S(T(2, 3), 1, REPEATS, value=0.5),
    Bad(fl.OutOfRangeError, "index 3", T(3), 0, at([3]), 1.0),
    Bad(fl.ShapeError, "larger than src", T(3), 0, at([0, 1]), T(1)),
    Bad(fl.DTypeError, "src.to", T(3), 0, at([0]), at([0])),
    Bad(fl.DomainError, "300", T(3, dtype="uint8"), 0, at([0]), 300),
)
record("fl.scatter_add", S(T(2, 3), 1, REPEATS, T(2, 4)), S(T(), 0, at(0), T()), complex=True)
record(
    "fl.scatter_reduce",
    S(T(2, 3), 1, REPEATS, T(2, 4), "prod"),
    S(T(2, 3), 1, REPEATS, T(2, 4), "mean", include_self=False),
    S(T(2, 3), 1, REPEATS, T(2, 4), "amin", include_self=False),
    Kink(T.of([1.0, 5.0]), 0, at([0, 0, 1]), T.of([1.0, 1.0, 2.0]), "amax"),
    Bad(fl.ArgumentError, "'median'", T(3), 0, at([0]), T(1), "median"),
)
record(
    "fl.put",
    S(T(2, 3), at([-1, 2]), T(2)),
    S(T(3), REPEATS, T(8), accumulate=True),
    Bad(fl.DimError, "differ in size", T(3), at([0]), T(2)),
)
record(
    "fl.index_add",
    S(T(2, 3), 1, at([2, 0, 2]), T(2, 3), alpha=-2),
    Bad(fl.ShapeError, "source must be [2, 2]", T(3, 2), 0, at([0, 1]), T(2)),
)
record("fl.index_copy", S(T(3, 2), 0, at([2, 0]), T(2, 2)))
record("fl.index_fill", S(T(2, 3), 1, at([2, 2, 0]), T()), S(T(3), 0, at(-1), 2.5))
record(
    "fl.index_reduce",
    S(T(3, 2), 0, at([2, 0, 2]), T(3, 2), "mean"),
    S(T(2, 3), 1, at([2, 0, 2]), T(2, 3), "prod", include_self=False),
    S(T(3), 0, at([2, 0, 2]), T(3), "amax"),
)

record(
    "fl.masked_select",
    S(T(3), T.of([[True, False, True], [False, False, True]], dtype="bool")),
    Bad(fl.DTypeError, "booleans", T(2), at([0, 1])),
    dynamic=True,
)
record(
    "fl.masked_scatter",
    S(T(2, 3), mask(3), T(7)),
    Bad(fl.DomainError, "2 true entries", T(2), T.of([True, True], dtype="bool"), T(1)),
)
record("fl.nonzero", S(mask(2, 3)), S(index(2, 3, high=2), as_tuple=True), S(T()), dynamic=True)
record("fl.argwhere", S(index(2, 3, high=2)), dynamic=True)
record("fl.nonzero_static", S(index(2, 3, high=2), size=7, fill_value=9), S(T(4), size=2))
record("fl.unravel_index", S(index(2, 2, high=24), (2, 3, 4)))
record(
    "F.one_hot",
    S(index(2, 3, high=4), 5),
    Bad(fl.OutOfRangeError, "label 3", at([3]), 3),
    Bad(fl.OutOfRangeError, "label -1", at([-1, 2])),
)
