"""`chunk_size`, `checkpoint` and `scan` change what a program costs, and nothing else."""

import jax
import jax.numpy as jnp
import pytest

import functorch_lite as fl
from functorch_lite.nn import functional as F
from tests.oracle import assert_close

pytestmark = pytest.mark.default_flags

X, W = fl.arange(9.0).reshape(3, 3), fl.tensor([1.0, -2.0, 3.0])


def unchanged(f):
    return f


# Each runs f(w), whose values Python can read, in a way that saves memory if `saves`.
WAYS = {
    "vmap": lambda f, saves: fl.vmap(lambda x: x * f(W), chunk_size=2 if saves else None)(X),
    "vmap in vmap": lambda f, saves: fl.vmap(
        fl.vmap(lambda x: x * f(W), chunk_size=2 if saves else None), chunk_size=saves or None
    )(X),
    "grad of vmap": lambda f, saves: fl.grad(
        lambda w: fl.vmap(lambda x: x * f(w), chunk_size=2 if saves else None)(X).sum()
    )(W),
    "jacfwd": lambda f, saves: fl.jacfwd(f, chunk_size=2 if saves else None)(W),
    "checkpoint": lambda f, saves: (fl.checkpoint(f) if saves else f)(W),
    "grad of checkpoint": lambda f, saves: fl.grad(fl.checkpoint(f) if saves else f)(W),
    "grad of a closure": lambda f, saves: fl.grad(
        lambda w: (fl.checkpoint if saves else unchanged)(lambda: f(w))()
    )(W),
    "nested checkpoints": lambda f, saves: fl.grad(
        fl.checkpoint(lambda w: fl.checkpoint(f, save="mul")(w * 1)) if saves else f
    )(W),
    "jacfwd of checkpoint": lambda f, saves: fl.jacfwd(
        fl.checkpoint(f) if saves else f, chunk_size=2 if saves else None
    )(W),
    "grad_norms": lambda f, saves: (
        fl.grad_norms(lambda w, x: x * f(w))(W, W)
        if saves
        else fl.vmap(lambda x: fl.grad(lambda w: x * f(w))(W).norm())(W)
    ),
}
EACH_WAY = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


def reads_values(w):
    y = w * w * w
    kept = y[y > 0]
    return kept.sum() * int(kept.argmax() + 1) if y.sum() > 0 else y.sum()


@EACH_WAY
def test_python_reads_the_values_that_it_could_read_without(way):
    assert_close(way(reads_values, 1), way(reads_values, 0))


@EACH_WAY
def test_a_bad_index_raises(way):
    with pytest.raises(fl.OutOfRangeError, match=r"7.* 3"):
        way(lambda w: (w * w).gather(0, w.argmax()[None] + 5).sum(), 1)


def test_other_checks_raise_too():
    loss = fl.checkpoint(lambda x, y: F.cross_entropy(x * 2, y))
    with pytest.raises(fl.OutOfRangeError):
        fl.grad(loss)(X, fl.tensor([0, 1, 3]))
    with pytest.raises(fl.LinAlgError):
        fl.vmap(lambda x: fl.linalg.cholesky(-X) @ x, chunk_size=1)(X)


def test_a_checkpoint_that_reads_values_still_keeps_only_its_inputs():
    def f(x):
        return x[x > 0].sin().sin().sin().sum() if x.max() > 0 else x.sum()

    def kept(f):
        leaves = jax.tree.leaves(jax.vjp(f, fl.ones(100))[1])
        return sum(x.size for x in leaves if x.dtype == jnp.float32)

    assert kept(fl.checkpoint(f)) == 100 < 300 <= kept(f)


@pytest.mark.parametrize("name", ["grad of vmap", "jacfwd", "nested checkpoints"])
def test_numpy_takes_only_what_carries_no_gradient(name):
    f = lambda w: w.sum() * (w * 2).detach().numpy().max()
    assert_close(WAYS[name](f, 1), WAYS[name](f, 0))
    with pytest.raises(fl.TransformError, match="drop the gradient"):
        WAYS[name](lambda w: w.sum() * (w * 2).numpy().max(), 1)


def test_the_function_runs_once():
    calls = []
    f = lambda w: calls.append(w.sum().item()) or w.sum()
    fl.grad(fl.checkpoint(f))(W)
    fl.jacfwd(f, chunk_size=1)(W)
    assert calls == [2, 2]


def test_values_at_the_end_of_a_long_chain_can_be_read():
    def f(x):
        for _ in range(1200):
            x = x + 1
        return x * x.item()

    assert fl.checkpoint(f)(fl.tensor(0.0)).item() == 1200**2


