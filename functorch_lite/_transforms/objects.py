"""Leaves that are instances of a user's class. JAX does not look inside them, so we do."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from types import FunctionType, ModuleType
from typing import Any

import jax

from functorch_lite._tensor.convert import NUMBERS, is_array
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._tracing import Tracer
from functorch_lite.errors import TransformError

REGISTER_HINT = (
    "keep its tensors in a dict, a NamedTuple or an nn.Module, "
    "or register the class with jax.tree_util.register_dataclass."
)
_PLAIN = (*NUMBERS, str, bytes, type(None))
_CLOSED = (*_PLAIN, Tensor, jax.Array, type, ModuleType, FunctionType)


def _attributes(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, _CLOSED) or is_array(value):
        return ()
    if not hasattr(value, "__dict__") and is_dataclass(value):
        return [(field.name, getattr(value, field.name, None)) for field in fields(value)]
    return getattr(value, "__dict__", {}).items()


def _contents(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, list | tuple):
        return enumerate(value)
    return value.items() if isinstance(value, dict) else _attributes(value)


def _walk(root: Any, inside: Callable[[Any], Iterable[Any]]) -> Iterator[tuple[Any, Any]]:
    """The dotted path and the value of everything that `inside` reaches from `root`."""
    seen, pending = {id(root)}, [("", root)]
    while pending:
        path, owner = pending.pop()
        for name, value in inside(owner):
            yield f"{path}.{name}", value
            if id(value) not in seen:
                seen.add(id(value))
                pending.append((f"{path}.{name}", value))


@dataclass(frozen=True, eq=False, slots=True)
class _Identity:
    value: Any

    def __eq__(self, other: Any) -> bool:
        return type(other) is _Identity and self.value is other.value

    def __hash__(self) -> int:
        return id(self.value)


def state_of(leaf: Any) -> tuple[Any, ...]:
    """A key that changes with any assignment to an object that compares by identity."""
    if type(leaf).__eq__ is not object.__eq__:
        return ()
    return tuple(
        (name, type(value), value if isinstance(value, _PLAIN) else _Identity(value))
        for name, value in _walk(leaf, _attributes)
    )


def is_traced(value: Any) -> bool:
    return isinstance(value._array if isinstance(value, Tensor) else value, Tracer)


def refuse_hidden(leaves: Iterable[Any], found: Callable[[Any], bool], why: str, op: str) -> None:
    """Raise if a leaf is an object with something inside that is `found`."""
    for leaf in leaves:
        if not isinstance(leaf, _CLOSED) and any(found(x) for _, x in _walk(leaf, _contents)):
            reason = f"a {type(leaf).__name__} is not a pytree, so the tensors in it {why}."
            raise TransformError(reason, REGISTER_HINT, op=op)
