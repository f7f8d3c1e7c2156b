"""The CPU's JAX formulations of attention and of contractions against the plain ones."""

import re
import subprocess
import sys
import textwrap
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._kernels import contraction
from functorch_lite._kernels.attention import blocked as attention
from functorch_lite._kernels.native import library
from functorch_lite._tracing import plain
from tests.compiling import FENCE
from tests.kernels.test_image_kernels import assert_matches_plain, draw, gradient_of
from tests.oracle import assert_close


@pytest.fixture
def without_native(monkeypatch):
    monkeypatch.setattr(library, "load", lambda: library.Library("off"))


@pytest.fixture(params=["blocks", "native"])
def either_kernel(request):
    if request.param == "blocks":
        request.getfixturevalue("small_blocks")


@pytest.fixture
def small_blocks(monkeypatch, without_native):
    """Make short sequences take every turn that long ones do."""
    monkeypatch.setattr(attention, "is_faster", lambda *sizes: True)
    monkeypatch.setattr(attention, "_MIN_BLOCK", 16)
    monkeypatch.setattr(attention, "_TILE", 1300)
    monkeypatch.setattr(attention, "_MAX_STAGES", 2)


def attend(*shapes, **options):
    return partial(F.scaled_dot_product_attention, **options), *shapes


def hidden(*shape):
    """A boolean mask that hides everything from the first row, or from the first example."""
    mask = np.random.default_rng(0).random(shape) < 0.6
    mask[0] = False
    return jnp.asarray(mask)


CASES = {
    "causal": attend((3, 53, 4), (3, 53, 4), (3, 53, 3), is_causal=True),
    "full": attend((5, 20, 3), (5, 85, 3), (5, 85, 3), scale=0.3),
    "groups of heads": attend((7, 16, 2), (7, 20, 2), (7, 20, 2)),
    "few queries": attend((21, 3), (50, 3), (50, 3), is_causal=True),
    "few keys": attend((1, 1, 50, 3), (1, 1, 21, 3), (1, 1, 21, 3), is_causal=True),
    "mask": attend((2, 70, 3), (2, 75, 3), (2, 75, 3), attn_mask=hidden(70, 75)),
    "causal padding": attend(*[(2, 2, 35, 3)] * 3, attn_mask=hidden(2, 1, 1, 35), is_causal=True),
    "bias": attend((2, 2, 33, 3), (2, 2, 80, 3), (2, 2, 80, 3), (2, 33, 80)),
    "shared heads": attend((2, 4, 32, 3), (2, 2, 32, 3), (2, 2, 32, 3), enable_gqa=True),
    "only values differ": attend((20, 3), (20, 3), (3, 20, 2)),
}


def some_by_default(*names):
    marks = {name: [] if name in names else [pytest.mark.exhaustive] for name in CASES}
    return [pytest.param(name, marks=marks[name]) for name in CASES]


@pytest.mark.parametrize("name", CASES)
def test_attention_value_and_gradient(name, small_blocks, x64):
    layer, *shapes = CASES[name]
    assert_matches_plain(gradient_of(layer), *draw(*shapes))


@pytest.mark.parametrize("name", some_by_default("causal", "bias"))
def test_attention_forward_mode_and_second_order(name, small_blocks, x64):
    layer, *shapes = CASES[name]
    gradient, direction = gradient_of(layer), draw(*shapes, seed=1)

    def derivatives(*args):
        reverse_twice = jax.vjp(lambda *xs: gradient(*xs)[0], *args)[1](tuple(direction))
        return jax.jvp(gradient, args, tuple(direction)), reverse_twice

    assert_matches_plain(derivatives, *draw(*shapes))


@pytest.mark.parametrize("name", some_by_default("mask"))
def test_attention_under_vmap(name, small_blocks, x64):
    """With only the queries mapped, and with only the cotangents."""
    layer, query, *others = CASES[name]

    def mapped(queries, *rest):
        out, pullback = jax.vjp(layer, queries[0], *rest)
        each_query = jax.vmap(lambda query: gradient_of(layer)(query, *rest))(queries)
        return each_query, jax.vmap(pullback)(jnp.stack([out, out**2]))

    assert_matches_plain(mapped, *draw((2, *query), *others))


