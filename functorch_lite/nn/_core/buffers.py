"""The tensors that a module holds beside its parameters."""

from __future__ import annotations

import enum
from typing import Any

import jax

from functorch_lite._tensor.tensor import Tensor, Var, set_array, set_requires_grad
from functorch_lite._tensor.writes.state import OPEN, writing


class LeafRole(enum.Enum):
    """What a leaf is to its module."""

    PARAMETER = enum.auto()
    BUFFER = enum.auto()
    TRANSIENT_BUFFER = enum.auto()  # registered with persistent=False
    ATTRIBUTE = enum.auto()  # an array that was assigned without being registered


BUFFERS = (LeafRole.BUFFER, LeafRole.TRANSIENT_BUFFER)
STORED = (LeafRole.PARAMETER, LeafRole.BUFFER)


class Buffer(Var):
    """A module's state that is not trained. Assigning one is the same as `register_buffer`.

    Args:
        data: its first value.
        persistent: whether it is saved with the parameters.

    Example:
        >>> class Total(nn.Module):
        ...     def __init__(self):
        ...         super().__init__()
        ...         self.total = nn.Buffer(fl.zeros(()))
        >>> [name for name, _ in Total().named_buffers()]
        ['total']
    """

    __slots__ = ("_role",)
    _role: LeafRole
    _rebinds = True  # `self.steps += 1` ends in an assignment, which the module records or refuses

    def __init__(self, data: Any, *, persistent: bool = True) -> None:
        super().__init__(data, requires_grad=False)
        object.__setattr__(
            self, "_role", LeafRole.BUFFER if persistent else LeafRole.TRANSIENT_BUFFER
        )

    @property
    def _stops_gradient(self) -> bool:
        # A plain attribute may be computed from something that is being differentiated.
        return self._role is not LeafRole.ATTRIBUTE and not (OPEN and self._was_written)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_role, (Tensor(self.numpy()), self._role)


def role_of(leaf: Any) -> LeafRole:
    if isinstance(leaf, Buffer):
        return leaf._role
    return LeafRole.PARAMETER if isinstance(leaf, Var) else LeafRole.ATTRIBUTE


def as_role(value: Any, role: LeafRole, like: Any = None) -> Var:
    """A new Var around the array `value`. A parameter is frozen if `like` is."""
    if role is LeafRole.PARAMETER:
        return Var(value, like.requires_grad if isinstance(like, Var) else True)
    buffer = Buffer(value)
    object.__setattr__(buffer, "_role", role)
    return buffer


def renewed(leaf: Any) -> Any:
    """A new tensor around the same array. Only one and the same tensor counts as tied."""
    return jax.tree.map(lambda array: array, leaf)


def _unflatten(role: LeafRole, children: Any) -> Buffer:
    buffer = object.__new__(Buffer)
    set_array(buffer, children[0])
    set_requires_grad(buffer, False)
    _set_role(buffer, role)
    if OPEN and (scope := writing.scope):
        scope.own_rebuilt(buffer)
    return buffer


_set_role = Buffer.__dict__["_role"].__set__
_KEY = jax.tree_util.GetAttrKey("array")
jax.tree_util.register_pytree_with_keys(
    Buffer,
    lambda buffer: (((_KEY, buffer._array),), buffer._role),
    _unflatten,
    lambda buffer: ((buffer._array,), buffer._role),
)
jax.export.register_pytree_node_serialization(
    Buffer,
    serialized_name="functorch_lite.nn.Buffer",
    serialize_auxdata=lambda role: role.name.encode(),
    deserialize_auxdata=lambda data: LeafRole[data.decode()],
)
