"""Running a Program with our ops."""

import inspect
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache, reduce
from types import FunctionType
from typing import Any

from functorch_lite._naming.calls import call_module
from functorch_lite._rules.custom import define_op
from functorch_lite._rules.frame import require
from functorch_lite._rules.no_grad import no_grad
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._tensor.writes.scope import open_scope
from functorch_lite._tensor.writes.state import suspended, writing
from functorch_lite._torch.adapters import Adapter, adapter_for
from functorch_lite._torch.program import (
    Apply,
    Assert,
    Block,
    Call,
    Function,
    Line,
    Map,
    Program,
    Slot,
)
from functorch_lite._torch.structures import items_in, mapped
from functorch_lite._tracing import concrete
from functorch_lite._transforms.vmap import vmap
from functorch_lite.dtypes._types import as_dtype, is_inexact, requested, stored
from functorch_lite.errors import DomainError, Error, TransformError
from functorch_lite.nn._core.replace import look_up


def run(
    program: Program,
    model: Any,
    leaves: Sequence[Any],
    arguments: Any,
    supplied: Mapping[str, Adapter],
) -> Any:
    runner = _Runner(model, supplied, program.has_writes)
    with runner.scope():
        for position, slot in program.leaves.items():
            leaf = leaves[position]
            runner.values[slot.number] = leaf.clone() if position in program.written else leaf
        result = runner.run(program.block, arguments)
        result, updates = mapped(runner.marked, (result, runner.read(program.updates)))
    for path, value in updates.items():
        owner, _, name = path.rpartition(".")
        setattr(look_up(model, owner), name, value)
    return result


@lru_cache(4096)
def _caller_at(line: Line) -> Callable[..., Any]:
    """A function that makes a call as if from this line, for tracebacks and the reports."""
    code = (lambda function, args, kwargs: function(*args, **kwargs)).__code__
    moved = code.replace(co_filename=line.file, co_firstlineno=line.number, co_name=line.function)
    return FunctionType(moved, {})


def _unshared(result: Any, operands: Any) -> Any:
    """A result that can be written to without changing anything else."""
    if not isinstance(result, Tensor):
        return result
    place = writing.scope.place(result)
    is_operand = any(result is x for x in items_in(operands))
    return result.clone() if is_operand or place is None or place.base is not None else result


