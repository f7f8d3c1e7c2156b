"""Settings that hold inside a `with` block, or inside a function that they decorate."""

import functools
import inspect
import types
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Block:
    """A context manager that can be entered again, and a decorator. `enter` makes each entry.

    For a generator or a coroutine, the setting holds while it runs, and not while it is suspended.
    """

    def __init__(self, enter: Callable[[], AbstractContextManager[Any]]) -> None:
        self._enter = enter
        self._open: list[AbstractContextManager[Any]] = []

    def __enter__(self) -> None:
        self._open.append(self._enter())
        self._open[-1].__enter__()

    def __exit__(self, *error: Any) -> None:
        self._open.pop().__exit__(*error)

    def __call__(self, func: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self._enter():
                return func(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            return (yield from self._drive(func(*args, **kwargs)))

        async def wait(*args: Any, **kwargs: Any) -> Any:
            return await self._drive(func(*args, **kwargs))

        async def stream(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            items = func(*args, **kwargs)
            step = items.asend(None)
            while True:
                try:
                    item = await self._drive(step)
                except StopAsyncIteration:
                    return
                try:
                    step = items.asend((yield item))
                except BaseException as error:
                    step = items.athrow(error)

        wrapper: Callable[..., Any] = call
        if inspect.isgeneratorfunction(func):
            wrapper = generate
        elif inspect.iscoroutinefunction(func):
            wrapper = wait
        elif inspect.isasyncgenfunction(func):
            wrapper = stream
        return cast(Function, functools.wraps(func)(wrapper))

    @types.coroutine
    def _drive(self, suspended: Any) -> Generator[Any, Any, Any]:
        """Run a generator or a coroutine, and enter the block for each of its turns."""
        resume, value = suspended.send, None
        while True:
            try:
                with self._enter():
                    item = resume(value)
            except StopIteration as stop:
                return stop.value
            try:
                resume, value = suspended.send, (yield item)
            except BaseException as error:  # `close` too, which throws GeneratorExit
                resume, value = suspended.throw, error
