"""`jit`, which traces arrays and floats and treats every other leaf as static."""

import copy
import functools
import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar, overload

import jax
import numpy as np

from functorch_lite._rules.reporting import describe
from functorch_lite._tensor.tensor import Tensor, donated_error, is_donated
from functorch_lite._transforms import trees
from functorch_lite._transforms.boundary import tracing, transform_of
from functorch_lite._transforms.objects import REGISTER_HINT, state_of
from functorch_lite.errors import ArgumentError, TransformError

P = ParamSpec("P")
R = TypeVar("R")
Names = str | Sequence[str]

_COMPILES_BEFORE_WARNING = 8


@overload
def jit(
    func: Callable[P, R], *, static_argnames: Names = (), donate_argnames: Names = ()
) -> Callable[P, R]: ...
@overload
def jit(
    *, static_argnames: Names = (), donate_argnames: Names = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def jit(func: Any = None, *, static_argnames: Names = (), donate_argnames: Names = ()) -> Any:
    """Compile `func` with XLA, once for each combination of shapes, dtypes and static values.

    Arrays and floats are traced; a traced float still promotes as a Python number. Every other
    leaf, such as an int or a string, is static. The result has JAX's `lower(*args, **kwargs)`.

    Args:
        func: a pure function. Without it, `jit` gives a decorator.
        static_argnames: arguments whose floats are static too.
        donate_argnames: arguments whose memory the call may reuse. They are unusable afterwards.
    """
    if func is None:
        options = {"static_argnames": static_argnames, "donate_argnames": donate_argnames}
        return functools.partial(jit, **options)
    decorate, name = transform_of(func, "jit"), getattr(func, "__name__", type(func).__name__)
    static, donated = _locate(func, static_argnames), _locate(func, donate_argnames)
    history = _History(func, name)

    def run(
        template: trees.Template, states: Any, donates: Any, given_up: list[Any], kept: list[Any]
    ) -> Any:
        feeds = iter(kept), iter(given_up)
        args, kwargs = template.fill([next(feeds[flag]) for flag in donates] if donates else kept)
        history.note(args, kwargs)
        with tracing("jit"):
            return trees.split_result(func(*args, **kwargs), "jit")

    run.__name__ = run.__qualname__ = name
    compiled = jax.jit(run, static_argnums=(0, 1, 2), donate_argnums=3)

    def prepare(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        leaves, structure = trees.flatten((args, kwargs))
        is_static = _flags(static, args, kwargs) if static else [False] * len(leaves)
        leaves = [_as_argument(leaf, flag, name) for leaf, flag in zip(leaves, is_static)]
        traced = [isinstance(x, _TRACED) and not flag for x, flag in zip(leaves, is_static)]
        arrays, template = trees.take(leaves, structure, traced)
        # An object's attributes are part of the cache's key, so that a new value compiles again.
        states = tuple(state_of(x) for x, flag in zip(leaves, traced) if not flag)
        if not donated:
            return template, states, (), [], arrays
        donates = tuple(template.taken(_flags(donated, args, kwargs)))
        given_up = [x for x, flag in zip(arrays, donates) if flag]
        kept = [x for x, flag in zip(arrays, donates) if not flag]
        return template, states, donates, _distinct(given_up, kept), kept

    @decorate
    def jitted(*args: Any, **kwargs: Any) -> Any:
        prepared = prepare(args, kwargs)
        try:
            arrays, template = compiled(*prepared)
        except (RuntimeError, ValueError):
            if any(map(is_donated, [*prepared[-2], *prepared[-1]])):
                raise donated_error("jit") from None
            raise
        return template.fill(arrays)

    jitted.lower = lambda *args, **kwargs: compiled.lower(*prepare(args, kwargs))
    return jitted


_TRACED = (Tensor, jax.Array, float, complex)


def _distinct(given_up: list[Any], kept: list[Any]) -> list[Any]:
    """XLA takes a donated array only once, so `state = params, params` needs a copy."""
    seen, arrays = set(map(id, kept)), []
    for array in given_up:
        arrays.append(array.copy() if id(array) in seen and trees.holds_array(array) else array)
        seen.add(id(array))
    return arrays


def _as_argument(leaf: Any, is_static: bool, name: str) -> Any:
    leaf = leaf.item() if isinstance(leaf, np.generic) else trees.as_argument(leaf)
    if trees.holds_array(leaf):
        if is_static:
            raise ArgumentError(
                f"a static argument of {name} holds a tensor.",
                "take it out of static_argnames, or pass x.tolist().",
                op="jit",
            )
        return leaf
    return _snapshot(leaf) if type(leaf).__hash__ is None else leaf


def _snapshot(leaf: Any) -> Any:
    """A copy of a mutable value such as a dataclass, so that changing it compiles again."""
    snapshot = copy.deepcopy(leaf)
    try:
        if snapshot == leaf:
            return snapshot
    except (ValueError, RuntimeError):  # it holds arrays
        pass
    raise TransformError(
        f"a {type(leaf).__name__} is not a pytree, and cannot be static "
        "as it does not equal its copy.",
        REGISTER_HINT,
        op="jit",
    )


def _parameters(func: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(func).parameters.values())


def _locate(func: Any, names: Names) -> set[int | str]:
    """The positions and keywords by which these arguments may be passed."""
    wanted = {names} if isinstance(names, str) else set(names)
    if not wanted:
        return set()
    parameters = _parameters(func)
    known = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if not wanted <= set(known) and all(p.kind != p.VAR_KEYWORD for p in parameters):
        reason = f"the function has no argument {sorted(wanted - set(known))}: it has {known}."
        raise ArgumentError(reason, op="jit")
    positional = [p.name for p in parameters if p.kind < p.VAR_POSITIONAL]
    return {*wanted, *(i for i, name in enumerate(positional) if name in wanted)}


def _flags(chosen: set[int | str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[bool]:
    """For each leaf of `(args, kwargs)`, whether its argument is among those chosen."""
    items = [*enumerate(args), *((name, kwargs[name]) for name in sorted(kwargs))]
    return [where in chosen for where, value in items for _ in trees.flatten(value)[0]]


class _History:
    """Warns once, when a function has been compiled many times, about what keeps changing."""

    def __init__(self, func: Any, name: str) -> None:
        self.func, self.name, self.count = func, name, 0
        self.previous: dict[str, Any] = {}

    def note(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.count += 1
        if not _COMPILES_BEFORE_WARNING - 1 <= self.count <= _COMPILES_BEFORE_WARNING:
            return
        previous, self.previous = self.previous, self._describe(args, kwargs)
        changed = [name for name, now in self.previous.items() if previous.get(name) != now]
        if self.count < _COMPILES_BEFORE_WARNING:
            return
        if not changed:  # a JAX setting changed, not an argument
            self.count -= 1
            return
        name = changed[0]
        warnings.warn(
            f"jit: {self.name} has compiled {self.count} times. "
            f"Its argument {name} keeps changing, "
            f"this time from {previous.get(name, ['nothing'])[0]} to {self.previous[name][0]}.\n"
            "Hint: pass an int that changes as a tensor, and pad tensors to a few fixed shapes.",
            stacklevel=_user_frame(),
        )

    def _describe(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        names = [p.name for p in _parameters(self.func) if p.kind < p.VAR_POSITIONAL]
        names += [f"args[{i}]" for i in range(len(names), len(args))]
        described: dict[str, Any] = {}
        for name, value in [*zip(names, args), *kwargs.items()]:
            leaves, structure = trees.flatten(value)
            for path, leaf in zip(structure.paths(), leaves):
                described[name + path] = (describe(leaf), trees.shell_of(leaf))
                for attribute, kind, held in state_of(leaf):
                    shown = repr(held)[:80] if isinstance(held, kind) else f"a {kind.__name__}"
                    described[name + path + attribute] = (shown, held)
            described.setdefault(name, ("one structure", structure))
        return described


def _user_frame() -> int:
    """The `stacklevel` of the nearest caller outside this package and JAX."""
    packages = (frame.frame.f_globals.get("__package__") or "" for frame in inspect.stack(0))
    inside = [package.partition(".")[0] in ("functorch_lite", "jax") for package in packages]
    return inside.index(False) if False in inside else 1
