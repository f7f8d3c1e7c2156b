"""Convolutions. The convolution and its two gradients are ops whose rules call each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from jax import lax

from functorch_lite._kernels.convolution import cpu as convolution_cpu
from functorch_lite._kernels.convolution import plain
from functorch_lite._kernels.convolution.plain import Convolution, Operand
from functorch_lite._kernels.native import convolution as native
from functorch_lite._ops.linalg.products import matmul_precision
from functorch_lite._rules import NUMBERS, Array, Tensor, composite, define_op
from functorch_lite.shapes import infer_conv, infer_conv_transpose
from functorch_lite.shapes._dims import per_axis

PerAxis = int | Sequence[int]
Mapped = tuple[bool, bool]


@define_op(linear="input, weight")
def _convolve(input: Array, weight: Array, *, conv: Convolution) -> Array:
    return plain.solve(conv, "output", (input, weight))


@define_op(linear="weight, output")
def _input_gradient(weight: Array, output: Array, *, conv: Convolution) -> Array:
    return plain.solve(conv, "input", (weight, output))


@define_op(linear="input, output")
def _weight_gradient(input: Array, output: Array, *, conv: Convolution) -> Array:
    return plain.solve(conv, "weight", (input, output))


# Each op is the derivative of <conv(input, weight), output> by the operand that it is not given.
# Its cotangent takes that operand's place, and the other two ops are then its gradients.


@_convolve.defvjp
def _convolve_vjp(
    g: Tensor, out: Tensor, input: Tensor, weight: Tensor, *, conv: Convolution
) -> tuple[Tensor, Tensor]:
    return _input_gradient(weight, g, conv=conv), _weight_gradient(input, g, conv=conv)


@_input_gradient.defvjp
def _input_gradient_vjp(
    g: Tensor, out: Tensor, weight: Tensor, output: Tensor, *, conv: Convolution
) -> tuple[Tensor, Tensor]:
    return _weight_gradient(g, output, conv=conv), _convolve(g, weight, conv=conv)


@_weight_gradient.defvjp
def _weight_gradient_vjp(
    g: Tensor, out: Tensor, input: Tensor, output: Tensor, *, conv: Convolution
) -> tuple[Tensor, Tensor]:
    return _input_gradient(g, output, conv=conv), _convolve(input, g, conv=conv)


def _stacked(mapped: Mapped, *operands: Tensor) -> tuple[Tensor, Tensor, int]:
    """Both operands with a new stack axis, of size 1 if it is not mapped, and the batch's size."""
    first, second = (x if is_mapped else x.unsqueeze(0) for x, is_mapped in zip(operands, mapped))
    return first, second, operands[mapped.index(True)].shape[0]


@_convolve.defbatch
def _convolve_batch(mapped: Mapped, input: Tensor, weight: Tensor, *, conv: Convolution) -> Tensor:
    input, weight, size = _stacked(mapped, input, weight)
    return _convolve(input, weight, conv=conv.stacked(input.shape[0], weight.shape[0], size))


@_input_gradient.defbatch
def _input_gradient_batch(
    mapped: Mapped, weight: Tensor, output: Tensor, *, conv: Convolution
) -> Tensor:
    weight, output, size = _stacked(mapped, weight, output)
    conv = conv.stacked(size, weight.shape[0], output.shape[0])
    return _input_gradient(weight, output, conv=conv)


@_weight_gradient.defbatch
def _weight_gradient_batch(
    mapped: Mapped, input: Tensor, output: Tensor, *, conv: Convolution
) -> Tensor:
    input, output, size = _stacked(mapped, input, output)
    return _weight_gradient(input, output, conv=conv.stacked(input.shape[0], size, output.shape[0]))


def _kernel(solve: Callable[..., Any], wanted: Operand, *given: Array, conv: Convolution) -> Any:
    return solve(conv, wanted, given)


for _op, _wanted in zip((_input_gradient, _weight_gradient, _convolve), plain.OPERANDS):
    for _solve in native.solve, convolution_cpu.solve:
        _op.defkernel("cpu")(partial(_kernel, _solve, _wanted))


def _batched(shape: Sequence[int], rank: int) -> tuple[int, ...]:
    return tuple(shape) if len(shape) == rank + 2 else (1, *shape)


@define_op(elementwise=True, linear="x")
def _fence(x: Array, *, is_closed: bool) -> Array:
    """The identity. On a CPU, XLA cannot see through it if it is closed, nor else its gradient."""
    return x


@_fence.defvjp
def _fence_vjp(g: Tensor, out: Tensor, x: Tensor, *, is_closed: bool) -> Tensor:
    return _fence(g, is_closed=not is_closed)


