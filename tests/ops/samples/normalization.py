import functorch_lite as fl
from tests.records import Bad, S, T, elsewhere, record

elsewhere("tests/ops/test_normalization.py", "internal.batch_norm", "internal.instance_norm")

MEAN, VARIANCE = T(3, constant=True), T(3, low=0.5, constant=True)

record(
    "F.batch_norm",
    S(T(4, 3, 2), None, None, T(3), T(3), training=True),
    S(T(2, 3, 2, 2), MEAN, VARIANCE, T(3), T(3), eps=0.1),
    S(T(5, 3), None, None, bias=T(3), training=True),
    S(T(0, 3, 2), None, None, training=True),
    S(T(0), None, None, training=True),
    Bad(fl.ShapeError, "more than one value", T(1, 3), None, None, training=True),
    Bad(fl.ShapeError, "weight must be [3]", T(2, 3), MEAN, VARIANCE, T(2)),
    Bad(fl.ArgumentError, "training=True", T(2, 3), None, None),
    Bad(fl.ArgumentError, "both", T(2, 3), MEAN, None, training=True),
    Bad(fl.ArgumentError, "eps", T(2, 3), None, None, training=True, eps=0),
)
record(
    "F.instance_norm",
    S(T(2, 3, 4), weight=T(3), bias=T(3)),
    S(T(2, 3, 2, 2), MEAN, VARIANCE, use_input_stats=False),
    Bad(fl.ShapeError, "more than one value", T(2, 3, 1)),
)
record(
    "F.group_norm",
    S(T(2, 6, 3), 2, T(6), T(6)),
    S(T(3, 8), 2, eps=0.1),
    Bad(fl.ShapeError, "equal groups", T(2, 6, 3), 4),
    Bad(fl.ShapeError, "[batch, channels, ...]", T(6), 2),
)
record(
    "F.layer_norm",
    S(T(2, 3, 4), (4,), T(4), T(4)),
    S(T(3, 4), (3, 4), bias=T(3, 4), eps=0.1),
    S(T(0, 4), (4,), T(4)),
    Bad(fl.ShapeError, "normalized_shape", T(3, 4), (3,)),
    Bad(fl.ShapeError, "weight.squeeze(0)", T(3, 4), (4,), T(1, 4)),
    Bad(fl.ShapeError, "bias must be [4]", T(3, 4), (4,), T(4), T(3)),
    Bad(fl.DTypeError, "weight is float16", T(3, 4), (4,), T(4, dtype="float16")),
)
record(
    "F.rms_norm",
    S(T(2, 3, 4), (4,), T(4)),
    S(T(3, 4), (3, 4), eps=0.1),
    Bad(fl.ShapeError, "normalized_shape", T(3, 4), ()),
    complex=True,
)
