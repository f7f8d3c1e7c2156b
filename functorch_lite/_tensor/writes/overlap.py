"""Which tensors of an open scope have elements in common."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

from functorch_lite._tensor.tensor import wrap
from functorch_lite._tensor.writes.places import PLACES, Place
from functorch_lite._tensor.writes.state import suspended
from functorch_lite._tracing import concrete, editor, interceptor


def overlapping(tensors: Sequence[Any]) -> Iterator[tuple[int, int]]:
    """Pairs of positions, enough of them to connect all the tensors that overlap."""
    trees: dict[int, dict[int, Place]] = {}
    for position, place in enumerate(map(PLACES.get, tensors)):
        if place and 0 not in place.array.shape:
            trees.setdefault(id(place.memory), {})[position] = place
    for places in (x for x in trees.values() if len(x) > 1):
        first, *others = places
        chains = {position: _from_the_root(place) for position, place in places.items()}
        elements = [_elements(chain) for chain in chains.values()]
        if any(x is None for x in elements):
            yield from ((first, position) for position in others)
            continue
        readers = np.full(chains[first][0].array.size, -1)
        for position, own in zip(places, elements):
            yield from ((int(x), position) for x in np.unique(readers[own]) if x >= 0)
            readers[own] = position


def _from_the_root(place: Place) -> list[Place]:
    chain = [place]
    while (base := chain[-1].base) is not None:
        chain.append(base)
    return chain[::-1]


def _elements(chain: list[Place]) -> Any:
    """The flat positions in the root of the last place's elements, or None if they are unknown."""
    root = chain[0].array
    if any(place.array.dtype != root.dtype for place in chain) or not isinstance(root.size, int):
        return None
    if all(place.array.size == root.size and not place.repeats for place in chain):
        return slice(None)
    with suspended(), interceptor(None), editor(None), jax.ensure_compile_time_eval():
        numbers = wrap(jax.device_put(np.arange(root.size, dtype=np.int32).reshape(root.shape)))
        for place in chain:
            numbers = place.view.read(numbers) if place.view else numbers
    known = concrete(numbers._array)
    return None if known is None else np.asarray(known).ravel()
