"""Keeping the `backward` of an `autograd.Function`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.autograd.function import _SingleLevelFunction
from torch.utils.checkpoint import CheckpointFunction

from functorch_lite._torch.program import Block, Function, Slot
from functorch_lite._torch.recorder import Recorder, memory_of


@contextmanager
def recording_functions(recorder: Recorder) -> Iterator[None]:
    """Every `Function.apply`, even one that was bound earlier, goes on to this base class."""
    thread, outer = threading.get_ident(), vars(_SingleLevelFunction).get("apply")

    def apply(cls: Any, *args: Any, **kwargs: Any) -> Any:
        if threading.get_ident() != thread or recorder.is_busy:
            return super(_SingleLevelFunction, cls).apply(*args, **kwargs)
        if cls is CheckpointFunction:
            return args[0](*args[2:])
        return _record(recorder, cls, args, kwargs)

    _SingleLevelFunction.apply = classmethod(apply)
    try:
        yield
    finally:
        if outer is None:
            del _SingleLevelFunction.apply
        else:
            _SingleLevelFunction.apply = outer


def _is_differentiable(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


class _Context:
    """The `ctx` of `forward` and `backward`."""

    def __init__(self, args: tuple[Any, ...]) -> None:
        self.needs_input_grad = tuple(map(_is_differentiable, args))
        self.saved_tensors: tuple[Any, ...] = ()
        self._constants: tuple[Any, ...] = ()

    def save_for_backward(self, *tensors: Any) -> None:
        self.saved_tensors = tensors

    def mark_non_differentiable(self, *tensors: Any) -> None:
        self._constants = tensors

    def _ignore(self, *args: Any) -> None:
        """Forward mode comes from `backward`, which always gets tensors."""

    save_for_forward = set_materialize_grads = mark_dirty = _ignore


def _record(recorder: Recorder, cls: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    name, line = cls.__name__, recorder.line()
    if kwargs:
        recorder.refuse(name, "apply is given keyword arguments.", "pass them by position.")
    context = _Context(args)
    inputs = [x for x in args if _is_differentiable(x)]
    versions = [x._version for x in inputs]
    with torch.no_grad():
        if cls.setup_context is _SingleLevelFunction.setup_context:
            result = cls.forward(context, *args)
        else:
            result = cls.forward(*args)
            cls.setup_context(context, args, result)
    if versions != [x._version for x in inputs]:
        recorder.refuse(name, "its forward writes to an input.", "return a new tensor.")
    results = result if isinstance(result, tuple) else (result,)
    constants = set(map(id, context._constants))
    # Of a new tensor that is returned twice, only the last place gets a cotangent.
    given, last = set(map(id, inputs)), {id(x): i for i, x in enumerate(results)}
    places = [i if id(x) in given else last[id(x)] for i, x in enumerate(results)]
    outputs = {
        i: x for i, x in zip(places, results) if _is_differentiable(x) and id(x) not in constants
    }

    def returned(fresh: dict[int, Any]) -> Any:
        """The others may still have a history, as an input that is passed on has."""
        parts = [fresh[i] if i in fresh else _detached(x) for i, x in zip(places, results)]
        return tuple(parts) if isinstance(result, tuple) else parts[0]

    if not (torch.is_grad_enabled() and inputs and outputs):
        return returned({})
    step = Function(line, name=name)
    operands = recorder.use((inputs, list(outputs.values())), step, name)
    with recorder.paused():
        start = inputs[0].new_zeros((), requires_grad=True)  # so that the outputs require grad
        fresh = {key: x.detach() + start.to(x.dtype) for key, x in outputs.items()}
    first = len(recorder.tensors)
    step.result = recorder.define(list(fresh.values()))
    # A saved output has this function in its history, which second derivatives need.
    made = {id(x): fresh[i] for i, x in outputs.items() if id(x) not in given}
    context.saved_tensors = tuple(made.get(id(x), x) for x in context.saved_tensors)
    outer = recorder.body, recorder.readers, recorder.failure, recorder.read_only
    with recorder.paused():
        buffers = dict.fromkeys(map(memory_of, recorder.leaves), "a tensor of the module")
    recorder.body, recorder.readers, recorder.read_only = [], {}, buffers
    draws = len(recorder.draws)
    try:
        step.backward = _backward(recorder, cls, context, args, results, list(outputs))
    except Exception as error:  # the forward pass is still of use
        step.backward, recorder.readers = f"it cannot be converted. {error}", {}
    read = [number for number in recorder.readers if number < first]
    recorder.body, recorder.readers, recorder.failure, recorder.read_only = outer
    del recorder.draws[draws:]
    for tensor in recorder.tensors[first + len(fresh) :]:  # these exist only in the backward pass
        recorder.numbers.pop(id(tensor), None)
    known = {slot.number for slots in operands for slot in slots}
    saved: list[Slot] = [recorder.slot(n, recorder.tensors[n]) for n in read if n not in known]
    recorder.readers |= dict.fromkeys(read, step)
    step.arguments = (*operands, saved)
    recorder.body.append(step)
    return returned(fresh)


def _detached(value: Any) -> Any:
    return value.detach() if _is_differentiable(value) else value


def _backward(
    recorder: Recorder, cls: Any, context: Any, args: Any, results: Any, outputs: list[int]
) -> Block:
    given = [torch.zeros_like(x) if isinstance(x, torch.Tensor) else None for x in results]
    cotangents = [given[i] for i in outputs]
    block = Block(recorder.define(cotangents), recorder.body)
    backward = cls.vjp if cls.backward is _SingleLevelFunction.backward else cls.backward
    grads = backward(context, *given)
    grads = grads if isinstance(grads, tuple) else (grads,)
    if len(grads) < len(args):
        raise ValueError(f"It returns {len(grads)} gradients for {len(args)} inputs.")
    wanted = [grad for grad, x in zip(grads, args) if _is_differentiable(x)]
    block.returned = recorder.use(wanted, None, cls.__name__)
    return block
