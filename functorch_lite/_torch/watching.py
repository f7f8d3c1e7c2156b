"""Noticing what a trace would freeze: draws from Python's generators, and a module's own state."""

import random
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from logging import Logger
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

from functorch_lite._naming.paths import below
from functorch_lite._torch.closures import cells_of

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


class Generators:
    """The global generators, and those that these modules or their files hold."""

    def __init__(self, modules: list[Any]) -> None:
        files = {sys.modules.get(type(module).__module__) for module in modules} - {None}
        held = (x for holder in (*modules, *files) for x in list(vars(holder).values()))
        self.held = [x for x in held if issubclass(type(x), _GENERATORS)]
        self.first = self.states()

    def states(self) -> list[Any]:
        return [torch.initial_seed(), *map(_state, [random, np.random, *self.held])]

    def have_drawn(self) -> bool:
        return self.states() != self.first

    @contextmanager
    def watched(self, is_watched: Callable[[str], bool], refuse: Any) -> Iterator[None]:
        """A slow block that calls `refuse(frame, line)` as soon as a line has drawn."""
        last: list[Any] = []

        def on_line(frame: Any, event: str, arg: Any) -> Any:
            if not is_watched(frame.f_code.co_filename):
                return None
            if last and self.have_drawn():
                refuse(*last)
            last[:] = frame, frame.f_lineno
            return on_line

        outer = sys.gettrace()
        sys.settrace(on_line)
        try:
            yield
        finally:
            sys.settrace(outer)


def _state(generator: Any) -> Any:
    if isinstance(generator, random.SystemRandom):
        return None
    if hasattr(generator, "getstate"):
        return generator.getstate()
    is_new = isinstance(generator, np.random.Generator)
    return _summary(generator.bit_generator.state if is_new else generator.get_state(legacy=False))


def _summary(value: Any, tensor: Callable[[Any], Any] = id, depth: int = 4) -> Any:
    if isinstance(value, torch.Tensor):
        return tensor(value)
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, int | float | complex | str | np.generic | None):
        return repr(value)
    if not depth or isinstance(value, type | torch.nn.Module | MethodType):
        return None
    if isinstance(value, FunctionType):
        return [repr(x) for x in cells_of(value).values() if isinstance(x, int | float)]
    if isinstance(value, Iterator):  # only its pickled form shows how far it has come
        with suppress(TypeError):
            return _summary(value.__reduce__()[1:], tensor, depth - 1)
    if isinstance(value, Mapping):
        return [(key, _summary(x, tensor, depth - 1)) for key, x in value.items()]
    if isinstance(value, list | tuple | set | deque):
        return [_summary(x, tensor, depth - 1) for x in value]
    if isinstance(value, ModuleType | Logger):
        return None
    return _summary(getattr(value, "__dict__", None), tensor, depth - 1)


_TORCHS_OWN = {*vars(torch.nn.Module()), "_call_impl"} - {"training"}


def attributes(modules: Mapping[str, Any], tensor: Callable[[Any], Any]) -> dict[str, Any]:
    """What the modules hold beside parameters and buffers, with `tensor(x)` for each tensor."""
    return {
        below(path, name): _summary(value, tensor)
        for path, module in modules.items()
        for name, value in vars(module).items()
        if name not in _TORCHS_OWN
    }
