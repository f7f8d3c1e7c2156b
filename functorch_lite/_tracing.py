"""The package's own state while JAX traces, and the values that tracers still know."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any

import jax

from functorch_lite._jax import (
    Literal,
    Tracer,
    has_tangent,
    is_mapped,
    is_staging,
    origin_of,
    primal,
    returner,
    run_equation,
    staging_trace,
    trace_of,
    trace_state,
    user_line,
)

__all__ = [
    "Literal",
    "Tracer",
    "carries_gradient",
    "checking",
    "concrete",
    "editor",
    "has_tangent",
    "hiding_values",
    "interceptor",
    "is_staging",
    "no_grad_depth",
    "plain",
    "recorded_values",
    "revealer",
    "shows_values",
    "trace_state",
    "tracer_name",
    "user_line",
]

# Per-thread settings that are part of the key of every `jax.jit` cache: `with plain(True): ...`.
no_grad_depth = jax.make_user_context(0)  # how many `no_grad` blocks are open
checking = jax.make_user_context(False)  # inside `checked`
plain = jax.make_user_context(False)  # tuned kernels are off, for tests and benchmarks
# If set, it runs in the place of each public op, with (name, function, step, args, kwargs).
interceptor = jax.make_user_context(None)
# The same, and ahead of it, inside a transform that chooses values by name. See `_naming/`.
editor = jax.make_user_context(None)


class _RecordedValues(threading.local):
    """The values of tracers, where a recording also runs its ops so that Python can read them."""

    known: dict[int, tuple[Any, Any]] | None = None  # by id; holding a tracer reserves its id

    def get(self, tracer: Any) -> Any:
        return (self.known or {}).get(id(primal(tracer)), (None, None))[1]

    def set(self, tracer: Any, value: Any) -> None:
        if self.known is not None:
            self.known[id(primal(tracer))] = primal(tracer), value


recorded_values = _RecordedValues()


class _Program:
    """A program that a transform is building, under the name to blame for hiding its values.

    `checkpoint` and `chunk_size` build programs only to save memory, so outside `jit` they must
    hide nothing. Such a program is given its `inputs`, and computes a value when Python asks.
    """

    def __init__(
        self, name: str, inputs: dict[Any, Callable[[], Any]] | None = None, outside: Any = None
    ) -> None:
        self.name, self.inputs = name, inputs
        self._outside = outside  # a function that returns to the transforms around the program
        self._values: dict[Any, Any] = {}  # by variable
        self._hidden: dict[Any, Any] = {}  # by variable: the unknown array that it depends on

    def value(self, tracer: Any) -> Any:
        if self.inputs is None or self.hidden_source(tracer) is not None:
            return None
        with jax.core.eval_context(), editor(None):
            return self._compute(tracer, self._values, lambda leaf: concrete(self._given(leaf)))

    def without_program(self, tracer: Any) -> Any:
        """The array that the enclosing transforms would have made in the tracer's place."""
        with self._outside():
            return self._compute(tracer, {}, self._given)

    def _compute(self, tracer: Any, done: dict[Any, Any], read_leaf: Callable[[Any], Any]) -> Any:
        def read(x: Any) -> Any:
            variable, equation, _ = origin_of(x)
            return read_leaf(x) if equation is None else done[variable]

        for equation in self._upstream(tracer, done):
            done.update(zip(equation.outvars, run_equation(equation, map(read, equation.invars))))
        return read(tracer)

    def hidden_source(self, tracer: Any) -> Any:
        """An input or a constant that `tracer` depends on and whose value is unknown, or None."""
        for equation in self._upstream(tracer, self._hidden):
            found = (x for x in map(self._hidden_behind, equation.invars) if x is not None)
            self._hidden.update(dict.fromkeys(equation.outvars, next(found, None)))
        return self._hidden_behind(tracer)

    @staticmethod
    def _upstream(tracer: Any, done: dict[Any, Any]) -> Iterator[Any]:
        """The equations that `tracer` needs, in order. The caller adds their results to `done`."""

        def is_due(x: Any) -> bool:
            variable, equation, _ = origin_of(x)
            return equation is not None and variable not in done

        stack = [tracer]
        while stack:
            if not is_due(stack[-1]):
                stack.pop()
            elif due := list(filter(is_due, origin_of(stack[-1])[1].invars)):
                stack += due
            else:
                yield origin_of(stack.pop())[1]

    def _given(self, leaf: Any) -> Any:
        """What an input or a constant stands for outside the program; else the leaf itself."""
        variable, _, constant = origin_of(leaf)
        if constant is not None:
            return constant
        return self.inputs[variable]() if self.inputs and variable in self.inputs else leaf

    def _hidden_behind(self, tracer: Any) -> Any:
        variable, equation, _ = origin_of(tracer)
        if equation is not None:
            return self._hidden[variable]
        given = self._given(tracer)
        return given if given is tracer or concrete(given) is None else None