@pytest.mark.parametrize("tuned", [True, False])
def test_half_precision_attention_accumulates_in_float32(tuned, small_blocks):
    layer, *shapes = CASES["full"]
    halves = [jnp.asarray(100 * x if i < 2 else x, "float16") for i, x in enumerate(draw(*shapes))]
    with plain(not tuned):
        (_, _, got_grad), got = jax.jit(gradient_of(layer))(*halves)
        (_, _, want_grad), want = jax.jit(gradient_of(layer))(
            *(x.astype("float32") for x in halves)
        )
    assert got.dtype == got_grad.dtype == "float16"
    assert_close(got, want, 1e-2)
    assert_close(got_grad, want_grad, 1e-2)


def test_a_huge_bias_on_a_whole_row_leaves_its_gradient_right(either_kernel):
    """Every score rounds to the bias, so the row is a plain average."""
    q, v = jnp.ones((20, 2)), jnp.ones((20, 1))
    total = lambda v: F.scaled_dot_product_attention(q, q, v, jnp.full((20, 20), -1e9)).sum()
    assert_close(jax.jit(jax.grad(total))(v), np.ones((20, 1), "float32"))


def exact_attention(query, key, value, causal=False):
    """The gradients and the value, as `gradient_of` gives them, in float64."""
    q, k, v = (np.asarray(x, "float64") for x in (query, key, value))
    scale = q.shape[-1] ** -0.5
    seen = np.tri(q.shape[-2], k.shape[-2], dtype=bool) | (not causal)
    probs = scipy.special.softmax(np.where(seen, q @ k.mT * scale, -np.inf), -1)
    g = np.cos(probs @ v)
    slopes = probs * (g @ v.mT - (probs * (g @ v.mT)).sum(-1, keepdims=True)) * scale
    return slopes @ k, slopes.mT @ q, probs.mT @ g, probs @ v


WAYS = {
    "plain": {},
    "blocks": {},
    "causal blocks": {"is_causal": True},
    "native": {},
    "causal native": {"is_causal": True},
    "bias": {"attn_mask": jnp.full((37, 37), 0.3, "float32")},
    "dropout": {"dropout_p": 1e-12, "dropout_key": 0},
}


@pytest.mark.parametrize("way", WAYS)
def test_attention_of_products_with_scores_of_any_size(way, request):
    """A product that XLA fuses into a subtraction must not tell a score from its own peak."""
    if "native" not in way:
        request.getfixturevalue("small_blocks")
    layer = partial(F.scaled_dot_product_attention, **WAYS[way])
    program = jax.jit(lambda q, k, v: gradient_of(layer)(q * 0.37, k * 0.37, v))
    query, key, value = (x.astype("float32") for x in draw(*[(2, 37, 3)] * 3))
    for size in 1, 10, 1e3, 1e5, 1e12:
        q, k = query * np.float32(size), key * np.float32(size)
        with plain("blocks" not in way and "native" not in way):
            got = program(q, k, value)
        want = exact_attention(q * np.float32(0.37), k * np.float32(0.37), value, "causal" in way)
        for ours, exact in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
            np.testing.assert_allclose(ours, exact, rtol=1e-3, atol=2e-4, err_msg=f"{size=}")


def test_one_huge_row_leaves_the_gradients_of_the_others_right(either_kernel):
    """Its group of heads takes the slower pass, whose last block overlaps the one before."""
    query, key, value = (x.astype("float32") for x in draw((2, 53, 3), (2, 85, 3), (2, 85, 3)))
    query[:, 40] *= 1e9
    for causal in False, True:
        layer = partial(F.scaled_dot_product_attention, is_causal=causal)
        got = jax.jit(gradient_of(layer))(query, key, value)
        want = exact_attention(query, key, value, causal)
        for ours, exact in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
            np.testing.assert_allclose(ours, exact, rtol=1e-4, atol=1e-5)


def long_attention(length, dtype="float32"):
    x = jax.ShapeDtypeStruct((1, 2, length, 16), dtype)
    layer = partial(F.scaled_dot_product_attention, is_causal=True)
    return jax.jit(gradient_of(layer)), x, x, x


def test_memory_is_linear_and_the_program_does_not_grow(without_native):
    short, long = (f.lower(*args) for f, *args in map(long_attention, (1536, 15360)))
    assert long.as_text().count("dot_general") == short.as_text().count("dot_general")
    before, after = (x.compile().memory_analysis().temp_size_in_bytes for x in (short, long))
    assert after <= 12 * before


