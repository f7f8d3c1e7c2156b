"""Chooses a formulation of each convolution for one CPU device. Channels are last throughout.

`python -m benchmarks.sweep` measures each choice against the plain formulation.
"""

import itertools
import math
from dataclasses import astuple, replace

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels.contraction import contract
from functorch_lite._kernels.convolution import direct, patches, plain
from functorch_lite._kernels.convolution.plain import Convolution, Formulation, Operand
from functorch_lite._kernels.windows import Padding, Sizes, Windows, pad_spatial

_MAX_DEPTHWISE_TAPS = 128  # each is a term to compile
_MAX_THIN_TERMS = 32  # taps times input channels
_MAX_THIN_OUTPUTS = 16
_MIN_THREADED_CHANNELS = 32  # below this, gathering the patches costs Eigen what its threads gain
_MIN_THREADED_OUTPUTS = 16
_MIN_THREADED_BATCH = 8  # a weight gradient has the batch in the place of the channels
_THREADED_DTYPES = ("float32",)  # in float64, XLA is up to 100 times slower on a dilated input
_MAX_PHASES = 8  # each is a convolution to compile
_MAX_DEPTH_TAPS = 4  # each is a copy of the input
_MAX_PATCH_CHANNELS = 16  # from here on, Eigen gathers patches as fast as slices do
_MIN_PATCH_WINDOWS = 256  # with fewer, and few channels, the copies that make patches are too short


def solve(conv: Convolution, wanted: Operand, given: tuple[jax.Array, jax.Array]) -> jax.Array:
    """As the plain `solve`, by the fastest formulation."""
    dtype = given[0].dtype
    if not jnp.issubdtype(dtype, jnp.floating):
        return plain.solve(conv, wanted, given)
    first, second = (x.astype(jnp.promote_types(dtype, jnp.float32)) for x in given)
    if _is_linear_layer(conv):
        result = _as_linear_layer(conv, wanted, (first, second))
    else:
        result = plain.solve_with(conv, wanted, (first, second), *_TUNED[wanted])
    if wanted == "weight" and 1 in conv.weight[-conv.windows.rank - 1 :]:
        # XLA would order the axes of size 1 in its own way, and compile a copy to put them back.
        result = lax.optimization_barrier(result.ravel()).reshape(conv.weight)
    return result.astype(dtype)


def _is_linear_layer(conv: Convolution) -> bool:
    """Whether it only mixes the channels of each pixel, with no stack axes."""
    windows = conv.windows
    is_single = conv.groups == 1 and len(conv.weight) == windows.rank + 2 and not conv.is_empty
    in_place = set(windows.stride) == {1} and set(windows.padding) == {(0, 0)}
    return is_single and in_place and windows.tap_count == 1


def _as_linear_layer(
    conv: Convolution, wanted: Operand, given: tuple[jax.Array, jax.Array]
) -> jax.Array:
    """The weight keeps PyTorch's layout, so there is no transpose of it to compile."""
    labels = {"input": "pi", "weight": "oi", "output": "po"}
    others = [name for name in plain.OPERANDS if name != wanted]
    first, second = (
        x.reshape(x.shape[:2]) if name == "weight" else lax.collapse(jnp.moveaxis(x, 1, -1), 0, -1)
        for name, x in zip(others, given)
    )
    spec = labels[others[0]], labels[others[1]], labels[wanted]
    product = contract(first, second, spec, conv.precision)
    if wanted == "weight":
        return product.reshape(conv.weight)
    return jnp.moveaxis(product.reshape(conv.input[0], *conv.input[2:], -1), -1, 1)


def _can_thread(x: jax.Array, outputs: int, windows: Windows) -> bool:
    return x.dtype in _THREADED_DTYPES and windows.rank == 2 and outputs >= _MIN_THREADED_OUTPUTS


def _threaded(
    x: jax.Array, weight: jax.Array, stride: Sizes, padding: Padding, dilation: Sizes
) -> jax.Array:
    """A 2-D convolution on Eigen's kernel, which uses every core.

    XLA prefers YNNPACK's, which in JAX 0.10 runs on one, unless the input is dilated. Doubling
    every distance along one axis dilates it, and changes neither the result nor the work.
    """
    (before, after), columns = padding
    return plain.xla_convolution(
        x,
        weight,
        (2 * stride[0], stride[1]),
        ((2 * before, 2 * after), columns),
        (2, 1),
        (2 * dilation[0], dilation[1]),
    )


def _is_depthwise(inputs_per_group: int, windows: Windows, groups: int) -> bool:
    return groups > 1 and inputs_per_group == 1 and windows.tap_count <= _MAX_DEPTHWISE_TAPS


