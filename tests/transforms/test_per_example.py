"""`grad_norms` and `clipped_grad` against the gradients that `vmap(grad)` builds."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._transforms.per_example.gradients import Gradients
from tests.oracle import assert_close

BATCH = 3


def draw(shapes, seed=0):
    rng = np.random.default_rng(seed)
    return {name: fl.tensor(rng.normal(0, 0.3, shape)) for name, shape in shapes.items()}


def examples(*shape, seed=1):
    return draw({"x": (BATCH, *shape)}, seed)["x"]


def norms_of(gradients):
    leaves = [np.asarray(leaf) for leaf in jax.tree.leaves(gradients)]
    return np.sqrt(sum((abs(g.reshape(len(g), -1)).astype(float) ** 2).sum(1) for g in leaves))


def assert_matches_vmap(loss, params, *batch):
    each = fl.jit(fl.vmap(fl.grad(loss), (None, *[0] * len(batch))))(params, *batch)
    norms = norms_of(each)
    limit = float(np.median(norms))  # so that some examples are clipped and some are not

    def both(*args):
        return fl.grad_norms(loss)(*args), fl.clipped_grad(loss, limit)(*args)

    got_norms, total = fl.jit(both)(params, *batch)
    assert_close(got_norms, norms.astype(got_norms.dtype))
    assert jax.tree.structure(total) == jax.tree.structure(params)
    for ours, gradients in zip(jax.tree.leaves(total), jax.tree.leaves(each)):
        want = np.tensordot(np.minimum(1, limit / norms), np.asarray(gradients), 1)
        assert_close(ours, want.astype(ours.dtype))


def kinds(loss, params, *batch):
    """The kind of each piece that the gradient is held in, as its first letter."""
    found = []

    def trace(*args):
        gradients = Gradients("", loss, "error", args, {})
        found.extend(type(piece).__name__[0] for piece in gradients.pieces(gradients.batch))

    jax.eval_shape(trace, params, *batch)
    return "".join(found)


def curved(layer):
    return lambda params, x: layer(x, **params).sin().sum()


def conv(function, **options):
    return lambda x, w: function(x, w, **options)


TOKENS = fl.tensor([[0, 5, 5, 2], [1, 1, 1, 1], [8, 0, 3, 0]])
# A layer, its parameters' shapes, an example's shape, and the pieces that must be chosen.
LAYERS = {
    "linear": (lambda x, b, w: F.linear(x, w, b), {"b": (7,), "w": (7, 6)}, (6,), "DP"),
    "short sequence": (lambda x, w: F.linear(x, w), {"w": (7, 6)}, (2, 6), "P"),
    "long sequence": (lambda x, w: F.linear(x, w), {"w": (7, 6)}, (9, 6), "D"),
    "transposed": (lambda x, w: x @ w.mT.reshape(6, 8), {"w": (4, 12)}, (2, 6), "P"),
    "on the left": (lambda x, w: w @ x, {"w": (2, 7, 6)}, (2, 6, 2), "P"),
    "einsum": (lambda x, w: fl.einsum("ti,hio->oth", x, w), {"w": (2, 6, 4)}, (2, 6), "P"),
    "embedding": (lambda x, w: F.embedding(x, w, padding_idx=2), {"w": (9, 3)}, TOKENS, "R"),
    "tied": (lambda x, w: F.linear(F.embedding(x, w), w), {"w": (9, 3)}, TOKENS, "D"),
    "used twice": (lambda x, v, w: x @ w @ v @ w, {"v": (6, 6), "w": (6, 6)}, (6,), "PD"),
    "penalised": (lambda x, w: x @ w + (w * w).sum(), {"w": (6, 7)}, (6,), "D"),
    "summed": (lambda x, v, w: x @ (v + w), {"v": (6, 7), "w": (6, 7)}, (6,), "PP"),
    "unused": (lambda x, v, w: x @ w, {"v": (6, 7), "w": (6, 7)}, (6,), "DP"),
    "conv": (conv(F.conv2d, padding=(1, 0)), {"w": (12, 4, 3, 2)}, (4, 2, 4), "P"),
    "strided conv": (
        conv(F.conv2d, stride=(2, 3), dilation=(2, 1), padding=1),
        {"w": (12, 4, 2, 3)},
        (4, 4, 6),
        "P",
    ),
    "transposed conv": (conv(F.conv_transpose1d, stride=2), {"w": (8, 5, 3)}, (8, 3), "P"),
    "wide image": (conv(F.conv2d), {"w": (3, 2, 2, 2)}, (2, 6, 6), "D"),
    "grouped conv": (conv(F.conv1d, groups=2), {"w": (12, 4, 3)}, (8, 4), "D"),
    "norm": (lambda x, b, w: F.layer_norm(x, (6,), w, b), {"b": (6,), "w": (6,)}, (3, 6), "DD"),
    "scan": (
        lambda x, w: fl.scan(lambda h, row: ((h @ w + row).tanh(), None), x.sum(0), x)[0],
        {"w": (6, 6)},
        (2, 6),
        "D",
    ),
    "inner jit": (fl.jit(lambda x, w: x @ w), {"w": (6, 7)}, (6,), "P"),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layer(name, x64):
    layer, shapes, x, expected = LAYERS[name]
    args = curved(layer), draw(shapes), x if fl.is_tensor(x) else examples(*x)
    assert kinds(*args) == expected
    assert_matches_vmap(*args)


def random_model(rng):
    """A stack of random blocks on [length, width], of which some share their weights."""
    length, width = (int(n) for n in rng.integers([1, 4], [5, 12]))
    square, vector = (width, width), (width,)

    def attend(x, w):
        return F.scaled_dot_product_attention(x @ w, x, x, is_causal=True)

    blocks = [
        (square, lambda x, w: F.gelu(F.linear(x, w))),
        (square, attend),
        (square, lambda x, w: x + (x @ w.tanh())),
        (vector, lambda x, w: F.layer_norm(x, vector, w + 1)),
        (vector, lambda x, w: x * w.exp()),
        ((*square, 3), lambda x, w: F.conv1d(x.mT, w, padding=1).mT),
    ]
    chosen = [blocks[i] for i in rng.integers(len(blocks), size=4)]
    names = [f"{shape} {rng.integers(2)}" for shape, _ in chosen]
    shapes = {"table": (7, width), "head": (7, width)} | dict(zip(names, (s for s, _ in chosen)))
    head = rng.choice(["table", "head"])

    def loss(params, tokens, labels):
        x = F.embedding(tokens, params["table"])
        for name, (_, block) in zip(names, chosen):
            x = block(x, params[name])
        return F.cross_entropy(F.linear(x, params[head]), labels)

    return loss, draw(shapes), *map(fl.tensor, rng.integers(7, size=(2, BATCH, length)))


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(3, 30))]
)
def test_random_model(seed, x64):
    assert_matches_vmap(*random_model(np.random.default_rng(seed)))


def dense_loss(params, x):
    return F.linear(x, params["w"], params["b"]).tanh().sum()


DENSE = {"w": (7, 6), "b": (7,)}


def test_jax_code_gets_the_fast_path_and_jax_arrays():
    loss = lambda params, x: jnp.tanh(params["table"][x] @ params["w"]).sum()
    params = {name: x.array for name, x in draw({"table": (9, 12), "w": (12, 11)}).items()}
    assert kinds(loss, params, TOKENS.array) == "RP"
    assert_matches_vmap(loss, params, TOKENS.array)
    assert isinstance(fl.grad_norms(loss)(params, TOKENS.array), jax.Array)


def test_complex_parameters():
    params = {"w": draw({"w": (6, 7)})["w"] * (1 + 2j)}
    assert_matches_vmap(lambda p, x: ((x * 1j) @ p["w"]).sin().real.sum(), params, examples(6))


def test_frozen_and_integer_leaves_count_for_nothing():
    w, b = draw(DENSE).values()
    params = {"w": fl.Var(w, requires_grad=False), "b": fl.Var(b), "step": fl.tensor(3)}
    assert_matches_vmap(dense_loss, params, examples(6))
    total = fl.clipped_grad(dense_loss)(params, np.asarray(examples(6)))
    assert list(total) == ["w", "b", "step"] and not np.asarray(total["w"]).any()


@pytest.mark.parametrize("name", ["linear", "short sequence", "long sequence", "embedding", "conv"])
def test_an_example_that_is_not_finite_adds_zero(name):
    layer, shapes, x, _ = LAYERS[name]
    x, params = x if fl.is_tensor(x) else examples(*x), draw(shapes)
    loss = lambda params, x, factor: curved(layer)(params, x) * factor
    clipped = fl.jit(fl.clipped_grad(loss, 0.1))
    want = clipped(params, x, np.float32([1, 0, 0]))
    spoilt = np.array(x)
    if spoilt.dtype.kind == "f":
        spoilt[1] = np.inf
    got = clipped(params, fl.tensor(spoilt), np.float32([1, np.nan, np.inf]))
    assert norms_of(jax.tree.map(lambda g: g[None], want)) == pytest.approx(0.1, rel=1e-5)
    jax.tree.map(assert_close, got, want)


def test_large_whole_gradients_are_summed_with_and_without_a_dropped_example(x64):
    params, x = draw({"w": (70, 60)}), examples(70, 60)
    loss = lambda params, x: (params["w"] * x).sin().sum()
    assert kinds(loss, params, x) == "D"
    assert_matches_vmap(loss, params, x)
    clipped, spoilt = fl.jit(fl.clipped_grad(loss, 0.1)), x.at[1].set(np.nan)
    jax.tree.map(assert_close, clipped(params, spoilt), clipped(params, x[::2]))

    def by_vmap(params, x):
        each = fl.vmap(fl.grad(loss), (None, 0))(params, x)["w"]
        return {"w": (0.1 * each / each.square().sum((1, 2), keepdim=True).sqrt()).sum(0)}

    slope = lambda total: fl.jit(fl.grad(lambda p: total(p, x)["w"].square().sum()))(params)
    jax.tree.map(assert_close, slope(clipped), slope(by_vmap))


def test_the_bound_holds_when_gram_matrices_lose_the_norm():
    rng = np.random.default_rng(0)
    row, nudge, weights = rng.normal(size=(3, 16)).astype("float32")
    loss = lambda w, x, g: ((x @ w) * g).sum()
    x = np.stack([[1e4 * row, 1e4 * row + nudge], [1e-21 * row, 0 * row], [1e21 * row, 0 * row]])
    g = np.stack([[weights, -weights], [1e18 * weights] * 2, [1e-21 * weights] * 2])
    want = np.linalg.norm(x.astype(float).mT @ g, axis=(1, 2))
    assert kinds(loss, fl.zeros(16, 16), x, g) == "P"
    np.testing.assert_allclose(fl.grad_norms(loss)(fl.zeros(16, 16), x, g), want, rtol=1e-3)


def test_half_precision_norms_do_not_overflow():
    w, x = fl.zeros(8, 8, dtype=fl.float16), fl.ones(2, 8, dtype=fl.float16) * 200
    loss = lambda w, x: (x @ w).sum()
    assert_close(fl.grad_norms(loss)(w, x), np.float32([1600, 1600]))
    assert_close(fl.clipped_grad(loss, 8.0)(w, x), np.full((8, 8), 2, "float16"))


def test_an_empty_batch_gives_zeros():
    params, x = draw(DENSE), fl.zeros(0, 6)
    assert fl.grad_norms(dense_loss)(params, x).shape == (0,)
    assert_close(fl.clipped_grad(dense_loss)(params, x)["w"], np.zeros((7, 6), "float32"))


def test_keywords_are_shared_and_the_limit_may_be_traced():
    loss = lambda w, x, *, gain: (x @ w).sum() * gain
    clipped = fl.jit(lambda limit: fl.clipped_grad(loss, limit)(fl.zeros(4), fl.ones(3, 4), gain=2))
    assert_close(clipped(1.0), np.full(4, 1.5, "float32"))
    assert_close(clipped(np.inf), np.full(4, 6, "float32"))
    assert np.isnan(np.asarray(clipped(-1.0))).all()


def test_each_example_gets_its_own_dropout():
    loss = lambda w, x: (F.dropout(x, 0.5) @ w).sum()
    args = fl.zeros(64, 4), fl.ones(8, 64)
    with fl.rng(0):
        norms = fl.grad_norms(loss)(*args)
    with fl.rng(0):
        each = fl.vmap(fl.grad(loss), (None, 0), randomness="different")(*args)
    assert len(set(norms.tolist())) > 1
    assert_close(norms, norms_of(each).astype("float32"))


def test_composes_with_grad_and_vmap(x64):
    params, x = draw(DENSE), examples(2, 6)

    def by_hand(params):
        each = fl.vmap(fl.grad(dense_loss), (None, 0))(params, x)
        return ((each["w"] * each["w"]).sum((1, 2)) + (each["b"] * each["b"]).sum(1)).sqrt()

    def penalty_gradients(norms):
        stacked = jax.tree.map(lambda p: jnp.stack([p, 2 * p]), params)
        return fl.jit(fl.vmap(fl.grad(lambda p: norms(p).sum())))(stacked)

    ours = penalty_gradients(lambda p: fl.grad_norms(dense_loss)(p, x))
    jax.tree.map(assert_close, ours, penalty_gradients(by_hand))


def test_memory_does_not_hold_a_gradient_for_each_example():
    args = {"w": fl.zeros(512, 512), "b": fl.zeros(512)}, fl.zeros(256, 512)
    program = jax.jit(fl.clipped_grad(dense_loss)).lower(*args).compile()
    assert program.memory_analysis().temp_size_in_bytes < 16 * 512 * 512 * 4


@pytest.mark.parametrize(
    ("error", "mention", "call"),
    [
        (fl.ArgumentError, "0 or more", lambda p: fl.clipped_grad(dense_loss, -1.0)),
        (fl.ArgumentError, "0 or more", lambda p: fl.clipped_grad(dense_loss, np.nan)),
        (fl.ArgumentError, "one real number", lambda p: fl.clipped_grad(dense_loss, "1")),
        (fl.ArgumentError, "batch of data", lambda p: fl.grad_norms(dense_loss)(p)),
        (fl.ShapeError, "by keyword", lambda p: fl.grad_norms(dense_loss)(p, 2.0)),
        (fl.ShapeError, "3 examples", lambda p: fl.grad_norms(max)(p, fl.ones(2), fl.ones(3))),
        (fl.ShapeError, "scalar", lambda p: fl.grad_norms(lambda p, x: p["b"])(p, fl.ones(2))),
    ],
)
def test_bad_input(error, mention, call):
    with pytest.raises(error, match=mention):
        call(draw(DENSE))
