"""The names under which a tree's leaves are stored, and matching stored values to them."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from functorch_lite._io.entries import Unread
from functorch_lite._tensor.convert import from_foreign
from functorch_lite._tracing import Tracer
from functorch_lite._transforms.crossing.paths import Names
from functorch_lite.errors import CheckpointError

_MOST_SHOWN = 20
_COUNTER = "num_batches_tracked"
_NO_VALUES = (
    "Tensors that are neither parameters nor persistent buffers are never stored, "
    "so they need values from a real model, not only shapes"
)


def listing(items: Sequence[str]) -> str:
    more = len(items) - _MOST_SHOWN
    return ", ".join(items[:_MOST_SHOWN]) + (f" and {more} more" if more > 0 else "")


def lineage(name: str) -> Iterator[str]:
    """A dotted name and the names that it lies under: "a.b", "a" and the root's, ""."""
    yield name
    while name:
        yield (name := name.rpartition(".")[0])


def with_counters(wanted: Sequence[tuple[Names, Any]], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Older published weights lack batch norm's counter. As in PyTorch, it then starts at 0."""
    counters = {
        names[0]: np.zeros(np.shape(leaf), np.int32)
        for names, leaf in wanted
        if names and names[0].rpartition(".")[2] == _COUNTER and not any(n in stored for n in names)
    }
    return {**stored, **counters}


def match(
    wanted: Sequence[tuple[Names, Any]], stored: Mapping[str, Any], source: str, strict: bool = True
) -> dict[int, str]:
    """The stored name for each wanted (names, leaf), by position; or one error with every misfit.

    Any one name of a tied leaf will do. Without `strict`, keys may be missing or unexpected.
    """
    missing: list[str] = []
    chosen, misshapen, untied, blank = {}, [], [], []
    for index, (names, leaf) in enumerate(wanted):
        if not names and any(isinstance(x, jax.ShapeDtypeStruct) for x in jax.tree.leaves(leaf)):
            blank.append(f"one of shape {list(leaf.shape)}")
        present = [name for name in names if name in stored]
        if not present:
            missing += map(repr, names[:1])
            continue
        chosen[index] = first = present[0]
        found, expected = list(np.shape(stored[first])), list(np.shape(leaf))
        if found != expected:
            misshapen.append(f"{first!r} is {found} but should be {expected}")
        for other in present[1:]:
            if not same_values(stored[first], stored[other]):
                untied.append(f"{first!r} and {other!r}")
    known = {name for names, _ in wanted for name in names}
    problems = {
        "Missing keys": missing if strict else [],
        "Unexpected keys": [repr(name) for name in stored if strict and name not in known],
        _NO_VALUES: blank if strict else [],
        "Wrong shapes": misshapen,
        "Tied here, but given different values": untied,
    }
    if lines := [f"  {title}: {listing(items)}." for title, items in problems.items() if items]:
        raise CheckpointError("\n".join([f"{source} does not fit.", *lines]))
    return chosen


def same_values(a: Any, b: Any) -> bool:
    """Traced values cannot be compared, and count as the same."""
    if a is b or any(isinstance(x, Tracer) for x in jax.tree.leaves([a, b])):
        return True
    if isinstance(a, Unread) and isinstance(b, Unread):
        return a.shape == b.shape and all(map(same_values, a.pieces(), b.pieces()))
    a, b = (x.read() if isinstance(x, Unread) else x for x in (a, b))
    return np.array_equal(from_foreign(a), from_foreign(b), equal_nan=True)


def describe(value: Any) -> str:
    return f"{type(value).__name__} {reprlib.repr(value)}"
