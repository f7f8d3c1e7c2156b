import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import functorch_lite.nn.functional as F
from tests.oracle import assert_close


def random_call(rng, transposed):
    """The name, tensors' shapes and options of a legal convolution with an awkward geometry."""
    rank, groups = rng.integers(1, 4).item(), rng.choice([1, 1, 2, 3]).item()
    kernel, stride, dilation = rng.integers(1, [[4], [4], [3]], (3, rank))
    padding = rng.integers(0, 3, rank)
    inputs, outputs = rng.choice([1, 2, 32], 2, p=[0.4, 0.3, 0.3]).tolist()
    options = {"stride": stride, "padding": padding, "dilation": dilation}
    if transposed:
        options["output_padding"] = rng.integers(0, np.maximum(stride, dilation))
        size, weight = 2 * padding + rng.integers(1, 3, rank), (groups * inputs, outputs)
    else:
        size = (kernel - 1) * dilation + rng.integers(1, 5, rank)
        weight = (groups * outputs, inputs)
    shapes = (rng.choice([1, 3, 8]), groups * inputs, *size), (*weight, *kernel)
    options = {name: value.tolist() for name, value in options.items()} | {"groups": groups}
    return f"conv{'_transpose' * transposed}{rank}d", shapes, options


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(6, 100))]
)
def test_random_geometries_match_pytorch(seed, x64):
    rng = np.random.default_rng(seed)
    name, shapes, options = random_call(rng, transposed=seed % 2)
    arrays = [rng.normal(size=shape) for shape in shapes]
    tensors = [torch.tensor(x, requires_grad=True) for x in arrays]
    want = getattr(torch.nn.functional, name)(*tensors, **options)
    cotangent = rng.normal(size=want.shape)

    @jax.jit
    def ours(*arrays):
        output, pull_back = jax.vjp(lambda *xs: getattr(F, name)(*xs, **options), *arrays)
        return output, *pull_back(cotangent)

    gradients = torch.autograd.grad(want, tensors, torch.tensor(cotangent))
    for got, expected in zip(ours(*arrays), (want, *gradients), strict=True):
        assert_close(got, expected, what=f"{name} of {shapes} with {options}")


MAPPINGS = [(0, None), (None, 0), (0, 0)]


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        pytest.param(outer, inner, marks=[] if number in (1, 5, 6) else [pytest.mark.exhaustive])
        for number, (outer, inner) in enumerate(itertools.product(MAPPINGS, MAPPINGS))
    ],
)
def test_nested_vmap_and_its_gradient_match_pytorch(outer, inner, x64):
    rng = np.random.default_rng(0)
    stacks = [(2,) * (a == 0) + (3,) * (b == 0) for a, b in zip(outer, inner)]
    arrays = [rng.normal(size=(*s, *own)) for s, own in zip(stacks, [(2, 4, 6), (6, 2, 3)])]

    def loss(vmap, functional, sin):
        convolve = lambda x, w: functional.conv1d(x, w, stride=2, groups=2)
        return lambda x, w: sin(vmap(vmap(convolve, inner), outer)(x, w)).sum()

    got = jax.jit(jax.grad(loss(jax.vmap, F, jnp.sin), (0, 1)))(*arrays)
    theirs = torch.func.grad(loss(torch.vmap, torch.nn.functional, torch.sin), (0, 1))
    for ours, want in zip(got, theirs(*map(torch.tensor, arrays))):
        assert_close(ours, want)


@pytest.mark.parametrize("jacobian", [jax.jacrev, jax.jacfwd])
def test_jacobians_match_pytorch(jacobian, x64):
    rng = np.random.default_rng(0)
    x, weight = rng.normal(size=(2, 4, 5)), rng.normal(size=(2, 2, 3))
    got = jax.jit(jacobian(lambda x, w: F.conv1d(x, w, groups=2), (0, 1)))(x, weight)
    theirs = torch.func.jacrev(lambda x, w: torch.conv1d(x, w, groups=2), (0, 1))
    for ours, want in zip(got, theirs(torch.tensor(x), torch.tensor(weight))):
        assert_close(ours, want)


def test_grad_of_vmap_builds_no_weight_gradient_for_each_example():
    x, weight = jnp.ones((64, 32, 3, 3)), jnp.ones((32, 32, 3, 3))
    loss = lambda weight, x: (jax.vmap(F.conv2d, (0, None))(x, weight) ** 2).sum()
    memory = jax.jit(jax.grad(loss)).lower(weight, x).compile().memory_analysis()
    assert memory.temp_size_in_bytes < len(x) * weight.nbytes / 4


def test_a_network_exports_with_symbolic_sizes():
    def loss(weight, x):
        x = F.batch_norm(F.conv2d(x, weight, stride=2, padding=1), None, None, training=True)
        return (F.avg_pool2d(F.max_pool2d(x, 2), 2, 1) ** 3).sum()

    rng = np.random.default_rng(0)
    weight, x = rng.random((4, 3, 3, 3), "float32"), rng.random((3, 3, 16, 16), "float32")
    symbolic = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 3, 8 * h, 16"), x.dtype)
    exported = jax.export.export(jax.jit(jax.grad(loss)))(weight, symbolic)
    assert_close(exported.call(weight, x), jax.jit(jax.grad(loss))(weight, x), 1e-3)


def test_the_user_may_lower_the_precision():
    def program():
        convolve = jax.jit(lambda x: F.conv1d(x, x)).trace(jnp.ones((2, 2, 3)))
        return convolve.lower(lowering_platforms=("tpu",)).as_text()

    assert "HIGHEST" in program()
    with jax.default_matmul_precision("bfloat16"):
        assert "HIGHEST" not in program()