def branch(x):
    return x if x.sum() > 0 else -x


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fl.vmap(branch, chunk_size=2)(X), "vmap"),
        (lambda: fl.vmap(fl.checkpoint(branch))(X), "vmap"),
        (lambda: fl.vmap(fl.checkpoint(branch), chunk_size=2)(X), "vmap"),
        (lambda: fl.jit(fl.checkpoint(branch))(X), "jit"),
        (lambda: fl.checkpoint(fl.jit(branch))(X), "jit"),
        (lambda: fl.jit(fl.jacfwd(branch, chunk_size=2))(X), "jit"),
        (lambda: fl.scan(lambda c, x: (c, branch(x)), 0, X), "scan"),
        (lambda: fl.scan(lambda c, x: (c, fl.checkpoint(branch)(x)), 0, X), "scan"),
        (lambda: fl.while_loop(lambda x: x < 0, branch, (1.0,)), "while_loop"),
        (lambda: fl.vmap(lambda p: fl.cond(p > 0, branch, fl.neg, (W,)))(W), "cond"),
        (lambda: fl.checked(branch)(W), "checked"),
        (lambda: fl.grad_norms(lambda w, x: branch(w * x).sum())(W, X), "grad_norms"),
    ],
)
def test_an_error_names_what_hides_the_value(call, cause):
    with pytest.raises(fl.TransformError, match=f"traced by {cause}\\."):
        call()


def test_the_hint_for_a_bare_array_works():
    with pytest.raises(fl.TransformError, match=r"(?s)checkpoint.*fl\.tensor"):
        fl.checkpoint(branch)(jnp.ones(2))
    assert fl.checkpoint(lambda x: branch(fl.tensor(x)))(-jnp.ones(2)).tolist() == [1, 1]


# Each adds up `w * x` over the elements of `xs`.
SUMS = {
    "closure": lambda w, xs: fl.scan(lambda c, x: (c, w * x), 0, xs)[1],
    "carry": lambda w, xs: fl.scan(lambda w, x: (w, w * x), w, xs, reverse=True)[1],
    "nested": lambda w, xs: fl.scan(
        lambda c, row: fl.scan(lambda c, x: (c, w * x), c, row), 0, xs.reshape(2, -1)
    )[1],
    "carry through calls": lambda w, xs: fl.scan(
        fl.checkpoint(fl.jit(lambda w, x: (w, w * x))), w, xs
    )[1],
    "nested carry": lambda w, xs: fl.scan(
        lambda w, row: fl.scan(lambda w, x: (w, w * x), w, row), w, xs.reshape(-1, 2)
    )[1],
    "chunks": lambda w, xs: fl.vmap(lambda x: w * x, chunk_size=1)(xs),
    "uneven chunks": lambda w, xs: fl.vmap(fl.mul, (None, 0), chunk_size=3)(w, xs),
}


@pytest.mark.parametrize("wrap", [unchanged, fl.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("name", SUMS)
def test_half_precision_gradients_keep_growing(name, wrap, exhaustive):
    for dtype in [fl.bfloat16, fl.float16][: 2 if exhaustive or name == "closure" else 1]:
        xs, w = fl.ones(8192, dtype=dtype), fl.ones((), dtype=dtype)
        gradient = wrap(fl.grad(lambda w, xs: SUMS[name](w, xs).float().sum()))(w, xs)
        assert (gradient.item(), gradient.dtype) == (8192, dtype)


def half_loss(w):
    xs = fl.ones(1024, dtype=fl.bfloat16)
    return fl.scan(lambda c, x: (c, w * w * x), 0, xs)[1].float().sum()


@pytest.mark.parametrize(
    "derivative",
    [
        fl.grad(fl.jit(half_loss)),
        fl.jit(fl.grad(fl.grad(half_loss))),
        fl.jit(fl.hessian(half_loss)),
        lambda w: fl.jit(fl.vmap(fl.grad(half_loss)))(w[None])[0],
        lambda w: (
            fl.record(lambda p: half_loss(p["w"]), {"w": w}).differentiate().run().output["w"]
        ),
    ],
)
def test_half_precision_sums_under_other_transforms(derivative):
    assert derivative(fl.ones((), dtype=fl.bfloat16)).item() == 2048


def test_clipped_sums_of_half_precision_chunks():
    ones = fl.ones(1024, dtype=fl.bfloat16)
    assert fl.clipped_grad(fl.mul, 2.0, chunk_size=1)(ones[0], ones).item() == 1024


@pytest.mark.parametrize("wrap", [unchanged, fl.jit], ids=["eager", "jit"])
def test_a_half_precision_weight_is_not_saved_for_each_step(wrap):
    def loss(w):
        step = lambda h, _: ((w @ h).tanh(), None)
        return fl.scan(step, fl.ones(32, dtype=fl.bfloat16), fl.arange(10))[0].sum()

    saved = jax.tree.leaves(jax.vjp(wrap(loss), fl.ones(32, 32, dtype=fl.bfloat16))[1])
    assert max(x.size for x in saved) == 32 * 32