def _split_groups(x: jax.Array, groups: int) -> jax.Array:
    return jnp.moveaxis(x.reshape(*x.shape[:-1], groups, -1), -2, 0)


def _merge_groups(x: jax.Array) -> jax.Array:
    return jnp.moveaxis(x, 0, -2).reshape(*x.shape[1:-1], -1)


def _by_group(
    stack: Formulation, first: jax.Array, second: jax.Array, windows: Windows, groups: int
) -> jax.Array:
    """A grouped convolution, or either gradient, as a stack of convolutions with one group."""
    first, second = _split_groups(first, groups), _split_groups(second, groups)
    return _merge_groups(stack(first, second, windows, 1))


def _looped(single: Formulation) -> Formulation:
    """One convolution after another, where `vmap` would make a slow grouped convolution."""

    def stack(first: jax.Array, second: jax.Array, windows: Windows, groups: int) -> jax.Array:
        return lax.map(lambda pair: single(pair[0], pair[1], windows, groups), (first, second))

    return stack


def _suits_planes(windows: Windows) -> bool:
    return windows.rank == 3 and windows.kernel_size[0] <= _MAX_DEPTH_TAPS


def _as_planes(x: jax.Array, windows: Windows) -> tuple[jax.Array, Windows]:
    """A volume as a batch of planes, with the taps in depth as channels: 2-D kernels are faster."""
    padded = pad_spatial(x, (windows.padding[0], (0, 0), (0, 0)))
    planes = jnp.concatenate(windows.read_along(padded, 0, 1), -1)
    return lax.collapse(planes, 0, 2), Windows(*(field[1:] for field in astuple(windows)))


# Forward


def forward(x: jax.Array, weight: jax.Array, windows: Windows, groups: int) -> jax.Array:
    inputs, outputs = weight.shape[-2:]
    if _is_depthwise(inputs, windows, groups):
        return direct.depthwise(_pad_depthwise(x, outputs, windows), weight, windows)
    if groups > 1:
        return _by_group(_looped(forward), x, weight, windows, groups)
    if windows.tap_count == 1:
        pixels = windows.read(windows.pad(x), (0,) * windows.rank)
        product = pixels.reshape(-1, inputs) @ weight.reshape(inputs, outputs)
        return product.reshape(*pixels.shape[:-1], outputs)
    if windows.tap_count * inputs <= _MAX_THIN_TERMS and outputs <= _MAX_THIN_OUTPUTS:
        return direct.dense(x, weight, windows)
    if _suits_planes(windows):
        planes, flat = _as_planes(x, windows)
        merged = jnp.moveaxis(weight, 0, 2).reshape(*flat.kernel_size, -1, outputs)
        return forward(planes, merged, flat, 1).reshape(len(x), *windows.output_size, outputs)
    if inputs >= _MIN_THREADED_CHANNELS and _can_thread(x, outputs, windows):
        return _threaded(x, weight, windows.stride, windows.padding, windows.dilation)
    return plain.forward(x, weight, windows, groups)