def linear_gradient():
    shapes = (2, 512, 128), (256, 128)
    return jax.jit(gradient_of(F.linear)), *(jax.ShapeDtypeStruct(s, "float32") for s in shapes)


@pytest.mark.parametrize(
    "make",
    [linear_gradient, lambda: long_attention(1024), lambda: long_attention(1024, "bfloat16")],
)
def test_accelerators_get_the_plain_formulation(make, without_native):
    def lowered(platform):
        function, *args = make()
        return function.trace(*args).lower(lowering_platforms=(platform,)).as_text()

    assert re.search(FENCE, lowered("cpu"))
    function, *args = make()
    exported = jax.export.export(function, platforms=("cuda", "tpu"))(*args).mlir_module()
    for text in lowered("cuda"), lowered("tpu"), exported:
        assert "stablehlo.while" not in text and not re.search(FENCE, text)
        assert text.count("HIGHEST") == 2 * text.count("stablehlo.dot_general") > 0


@pytest.mark.parametrize("seed", range(3))
def test_random_contractions(seed, monkeypatch):
    monkeypatch.setattr(contraction, "_MIN_INNER_TO_COPY", 3)
    monkeypatch.setattr(contraction, "_MIN_OUTER_TO_COPY", 2)
    rng = np.random.default_rng(seed)
    specs, operands = [], []
    for _ in range(15):
        sizes = dict(zip("abcdef", rng.integers(1, 4, 6)))
        lacking = {label: rng.integers(5) for label in sizes}  # 3: in none of them; 4: in all
        used = [[c for c in sizes if lacking[c] not in (side, 3)] for side in range(3)]
        specs.append(tuple("".join(map(str, rng.permutation(labels))) for labels in used))
        operands.append(draw(*([sizes[c] for c in labels] for labels in specs[-1][:2])))
    run = lambda pairs: [contraction.contract(*p, spec, "highest") for p, spec in zip(pairs, specs)]
    for got, spec, pair in zip(jax.jit(run)(operands), specs, operands):
        assert_close(got, np.einsum("{},{}->{}".format(*spec), *pair).astype("float32"), what=spec)


def test_copied_weight_gradients_at_second_order_and_under_vmap(without_native):
    x, w = (0.1 * x.astype("float32") for x in draw((2, 512, 128), (160, 128)))

    def derivatives(x, w):
        gradient = fl.grad(lambda w: fl.tanh(fl.vmap(F.linear, (0, None))(x, w)).sum())
        return fl.jvp(gradient, (w,), (w,)), fl.vjp(gradient, w)[1](w)

    assert_matches_plain(derivatives, x, w)


SHARDED = """
    import jax, numpy as np
    jax.config.update("jax_num_cpu_devices", 2)
    import functorch_lite as fl, functorch_lite.nn.functional as F

    def loss(weights, tokens):
        x = F.linear(F.embedding(tokens, weights[0]), weights[1])
        x = F.scaled_dot_product_attention(x, x, x, is_causal=True)
        logits = F.linear(F.gelu(x), weights[2])
        return F.cross_entropy(logits.reshape(-1, 20), tokens.ravel())

    rng = np.random.default_rng(0)
    weights = [rng.random(shape, "float32") for shape in [(20, 16), (16, 16), (20, 16)]]
    mesh = jax.sharding.Mesh(jax.devices(), ("batch",))
    for step, length in (fl.grad(loss), 512), (fl.clipped_grad(loss), 3):
        tokens = rng.integers(20, size=(4, length), dtype="int32")
        sharded = jax.device_put(tokens, jax.NamedSharding(mesh, jax.P("batch")))
        program = jax.jit(step).lower(weights, sharded).compile()
        assert "all-reduce" in program.as_text()
        assert "all-gather" not in program.as_text()
        for got, want in zip(program(weights, sharded), jax.jit(step)(weights, tokens)):
            np.testing.assert_allclose(got, want, atol=1e-3 * abs(want).max())
"""


def test_a_sharded_batch_is_not_gathered(request):
    command = [sys.executable, "-c", textwrap.dedent(SHARDED)]
    subprocess.run(command, check=True, cwd=request.config.rootpath)
