"""Passes over the batches, with programs that outlive the operator that first compiled them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from types import FunctionType, ModuleType
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._rules import require
from functorch_lite._rules.no_grad import apply_no_grad, enable_grad
from functorch_lite._tensor.reading import Purpose
from functorch_lite._tensor.static import Static
from functorch_lite._tracing import concrete
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.captures import OuterVariables
from functorch_lite._transforms.crossing.point import VaryingTree
from functorch_lite._transforms.jit import jit
from functorch_lite.curvature._batch import Batch, Fault, Part, count_examples
from functorch_lite.errors import (
    ArgumentError,
    DTypeError,
    MutationError,
    RandomnessError,
    TransformError,
)
from functorch_lite.nn import Module
from functorch_lite.shapes._dims import reported_as

EVALUATE = "put the model in evaluation mode, with model.with_mode(False)."
_KEPT_PROGRAMS = 64
_SECONDS_BEFORE_PROGRESS = 5
_UNEVEN = Fault(
    "f uses its parameters in different ways for batches of different shapes.",
    "pad the examples to one shape.",
)

Program = Callable[..., Part]  # of a Batch, and further arguments

_programs: dict[Any, Callable[..., Part]] = {}  # the most recently used comes last
_lock = threading.Lock()


class Problem:
    """A function, its loss, its parameters and its data."""

    def __init__(
        self, op: str, f: Any, loss: Any, params: Any, batches: Iterable[Any], progress: bool
    ) -> None:
        for name, function in (("f", f), ("loss", loss)):
            if not callable(function):
                raise ArgumentError(
                    f"{name} must be a function, not a {type(function).__name__}.",
                    f"call {op}(f, loss, params, batches), where f(params, x) gives the outputs.",
                    op=op,
                )
        if isinstance(batches, Iterator) or not any(
            hasattr(batches, name) for name in ("__iter__", "__getitem__")
        ):
            raise ArgumentError(
                f"batches must be readable again and again, and a {type(batches).__name__} is not.",
                "pass a list of (x, y) pairs, or a loader.",
                op=op,
            )
        self.op, self.batches, self.progress = op, batches, progress
        self.params, self.functions = VaryingTree(params, trees.is_trainable, op), (f, loss)
        self._examples: int | None = None
        trees.check_parameters(self.params.leaves, op)
        if not sum(x.size for x in self.params.arrays):
            raise DTypeError("params holds no trainable floating-point tensor.", op=op)
        if any(jnp.iscomplexobj(x) for x in self.params.arrays):
            hint = "hold them as pairs of reals, and use fl.view_as_complex in f."
            raise DTypeError("the parameters must be real.", hint, op=op)
        self._tree = self.params.structure.build(self.params.leaves)

    def mean(self, program: Program, *args: Any, key: Any = None) -> Part:
        """One pass. The sums of the result are means over all the examples."""
        total, examples = None, 0
        for count, part in self.parts(program, *args, key=key):
            if total is not None:
                if part.form != total.form:
                    raise TransformError(*_UNEVEN, op=self.op)
                sums, differs = _add(total.sums, part.sums, total.layout, part.layout)
                part = self._checked(part._replace(sums=sums, faults=[(_UNEVEN, differs)]))
            total, examples = part, examples + count
        if self._examples not in (None, examples):
            raise ArgumentError(
                f"batches gave {self._examples} examples on one pass, and {examples} on the next.",
                "pass a collection that gives the same examples each time, such as a list.",
                op=self.op,
            )
        if total is None:
            raise ArgumentError("batches holds no examples.", op=self.op)
        self._examples = examples
        return total._replace(sums=apply_no_grad(_divide(total.sums, float(examples))))

    def parts(self, program: Program, *args: Any, key: Any = None) -> Iterator[tuple[int, Part]]:
        """Each batch's size and result. A `key` gives each batch its own, as a last argument."""
        run = self._compiled(program)
        with progress_bar(self.progress, self.op, "batch", self.batches) as bar:
            for index, pair in enumerate(self.batches if bar is None else bar):
                if not (isinstance(pair, tuple | list) and len(pair) == 2):
                    raise ArgumentError(
                        f"each batch must be a pair (x, y), but one is a {type(pair).__name__}"
                        + (f" of {len(pair)}." if isinstance(pair, tuple | list) else "."),
                        "for one batch, pass [(x, y)]. Several inputs go in x, as a tuple or dict.",
                        op=self.op,
                    )
                if count := count_examples(self.op, *pair):
                    own = () if key is None else (jax.random.fold_in(key, index),)
                    # Without the wait, batches would queue up on the device.
                    yield count, self._checked(jax.block_until_ready(run(*pair, *args, *own)))

    def _checked(self, part: Part) -> Part:
        for fault, is_found in part.faults:
            with reported_as(self.op):
                require(~is_found, TransformError, fault.reason, hint=fault.hint)
            if concrete(is_found) is None:
                part = part._replace(sums=_spoil(part.sums, is_found))
        return part

    def _compiled(self, program: Program) -> Callable[..., Part]:
        """`program` for these functions, or for twins that another run of their lines made."""
        compiled = _remember(self._key(program), None)
        functions = [x if isinstance(x, Module) else _Function(x) for x in self.functions]

        def run(x: Any, y: Any, *args: Any) -> Part:
            with enable_grad():
                part = compiled(program, self.op, *functions, self._tree, x, y, *args)
            traced = [x for x in functions if isinstance(x, _Function) and x.was_called]
            if traced:  # what tracing itself changed, such as a count of calls, is no new function
                _remember(self._key(program), compiled)
            for function in traced:
                function.was_called = False
            return part

        return run

    def _key(self, program: Program) -> Any:
        plain = [None if isinstance(x, Module) else x for x in self.functions]
        # `Static` alone would miss what a helper reads, and a change inside a global object.
        values = OuterVariables(plain[0], plain[1:], self.op).values
        outer = [x for x in values if not isinstance(x, ModuleType | FunctionType | type)]
        shapes = tuple(x.shape for x in self.params.arrays)
        return program, self.op, shapes, Static([plain, outer], Purpose.SETTING)


