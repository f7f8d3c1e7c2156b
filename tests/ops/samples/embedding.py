import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record

REPEATS = T.of([[0, 2], [2, 1]], dtype="int64")

record(
    "F.embedding",
    S(index(2, 3, high=4), T(4, 2)),
    S(index(high=4), T(4, 2)),
    Kink(REPEATS, T(3, 2), padding_idx=-2),
    Kink(REPEATS, T(3, 2), scale_grad_by_freq=True),
    Kink(REPEATS, T(3, 2), max_norm=1.5, norm_type=1.0),
    Bad(fl.OutOfRangeError, "index 4", T.of([1, 4], dtype="int64"), T(4, 2)),
    Bad(fl.OutOfRangeError, "index -1", T.of([-1], dtype="int64"), T(4, 2)),
    Bad(fl.OutOfRangeError, "padding_idx", REPEATS, T(3, 2), padding_idx=3),
    Bad(fl.ShapeError, "[rows, features]", REPEATS, T(3)),
    Bad(fl.DTypeError, "integers", T(2), T(3, 2)),
)
