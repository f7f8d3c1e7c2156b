"""Entering a module's path. Any kind of model gets names and reports by calling `call_module`."""

import inspect
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from functorch_lite import _jax
from functorch_lite._naming.editors import Editor, offer, open_editors
from functorch_lite._naming.paths import Paths, Place, Placed
from functorch_lite._tracing import editor
from functorch_lite.errors import Error


class _PathScope(str):
    """A name scope that is a module's path, and not one of the user's own."""


class _Unedited(threading.local):
    def __init__(self) -> None:
        self.paths = Paths()


_unedited = _Unedited()


def call_module(
    place: Place, forward: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """`forward(*args, **kwargs)`, as a call of the module at `place`."""
    if editor.value is None and _jax.staging_trace() is None:
        try:
            return forward(*args, **kwargs)
        except Error as error:
            _locate(error, place, None)
            raise
    editors = open_editors()
    seen_by = [each.paths for each in editors] or [_unedited.paths]
    for paths in seen_by:
        paths.enter(place)
    path = seen_by[0].open[-1]
    try:
        # Each equation keeps its scope, in the backward pass too, and XLA's profiler shows it.
        with nullcontext() if path is None else _jax.name_scope(_scope(path, place)):
            if not editors:
                return forward(*args, **kwargs)
            args, kwargs = _with_input_offered(forward, args, kwargs)
            return offer(forward(*args, **kwargs), lambda x: x.paths.open[-1], (args, kwargs))
    except Error as error:
        _locate(error, place, seen_by[0])
        raise
    finally:
        for paths in seen_by:
            paths.leave()


def _scope(path: str, place: Place) -> str:
    return _PathScope(path) if path else place.cls.__name__


def _with_input_offered(
    forward: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    def name_for(each: Editor) -> str | None:
        return None if (path := each.paths.open[-1]) is None else f"{path}:input"

    if args:
        return (offer(args[0], name_for), *args[1:]), kwargs
    if not kwargs:
        return args, kwargs
    first = next(
        name for name in (*inspect.signature(forward).parameters, *kwargs) if name in kwargs
    )
    return args, kwargs | {first: offer(kwargs[first], name_for)}


def _locate(error: Error, place: Place, paths: Paths | None) -> None:
    """Name the innermost module that the error came from, as the one at `place` knows it."""
    key, kind = vars(error).get("_source", (None, None))
    if key not in place.module_paths:
        key, kind = vars(error)["_source"] = id(place), place.cls.__name__
    path = paths.given.get(key) if paths else None
    if path := path or place.module_paths[key]:
        error.module, error.module_type = path, kind


def note_copies(whole: Placed, pairs: Iterable[tuple[Any, Any]]) -> None:
    """Let each new module go by the path of the old one that it was just copied from.

    `whole` is one of the new ones, or holds them all and has no path of its own.
    """
    if not (editors := open_editors()) or (holder := whole._place()) is None:
        return
    places: list[tuple[Any, Any]] = [
        (new._place(), old._place()) for new, old in pairs if isinstance(new, Placed)
    ]
    for each in editors:
        known = [(new, path) for new, old in places if (path := each.paths.of(old)) is not None]
        for new, path in known:
            each.paths.add(new, path)
        if known:
            each.paths.add(holder, None)


def in_module(path: str) -> AbstractContextManager[Any]:
    """A block whose equations count for the module at `path`, if there is one."""
    return _jax.name_scope(_PathScope(path)) if path else nullcontext()


def module_of(equation: Any) -> str | None:
    """The path of the module that made an equation, if it was entered in the same jaxpr."""
    scopes = (x for x in reversed(_jax.scopes_of(equation)) if isinstance(x, _PathScope))
    return next(map(str, scopes), None)
