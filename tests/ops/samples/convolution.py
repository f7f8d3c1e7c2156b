import functorch_lite as fl
from tests.records import Bad, S, T, record

record(
    "F.conv1d",
    S(T(2, 4, 7), T(6, 2, 3), T(6), stride=2, padding=1, groups=2),
    S(T(2, 6), T(3, 2, 4), padding="same", dilation=1),
    S(T(0, 2, 5), T(3, 2, 2), T(3)),
    Bad(fl.ShapeError, "kernel covers", T(1, 2, 3), T(3, 2, 4)),
    complex=True,
)
record(
    "F.conv2d",
    S(T(2, 2, 5, 4), T(3, 2, 3, 2), T(3), stride=(2, 1), padding=(1, 0)),
    S(T(2, 3, 5, 5), T(6, 1, 2, 3), padding="same", dilation=(2, 1), groups=3),
    S(T(2, 4, 4), T(3, 2, 1, 1), T(3), 2, 2),
    S(T(1, 2, 4, 4), T(3, 2, 3, 3), padding="valid"),
    Bad(fl.ShapeError, "permute", T(2, 5, 5, 3), T(4, 3, 3, 3)),
    Bad(fl.ShapeError, "bias", T(2, 3, 5, 5), T(4, 3, 3, 3), T(3)),
    Bad(fl.ArgumentError, "stride of 1", T(1, 3, 5, 5), T(4, 3, 3, 3), stride=2, padding="same"),
    Bad(fl.DTypeError, "one dtype", T(1, 3, 5, 5), T(4, 3, 3, 3, dtype="float16")),
)
record(
    "F.conv3d",
    S(T(1, 2, 3, 4, 3), T(2, 2, 2, 3, 1), T(2), stride=(1, 2, 1), padding=(1, 0, 0)),
    Bad(fl.ShapeError, "5 dimensions", T(1, 2, 3, 3, 3), T(2, 2, 2, 2)),
)
record(
    "F.conv_transpose1d",
    S(T(2, 4, 3), T(4, 3, 3), T(6), stride=2, padding=1, output_padding=1, groups=2),
    S(T(2, 5), T(2, 1, 2), padding=3, output_padding=2, dilation=3),
    Bad(fl.ArgumentError, "output_padding", T(1, 2, 3), T(2, 2, 2), output_padding=1),
    complex=True,
)
record(
    "F.conv_transpose2d",
    S(T(2, 2, 3, 2), T(2, 3, 3, 2), T(3), stride=(2, 3), padding=(1, 0), output_padding=(0, 2)),
    S(T(1, 2, 3, 3), T(2, 1, 2, 2), stride=2, groups=2, dilation=2),
    Bad(fl.ShapeError, "channels", T(1, 3, 4, 4), T(2, 3, 2, 2)),
)
record(
    "F.conv_transpose3d", S(T(1, 2, 2, 3, 2), T(2, 2, 2, 2, 2), T(2), stride=2, padding=(0, 1, 0))
)