class _OpenPrograms(threading.local):
    def __init__(self) -> None:
        self.by_trace: dict[Any, _Program] = {}


_programs = _OpenPrograms()
_UNNAMED = "jax.jit (or one of JAX's loops)"


@contextmanager
def _building(program: _Program) -> Iterator[None]:
    trace = staging_trace()
    is_new = trace is not None and _programs.by_trace.setdefault(trace, program) is program
    try:
        yield
    finally:
        if is_new:
            del _programs.by_trace[trace]


def hiding_values(name: str) -> AbstractContextManager[None]:
    """A block at the top of a function that the transform `name` turns into a program."""
    return _building(_Program(name))


def revealer(name: str) -> Callable[..., AbstractContextManager[None]]:
    """Like `hiding_values`, but values stay as readable as they are where this is called.

    Call it outside the program, and enter its result inside, with the inputs' tracers and a
    function from an input's position to the array that it stands for.
    """
    trace, outside = staging_trace(), returner()
    outer = _programs.by_trace.get(trace, _Program(_UNNAMED))
    is_readable = trace is None or shows_values() or recorded_values.known is not None

    def reveal(tracers: Sequence[Any] = (), given: Any = None) -> AbstractContextManager[None]:
        if not is_readable:
            return hiding_values(outer.name)
        staged = [(i, x) for i, x in enumerate(tracers) if isinstance(x, Tracer)]
        inputs: Any = {origin_of(x)[0]: cache(partial(given, i)) for i, x in staged}
        return _building(_Program(name, inputs, outside))

    return reveal


def shows_values() -> bool:
    """Whether the innermost program being built computes a Tensor's values when Python asks."""
    program = _programs.by_trace.get(staging_trace())
    return program is not None and program.inputs is not None


def concrete(array: Any) -> Any:
    """The array's value, which an eager `grad` or `jvp` still knows; None under `jit` or `vmap`."""
    if not isinstance(array, Tracer):
        return array
    if (value := array.to_concrete_value()) is None:
        value = recorded_values.get(array)
    if value is None and (program := _programs.by_trace.get(trace_of(primal(array)))):
        value = program.value(primal(array))
    return value


def carries_gradient(array: Any) -> bool:
    """Whether an array whose value is known is being differentiated."""
    if not isinstance(array, Tracer) or recorded_values.known is not None:
        return False
    program = _programs.by_trace.get(trace_of(array))
    if program is None or program.inputs is None:
        return True
    return carries_gradient(program.without_program(array))


def tracer_name(array: Any) -> str:
    """The transform that hides this array's value, in the user's words."""
    if is_mapped(array):
        return "vmap"
    program = _programs.by_trace.get(trace_of(array := primal(array)))
    if program is None:
        return _UNNAMED
    source = None if program.inputs is None else program.hidden_source(array)
    is_outside = source is not None and trace_of(source) is not trace_of(array)
    return tracer_name(source) if is_outside else program.name
