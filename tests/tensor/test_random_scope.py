"""Where draws get their keys."""

import threading
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import functorch_lite as fl


def draw(**options):
    return fl.rand(2, **options).tolist()


def in_thread(function):
    """Run in a thread of its own, which has no scope and leaves none behind."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def sequence(seed):
    with fl.rng(seed):
        return [draw(), draw()]


def test_a_scope_hands_out_a_repeatable_sequence():
    first, second = sequence(1)
    assert first != second
    for same in (np.int64(1), fl.tensor(1), jax.random.key(1), jax.random.PRNGKey(1)):
        assert sequence(same) == [first, second]
    assert all(sequence(other)[0] != first for other in (2, -1, 1 + 2**32))


def test_inner_scopes_and_explicit_keys_leave_the_sequence_alone():
    with fl.rng(1):
        first = draw()
        sequence(2)
        assert draw(key=3) == draw(key=jax.random.key(3))
        assert [first, draw()] == sequence(1)


def test_manual_seed_lasts_for_its_thread_only():
    def seeded():
        fl.manual_seed(1)
        return [draw(), draw()]

    assert in_thread(seeded) == sequence(1)
    with fl.rng(1), pytest.raises(fl.RandomnessError, match="manual_seed"):
        in_thread(draw)


def test_threads_do_not_disturb_each_other():
    barrier = threading.Barrier(2, timeout=60)

    def interleaved(seed):
        with fl.rng(seed):
            barrier.wait()
            first = draw()
            barrier.wait()
            return [first, draw()]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(interleaved, [1, 2])) == [sequence(1), sequence(2)]


@pytest.mark.parametrize(
    "run",
    [
        lambda: jax.jit(lambda: fl.rand(2))(),
        lambda: fl.jit(lambda: fl.rand(2))(),
        lambda: jax.lax.scan(lambda carry, _: (carry, fl.rand(2)), 0, length=2),
    ],
)
def test_an_outer_scope_cannot_freeze_a_draw(run):
    with fl.rng(1), pytest.raises(fl.RandomnessError, match="pass a key in"):
        run()


def test_a_scope_inside_jit_follows_its_key():
    @jax.jit
    def compiled(key):
        with fl.rng(key):
            return [fl.rand(2), fl.rand(2)]

    for seed in (1, 2):
        assert [x.tolist() for x in compiled(jax.random.key(seed))] == sequence(seed)


@pytest.mark.parametrize("seed", [1.5, "1", None, 2**64, np.zeros(3, "uint32")])
def test_bad_seeds(seed):
    with pytest.raises(fl.ArgumentError, match="seed"):
        fl.rng(seed)


@pytest.mark.parametrize("seed", [0, 7, -1, -(2**31)])
def test_a_seed_means_the_same_as_an_int_and_as_a_tensor(seed):
    traced = fl.jit(lambda seed: fl.rand(2, key=seed))
    assert traced(fl.tensor(seed)).tolist() == draw(key=np.array(seed)) == draw(key=seed)
    with jax.enable_x64():
        assert traced(fl.tensor(seed * 2**20)).tolist() == draw(key=seed * 2**20)


def test_seeding_inside_jit_leaves_the_outer_scope_alone():
    def seeded(seed):
        fl.manual_seed(seed)
        return fl.rand(2)

    with fl.rng(0):
        expected = draw()
    with fl.rng(0):
        fl.jit(seeded)(fl.tensor(1))
        assert draw() == expected


def test_a_decorated_generator_draws_from_its_own_scope():
    @fl.rng(1)
    def draws():
        yield draw()
        yield draw()

    with fl.rng(2):
        pairs = [(inside, draw()) for inside in draws()]
    assert pairs == list(zip(sequence(1), sequence(2)))
