"""Under `randomness="different"`, each example has its own draws, wherever the key comes from."""

import jax
import pytest

import functorch_lite as fl
from functorch_lite.nn import functional as F
from tests.oracle import assert_close

pytestmark = pytest.mark.default_flags

KEY, X = jax.random.key(3), fl.arange(1.0, 6.0)


def by_keyword(key):
    return fl.rand((), key=key)


def in_a_scope(key):
    with fl.rng(key):
        return fl.rand(())


compiled = fl.jit(in_a_scope)


def in_a_loop(x, key):
    step = lambda key, _: (jax.random.split(key)[0], by_keyword(key))
    return fl.scan(step, key, fl.arange(2))[1][1]


def until_done(x, key):
    def step(x, key, total):
        return x - 10, jax.random.split(key)[0], total + by_keyword(key)

    return fl.while_loop(lambda x, *_: x > 0, step, (x, key, 0.0))[2]


DRAWS = {
    "key=": lambda x, key: by_keyword(key),
    "a seed": lambda x, key: by_keyword(3),
    "rng": lambda x, key: in_a_scope(key),
    "jit": lambda x, key: compiled(key),
    "scan": in_a_loop,
    "checkpoint": lambda x, key: fl.checkpoint(in_a_scope)(key),
    "cond": lambda x, key: fl.cond(x > 2, by_keyword, in_a_scope, (key,)),
    "while_loop": until_done,
    "an inner vmap": lambda x, key: fl.vmap(by_keyword)(jax.random.split(key, 2))[1],
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_a_shared_key_gives_each_example_its_own_draw(draw, exhaustive):
    def mapped(chunk_size):
        return fl.vmap(draw, (0, None), randomness="different", chunk_size=chunk_size)

    want = mapped(None)(X, KEY)
    assert len(set(want.tolist())) == len(X)
    assert fl.jit(mapped(2))(X, KEY).tolist() == want.tolist()
    if exhaustive or draw in (in_a_loop, until_done):
        assert_close(fl.grad_norms(lambda w, x, key: w * draw(x, key))(1.0, X, key=KEY), want)


@pytest.mark.parametrize("draw", [by_keyword, compiled])
def test_chunks_of_per_example_gradients_draw_as_the_whole_batch_does(draw):
    want = fl.vmap(lambda x: draw(KEY), randomness="different")(X)
    loss = lambda w, x: w * draw(KEY)
    assert_close(fl.grad_norms(loss, chunk_size=2)(1.0, X), want)
    assert_close(fl.jit(fl.clipped_grad(loss, chunk_size=2))(1.0, X), want.sum())


def test_examples_get_different_dropout_masks():
    loss = lambda w, x, key: F.dropout(w * x, 0.5, key=key).sum()
    total = fl.jit(fl.clipped_grad(loss, 1e3))(fl.ones(8), fl.ones(64, 8), key=KEY)
    assert ((total > 0) & (total < 128)).all()


@pytest.mark.parametrize("draw", [by_keyword, in_a_scope, compiled])
def test_a_mapped_key_gives_what_it_gives_alone(draw):
    keys = jax.random.split(KEY, 3)
    want = [draw(key).item() for key in keys]
    assert fl.vmap(draw, randomness="different")(keys).tolist() == want
    assert fl.vmap(draw, randomness="different", chunk_size=2)(keys).tolist() == want
    assert_close(fl.grad_norms(lambda w, key: w * draw(key))(1.0, keys), fl.tensor(want))


@pytest.mark.parametrize("randomness", ["error", "same"])
@pytest.mark.parametrize("draw", [by_keyword, compiled])
def test_other_settings_share_the_draw(draw, randomness):
    want = [draw(KEY).item()] * len(X)
    assert fl.vmap(lambda x: draw(KEY), randomness=randomness)(X).tolist() == want
    norms = fl.grad_norms(lambda w, x: w * draw(KEY), randomness=randomness)(1.0, X)
    assert_close(norms, fl.tensor(want))


@pytest.mark.parametrize("draw", [by_keyword, compiled])
@pytest.mark.parametrize(
    ("outer", "inner", "count"),
    [("different", "different", 6), ("different", "same", 2), ("same", "different", 3)],
)
def test_nested_axes(draw, outer, inner, count):
    f = fl.vmap(fl.vmap(lambda x: draw(KEY), randomness=inner), randomness=outer)
    assert len(set(f(fl.ones(2, 3)).flatten().tolist())) == count


def test_tracing_again_for_chunks_takes_nothing_more_from_the_scope():
    def draws(chunk_size):
        with fl.rng(0):
            f = lambda x: fl.rand(()) + compiled(KEY)
            each = fl.vmap(f, randomness="different", chunk_size=chunk_size)(X)
            return fl.cat([each, fl.rand(1)])

    assert_close(draws(2), draws(None))


def test_a_branch_that_draws_keeps_others_gradients_out():
    f = lambda x: fl.cond(x > 0, lambda: x.sqrt() + by_keyword(KEY), lambda: -x)
    loss = lambda x: fl.vmap(f, randomness="different")(x).sum()
    assert fl.grad(loss)(fl.tensor([4.0, -4.0])).tolist() == [0.25, -1]
