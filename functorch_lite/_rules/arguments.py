"""The one encoding of a call's arguments: the arrays, and a hashable recipe for all the rest.

Steps key their programs by it, recorded nodes hold it, and a saved Plan stores it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._jax import Tracer
from functorch_lite._rules.roles import Role
from functorch_lite._tensor.convert import NUMBERS, is_array, to_array
from functorch_lite._tensor.tensor import Tensor, Var, wrap
from functorch_lite.errors import ArgumentError


class Slot(str):
    """The place of an array in a recipe. It is the name of the form that the array came in."""


# A recipe is a Slot or a pair: (a container type, recipes) or (a type, a constant).
TENSOR, FROZEN, ARRAY, NUMBER = map(Slot, ["tensor", "frozen", "array", "number"])
AS_GIVEN = Role("argument", "nested")  # every array is taken out, and nothing else
_INT32 = range(-(2**31), 2**31)


class Arguments(NamedTuple):
    """A recipe for each argument of a call. Those given by keyword come last."""

    recipes: tuple[Any, ...]
    keywords: tuple[str, ...]

    def values(self, fill: Callable[[Slot], Any]) -> list[Any]:
        """The arguments again, with `fill(slot)` in the place of each array."""
        return [unpack(recipe, fill) for recipe in self.recipes]

    def split(self, values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        """One value for each argument, as the positional ones and those given by keyword."""
        count = len(values) - len(self.keywords)
        return list(values[:count]), dict(zip(self.keywords, values[count:]))

    def places(self) -> list[int | str]:
        """Each argument's position or keyword."""
        return [*range(len(self.recipes) - len(self.keywords)), *self.keywords]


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


def _pack_array(value: Any, role: Role, arrays: list[Any]) -> Slot:
    if isinstance(value, jax.Array):
        arrays.append(value)
        return NUMBER if role.kind == "key" else ARRAY
    if isinstance(value, Var) and value._stops_gradient:
        arrays.append(value._array)
        return FROZEN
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
        return value if type(value) is Slot else _constant(value)
    if role.kind == "nested" or isinstance(getattr(value, "_array", value), Tracer):
        return _pack_array(value, role, arrays)
    return _pack_static(value.tolist(), role, arrays)


def _constant(value: Any) -> tuple[Any, Any]:
    # 1, 1.0 and True are equal, as are 0.0 and -0.0, and NaN differs from itself.
    return (float, value.hex()) if isinstance(value, float) else (type(value), value)


def unpack(recipe: Any, fill: Callable[[Slot], Any]) -> Any:
    """The value again, with `fill(slot)` in the place of each array."""
    if type(recipe) is Slot:
        return fill(recipe)
    kind, content = recipe
    if kind in (tuple, list, slice):
        items = [unpack(item, fill) for item in content]
        return slice(*items) if kind is slice else kind(items)
    return float.fromhex(content) if kind is float else content


def leaves(recipes: Sequence[Any]) -> Iterator[Any]:
    """The Slots and the constants in some recipes."""
    for recipe in recipes:
        if type(recipe) is not Slot and recipe[0] in (tuple, list, slice):
            yield from leaves(recipe[1])
        else:
            yield unpack(recipe, lambda slot: slot)


def slots(recipes: Sequence[Any]) -> list[Slot]:
    return [leaf for leaf in leaves(recipes) if type(leaf) is Slot]


def is_number(recipe: Any) -> bool:
    """Whether the argument was a Python or NumPy number. One that a transform traces is not."""
    return recipe == NUMBER or recipe[0] in NUMBERS


def as_given(slot: Slot, value: Any) -> Any:
    """An array in the form that a caller passed it in."""
    if slot == NUMBER:
        is_known = isinstance(value, jax.Array) and not isinstance(value, Tracer)
        return value.item() if is_known else value
    array = value if isinstance(value, jax.Array) else jnp.asarray(value)
    if slot == FROZEN:
        return Var(array, requires_grad=False)
    return wrap(array) if slot == TENSOR else array


def as_received(slot: Slot, array: Any) -> Any:
    """An array as a step takes it: a number stays one, even if traced, and the rest are Tensors."""
    if slot == NUMBER or (slot == ARRAY and array.weak_type and not array.ndim):
        return array
    return wrap(to_array(as_given(slot, array)))
