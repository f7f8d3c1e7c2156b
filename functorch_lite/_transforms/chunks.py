"""Mapping over a batch a chunk at a time."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._tracing import concrete, revealer
from functorch_lite._transforms import loops


def map_chunks(
    run: Callable[[Any], tuple[list[Any], Any]], batch: Any, size: int, chunk_size: int
) -> tuple[list[Any], Any]:
    """`run` on a tree of arrays that each hold `size` examples along their first axis.

    `run` maps over a chunk, and gives its examples' results and the results that they share.
    """
    chunks, reveal = jax.tree.map(lambda x: in_chunks(x, chunk_size), batch), revealer("vmap")

    def first_chunk(position: int) -> Any:
        """Python can read only what the examples share, and any chunk gives the same for that."""
        array = jax.tree.leaves(chunks)[position]
        with jax.core.eval_context():
            return array if (value := concrete(array)) is None else value[0]

    def step(_: list[Any], chunk: Any) -> Any:
        with reveal(jax.tree.leaves(chunk), first_chunk):
            return [], run(chunk)

    _, (batched, shared) = loops.scan(step, [], chunks)
    joined = [jax.lax.collapse(y, 0, 2)[:size] for y in batched]
    return joined, jax.tree.map(lambda y: y[0], shared)


def in_chunks(x: Any, size: int) -> Any:
    """`x` as [chunks, size, ...]. Its last example fills the last chunk, so one trace fits all."""
    count = -(-len(x) // size)
    x = jnp.concatenate([x, jnp.repeat(x[-1:], count * size - len(x), 0)])
    return x.reshape(count, size, *x.shape[1:])