class _Runner:
    def __init__(self, model: Any, supplied: Mapping[str, Adapter], has_writes: bool) -> None:
        self.model, self.supplied, self.has_writes = model, supplied, has_writes
        self.values: dict[int, Any] = {}
        self.checks: list[Tensor] = []  # those whose answers are not known yet

    def check(self, condition: Tensor) -> None:
        holds = condition.bool().all()
        require(holds, DomainError, "a check that the model makes on its values has failed.")
        if concrete(holds.array) is None:
            self.checks.append(holds)

    def marked(self, value: Any) -> Any:
        """NaN if a check has failed where it could not raise, as for a bad index under `jit`."""
        if not (self.checks and isinstance(value, Tensor) and is_inexact(value.dtype)):
            return value
        return value * value.new_ones(()).where(reduce(operator.and_, self.checks), math.nan)

    def scope(self) -> AbstractContextManager[Any]:
        return open_scope("from_torch", is_functional=True) if self.has_writes else nullcontext()

    def read(self, template: Any) -> Any:
        return mapped(lambda x: self.values[x.number] if type(x) is Slot else x, template)

    def bind(self, template: Any, value: Any) -> None:
        """Fill the slots. Each tensor must have the shape and the dtype that it has in PyTorch."""
        slots = [x for x in items_in(template) if type(x) is Slot]
        tensors = [x for x in items_in(value) if isinstance(x, Tensor)]
        wanted = [(stored(as_dtype(x.dtype)).name, list(x.shape)) for x in slots]
        found = [(x.dtype.name, list(x.shape)) for x in tensors]
        if wanted != found:
            raise TransformError(f"the result here is {found}, but PyTorch's is {wanted}.")
        self.values.update((x.number, tensor) for x, tensor in list(zip(slots, tensors))[::-1])

    def run(self, block: Block, given: Any) -> Any:
        self.bind(block.given, given)
        for instruction in block.body:
            try:
                if isinstance(instruction, Call):
                    self.call(instruction)
                elif isinstance(instruction, Function):
                    self.attach_backward(instruction)
                elif isinstance(instruction, Map):
                    self.map(instruction)
                elif isinstance(instruction, Assert):
                    self.check(self.read(instruction.arguments))
                elif isinstance(instruction, Apply):
                    self.apply(instruction)
            except Error as error:
                if not vars(error).setdefault("_line", None):
                    vars(error)["_line"] = instruction.line
                    error.op = error.op or getattr(instruction, "name", "from_torch")
                    error.reason += f"\nAt {instruction.line}."
                raise
            for number in instruction.last_uses:
                self.values.pop(number, None)
        return self.read(block.returned)

    def apply(self, step: Apply) -> None:
        args, kwargs = self.read(step.arguments)
        if step.name != "constant":  # float64 must not turn into float32 unnoticed
            for slot in step.result or ():
                requested(slot.dtype)
        with nullcontext() if step.has_grad else no_grad():
            if self.has_writes and step.name == "Tensor.to":
                args = args[0].clone(), args[1]  # int32 and int64 may be one dtype here
            result = _caller_at(step.line)(adapter_for(step.name, self.supplied), args, kwargs)
            if self.has_writes and step.is_copy:
                result = mapped(lambda x: _unshared(x, (args, kwargs)), result)
        if step.result is not None:
            self.bind(step.result, result)

    def writable(self, tree: Any, own: Any = ()) -> Any:
        """With a copy for each tensor that is not one of `own`, if the program writes at all."""
        if not self.has_writes:
            return tree
        known = set(map(id, items_in(own)))
        return mapped(
            lambda x: x.clone() if isinstance(x, Tensor) and id(x) not in known else x, tree
        )

    def call(self, step: Call) -> None:
        module, block = look_up(self.model, step.path), step.block
        arguments = self.read(step.arguments)
        returned = []

        def forward(*args: Any, **kwargs: Any) -> Any:
            assert block is not None
            given = self.writable((args, kwargs), arguments)
            pairs = zip(items_in(arguments), items_in(given))
            edited = [(x, y, y.array) for x, y in pairs if x is not y and isinstance(y, Tensor)]
            returned.append(self.run(block, given))
            for original, stand_in, before in edited:
                if self.has_writes and stand_in.array is not before:
                    original.copy_(stand_in)  # the caller counts on this write
            return returned[0]

        if block is None:
            args, kwargs = self.writable(arguments)
            with suspended(), nullcontext() if step.has_grad else no_grad():
                result = _caller_at(step.line)(module, args, kwargs)
        elif (place := module._place()) is None:
            result = forward(*arguments[0], **arguments[1])
        else:
            result = call_module(place, forward, *arguments)
        self.bind(step.result, self.writable(result, returned))

    def map(self, step: Map) -> None:
        runner = _Runner(self.model, self.supplied, self.has_writes)
        runner.values = self.values

        def one(*examples: Tensor) -> Any:
            with runner.scope():
                return mapped(runner.marked, runner.run(step.block, examples))

        batched = vmap(one, step.in_dims, step.out_dim, step.randomness)
        self.bind(step.result, self.writable(batched(*self.read(step.arguments))))

    def attach_backward(self, step: Function) -> None:
        """Pass the outputs through an op that changes nothing, whose rule is the `backward`."""
        inputs, outputs, saved = step.arguments
        slots = [*inputs, *outputs, *saved]

        def forward(*arrays: Any) -> Any:
            return arrays[len(inputs) : len(inputs) + len(outputs)]

        def backward(g: Any, out: Any, *tensors: Any) -> Any:
            if isinstance(step.backward, str):
                raise TransformError(step.backward, op=f"{step.name}.backward")
            runner = _Runner(self.model, self.supplied, self.has_writes)
            with runner.scope():
                runner.bind(slots, runner.writable(tensors))
                runner.bind(step.result, runner.writable(out))
                grads = runner.run(step.backward, runner.writable(g))
            return *grads, *[None] * (len(slots) - len(inputs))

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(f"x{i}", kind) for i in range(len(slots))]
        vars(forward)["__signature__"] = inspect.Signature(parameters)
        forward.__name__ = step.name
        op = define_op(forward)
        op.defvjp(backward)
        self.bind(step.result, _caller_at(step.line)(op, self.read(slots), {}))
