"""Every build of the C++ kernels that this processor can run, against the plain formulations."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._kernels.native import library, product
from functorch_lite._tracing import plain
from tests.kernels import test_image_kernels as images
from tests.kernels import test_sequence_kernels as sequences
from tests.kernels.test_image_kernels import conv, gradient_of
from tests.kernels.test_sequence_kernels import attend, hidden
from tests.oracle import assert_close

BUILDS = library.usable_builds()


def einsum(equation, *shapes):
    return partial(fl.einsum, equation), *shapes


# With those of the JAX formulations. Sizes are odd, and beyond each block and tile.
CASES = {
    **{f"convolution: {name}": case for name, case in images.CONVOLUTIONS.items()},
    **{f"attention: {name}": case for name, case in sequences.CASES.items()},
    "convolution: wide": conv((2, 70, 9, 11), (67, 70, 3, 2), stride=(2, 1), padding=1),
    "convolution: large": conv((3, 3, 75, 83), (19, 3, 5, 5), stride=2, padding=2),
    "convolution: many channels": conv((2, 37, 9, 10), (37, 1, 3, 3), padding=1, groups=37),
    "convolution: transposed": (
        partial(F.conv_transpose2d, stride=2, padding=1, output_padding=(1, 0), groups=2),
        *[(2, 6, 5, 7), (6, 9, 4, 3)],
    ),
    "convolution: winograd": conv((3, 70, 15, 19), (83, 70, 3, 3), padding=1),
    "convolution: winograd, many tiles": conv((3, 48, 33, 38), (49, 48, 3, 3), padding=(0, 2)),
    "attention: long": attend((301, 19), (301, 19), (301, 35), is_causal=True),
    "attention: tiny": attend((2, 5, 1), (2, 2, 1), (2, 2, 3), (2, 5, 1)),
    "attention: hidden rows": attend(*[(2, 50, 4)] * 3, attn_mask=hidden(50, 1)),
    "product: linear": einsum("bi,oi->bo", (103, 290), (277, 290)),
    "product: thin": einsum("bi,oi->bo", (2100, 3), (7, 3)),
    "product: heads": einsum("bthd,bshd->bhts", (2, 17, 3, 9), (2, 21, 3, 9)),
    "product: shared input": einsum("bi,poi->pbo", (33, 7), (9, 13, 7)),
    "product: with a vector": einsum("pio,i->po", (30, 31, 33), (31,)),
}
BY_KERNEL = [
    "attention: causal",
    "convolution: depthwise",
    "convolution: strided and dilated",
    "convolution: winograd",
    "product: linear",
]


def some_by_default(names):
    return [pytest.param(n, marks=[] if n in names else [pytest.mark.exhaustive]) for n in CASES]


def draw(*shapes, seed=0):
    return [x.astype("float32") for x in images.draw(*shapes, seed=seed)]


def with_cotangent(layer, *shapes):
    """A function that gives the output and the gradients, and its arguments."""

    def run(g, *args):
        output, pullback = jax.vjp(layer, *args)
        return output, *pullback(g)

    output = jax.eval_shape(layer, *draw(*shapes))
    return run, draw(output.shape, *shapes)


@pytest.fixture
def compile_all(monkeypatch):
    """Compiles a function with the plain formulations, and then with each build."""

    def lower(function, args):
        return jax.jit(lambda *xs: function(*xs)).lower(*args)

    def run(function, *args):
        with plain(True):
            programs = [lower(function, args).compile()]
        for build in BUILDS:
            loaded = library.register(build, library._open(build))
            monkeypatch.setattr(library, "load", lambda loaded=loaded: loaded)
            lowered = lower(function, args)
            assert f"functorch_lite_{build}_" in lowered.as_text()
            programs.append(lowered.compile())
        assert len(programs) > 1, "the native kernels are not built"
        return programs

    return run


@pytest.fixture
def check(compile_all):
    def run(function, *args, tolerance=None, scale=0.0):
        want, *others = (program(*args) for program in compile_all(function, *args))
        for build, got in zip(BUILDS, others):
            for ours, theirs in zip(*map(jax.tree.leaves, (got, want)), strict=True):
                assert ours.dtype == theirs.dtype
                assert_close(ours, theirs, tolerance, build, scale=scale)

    return run


def test_the_cases_reach_every_kernel():
    programs = (with_cotangent(*CASES[name]) for name in BY_KERNEL)
    text = "".join(jax.jit(run).lower(*args).as_text() for run, args in programs)
    assert all(f"{library.load().prefix}{kernel}(" in text for kernel in library.KERNELS)


@pytest.mark.parametrize("name", CASES)
def test_value_and_gradient_also_with_nan_and_inf(name, compile_all):
    """Whether a NaN in a weight or a cotangent meets the padding's zeros is left open."""
    is_padded = "padding" in CASES[name][0].keywords
    run, clean = with_cotangent(*CASES[name])
    reference, *programs = compile_all(run, *clean)
    before, rng = reference(*clean), np.random.default_rng(0)
    for build, program in zip(BUILDS, programs):
        for got, want in zip(program(*clean), before, strict=True):
            assert_close(got, want, what=build, scale=1.0)

    def changed(which, at, value):
        args = [x.copy() for x in clean]
        args[which].flat[at] = value
        return args

    for which, value in [(i, value) for i in range(len(clean)) for value in (np.nan, np.inf)]:
        at = rng.integers(clean[which].size)
        args, nudged = changed(which, at, value), reference(*changed(which, at, 7.0))
        for build, program in zip(BUILDS, programs):
            results = (
                map(np.asarray, x) for x in (program(*args), reference(*args), nudged, before)
            )
            for got, want, other, first in zip(*results):
                finite, depends = np.isfinite(want), abs(other - first) > 1e-3
                same = finite & np.isfinite(got) if is_padded and which != 1 else finite
                assert_close(got[same], want[same], what=build, scale=1 + abs(first).mean())
                assert not np.isfinite(got[depends & ~finite]).any(), (build, which, value)


