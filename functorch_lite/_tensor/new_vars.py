"""The Vars made while a module is under construction: the only ones that `nn.init` may fill."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import jax

V = TypeVar("V", bound=type)

_CONVERSIONS = "to type type_as cpu cuda float double half bfloat16 contiguous"


class _NewVars(threading.local):
    _by_id: dict[int, Any] | None = None

    @contextmanager
    def recording(self) -> Iterator[None]:
        outer, self._by_id = self._by_id, {}
        try:
            yield
        finally:
            self._by_id = outer

    @property
    def is_recording(self) -> bool:
        return self._by_id is not None

    def note(self, *made: Any) -> None:
        if self._by_id is not None:
            self._by_id.update((id(var), var) for var in made)

    def __contains__(self, var: Any) -> bool:
        return id(var) in (self._by_id or ())

    def fill(self, var: Any, array: jax.Array) -> None:
        object.__setattr__(var, "_array", array)


new_vars = _NewVars()


def staying_a_parameter(var_class: V) -> V:
    """As in PyTorch, `self.w = nn.Parameter(w).to(device)` makes a parameter if nothing changes."""

    def conversion(name: str) -> Callable[..., Any]:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            result = getattr(var_class.__base__, name)(self, *args, **kwargs)
            may_stay = self in new_vars and not kwargs.get("copy") and result.dtype == self.dtype
            return self if may_stay and result.device == self.device else result

        method.__name__ = name
        return method

    for name in _CONVERSIONS.split():
        setattr(var_class, name, conversion(name))
    return var_class