@_fence.defkernel("cpu")
def _fence_on_cpu(x: Array, *, is_closed: bool) -> Array:
    return lax.optimization_barrier(x) if is_closed else x


def _add_bias(output: Tensor, bias: Tensor | None, rank: int) -> Tensor:
    """With the channels last. Unfenced, XLA would store a transposed cotangent to sum it."""
    if bias is None:
        return output
    shifted = _fence(output.permute(0, *range(2, rank + 2), 1) + bias, is_closed=False)
    return shifted.permute(0, -1, *range(1, rank + 1))


def _conv(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: PerAxis,
    padding: PerAxis | str,
    dilation: PerAxis,
    groups: int,
) -> Tensor:
    shapes = input.shape, weight.shape, None if bias is None else bias.shape
    shape = infer_conv(*shapes, stride, padding, dilation, groups, spatial=rank)
    gaps = per_axis(dilation, rank, "dilation")
    if padding == "same":  # an odd total leaves the extra element at the end
        before = tuple((size - 1) * gap // 2 for size, gap in zip(weight.shape[2:], gaps))
    else:
        before = per_axis(0 if padding == "valid" else padding, rank, "padding")
    conv = Convolution(
        input=_batched(input.shape, rank),
        weight=tuple(weight.shape),
        output=_batched(shape, rank),
        stride=per_axis(stride, rank, "stride"),
        dilation=gaps,
        before=before,
        groups=groups,
        precision=matmul_precision(),
    )
    output = _convolve(input.reshape(conv.input), weight, conv=conv)
    return _add_bias(output, bias, rank).reshape(shape)


def _conv_transpose(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: PerAxis,
    padding: PerAxis,
    output_padding: PerAxis,
    groups: int,
    dilation: PerAxis,
) -> Tensor:
    """The input gradient of the convolution that would take the result to the shape of `input`."""
    shapes = input.shape, weight.shape, None if bias is None else bias.shape
    shape = infer_conv_transpose(
        *shapes, stride, padding, output_padding, groups, dilation, spatial=rank
    )
    conv = Convolution(
        input=_batched(shape, rank),
        weight=tuple(weight.shape),
        output=_batched(input.shape, rank),
        stride=per_axis(stride, rank, "stride"),
        dilation=per_axis(dilation, rank, "dilation"),
        before=per_axis(padding, rank, "padding"),
        groups=groups,
        precision=matmul_precision(),
    )
    output = _input_gradient(weight, input.reshape(conv.output), conv=conv)
    return _add_bias(output, bias, rank).reshape(shape)


_convolution = composite(promote="same", accepts=NUMBERS, widen=False, places="F fl")
_transposed_convolution = composite(
    promote="same",
    accepts=NUMBERS,
    widen=False,
    places="F fl",
    differs="Half precision is summed in float32.",
)


@_convolution
def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, length]`."""
    return _conv(1, input, weight, bias, stride, padding, dilation, groups)


@_convolution
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, height, width]`.

    Args:
        input: The images. The batch dimension may be left out.
        weight: The filters, one for each output channel.
        bias: A number to add to each output channel.
        stride: The step from one window to the next. Like `padding` and `dilation`, it is one
            number or a (height, width) pair.
        padding: How many zeros to add on each side, or "same" to keep the size, or "valid" for
            none.
        dilation: The step between the elements of a window.
        groups: How many separate groups the channels form.

    Examples:
        >>> F.conv2d(fl.arange(8.0).view(1, 1, 2, 4), fl.ones(1, 1, 2, 2))
        tensor([[[[10., 14., 18.]]]])
    """
    return _conv(2, input, weight, bias, stride, padding, dilation, groups)


@_convolution
def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, depth, height, width]`."""
    return _conv(3, input, weight, bias, stride, padding, dilation, groups)


@_transposed_convolution
def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    """The transpose of `conv1d`. The weight is `[inputs, outputs / groups, *kernel]`."""
    return _conv_transpose(
        1, input, weight, bias, stride, padding, output_padding, groups, dilation
    )


@_transposed_convolution
def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    """The transpose of `conv2d`. The weight is `[inputs, outputs / groups, *kernel]`."""
    return _conv_transpose(
        2, input, weight, bias, stride, padding, output_padding, groups, dilation
    )


@_transposed_convolution
def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    """The transpose of `conv3d`. The weight is `[inputs, outputs / groups, *kernel]`."""
    return _conv_transpose(
        3, input, weight, bias, stride, padding, output_padding, groups, dilation
    )