def _pad_depthwise(x: jax.Array, outputs: int, windows: Windows) -> jax.Array:
    """The padded input, with a copy of each channel for every output that reads it."""
    return windows.pad(jnp.repeat(x, outputs // x.shape[-1], axis=-1))


# The input's gradient


def input_gradient(weight: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    inputs, outputs = weight.shape[-2:]
    ones = (1,) * windows.rank
    transposed = replace(
        windows,
        input_size=windows.output_size,
        output_size=windows.input_size,
        stride=ones,
        before=tuple(before for before, _ in windows.transposed_padding),
    )
    if _is_depthwise(inputs, windows, groups):
        padded = pad_spatial(g, windows.transposed_padding, spread=windows.stride)
        each_output = direct.depthwise(padded, weight, transposed, mirrored=True)
        return each_output.reshape(*each_output.shape[:-1], groups, outputs // groups).sum(-1)
    if windows.stride == ones:
        return forward(g, plain.transposed_weight(weight, groups), transposed, groups)
    if groups > 1:
        return _by_group(_looped(input_gradient), weight, g, windows, groups)
    if windows.dilation == ones and windows.stride == windows.kernel_size:
        return _input_gradient_of_blocks(weight, g, windows)
    has_phases = windows.tap_count > 1 and math.prod(windows.stride) <= _MAX_PHASES
    if windows.dilation == ones and has_phases and inputs >= _MIN_THREADED_CHANNELS:
        return _input_gradient_by_phase(weight, g, windows)
    return plain.input_gradient(weight, g, windows, groups)


def _interleave(phases: jax.Array, rank: int) -> jax.Array:
    """`[batch, *blocks, *block, channels]` as `[batch, *(blocks * block), channels]`."""
    pairs = [(1 + axis, 1 + rank + axis) for axis in range(rank)]
    sizes = [phases.shape[outer] * phases.shape[inner] for outer, inner in pairs]
    ordered = phases.transpose(0, *itertools.chain(*pairs), -1)
    return ordered.reshape(len(phases), *sizes, phases.shape[-1])


def _input_gradient_of_blocks(weight: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    """Windows that tile the input do not overlap, so one matrix product gives every block."""
    blocks = jnp.tensordot(g, weight, (-1, -1))
    crop = [(-before, -after) for before, after in windows.padding]
    return pad_spatial(_interleave(blocks, windows.rank), crop)


def _input_gradient_by_phase(weight: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    """A strided convolution's input gradient, without the zeros that the plain one multiplies.

    Input position `q * stride + phase` is read only by the taps `first + t * stride`, where
    `shift, first = divmod(phase + before, stride)`, and by those in window `q + shift - t`. So each
    phase is a convolution of stride 1 with a part of the kernel.
    """
    ones = (1,) * windows.rank
    blocks = tuple(-(-size // step) for size, step in zip(windows.input_size, windows.stride))

    def one_phase(phase: Sizes) -> jax.Array:
        axes = list(zip(phase, windows.before, windows.stride))
        part = weight[tuple(slice((at + before) % step, None, step) for at, before, step in axes)]
        if part.size == 0:
            return jnp.zeros_like(g, shape=(len(g), *blocks, weight.shape[-2]))
        taps = part.shape[:-2]
        lead = tuple(n - 1 - (at + before) // step for n, (at, before, step) in zip(taps, axes))
        unstrided = Windows(windows.output_size, blocks, taps, ones, ones, lead)
        return forward(g, plain.transposed_weight(part, 1), unstrided, 1)

    phases = [one_phase(phase) for phase in itertools.product(*map(range, windows.stride))]
    stacked = jnp.stack(phases, -2).reshape(len(g), *blocks, *windows.stride, -1)
    full = _interleave(stacked, windows.rank)
    return full[(slice(None), *map(slice, windows.input_size))]


# The weight's gradient


def weight_gradient(x: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    batch, inputs, outputs = len(x), x.shape[-1] // groups, g.shape[-1]
    if _is_depthwise(inputs, windows, groups):
        return _depthwise_by_image(x, g, windows).sum(0)
    if groups > 1:
        return _by_group(weight_gradients, x, g, windows, groups)
    if windows.tap_count == 1:
        return patches.product(x, g, windows)
    if _suits_planes(windows):
        planes, flat = _as_planes(x, windows)
        merged = weight_gradient(planes, lax.collapse(g, 0, 2), flat, 1)
        return jnp.moveaxis(merged.reshape(*flat.kernel_size, -1, inputs, outputs), 2, 0)
    if 1 < inputs < _MAX_PATCH_CHANNELS and math.prod(windows.output_size) < _MIN_PATCH_WINDOWS:
        return plain.weight_gradient(x, g, windows, groups)
    suits_eigen = batch >= _MIN_THREADED_BATCH
    if patches.suits(inputs, windows) and not (suits_eigen and inputs >= _MAX_PATCH_CHANNELS):
        return patches.weight_gradient(x, g, windows)
    if suits_eigen and _can_thread(x, outputs, windows):
        images, kernel = x.swapaxes(0, -1), jnp.moveaxis(g, 0, -2)
        gradient = _threaded(images, kernel, windows.dilation, windows.padding, windows.stride)
        return jnp.moveaxis(gradient, 0, -2)
    return plain.weight_gradient(x, g, windows, groups)


def weight_gradients(x: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    """A stack of weight gradients: one for each example, or for each model."""
    count, batch, inputs = *x.shape[:2], x.shape[-1] // groups
    if _is_depthwise(inputs, windows, groups):
        images = _depthwise_by_image(lax.collapse(x, 0, 2), lax.collapse(g, 0, 2), windows)
        return images.reshape(count, batch, *images.shape[1:]).sum(1)
    if groups == 1 and patches.suits_stack(batch, inputs, windows):
        return patches.weight_gradients(x, g, windows)
    return _looped(weight_gradient)(x, g, windows, groups)


def _depthwise_by_image(x: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    padded = _pad_depthwise(x, g.shape[-1], windows)
    return direct.depthwise_weight_gradient(padded, g, windows)[..., None, :]


_TUNED: dict[Operand, tuple[Formulation, Formulation]] = {
    "output": (forward, _looped(forward)),
    "input": (input_gradient, _looped(input_gradient)),
    "weight": (weight_gradient, weight_gradients),
}
