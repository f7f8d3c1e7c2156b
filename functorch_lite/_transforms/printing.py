"""Printing values that are not known until a program runs."""

import builtins
from typing import Any

import jax
import numpy as np

from functorch_lite._tracing import Tracer, concrete, is_staging, recorded_values
from functorch_lite._transforms.crossing import trees


def print(
    *values: Any, sep: str = " ", end: str = "\n", file: Any = None, flush: bool = False
) -> None:
    """Python's `print`, but it shows tensors' values under every transform, as the program runs.

    It prints once for each example of a `vmap` and each step of a loop. Pass tensors as they are,
    since an f-string is filled in while the function is traced.

    Args:
        *values: tensors, trees of them, or anything else.
        sep, end, file, flush: as for Python's `print`.

    Examples:
        >>> _ = fl.vmap(lambda x: fl.print("x is", x))(fl.tensor([1.0, 2.0]))
        x is tensor(1.)
        x is tensor(2.)
    """
    parts = [trees.split(value, _is_unknown) if _has_unknown(value) else None for value in values]
    texts = [None if part else str(value) for part, value in zip(parts, values)]

    def show(*arrays: Any) -> None:
        feed = map(np.asarray, arrays)
        shown = [part[1].fill(feed) if part else text for part, text in zip(parts, texts)]
        builtins.print(*shown, sep=sep, end=end, file=file, flush=flush)

    arrays = [array for part in parts if part for array in part[0]]
    parts = [part and ([], part[1]) for part in parts]  # a compiled program must keep no tracer
    known = list(map(concrete, arrays)) if recorded_values.known is not None else [None]
    if all(x is not None for x in known):  # `explain` runs as it records
        show(*known)
    elif arrays or is_staging():
        # XLA cannot order the prints of a program that runs on several devices.
        jax.debug.callback(show, *arrays, ordered=jax.device_count() == 1)
    else:
        show()


def _is_unknown(leaf: Any) -> bool:
    return isinstance(trees.array_of(leaf), Tracer)


def _has_unknown(value: Any) -> bool:
    try:
        return any(map(_is_unknown, jax.tree.leaves(value)))
    except ValueError:  # a dict whose keys cannot be sorted
        return False
