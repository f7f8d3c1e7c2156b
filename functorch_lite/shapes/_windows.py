"""Result shapes of convolution and pooling, over 1, 2 or 3 spatial dimensions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from functorch_lite.errors import ArgumentError, Error, ShapeError
from functorch_lite.shapes._dims import (
    as_int,
    is_sequence,
    known_less,
    per_axis,
    reported_as,
    show,
)
from functorch_lite.shapes._hints import Dims, call, channels_first
from functorch_lite.shapes._shape import Shape, unchecked

PerAxis = int | Sequence[int]


def _at_least(least: int, value: Any, n: int, name: str) -> tuple[int, ...]:
    values = per_axis(value, n, name)
    if any(known_less(item, least) for item in values):
        raise ArgumentError(f"{name} must be at least {least}, but got {show(values)}.")
    return values


def _spans(kernel: Dims, dilation: Dims) -> list[Any]:
    """How much of the input one window covers."""
    return [step * (size - 1) + 1 for size, step in zip(kernel, dilation)]


def _check_rank(input: Shape, n: int) -> None:
    if len(input) not in (n + 1, n + 2):
        axes = ", ".join(("length",) if n == 1 else ("depth", "height", "width")[-n:])
        raise ShapeError(
            f"the input must be [batch, channels, {axes}] or [channels, {axes}], but it is {input}."
        )


def _layouts(input: Shape, n: int) -> Iterable[tuple[Shape, str]]:
    """Other layouts of the input, for the slips that people make, each with its hint."""
    if len(input) in (n, n + 1):
        axis = len(input) - n
        yield input.unsqueeze(axis), f"the channel dimension is missing: use x.unsqueeze({axis})."
    if len(input) in (n + 1, n + 2):
        order = channels_first(len(input), batched=len(input) == n + 2)
        hint = f"the input fits with its channels moved first: use {call('x', 'permute', order)}."
        yield unchecked(input[axis] for axis in order), hint
    if len(input) == n + 3:
        yield (
            unchecked((input[0] * input[1], *input[2:])),
            "merge the two leading dimensions into one batch: use x.flatten(0, 1).",
        )


def _with_layout_hint(infer: Callable[[Shape], Shape], input: Shape, n: int) -> Shape:
    """`infer(input)`. If that fails but would work on another layout, the error's hint says so."""
    try:
        return infer(input)
    except ShapeError as error:
        for layout, hint in _layouts(input, n):
            try:
                infer(layout)
            except Error:
                continue
            error.hint = hint
            break
        raise


def _spatial_rank(weight: Shape, spatial: int | None) -> int:
    if len(weight) - 2 not in ((1, 2, 3) if spatial is None else (spatial,)):
        wanted = "3, 4 or 5" if spatial is None else spatial + 2
        raise ShapeError(f"the weight must have {wanted} dimensions, but it is {weight}.")
    return len(weight) - 2


def _check_weight(weight: Shape, groups: int) -> None:
    if as_int(groups, "groups") < 1:
        raise ArgumentError(f"groups must be at least 1, but got {groups}.")
    if weight[0] == 0 or weight[0] % groups != 0:
        raise ShapeError(
            f"the first size of the weight {weight} must be a positive multiple of groups={groups}."
        )
    if weight[2:].is_empty:
        raise ShapeError(f"the weight {weight} has an empty kernel.")


def _check_bias(bias: Dims | None, channels: int) -> None:
    if bias is not None and (bias := Shape(bias)) != (channels,):
        raise ShapeError(
            f"the bias must be [{channels}], one value for each output channel, but it is {bias}."
        )


def _check_input(input: Shape, weight: Shape, groups: int, channels: int) -> None:
    n = len(weight) - 2
    _check_rank(input, n)
    if input[-n - 1] != channels:
        raise ShapeError(
            f"the input {input} has {input[-n - 1]} channels, but the weight {weight} "
            f"with groups={groups} takes {channels}."
        )
    if input[-n:].is_empty and not input[:-n].is_empty:
        raise ShapeError(f"the input {input} has an empty spatial dimension.")


def _conv_padding(padding: PerAxis | str, spans: Dims, stride: Dims) -> list[Any]:
    """The padding of each axis, both sides together."""
    if not isinstance(padding, str):
        return [2 * amount for amount in _at_least(0, padding, len(spans), "padding")]
    if padding == "valid":
        return [0] * len(spans)
    if padding != "same":
        raise ArgumentError(f"padding must be 'same', 'valid' or integers, but got {padding!r}.")
    if any(step != 1 for step in stride):
        raise ArgumentError(
            f"padding='same' needs a stride of 1, but the stride is {show(stride)}.",
            f"give the amounts: use padding={tuple(span // 2 for span in spans)}.",
        )
    return [span - 1 for span in spans]


