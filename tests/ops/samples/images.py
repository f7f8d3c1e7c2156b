import numpy as np

import functorch_lite as fl
from tests.records import Bad, S, T, index, record

record("F.adaptive_avg_pool1d", S(T(2, 2, 5), 3), Bad(fl.ArgumentError, "negative", T(1, 2, 3), -1))
record(
    "F.adaptive_avg_pool2d",
    S(T(1, 2, 5, 2), (2, 3)),
    S(T(2, 3, 4), 1),
    S(T(1, 20, 3), (2, None)),
    Bad(fl.ShapeError, "[N, C, H, W]", T(2, 2), 2),
)
record("F.adaptive_avg_pool3d", S(T(1, 3, 2, 4), (2, None, 2)))
record("F.adaptive_max_pool1d", S(T(2, 2, 5), 3))
record(
    "F.adaptive_max_pool2d",
    S(T(1, 2, 5, 3), (2, 2), True),
    Bad(fl.ArgumentError, "output_size", T(1, 2, 3, 4), (1, 2, 3)),
)
record("F.adaptive_max_pool3d", S(T(1, 3, 2, 4), (2, None, 3), return_indices=True))


def places(values):
    return T.of(values, dtype="int64")


record(
    "F.max_unpool1d",
    S(T(1, 1, 2), places([[[1, 4]]]), 2, output_size=(1, 1, 5)),
    Bad(fl.OutOfRangeError, "index 4", T(1, 1, 2), places([[[1, 4]]]), 2),
    Bad(fl.ShapeError, "does not give", T(1, 1, 2), places([[[1, 2]]]), 2, output_size=(9,)),
)
record(
    "F.max_unpool2d",
    S(T(1, 1, 2), places([[[4, 3]]]), 2),
    Bad(fl.ShapeError, "indices has", T(1, 1, 2), places([[[4]]]), 2),
)
record("F.max_unpool3d", S(T(1, 1, 1, 2), places([[[[0, 7]]]]), 2))

record(
    "F.interpolate",
    S(T(1, 2, 3, 4), (5, 3), mode="bilinear"),
    S(T(1, 1, 7, 3), scale_factor=(0.5, 1.7), mode="bicubic", antialias=True),
    S(T(1, 1, 4), scale_factor=1.7),
    Bad(fl.ArgumentError, "exactly one", T(1, 1, 4)),
    Bad(fl.ShapeError, "mode='linear'", T(1, 1, 4), 2, mode="bilinear"),
    Bad(fl.ShapeError, "read as [N, C, ...]", T(3, 4, 4), (2, 2)),
    Bad(fl.ArgumentError, "align_corners", T(1, 1, 4), 2, align_corners=True),
    Bad(fl.ArgumentError, "antialias", T(1, 1, 4), 2, mode="linear", antialias=True),
    Bad(fl.ShapeError, "below 1", T(1, 1, 4), scale_factor=0.1),
)
record(
    "F.grid_sample",
    S(T(2, 2, 3, 4), T(2, 2, 2, 2, low=-1.3, high=1.3), align_corners=False),
    S(T(1, 1, 3, 2), T(1, 2, 3, 2, low=-4, high=4), "bicubic", "reflection", True),
    S(T(1, 1, 2, 3, 2), T(1, 1, 2, 3, 3), "nearest", "border", False),
    Bad(fl.ShapeError, "[N, h, w, 2]", T(1, 1, 3, 3), T(1, 2, 2, 3), align_corners=False),
    Bad(fl.ArgumentError, "padding_mode", T(1, 1, 3, 3), T(1, 2, 2, 2), padding_mode="wrap"),
)
record(
    "F.affine_grid",
    S(T(2, 2, 3), (2, 1, 3, 4), False),
    S(T(1, 3, 4), (1, 1, 2, 4, 3), True),
    Bad(fl.ShapeError, "[N, 2, 3]", T(1, 3, 3), (1, 1, 2, 2), False),
)
record(
    "F.unfold",
    S(T(2, 2, 4, 5), (2, 3), dilation=(2, 1), padding=1, stride=(1, 2)),
    Bad(fl.ShapeError, "does not fit", T(1, 1, 2, 2), 3),
)
record(
    "F.fold",
    S(T(2, 8, 6), (3, 4), 2, padding=(0, 1), stride=(1, 2)),
    Bad(fl.ShapeError, "[N, C * 4, 4]", T(1, 4, 5), 3, 2),
)
record("F.pixel_shuffle", S(T(8, 2, 3), 2), Bad(fl.ShapeError, "multiple of 4", T(6, 2, 2), 2))
record("F.pixel_unshuffle", S(T(2, 4, 6), 2), Bad(fl.ShapeError, "multiples of 2", T(1, 3, 2), 2))
record("F.channel_shuffle", S(T(2, 6, 2), 3), Bad(fl.ShapeError, "4 groups", T(1, 6, 2), 4))
record("F.local_response_norm", S(T(2, 5, 2), 4, alpha=0.5, k=2.0), S(index(0, 2, 2, high=3), 2))


def offsets(*values):
    return T(make=lambda _: np.array(values), dtype="int64")


record(
    "F.embedding_bag",
    S(index(5, high=4), T(4, 2), offsets(0, 0, 3), mode="sum", per_sample_weights=T(5)),
    S(index(3, 3, high=3), T(3, 2), padding_idx=-1),
    S(index(5, high=4), T(4, 2), offsets(0, 2, 2, 5), mode="max", include_last_offset=True),
    Bad(fl.OutOfRangeError, "padding_idx", index(3, 3, high=3), T(3, 2), padding_idx=3),
    Bad(fl.ShapeError, "no offsets", index(5, high=4), T(4, 2)),
    Bad(fl.OutOfRangeError, "start at 0", index(5, high=4), T(4, 2), offsets(1, 3)),
    Bad(fl.OutOfRangeError, "offset 7", index(5, high=4), T(4, 2), offsets(0, 7)),
)
