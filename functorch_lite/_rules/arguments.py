"""How an op's arguments split into arrays, which are traced, and a hashable recipe for the rest.

A parameter's annotation gives its role; `docs/architecture.md` has the table.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._tensor.convert import NUMBERS, is_array, to_array
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._tracing import Tracer
from functorch_lite.errors import ArgumentError

Array: TypeAlias = jax.Array  # an input of a forward function
Operand: TypeAlias = Any  # a Tensor in the body; callers may pass a number
# The next two are Tensors in a composite, and arrays in a forward function.
Index: TypeAlias = Any  # not promoted, and must hold integers
Mask: TypeAlias = Any  # not promoted, and must hold booleans
Raw: TypeAlias = Tensor  # not promoted, and not checked
Scalar: TypeAlias = Any  # a number that is traced, so a new value compiles nothing
Nested: TypeAlias = Any  # tuples, lists and slices; only the arrays in them are traced
Key: TypeAlias = Any  # a random key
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


_KINDS = {
    **dict.fromkeys(["Tensor", "Array", "Operand"], "operand"),
    **{name: name.lower() for name in ["Index", "Mask", "Raw", "Scalar", "Nested", "Key"]},
}


def role_of(name: str, annotation: str) -> Role:
    words = re.findall(r"\w+", annotation)
    kind = next((_KINDS[word] for word in words if word in _KINDS), "static")
    if kind == "static" or "Callable" in words:
        return Role(name, "static")
    literal = (bool, int, float) if "float" in words else (bool, int) if "int" in words else ()
    return Role(name, kind, "None" in words, "Sequence" in words, literal)


# A recipe is one of these marks, or a pair: (a container type, recipes) or (a type, a constant).
TENSOR, ARRAY, NUMBER = "tensor", "array", "number"
_INT32 = range(-(2**31), 2**31)


def pack(value: Any, role: Role, arrays: list[Any]) -> Any:
    """The recipe that rebuilds `value`. What is to be traced goes to `arrays`."""
    if type(value) is Tensor and role.is_tensor:
        arrays.append(value._array)
        return TENSOR
    if type(value) is int and role.kind == "static":
        return int, value
    if role.many and isinstance(value, list | tuple):
        if role.literal and all(isinstance(item, (*role.literal, np.generic)) for item in value):
            return _pack_static(value, role, arrays)
        single = role._replace(many=False)
        return tuple, tuple(pack(item, single, arrays) for item in value)
    if role.kind in ("static", "nested"):
        return _pack_static(value, role, arrays)
    if value is None:
        if not role.optional and role.kind != "key":
            raise ArgumentError(f"{role.name} must be a tensor or a number, not None.")
        return _constant(None)
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    if isinstance(value, NUMBERS):
        if isinstance(value, role.literal) or (isinstance(value, int) and value not in _INT32):
            return _constant(value)
        arrays.append(value)
        return NUMBER
    if jax.export.is_symbolic_dim(value):
        if role.literal:
            return _constant(value)
        arrays.append(jnp.asarray(value))
        return NUMBER
    return _pack_array(value, role, arrays)


def _pack_array(value: Any, role: Role, arrays: list[Any]) -> str:
    if isinstance(value, jax.Array):
        arrays.append(value)
        return NUMBER if role.kind == "key" else ARRAY
    is_empty_index = role.kind == "index" and isinstance(value, list | tuple) and not value
    arrays.append(to_array(value, np.dtype("int64") if is_empty_index else None))
    return TENSOR


def _pack_static(value: Any, role: Role, arrays: list[Any]) -> Any:
    if isinstance(value, list | tuple):
        container = list if role.kind == "nested" and isinstance(value, list) else tuple
        return container, tuple(_pack_static(item, role, arrays) for item in value)
    if isinstance(value, slice):
        bounds = (value.start, value.stop, value.step)
        return slice, tuple(_pack_static(x, Role(role.name, "static"), arrays) for x in bounds)
    if isinstance(value, np.generic):
        return _constant(value.item())
    if type(value) is int or not is_array(value):
        return _constant(value)
    if role.kind == "nested" or isinstance(getattr(value, "_array", value), Tracer):
        return _pack_array(value, role, arrays)
    return _pack_static(value.tolist(), role, arrays)


def _constant(value: Any) -> tuple[Any, Any]:
    # 1, 1.0 and True are equal, as are 0.0 and -0.0, and NaN differs from itself.
    return (float, value.hex()) if isinstance(value, float) else (type(value), value)


def unpack(recipe: Any, arrays: Iterator[Any]) -> Any:
    """The value again. A number stays one, even if traced; every other array is a Tensor."""
    if isinstance(recipe, str):
        array = next(arrays)
        is_number = recipe == NUMBER or (recipe == ARRAY and array.weak_type and not array.ndim)
        return array if is_number else wrap(to_array(array))
    kind, content = recipe
    if kind in (tuple, list, slice):
        items = [unpack(item, arrays) for item in content]
        return slice(*items) if kind is slice else kind(items)
    return float.fromhex(content) if kind is float else content


def is_number(recipe: Any) -> bool:
    """Whether the argument was a Python or NumPy number. One that a transform traces is not."""
    return recipe == NUMBER or recipe[0] in NUMBERS


def marks(recipes: Sequence[Any]) -> Iterator[str]:
    """The mark of each array that the recipes take."""
    for recipe in recipes:
        if isinstance(recipe, str):
            yield recipe
        elif recipe[0] in (tuple, list, slice):
            yield from marks(recipe[1])
