"""A transform gives new tensors, where in PyTorch its results may be views of other tensors.

That shows only where tensors can be written to. There each such result is made a twin of what it
would share memory with, so that reading one after a write to the other raises an error.
"""

import weakref
from collections.abc import Callable
from typing import Any

import jax

from functorch_lite._tensor.tensor import Tensor, is_tensor
from functorch_lite._tensor.writes.state import OPEN, writing


class Sharing:
    """What a function's results share memory with. It holds no tracer, so `jit` can keep it."""

    def __init__(self, op: str) -> None:
        self.op = op
        self._made: list[int] = []  # the results that the function made, by position
        self._arguments: list[tuple[int, int]] = []  # each pair starts with a result's position
        self._results: list[tuple[int, int]] = []
        self._captured: list[tuple[int, weakref.ref[Tensor]]] = []

    def apart(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """As `writes.state.apart`, and it notes what `func` returns."""
        if not OPEN or (outer := writing.scope) is None:
            return func

        def call(*args: Any, **kwargs: Any) -> Any:
            with outer.inner(self.op):
                result = func(*args, **kwargs)
                self.note((args, kwargs), result)
                return result

        return call

    def note(self, given: Any, result: Any) -> None:
        """Call it in the function's own scope, before that ends."""
        scope, results = writing.scope, _leaves(result)
        positions = {id(x): i for i, x in enumerate(_leaves(given))}
        self._made, self._arguments, self._results, self._captured = [], [], [], []
        firsts: dict[int, int] = {}
        for position, tensor in enumerate(results):
            if not isinstance(tensor, Tensor):
                continue
            memories = place.memory.group() if (place := scope.place(tensor)) else []
            if place:
                self._made.append(position)
                if (first := firsts.setdefault(min(map(id, memories)), position)) != position:
                    self._results.append((position, first))
            for base in [x for memory in memories for x in memory.outer] if place else [tensor]:
                if id(base) in positions:
                    self._arguments.append((position, positions[id(base)]))
                else:
                    self._captured.append((position, weakref.ref(base)))
                    scope.note_captures([base])

    def restore(self, given: Any, result: Any) -> Any:
        """`result`, which the transform has made of the function's, for the arguments `given`."""
        if not OPEN or (scope := writing.scope) is None:
            return result
        results, arguments = _leaves(result), _leaves(given) if self._arguments else []
        for tensor in (results[position] for position in self._made):
            if type(tensor) is Tensor and not scope.place(tensor):
                scope.own_frozen(tensor)
        doubt = (
            f"a result of {self.op} shares memory in PyTorch with an argument, a captured tensor "
            "or another result, but here it is a new tensor. One of the two was written to, and "
            "now the other is read.",
            f"for a copy, call .clone() on the result. For a view, take it outside {self.op}.",
        )
        bases = [(i, arguments[j]) for i, j in self._arguments]
        bases += [(i, results[j]) for i, j in self._results]
        bases += [(i, reference()) for i, reference in self._captured]
        for position, base in bases:
            if isinstance(base, Tensor):
                scope.make_twin(results[position], base, doubt)
        return result


def _leaves(tree: Any) -> list[Any]:
    try:
        return jax.tree.leaves(tree, is_leaf=is_tensor)
    except ValueError:  # a dict whose keys cannot be sorted: the transform reports it, if it minds
        return []