@pytest.mark.parametrize("name", some_by_default(BY_KERNEL[:2]))
def test_forward_mode_and_second_order(name, check):
    layer, *shapes = CASES[name]
    gradient, direction = gradient_of(lambda *xs: 0.03 * layer(*xs)), draw(*shapes, seed=1)

    def derivatives(*args):
        reverse_twice = jax.vjp(lambda *xs: gradient(*xs)[0], *args)[1](tuple(direction))
        return jax.jvp(gradient, args, tuple(direction)), reverse_twice

    check(derivatives, *draw(*shapes), scale=0.03)


@pytest.mark.parametrize("name", some_by_default(BY_KERNEL[:4]))
def test_under_vmap(name, check):
    """Over examples, over models, over models with the same examples, and over cotangents."""
    run, args = with_cotangent(*CASES[name])
    others = len(args) - 2
    patterns = [(0, x, *[rest] * others) for x in (0, None) for rest in (0, None)]

    def mapped(*stacks):
        chosen = ([s[0] if a is None else s for s, a in zip(stacks, axes)] for axes in patterns)
        return [jax.vmap(run, axes)(*operands) for axes, operands in zip(patterns, chosen)]

    check(mapped, *draw(*((2, *x.shape) for x in args)), scale=1.0)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", [BY_KERNEL[0], BY_KERNEL[2], BY_KERNEL[4]])
def test_half_precision_is_rounded_once(name, dtype):
    run, args = with_cotangent(*CASES[name])
    halves = [jnp.asarray(x, dtype) for x in args]
    wide = jax.jit(run)(*(x.astype("float32") for x in halves))
    for got, want in zip(jax.jit(run)(*halves), wide, strict=True):
        assert got.dtype == dtype
        assert_close(got.astype("float32"), want, float(jnp.finfo(dtype).eps))


@pytest.mark.parametrize(
    "case",
    [
        conv((0, 3, 5, 5), (4, 3, 3, 3)),
        attend((0, 9, 4), (0, 9, 4), (0, 9, 4)),
        attend((2, 9, 4), (2, 0, 4), (2, 0, 4)),
        einsum("bi,oi->bo", (200, 0), (200, 0)),
    ],
)
def test_empty_operands_give_zeros(case):
    run, args = with_cotangent(*case)
    for got, like in zip(jax.jit(run)(*args), args, strict=True):
        np.testing.assert_array_equal(got, np.zeros_like(like), strict=True)


def random_convolution(rng):
    rank, groups = rng.integers(1, 4), int(rng.choice([1, 1, 2, 9]))
    inputs, outputs = (int(rng.choice([1, 1, 2, 5, 17])) for _ in range(2))
    kernel, stride, dilation, padding = rng.integers([[1], [1], [1], [0]], 4, (4, rank))
    size = np.maximum((kernel - 1) * dilation + 1 - 2 * padding, 1) + rng.integers(0, 9, rank)
    return conv(
        (rng.integers(1, 4), groups * inputs, *size),
        (groups * outputs, inputs, *kernel),
        stride=stride.tolist(),
        dilation=dilation.tolist(),
        padding=padding.tolist(),
        groups=groups,
    )


def random_attention(rng):
    queries, keys, depth, width = rng.integers([4, 1, 1, 1], [120, 120, 70, 70])
    mask = [size if rng.random() < 0.7 else 1 for size in (2, queries, keys)]
    options = {"attn_mask": [None, hidden(*mask), jnp.asarray(*draw(mask))][rng.integers(3)]}
    shapes = (2, queries, depth), (2, keys, depth), (rng.integers(1, 3), keys, width)
    return attend(*shapes, is_causal=bool(rng.integers(2)), **options)


def random_product(rng):
    sizes = dict(zip("abcdefg", rng.permutation([2, 3, 3, 5, 7, 17, 33])))
    lacking = dict(zip(sizes, [0, 1, 2, *rng.integers(5, size=4)]))  # 3: in none; 4: in all
    used = [rng.permutation([c for c in sizes if lacking[c] not in (i, 3)]) for i in range(3)]
    equation = "{},{}->{}".format(*map("".join, used))
    return einsum(equation, *([sizes[c] for c in labels] for labels in used[:2]))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 12))]
)
@pytest.mark.parametrize("make", [random_convolution, random_attention, random_product])
def test_random_shapes(make, seed, check, monkeypatch):
    monkeypatch.setattr(product, "_MIN_MULTIPLY_ADDS", 0)
    rng = np.random.default_rng(seed)
    runs, args = zip(*(with_cotangent(*make(rng)) for _ in range(8)))
    check(lambda *each: [run(*xs) for run, xs in zip(runs, each)], *args, scale=1.0)


def test_winograd_keeps_small_results_beside_huge_ones(compile_all):
    """Its terms cancel across a tile, so without direct sums a zero would get their rounding."""
    run, (g, x, weight) = with_cotangent(*CASES["convolution: winograd"])
    x[:, :, :, 7:], g[:, :, :, :7] = 0, 0
    x[0, :, 5, 2] *= 1e8
    want, *others = (program(g, x, weight) for program in compile_all(run, g, x, weight))
    assert all((np.asarray(result) == 0).any() for result in want)
    for got in others:
        for ours, theirs in zip(got, want):
            np.testing.assert_array_equal(ours == 0, theirs == 0)
            np.testing.assert_allclose(ours, theirs, rtol=1e-2, atol=1e-2)
