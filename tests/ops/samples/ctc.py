import functorch_lite as fl
from tests.records import Bad, S, T, index, record


def from_logits(lib, logits, *args, **kwargs):
    """PyTorch's gradient is right only through a log_softmax."""
    return lib.nn.functional.ctc_loss(logits.log_softmax(-1), *args, **kwargs)


def whole(values):
    return T.of(values, dtype="int64")


record(
    "F.ctc_loss",
    S(T(6, 3, 4), index(3, 3, low=1, high=4), whole([6, 4, 5]), whole([3, 2, 0])),
    S(T(3, 3, 3), whole([0, 0, 0, 1, 0, 1, 0, 1]), [3, 3, 3], [3, 1, 4], 2, "none", True),
    S(T(4, 3), whole([1, 1]), whole(4), whole(2), reduction="none"),
    Bad(fl.OutOfRangeError, "input_lengths", T(3, 1, 3), whole([[1]]), [4], [1]),
    Bad(fl.ShapeError, "sum to 1", T(3, 1, 3), whole([1, 2]), [3], [1]),
    Bad(fl.OutOfRangeError, "blank", T(3, 1, 3), whole([[1]]), [3], [1], 3),
    call=from_logits,
)
