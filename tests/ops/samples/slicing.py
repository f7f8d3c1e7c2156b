import functorch_lite as fl
from tests.records import Bad, S, T, index, record

record(
    "fl.narrow",
    S(T(2, 5), 1, -4, 3),
    S(T(5, 2), 0, index(high=3), 2),
    Bad(fl.OutOfRangeError, "3 entries from 3", T(5), 0, 3, 3),
    Bad(fl.OutOfRangeError, "3 entries from 3", T(5), 0, T.of(3, dtype="int64"), 3),
)
record("fl.select", S(T(2, 3), 1, -1), Bad(fl.OutOfRangeError, "index 3", T(2, 3), 1, 3))
record(
    "fl.select_scatter",
    S(T(2, 3), T(2), 1, -1),
    S(T(2, 3), T(3), 0, index(high=2)),
    Bad(fl.ShapeError, "replaces is [2]", T(2, 3), T(3), 1, 0),
)
record("fl.slice_scatter", S(T(2, 6), T(2, 2), 1, 1, -1, 3), S(T(4), T(2), end=2))
record(
    "Tensor.unfold",
    S(T(5, 2), 0, 3, 1),
    S(T(2, 5), 1, 2, 2),
    S(T(), 0, 1, 1),
    Bad(fl.ShapeError, "does not fit", T(3), 0, 4, 1),
)
record(
    "F.pad",
    S(T(2, 3), (1, -1, 0, 2), value=1.5),
    S(T(3), (2, 1)),
    S(T(1, 3, 4), (3, -2, 1, 2), "reflect"),
    S(T(1, 2, 3), (-4, 3, 2, 0), "replicate"),
    S(T(1, 2, 3), (2, -1, 1, 2), "circular"),
    Bad(fl.ShapeError, "pair", T(3), (1,)),
    Bad(fl.ShapeError, "more than all", T(3), (-2, -2)),
    Bad(fl.ShapeError, "at most 2", T(1, 3), (3, 0), "reflect"),
    Bad(fl.ShapeError, "at most 3", T(1, 3), (4, 0), "circular"),
    Bad(fl.ArgumentError, "takes no value", T(1, 3), (1, 0), "reflect", 2.0),
    Bad(fl.ArgumentError, "'edge'", T(1, 3), (1, 0), "edge"),
    Bad(fl.DomainError, "-inf does not fit", index(2, high=3), (1, 0), value=-float("inf")),
)
