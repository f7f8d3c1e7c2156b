"""The containers that a converted model takes and returns."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn

import jax

from functorch_lite.errors import ArgumentError

CACHES = ("cache", "past_key_values", "cache_params", "mems")


class LeftOutError(ArgumentError, AttributeError):
    """A part of a PyTorch module's result is read that has no counterpart here."""


@jax.tree_util.register_static
class LeftOut(str):
    """Stands for an object of PyTorch's in a result, such as a cache. Any use of it raises."""

    def refuse(self, *args: Any) -> NoReturn:
        raise LeftOutError(
            f"a converted model leaves {self!s} out of its results.",
            "only tensors, numbers and their containers come out. To generate text with a cache, "
            "use fl.to_torch(model).",
            op="from_torch",
        )

    __getattr__ = __getitem__ = __iter__ = __len__ = refuse

    def __repr__(self) -> str:
        return f"<{self!s}, left out>"


@jax.tree_util.register_pytree_with_keys_class
class Output(Mapping[str, Any]):
    """A dataclass of results, as in transformers: read it by key, by attribute or by position."""

    def __init__(self, name: str, values: dict[str, Any], empty: tuple[str, ...]) -> None:
        self._name, self._values, self._empty = name, values, empty

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            value = self.to_tuple()[key]
        elif key in CACHES and key in self._empty:
            value = LeftOut(f"the cache {key}")
        else:
            value = self._values[key]
        return value.refuse() if isinstance(value, LeftOut) else value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not (name in self._values or name in self._empty):
            raise AttributeError(f"this result has no field {name!r}.")
        return self[name] if name in self._values or name in CACHES else None

    def __contains__(self, key: object) -> bool:
        return key in self._values and not isinstance(self._values[key], LeftOut)

    def __iter__(self) -> Iterator[str]:
        return (key for key in self._values if key in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def to_tuple(self) -> tuple[Any, ...]:
        """The fields that are not None."""
        return tuple(self._values.values())

    def __repr__(self) -> str:
        return f"{self._name}({', '.join(f'{k}={x!r}' for k, x in self._values.items())})"

    def tree_flatten_with_keys(self) -> tuple[Any, Any]:
        children = [(jax.tree_util.DictKey(key), x) for key, x in self._values.items()]
        return children, (self._name, tuple(self._values), self._empty)

    @classmethod
    def tree_unflatten(cls, static: Any, children: Any) -> "Output":
        return cls(static[0], dict(zip(static[1], children)), static[2])


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `change` applied to all that is in it. Unlike a pytree, dicts keep order."""
    if isinstance(value, Output):
        return Output(value._name, mapped(change, value._values), value._empty)
    if isinstance(value, Mapping):
        return {key: mapped(change, x) for key, x in value.items()}
    if isinstance(value, slice):
        return slice(*mapped(change, (value.start, value.stop, value.step)))
    if isinstance(value, list | tuple):
        items = [mapped(change, x) for x in value]
        if hasattr(value, "_make"):
            return value._make(items)
        return items if isinstance(value, list) else tuple(items)
    return change(value)


def items_in(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, value)
    return found
