"""The CPU's JAX formulations of convolution, pooling and normalisation against the plain ones."""

import re
import subprocess
import sys
import textwrap
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import functorch_lite.nn.functional as F
from functorch_lite._tracing import plain
from tests.compiling import FENCE
from tests.oracle import assert_close


def conv(input, weight, **options):
    return partial(getattr(F, f"conv{len(input) - 2}d"), **options), input, weight


def pool(kind, input, *args, **options):
    function = getattr(F, f"{kind}_pool{len(input) - 2}d")
    return lambda x: function(x, *args, **options), input


def batch_norm(x, weight, bias):
    return F.batch_norm(x, None, None, weight, bias, training=True)


# Each is a function and the shapes of its arguments. Between them they reach every formulation.
CONVOLUTIONS = {
    "depthwise": conv((2, 3, 13, 11), (6, 1, 3, 2), stride=(2, 1), padding=1, groups=3),
    "groups": conv((2, 6, 6, 5), (4, 3, 3, 2), stride=(1, 2), groups=2),
    "depthwise, unstrided": conv((2, 3, 11, 13), (3, 1, 3, 4), padding=(2, 1), groups=3),
    "depthwise, wide padding": conv((2, 3, 4, 5), (3, 1, 2, 3), padding=(3, 0), groups=3),
    "depthwise 1d": conv((2, 4, 71), (4, 1, 3), dilation=2, padding="same", groups=4),
    "depthwise 3d": conv((1, 2, 4, 5, 3), (2, 1, 2, 2, 2), stride=(1, 2, 1), groups=2),
    "strided and dilated": conv((2, 5, 9, 8), (3, 5, 3, 3), stride=2, dilation=(2, 1)),
    "strided 1d": conv((2, 32, 12), (3, 32, 5), stride=3, padding=4),
    "blocks": conv((2, 3, 9, 8), (4, 3, 2, 3), stride=(2, 3), padding=(0, 1)),
    "pointwise": conv((2, 5, 6, 5), (4, 5, 1, 1), stride=2, padding=1),
    "3d": conv((2, 5, 6, 4, 5), (3, 5, 2, 3, 2), stride=(2, 1, 1), padding=1, dilation=(2, 1, 1)),
}
# Only the native kernels have a way of their own for one convolution with one group.
CASES = {
    "max pool": pool("max", (2, 3, 8, 7), 3, 2, 1, ceil_mode=True),
    "batch norm": (batch_norm, (14, 8, 17, 19), (8,), (8,)),
    **{name: case for name, case in CONVOLUTIONS.items() if "groups" in case[0].keywords},
    "tiled max pool": pool("max", (2, 3, 7, 6), 2),
    "dilated max pool": pool("max", (2, 4, 11), 3, 2, 1, 2),
    "sparse max pool": pool("max", (1, 2, 7, 4, 5), 2, (3, 1, 2)),
    "average pool": pool("avg", (2, 3, 8, 7), (3, 2), (2, 3), 1, ceil_mode=True),
    "group norm": (lambda x, w: F.group_norm(x, 2, w), (3, 6, 44, 43), (6,)),
    "layer norm": (lambda x, w: F.layer_norm(x, (132,), w), (10, 25, 132), (132,)),
}
THOROUGH = list(CASES)[:4]


def draw(*shapes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=shape) for shape in shapes]


def assert_matches_plain(function, *args, nan=False):
    tuned_program = jax.jit(lambda *xs: function(*xs)).lower(*args)
    with plain(True):
        plain_program = jax.jit(lambda *xs: function(*xs)).lower(*args)
        want = plain_program.compile()(*args)
    assert tuned_program.as_text() != plain_program.as_text()
    got = tuned_program.compile()(*args)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert ours.dtype == theirs.dtype
        assert_close(ours, theirs, nan=nan)


def gradient_of(layer):
    """The layer's output, and the gradient of a curved function of it."""

    def loss(args):
        output = layer(*args)
        return jnp.sin(output).sum(), output

    return lambda *args: jax.grad(loss, has_aux=True)(args)


def some_by_default(names):
    marks = {name: [] if name in names else [pytest.mark.exhaustive] for name in CASES}
    return [pytest.param(name, marks=marks[name]) for name in CASES]


@pytest.mark.parametrize("name", CASES)
def test_value_and_gradient(name, x64):
    layer, *shapes = CASES[name]
    assert_matches_plain(gradient_of(layer), *draw(*shapes))