class _Function:
    """To `jit`, these are all the same. `Problem._key` is what tells functions apart."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self.was_called = function, False

    def __call__(self, *args: Any) -> Any:
        self.was_called = True
        return self._function(*args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Function)

    def __hash__(self) -> int:
        return 0


def _remember(key: Any, compiled: Callable[..., Part] | None) -> Callable[..., Part]:
    with _lock:
        _programs[key] = compiled = _programs.pop(key, compiled) or jit(_trace)
        if len(_programs) > _KEPT_PROGRAMS:
            del _programs[next(iter(_programs))]
    return compiled


def _trace(
    program: Program, op: str, f: Any, loss: Any, params: Any, x: Any, y: Any, *args: Any
) -> Part:
    try:
        return program(Batch(op, f, loss, params, x, y), *args)
    except RandomnessError as error:
        reason = "f or loss draws random numbers, so each pass would see another matrix."
        raise RandomnessError(reason, EVALUATE, op=op) from error
    except MutationError as error:
        if "is a buffer" not in error.reason:
            raise
        reason = "f updates a buffer, as batch norm does in training mode."
        raise MutationError(reason, EVALUATE, op=op) from error


@jax.jit
def _add(total: Any, sums: Any, layout: Any, other_layout: Any) -> tuple[Any, jax.Array]:
    differs = jax.tree.leaves(jax.tree.map(lambda a, b: (a != b).any(), layout, other_layout))
    return jax.tree.map(jnp.add, total, sums), jnp.array(differs, bool).any()


@jax.jit
def _divide(sums: Any, count: float) -> Any:
    return jax.tree.map(lambda x: x / count, sums)


def _spoil(sums: Any, is_wrong: jax.Array) -> Any:
    return jax.tree.map(lambda x: jnp.where(is_wrong, jnp.nan, x), sums)


def progress_bar(
    is_wanted: bool, title: str, unit: str, items: Any = None, total: int | None = None
) -> AbstractContextManager[Any]:
    """A bar on standard error that appears only once the work has gone on for a while, or None."""
    if not is_wanted:
        return nullcontext()
    from tqdm import tqdm  # slow to import

    return tqdm(items, title, total, leave=False, unit=unit, delay=_SECONDS_BEFORE_PROGRESS)
