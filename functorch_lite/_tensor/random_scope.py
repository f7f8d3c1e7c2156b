"""Where random keys come from: `key=`, or the thread's open scope."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._tensor.blocks import Block
from functorch_lite._tensor.tensor import unwrap
from functorch_lite._tracing import trace_state
from functorch_lite.errors import ArgumentError, RandomnessError

# The enclosing axes whose examples draw differently, from the outside in. Each has `own(key)`.
example_axes: Any = jax.make_user_context(())


@dataclass
class Counter:
    count: int = 0


@dataclass(frozen=True)
class Scope:
    """The n-th draw gets the n-th split of `key`. Only `draws` changes, so no tracer can leak."""

    key: jax.Array
    draws: Counter = field(default_factory=Counter)
    trace: Any = field(default_factory=trace_state)  # draws are allowed only where it was opened
    axes: tuple[Any, ...] = field(default_factory=lambda: example_axes.value)  # those around it
    lanes: tuple[Any, ...] = ()  # the example's index in each such axis that is inside it
    forbidden: bool = False  # under vmap(randomness="error")


class _OpenScope(threading.local):
    scope: Scope | None = None


_local = _OpenScope()


def as_key(seed: Any) -> jax.Array:
    """A JAX key from an integer seed, or from a key of either of JAX's kinds."""
    seed = unwrap(seed)
    if isinstance(seed, int | np.integer) and -(2**63) <= int(seed) < 2**64:
        # jax.random.key would drop the high word without the x64 flag.
        words: Any = np.array(divmod(int(seed) % 2**64, 2**32), np.uint32)
        return jax.random.wrap_key_data(words, impl="threefry2x32")
    if isinstance(seed, jax.Array | np.ndarray):
        if seed.shape == () and jax.dtypes.issubdtype(seed.dtype, jax.dtypes.prng_key):
            return seed  # type: ignore[return-value]
        if seed.shape == () and jax.dtypes.issubdtype(seed.dtype, np.integer):
            # The same words as for a Python int, whose sign fills the high one.
            high = seed >> 32 if seed.dtype.itemsize == 8 else -(seed < 0).astype(np.int32)
            words = jnp.stack([high.astype(np.uint32), seed.astype(np.uint32)])
            return jax.random.wrap_key_data(words, impl="threefry2x32")
        if seed.shape == (2,) and seed.dtype == np.uint32:
            return jax.random.wrap_key_data(seed)  # type: ignore[arg-type]
    raise ArgumentError(f"expected a 64-bit integer seed or one JAX key, got {seed!r}.")


@contextmanager
def _using(scope: Scope | None) -> Iterator[None]:
    outer, _local.scope = _local.scope, scope
    try:
        yield
    finally:
        _local.scope = outer


def keeping_scope() -> AbstractContextManager[None]:
    """A block that `manual_seed` does not outlast: a scope is of no use outside its trace."""
    return _using(_local.scope)


def rng(seed_or_key: Any) -> Block:
    """Open a random scope: inside the `with` block, each draw takes the next split key.

    It also decorates a function or a generator, whose draws then continue one sequence.

    Args:
        seed_or_key: an int, an integer tensor with no dimensions, or a JAX random key. Under `jit`,
            pass it in as a tensor or a key, so that each call can draw new numbers.

    Examples:
        >>> with fl.rng(7):
        ...     first, second = fl.rand(3), fl.rand(3)
        >>> with fl.rng(7):
        ...     again = fl.rand(3)
        >>> fl.equal(first, again), fl.equal(first, second)
        (True, False)
    """
    scope = Scope(as_key(seed_or_key))
    return Block(lambda: _using(scope))


def manual_seed(seed: Any) -> None:
    """Open a random scope for the rest of this thread, or of the enclosing `rng` block.

    Args:
        seed: an int, an integer tensor with no dimensions, or a JAX random key.

    Examples:
        >>> fl.manual_seed(7)
        >>> first = fl.rand(3)
        >>> fl.manual_seed(7)
        >>> fl.equal(first, fl.rand(3))
        True
    """
    _local.scope = Scope(as_key(seed))


def next_key(key: Any = None) -> jax.Array:
    """The key for one draw: `key` if it is given, or else the scope's next."""
    if key is not None:
        return _for_each_example(as_key(key), example_axes.value)
    scope = _local.scope
    if scope is None:
        raise RandomnessError(
            "a random draw needs a key, and no scope is open in this thread.",
            "call fl.manual_seed(0), wrap the code in `with fl.rng(0):`, or pass key=.",
        )
    if scope.trace != trace_state():
        raise RandomnessError(
            "the random scope was opened outside this jit, scan or while_loop (or a JAX "
            "transform), so every call or step would reuse the same numbers.",
            "pass a key in as an argument, and use `with fl.rng(key):` or key= inside.",
        )
    if scope.forbidden:
        raise RandomnessError(
            'a random draw under vmap with randomness="error".',
            'pass randomness="different" or randomness="same" to vmap.',
        )
    key = _for_each_example(jax.random.fold_in(scope.key, scope.draws.count), scope.axes)
    scope.draws.count += 1
    for lane in scope.lanes:
        key = jax.random.fold_in(key, lane)
    return key


def _for_each_example(key: jax.Array, axes: tuple[Any, ...]) -> jax.Array:
    for axis in axes:
        key = axis.own(key)
    return key


def rewinder() -> Callable[[], None]:
    """A function that takes back the scope's draws from now on, so that code can run again."""
    draws = _local.scope.draws if _local.scope else Counter()
    count = draws.count
    return lambda: setattr(draws, "count", count)


def reopener() -> Callable[..., AbstractContextManager[None]]:
    """Call this outside a transform; enter its result inside, to go on drawing from the scope."""
    scope = _local.scope
    usable = scope is not None and scope.trace == trace_state()

    def reopen(lane: Any = None, forbid: bool = False) -> AbstractContextManager[None]:
        if scope is None or not usable:
            return _using(scope)
        lanes = scope.lanes if lane is None else (*scope.lanes, lane)
        forbidden = scope.forbidden or forbid
        return _using(replace(scope, trace=trace_state(), lanes=lanes, forbidden=forbidden))

    return reopen