@pytest.mark.parametrize("name", some_by_default(THOROUGH))
def test_forward_mode_and_second_order(name, x64):
    layer, *shapes = CASES[name]
    gradient, direction = gradient_of(layer), draw(*shapes, seed=1)

    def derivatives(*args):
        reverse_twice = jax.vjp(lambda *xs: gradient(*xs)[0], *args)[1](tuple(direction))
        return jax.jvp(gradient, args, tuple(direction)), reverse_twice

    assert_matches_plain(derivatives, *draw(*shapes))


@pytest.mark.parametrize("over", ["examples", "models"])
@pytest.mark.parametrize("name", some_by_default(THOROUGH))
def test_vmap_of_gradient(name, over, x64):
    layer, *shapes = CASES[name]
    axes = (0, *[None if over == "examples" else 0] * (len(shapes) - 1))
    stacked = [shape if axis is None else (2, *shape) for shape, axis in zip(shapes, axes)]
    assert_matches_plain(jax.vmap(gradient_of(layer), axes), *draw(*stacked))


def test_stacks_of_convolutions_with_one_group(x64):
    layer, *shapes = CONVOLUTIONS["strided and dilated"]
    assert_matches_plain(jax.vmap(gradient_of(layer)), *draw(*((2, *shape) for shape in shapes)))


def test_pooling_winners_among_ties_and_nans():
    values = np.array([0, 0, 1, -np.inf, -np.inf, np.nan], np.float32)
    x = np.random.default_rng(0).choice(values, (4, 5, 9, 8), p=[0.1, 0.1, 0.1, 0.3, 0.3, 0.1])
    layer, _ = pool("max", x.shape, (3, 2), 2, 1, (1, 2), return_indices=True)
    assert_matches_plain(layer, x, nan=True)


# What gives a CPU formulation away: a loop, the fence against recomputation, a native kernel.
CPU_ONLY = "stablehlo.while", FENCE, "custom_call"


@pytest.mark.parametrize("name", CASES)
def test_accelerators_get_the_plain_formulation(name):
    layer, *shapes = CASES[name]
    args = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]

    def lowered(platform):
        traced = jax.jit(gradient_of(layer)).trace(*args)
        return traced.lower(lowering_platforms=(platform,)).as_text()

    for platform in "cuda", "tpu":
        text = lowered(platform)
        with plain(True):
            assert text == lowered(platform)
    exported = jax.export.export(jax.jit(gradient_of(layer)), platforms=("cuda", "tpu"))(*args)
    text = exported.mlir_module()
    if "pool" in name:
        assert "stablehlo.reduce_window" in text and not re.search(FENCE, text)
    else:
        assert not [word for word in CPU_ONLY if re.search(word, text)]
    if "norm" not in name and "pool" not in name:
        # Three for each platform, each with a precision for both operands.
        assert text.count("stablehlo.convolution") == text.count("HIGHEST") // 2 == 6


SHARDED = """
    import jax, numpy as np
    jax.config.update("jax_num_cpu_devices", 2)
    import functorch_lite.nn.functional as F

    def loss(weights, x):
        x = F.batch_norm(F.conv2d(x, weights[0], padding=1), None, None, training=True)
        x = F.conv2d(F.max_pool2d(x, 3, 2, 1), weights[1], padding=1, groups=8)
        return (F.group_norm(F.avg_pool2d(x, 2), 2) ** 3).sum()

    rng = np.random.default_rng(0)
    x, *weights = (rng.random(s, "float32") for s in [(16, 3, 16, 16), (8, 3, 3, 3), (8, 1, 3, 3)])
    expected = jax.jit(jax.grad(loss))(weights, x)

    def check(gradients):
        for got, want in zip(gradients, expected):
            np.testing.assert_allclose(got, want, atol=1e-4 * abs(want).max())

    for kind in jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit:
        with jax.set_mesh(jax.make_mesh((2,), ("batch",), (kind,))):
            sharded = jax.device_put(x, jax.P("batch"))
            program = jax.jit(jax.grad(loss)).lower(weights, sharded).compile()
        assert "all-reduce" in program.as_text()
        assert "all-gather" not in program.as_text()
        check(program(weights, sharded))

    # On a mesh of one device, shard_map gets the kernels that loop.
    mesh, specs = jax.sharding.Mesh(jax.devices()[:1], ("batch",)), (jax.P(), jax.P("batch"))
    total = lambda weights, x: jax.lax.psum(loss(weights, x), "batch")
    mapped = jax.shard_map(total, mesh=mesh, in_specs=specs, out_specs=jax.P())
    check(jax.jit(jax.grad(mapped))(weights, x))
"""


def test_a_sharded_batch_is_not_gathered(request):
    command = [sys.executable, "-c", textwrap.dedent(SHARDED)]
    subprocess.run(command, check=True, cwd=request.config.rootpath)
