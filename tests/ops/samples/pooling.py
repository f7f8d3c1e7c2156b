from math import inf, nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

record(
    "F.max_pool1d",
    S(T(2, 2, 8), 3, 2, 1, ceil_mode=True, return_indices=True),
    S(T(2, 7), 2, dilation=2),
    Kink(T.of([[1, 1, 1, -inf, -inf, -inf, nan, 2, nan]]), 3, return_indices=True),
    Kink(T.of([[-inf, -inf, -inf, 0, 0]]), 2, 1, 1, 2, return_indices=True),
    Bad(fl.ArgumentError, "at most half", T(2, 2, 8), 2, padding=2),
)
record(
    "F.max_pool2d",
    S(T(2, 3, 5, 4), 2),
    S(T(2, 6, 5), (3, 2), (2, 1), (1, 0), (1, 2), True, True),
    S(T(1, 2, 7, 7), 6, 1, return_indices=True),
    S(T(0, 2, 4, 4), 2),
    Kink(T.of([[[0, 0, 0], [0, 0, 0], [0, 0, 0]]]), 2, 1, 1, return_indices=True),
    Bad(fl.ShapeError, "does not fit", T(1, 2, 2, 2), 3),
    Bad(fl.ShapeError, "height, width", T(4, 4), 2),
)
record("F.max_pool3d", S(T(1, 2, 4, 3, 5), 2, (2, 1, 3), (0, 1, 0), return_indices=True))
record(
    "F.avg_pool1d",
    S(T(2, 2, 8), 3, 2, 1, ceil_mode=True),
    S(T(2, 7), 2, 3, 1, count_include_pad=False),
)
record(
    "F.avg_pool2d",
    S(T(2, 2, 6, 5), (3, 2), 2, (1, 0), ceil_mode=True, count_include_pad=False),
    S(T(2, 5, 5), 2, divisor_override=-3),
    S(T(1, 2, 7, 7), 7),
    Bad(fl.ArgumentError, "zero", T(1, 2, 4, 4), 2, divisor_override=0),
)
record("F.avg_pool3d", S(T(1, 2, 4, 3, 5), 2, (2, 1, 3), (0, 1, 0), ceil_mode=True))
WHOLE = dict.fromkeys(["bool", "uint8", "int8", "int16", "int32", "int64"], "PyTorch truncates")
record(
    "F.lp_pool1d",
    S(T(2, 2, 8), 2, 3, 2, ceil_mode=True),
    S(T(2, 6), 1, 2),
    S(T(2, 6), inf, 2),
    S(T(2, 7), -inf, 2, ceil_mode=True),
    Kink(T.of([[0, 0, 3, 4]]), 2, 2),
    dtypes_differ=WHOLE,
)
record("F.lp_pool2d", S(T(2, 4, 5, low=0.5), 1.5, (2, 3), (1, 2)), dtypes_differ=WHOLE)
record("F.lp_pool3d", S(T(1, 2, 4, 3, 2), 2, 2), dtypes_differ=WHOLE)