def infer_conv(
    input: Dims,
    weight: Dims,
    bias: Dims | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    *,
    spatial: int | None = None,
    op: str = "conv",
) -> Shape:
    """The shape that `F.conv1d`, `F.conv2d` or `F.conv3d` gives for arguments of these shapes.

    The weight sets the number of spatial dimensions; `spatial`, if given, must agree.
    """
    with reported_as(op):
        filters = Shape(weight)
        n = _spatial_rank(filters, spatial)
        _check_weight(filters, groups)
        _check_bias(bias, filters[0])
        steps = _at_least(1, stride, n, "stride")
        spans = _spans(filters[2:], _at_least(1, dilation, n, "dilation"))
        pads = _conv_padding(padding, spans, steps)

        def infer(input: Shape) -> Shape:
            _check_input(input, filters, groups, filters[1] * groups)
            padded = [size + pad for size, pad in zip(input[-n:], pads)]
            if any(map(known_less, padded, spans)):
                enough = tuple(
                    (span - size + 1) // 2 if known_less(size, span) else 0
                    for size, span in zip(input[-n:], spans)
                )
                raise ShapeError(
                    f"the kernel covers {show(spans)}, but the input {input} is only "
                    f"{show(padded)} after padding.",
                    f"pad the input until the kernel fits: use padding={enough}.",
                )
            out = [(size - span) // step + 1 for size, span, step in zip(padded, spans, steps)]
            return unchecked((*input[: -n - 1], filters[0], *out))

        return _with_layout_hint(infer, Shape(input), n)


def infer_conv_transpose(
    input: Dims,
    weight: Dims,
    bias: Dims | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
    *,
    spatial: int | None = None,
    op: str = "conv_transpose",
) -> Shape:
    """The shape that `F.conv_transpose1d`, `2d` or `3d` gives for arguments of these shapes.

    The weight sets the number of spatial dimensions; `spatial`, if given, must agree.
    """
    with reported_as(op):
        filters = Shape(weight)
        n = _spatial_rank(filters, spatial)
        _check_weight(filters, groups)
        _check_bias(bias, filters[1] * groups)
        steps = _at_least(1, stride, n, "stride")
        gaps = _at_least(1, dilation, n, "dilation")
        pads = _at_least(0, padding, n, "padding")
        extras = _at_least(0, output_padding, n, "output_padding")
        if any(extra >= max(step, gap) for extra, step, gap in zip(extras, steps, gaps)):
            raise ArgumentError(
                f"output_padding {show(extras)} must be smaller than the stride {show(steps)} "
                f"or the dilation {show(gaps)}."
            )
        spans = _spans(filters[2:], gaps)

        def infer(input: Shape) -> Shape:
            _check_input(input, filters, groups, filters[0])
            out = [
                (size - 1) * step + span + extra - 2 * pad
                for size, step, span, extra, pad in zip(input[-n:], steps, spans, extras, pads)
            ]
            if any(known_less(size, 1) for size in out):
                raise ShapeError(
                    f"the input {input} gives the spatial size {show(out)} once padding "
                    f"{show(pads)} is cut from each side."
                )
            return unchecked((*input[: -n - 1], filters[1] * groups, *out))

        return _with_layout_hint(infer, Shape(input), n)


def _pooled_size(size: Any, span: int, step: int, pad: int, ceil_mode: bool) -> Any:
    room = size + 2 * pad - span
    if not ceil_mode:
        return room // step + 1
    # Rounding up adds a partial window, unless that would start in the padding on the right.
    last_start = min(2 * pad - span + step - 1, pad - 1)
    return (size + last_start) // step + 1


def infer_pool(
    input: Dims,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    *,
    spatial: int | None = None,
    op: str = "pool",
) -> Shape:
    """The shape that max or average pooling gives.

    `spatial` is the number of pooled dimensions. It defaults to the length of `kernel_size`, or,
    if that is an int, to all that follow the batch and the channels.
    """
    with reported_as(op):
        shape = Shape(input)
        n = spatial
        if n is None:
            listed = is_sequence(kernel_size)
            n = len(kernel_size) if listed else min(max(len(shape) - 2, 1), 3)  # type: ignore[arg-type]
        if n not in (1, 2, 3):
            raise ArgumentError(f"pooling covers 1, 2 or 3 dimensions, not {n}.")
        kernel = _at_least(1, kernel_size, n, "kernel_size")
        steps = kernel if stride is None or _is_empty(stride) else _at_least(1, stride, n, "stride")
        pads = _at_least(0, padding, n, "padding")
        spans = _spans(kernel, _at_least(1, dilation, n, "dilation"))
        if any(known_less(size // 2, pad) for size, pad in zip(kernel, pads)):
            raise ArgumentError(
                f"padding {show(pads)} must be at most half of the kernel size {show(kernel)}."
            )

        def infer(input: Shape) -> Shape:
            _check_rank(input, n)
            if input[-n - 1 :].is_empty:
                raise ShapeError(f"only the batch may be empty, but the input is {input}.")
            out = [_pooled_size(*axis, ceil_mode) for axis in zip(input[-n:], spans, steps, pads)]
            if any(known_less(size, 1) for size in out):
                raise ShapeError(
                    f"a window covers {show(spans)}, which does not fit in the input {input} "
                    f"with padding {show(pads)}."
                )
            return input[:-n] + tuple(out)

        return _with_layout_hint(infer, shape, n)


def _is_empty(value: Any) -> bool:
    return is_sequence(value) and len(value) == 0
