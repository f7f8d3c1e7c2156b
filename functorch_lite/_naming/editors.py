"""The transforms that are choosing values by name in this thread, and how names reach them.

They work while Python runs, so a `jit` that skips Python would hide names from them. The `editor`
context is part of every cache's key, and gets a new value as soon as anything with a name happens
inside a program. So a trace that holds a name is never found again. Ops run outside the context,
and share their programs with all other calls.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

import jax

from functorch_lite import _jax
from functorch_lite._naming.paths import Paths
from functorch_lite._naming.patterns import matches
from functorch_lite._rules.frame import local
from functorch_lite._rules.step import Step
from functorch_lite._tracing import editor
from functorch_lite.errors import ArgumentError, Error, TransformError

T = TypeVar("T")

ATTENTION_PARTS = ("queries", "keys", "values", "weights")


class Axis(NamedTuple):
    """A `vmap` or a `scan` that is open, along which captured values are stacked."""

    anchor: Any  # an array that varies along it
    is_loop: bool = False
    chunked: int | None = None  # the number of examples, if they are mapped in chunks
    may_be_whole: bool = False  # whether there are chunks is decided only later
    is_repeat: bool = False  # the function is the same all along it, as under `jacfwd`


class Editor:
    """One call of a transform. By itself, it only decides where paths start."""

    reads = False  # those that only read come last, and see what the others have changed

    def __init__(self, op: str, patterns: Sequence[str] = ()) -> None:
        self.op, self.patterns = op, patterns
        self.paths = Paths()
        self.axes: list[Axis] = []
        self.offered: set[str] = set()
        self.is_paused = False

    def matching(self, name: str) -> list[str]:
        return [pattern for pattern in self.patterns if matches(pattern, name)]

    def wants(self, name: str) -> bool:
        if self.is_paused or not self.patterns:
            return False
        self.offered.add(name)
        return bool(self.matching(name))

    def edit(self, name: str, value: Any, arguments: Any) -> Any:
        """What the function goes on with, in the place of a value that was wanted.

        If a module has just returned the value, `arguments` are that call's; or else None.
        """
        raise NotImplementedError

    def replacement(self, op: str) -> Callable[..., Any] | None:
        """What runs in the place of a public op, with (name, function, step, args, kwargs)."""
        return None

    def check_matched(self) -> None:
        for pattern in self.patterns:
            if not any(matches(pattern, name) for name in self.offered):
                raise ArgumentError(
                    f"nothing is named {pattern!r}.", self._hint(pattern), op=self.op
                )

    def _hint(self, pattern: str) -> str:
        names = sorted(name for name in self.offered if (":" in name) == (":" in pattern))
        if not self.offered:
            return "the function calls no module and no fl.tag. Call module(x), not its forward."
        nearest = f"the nearest names are {nearest_to(pattern, names or self.offered)}."
        if pattern.partition(":")[0] in set(self.paths.given.values()) - self.offered:
            return f"that module is never called, so it returns nothing; {nearest}"
        return nearest


def nearest_to(name: str, known: Any) -> list[str]:
    """First the names that end as this one does, since a path's start is easily left out."""
    known = sorted(known)
    longer = [other for other in known if other.endswith(f".{name}")]
    return list(dict.fromkeys([*longer, *get_close_matches(name, known, n=5, cutoff=0)]))[:5]


class _Interception:
    """A value of the `editor` context. It runs in the place of each public op."""

    def __call__(
        self,
        name: str,
        function: Callable[..., Any],
        step: Step | None,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        editors = open_editors()
        rules = [] if _state.in_attention else [x.replacement(name) for x in reversed(editors)]
        rule = next(filter(None, rules), None)
        if step and step.eager is in_attention and _wants_attention(editors):
            if rule:
                reason = f"cannot replace the rule of {name} while a value inside it is asked for."
                raise TransformError(reason, "patch in an op of your own.", op="with_rules")
            return _run_attention(step, args, kwargs)
        if rule:
            with editor(None):
                return rule(name, function, step, args, kwargs)
        if step and any(callable(x) and not isinstance(x, type) for x in (*args, *kwargs.values())):
            return step.call(*args, **kwargs)  # the user's callable may call modules
        with editor(None):
            return function(*args, **kwargs)


class _State(threading.local):
    def __init__(self) -> None:
        self.editors: tuple[Editor, ...] = ()  # from the outside in
        self.context = _Interception()  # no cache has a trace with a name under this one
        self.trace: Any = None  # the program that was being built when that was last certain
        self.in_attention = False


_state = _State()


def open_editors() -> tuple[Editor, ...]:
    """Those that see what happens here. What is inside an op or a rule has no name."""
    if editor.value is None or local.frame is not None:
        return ()
    if (trace := _jax.staging_trace()) is not _state.trace:
        _state.context, _state.trace = _Interception(), trace
        _jax.set_context(editor, _state.context)
    return _state.editors


@contextmanager
def editing(new: Editor) -> Iterator[None]:
    """A block in which names are offered to `new`."""
    outer, is_outermost = _state.editors, editor.value is None
    _state.editors = (*open_editors(), new)
    if is_outermost:
        _state.trace = _jax.staging_trace()
    try:
        with editor(_state.context) if is_outermost else nullcontext():
            yield
    finally:
        _state.editors, _state.trace = outer, _state.trace if outer else None


def offer(value: T, name_for: Callable[[Editor], str | None], arguments: Any = None) -> T:
    """Let each editor read or replace a value, under the name that it has for that editor."""
    inner_first = open_editors()[::-1]
    for each in sorted(inner_first, key=lambda each: each.reads):
        if (name := name_for(each)) is not None and each.wants(name):
            value = each.edit(name, value, arguments)
    return value


def along(arrays: Any, **kind: Any) -> AbstractContextManager[None]:
    """A block for one example or one step, which is given `arrays`."""
    return nullcontext() if editor.value is None else _along(jax.tree.leaves(arrays)[:1], kind)


@contextmanager
def _along(anchor: list[Any], kind: dict[str, Any]) -> Iterator[None]:
    editors = _state.editors
    for each in editors:
        each.axes.append(Axis(anchor, **kind))
    try:
        yield
    finally:
        for each in editors:
            each.axes.pop()


def is_capturing() -> bool:
    return any(each.reads for each in open_editors())


def mark_repeat() -> None:
    """Say that the innermost `vmap` runs the same function for every example."""
    for each in open_editors():
        each.axes[-1] = each.axes[-1]._replace(is_repeat=True)


# Attention is one step with a fused kernel. When one of its parts is asked for, its body runs
# outside that step instead, and offers them.


def in_attention(*args: Any, **kwargs: Any) -> bool:
    """The `eager=` of an op whose body calls `attention_part`."""
    return editor.value is not None and _state.in_attention


def wants_part(part: str) -> bool:
    return in_attention() and _wants_attention(open_editors(), [part])


def attention_part(part: str, value: T) -> T:
    if not in_attention():
        return value
    with _attending(False):
        return offer(value, lambda each: f"{each.paths.innermost}:{part}")


def _wants_attention(editors: Sequence[Editor], parts: Sequence[str] = ATTENTION_PARTS) -> bool:
    return any([x.wants(f"{x.paths.innermost}:{part}") for x in editors for part in parts])  # noqa: C419


def _run_attention(step: Step, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        with _attending(True):
            return step.call(*args, **kwargs)
    except Error as error:
        error.op = error.op or step.name
        raise


@contextmanager
def _attending(flag: bool) -> Iterator[None]:
    outer, _state.in_attention = _state.in_attention, flag
    try:
        yield
    finally:
        _state.in_attention = outer
