"""The types that give each parameter of an op its role. `docs/architecture.md` has the table."""

import functools
import inspect
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, Union, get_args, get_origin

import jax
import numpy as np

from functorch_lite._tensor.tensor import Tensor

Array: TypeAlias = jax.Array  # an input of a forward function
Operand: TypeAlias = Annotated[Any, "operand"]  # a Tensor in the body; callers may pass a number
# The next two are Tensors in a composite, and arrays in a forward function.
Index: TypeAlias = Annotated[Any, "index"]  # not promoted, and must hold integers
Mask: TypeAlias = Annotated[Any, "mask"]  # not promoted, and must hold booleans
Raw: TypeAlias = Annotated[Tensor, "raw"]  # not promoted, and not checked
Scalar: TypeAlias = Annotated[Any, "scalar"]  # a traced number, so a new value compiles nothing
Nested: TypeAlias = Annotated[Any, "nested"]  # tuples, lists and slices; their arrays are traced
Key: TypeAlias = Annotated[Any, "key"]  # a random key
TensorLike: TypeAlias = Tensor | jax.Array | np.ndarray | np.generic | complex | Sequence[Any]
Dims: TypeAlias = int | Sequence[int] | None


class Role(NamedTuple):
    name: str
    kind: str  # "operand", "index", "mask", "raw", "scalar", "nested", "key" or "static"
    optional: bool = False
    many: bool = False  # a sequence of tensors
    literal: tuple[type, ...] = ()  # numbers of these types stay Python numbers

    @property
    def is_tensor(self) -> bool:
        return self.kind in ("operand", "index", "mask", "raw")


def roles_of(function: Callable[..., Any]) -> dict[str, Role]:
    """The role of each parameter, from its type."""
    roles = {}
    for name, hint in inspect.get_annotations(function).items():
        if name != "return":
            hint = eval(_compiled(hint), function.__globals__) if isinstance(hint, str) else hint
            roles[name] = Role(name, *_traits(hint))
    return roles


@functools.cache
def _compiled(annotation: str) -> types.CodeType:
    """`typing.get_type_hints` compiles each annotation anew, which would slow the import."""
    return compile(annotation, "<annotation>", "eval")


@functools.cache
def _traits(hint: Any) -> tuple[Any, ...]:
    parts = list(_parts(hint))
    kinds = ["operand" if part in (Tensor, Array) else part for part in parts]
    kind = next((kind for kind in kinds if isinstance(kind, str)), None)
    if kind is None:
        return ("static",)
    literal = (bool, int, float) if float in parts else (bool, int) if int in parts else ()
    return kind, types.NoneType in parts, Sequence in parts, literal


def _parts(hint: Any) -> Iterator[Any]:
    """The alternatives of a type, and what its sequences hold. A marked type gives its mark."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        yield arguments[1]
        return
    yield origin or hint
    if origin in (Union, types.UnionType, Sequence, tuple, list):
        for argument in arguments:
            yield from _parts(argument)
