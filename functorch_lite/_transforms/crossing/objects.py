"""Leaves that are instances of a user's class. JAX does not see the tensors inside them."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType
from typing import Any

import jax

from functorch_lite._tensor.reading import PLAIN, is_fixed, is_installed
from functorch_lite._tensor.static import find
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._tracing import Tracer
from functorch_lite.errors import TransformError

_REGISTER_HINT = (
    "keep its tensors in a dict, a NamedTuple or an nn.Module, "
    "or register the class with jax.tree_util.register_dataclass."
)
_FUNCTIONS = (FunctionType, MethodType, functools.partial)


def is_traced(value: Any) -> bool:
    return isinstance(value._array if isinstance(value, Tensor) else value, Tracer)


def refuse_hidden(leaves: Iterable[Any], found: Callable[[Any], bool], why: str, op: str) -> None:
    """Raise if a leaf is an object with something inside that is `found`."""
    for leaf in leaves:
        if not isinstance(leaf, Tensor | jax.Array) and find(leaf, found, _FUNCTIONS):
            raise _not_a_pytree(leaf, why, op)


def node_settings(node: Any) -> list[Any]:
    """The static data of a pytree node. JAX compares it with `==`, which takes 1 for 1.0."""
    kind = type(node)
    if kind in PLAIN or kind in (tuple, list):
        return []
    if isinstance(node, dict):
        return [key for key in node if type(key) is not str]
    if isinstance(node, tuple) or is_fixed(kind.__module__) or is_installed(kind.__module__):
        return []
    structure: Any = jax.tree.structure(node, is_leaf=lambda child: child is not node)
    data = structure.node_data()
    return [data[1]] if data else []


def refuse_batch(leaf: Any, op: str) -> None:
    """A mutable dataclass of tensors is data or state, which was never meant to be static."""
    if type(leaf).__hash__ is None and dataclasses.is_dataclass(leaf):
        held = (getattr(leaf, x.name, None) for x in dataclasses.fields(leaf) if x.compare)
        if any(isinstance(x, Tensor | jax.Array) and math.prod(x.shape) > 1 for x in held):
            raise _not_a_pytree(leaf, "would be compiled into the program", op)


def _not_a_pytree(leaf: Any, why: str, op: str) -> TransformError:
    reason = f"a {type(leaf).__name__} is not a pytree, so the tensors in it {why}."
    return TransformError(reason, _REGISTER_HINT, op=op)
