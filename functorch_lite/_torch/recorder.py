"""Writing down the calls of PyTorch's functions that a model makes on weightless tensors."""

from __future__ import annotations

import dataclasses
import enum
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn

import numpy as np
import torch
from torch._subclasses import fake_tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from functorch_lite._tensor import formats
from functorch_lite._torch.adapters import NORMS, Adapter, adapter_for, statistics_written
from functorch_lite._torch.program import Apply, Assert, Instruction, Line, Slot
from functorch_lite._torch.source import HOOK_HINT, ORIGINALS, numpy_of
from functorch_lite._torch.structures import LeftOut, Output, items_in, mapped
from functorch_lite.dtypes._types import as_dtype
from functorch_lite.errors import Error, TransformError

_TORCH = os.path.dirname(torch.__file__) + os.sep
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_LAYERS = os.path.join(_TORCH, "nn", "modules")
_NEEDS_VALUES = (fake_tensor.DataDependentOutputException, fake_tensor.DynamicOutputShapeException)
_READS_VALUES = ("Tensor.numpy", "Tensor.__array__", "Tensor.__dlpack__", "Tensor.data_ptr")
_CHECKS_VALUES = ["F.ctc_loss", "F.gaussian_nll_loss", "torch.combinations"]
_CHECKS_VALUES += [f"{x}.{y}" for x in ("torch", "Tensor") for y in ("corrcoef", "cov", "istft")]
_HOOKS = ("Tensor.register_hook", "Tensor.register_post_accumulate_grad_hook", "property.grad_fn")
_AUTOGRAD = ("Tensor.backward", "torch.autograd.backward", "torch.autograd.grad")
_ASSERTS = ("Tensor._is_all_true", "torch._assert", "torch._assert_async")  # the first, by _check
_CONVERSIONS = ("Tensor.to", "Tensor.type", "Tensor.type_as", "Tensor.long", "Tensor.int")
_DROPPED = ("device", "layout", "pin_memory", "requires_grad", "_stacklevel")
_OUTSIDE = "a tensor outside the module"
PLAIN = (int, float, complex, str, bytes, enum.Enum, range, type(None), type(...), np.generic)


@cache
def _namespaces() -> dict[int, str]:
    places = {"F": torch.nn.functional, "linalg": torch.linalg, "fft": torch.fft}
    return {
        id(function): f"{place}.{name}"
        for place, module in (places | {"special": torch.special}).items()
        for name, function in vars(module).items()
        if callable(function) and not name.startswith("_")
    }


def name_of(function: Any) -> str:
    """A name such as "torch.add", "Tensor.add", "F.relu", "property.T" or "ops.library.name"."""
    if isinstance(function, torch._ops.OpOverload | torch._ops.OpOverloadPacket):
        return f"ops.{getattr(function, 'overloadpacket', function)}"
    if isinstance(function, torch.library.CustomOpDef):
        return name_of(function._opoverload)
    name = function.__name__
    if name in ("__get__", "__set__"):
        member = getattr(function.__self__, "__name__", None) or function.__self__.fget.__name__
        return f"{'property' if name == '__get__' else 'setter'}.{member}"
    if getattr(function, "__qualname__", "").startswith(("Tensor.", "TensorBase.")):
        return f"Tensor.{name}"
    module = getattr(function, "__module__", None) or "torch"
    place = {"torch.functional": "torch", "torch.nn.functional": "F"}.get(module, module)
    return _namespaces().get(id(function), f"{place}.{name}")


@cache
def is_models(file: str) -> bool:
    is_standard = file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file
    return not (file.startswith((_TORCH, _OURS, "<frozen")) or is_standard)


def memory_of(tensor: Any) -> int:
    return tensor.untyped_storage()._cdata


class Recorder(TorchFunctionMode):
    """Sees only the outermost of PyTorch's functions, so `F.linear` stays one instruction."""

    def __init__(self, supplied: Mapping[str, Adapter], entry: Line) -> None:
        super().__init__()
        self.supplied, self.entry = supplied, entry
        self.body: list[Instruction] = []
        self.numbers: dict[int, int] = {}  # the slot of each tensor, by its id
        self.tensors: list[Any] = []  # by slot, which keeps the ids in use
        self.readers: dict[int, Instruction | None] = {}  # the last of each slot; None for the end
        self.leaves: list[Any] = []  # the tensors of the model
        self.written: set[int] = set()  # memory
        self.read_only: dict[int, str] = {}  # what each such memory is
        self.path = ""  # of the module that is running
        self.failure: Error | None = None  # kept, in case the model catches it
        self.is_busy = False
        self.writes: list[Any] = []  # those of the function that is running
        self.sizes: dict[int, int] = {}  # the constant tensors that it takes as integers, by id
        self.lifted: dict[int, tuple[Any, Any]] = {}  # the values of tensors made from data
        self.uniform: set[int] = set()  # the ids of untouched draws from [0, 1)
        self.draws: list[tuple[list[Instruction], Apply]] = []  # those draws, and where they are
        self.constants: list[tuple[Any, Apply]] = []
        self.selections: dict[int, tuple[Any, Any, Any, Line]] = {}  # for each x[mask], by its id

    def finish(self) -> None:
        for real, step in self.constants:
            if numpy_of(real).tobytes() != step.arguments[0][0].tobytes():
                reason = "the NumPy array behind this tensor changes after the tensor is used."
                self.refuse("torch.from_numpy", reason, "copy it with torch.tensor.", step.line)
        for number, reader in self.readers.items():
            if reader is not None:
                reader.last_uses.append(number)
        for body, step in self.draws:  # one that decides nothing should not need a key
            if step.result[0].number not in self.readers:
                body[:] = [other for other in body if other is not step]

    def line(self) -> Line:
        """The innermost line of the model's own code, or else of PyTorch's layers."""
        frame: Any = sys._getframe(1)
        layer = None
        while frame and frame.f_code.co_name != "_run_model":
            here = Line(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
            if is_models(here.file):
                return here
            if here.file.startswith(_LAYERS) and here.function == "forward":
                layer = layer or here
            frame = frame.f_back
        return layer or self.entry

    def refuse(self, op: str, reason: str, hint: str | None, line: Line | None = None) -> NoReturn:
        error = TransformError(f"{reason}\nAt {line or self.line()}.", hint, op=op)
        error.module = self.path
        self.failure = self.failure or error
        raise error

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A block for our own use of PyTorch's tensors."""
        outer, self.is_busy = self.is_busy, True
        try:
            yield
        finally:
            self.is_busy = outer

    # Slots

    def slot(self, number: int, tensor: Any) -> Slot:
        with self.paused():
            return Slot(number, tuple(tensor.shape), str(tensor.dtype).removeprefix("torch."))

    def define(self, value: Any) -> Any:
        """`value` with a new slot for each tensor, which is known by that from now on."""
        first = len(self.tensors)

        def slot(tensor: Any) -> Slot:
            if self.numbers.get(id(tensor), -1) < first:
                self.numbers[id(tensor)] = len(self.tensors)
                self.tensors.append(tensor)
            return self.slot(self.numbers[id(tensor)], tensor)

        return template(value, slot)

    def use(self, value: Any, reader: Instruction | None, op: str) -> Any:
        """`value` with the slot of each tensor."""

        def slot(tensor: Any) -> Slot:
            self._refuse_selection(tensor)
            if id(tensor) not in self.numbers:
                self._add_constant(tensor, op)
            self.readers[self.numbers[id(tensor)]] = reader
            return self.slot(self.numbers[id(tensor)], tensor)

        return template(value, slot)

    def _add_constant(self, tensor: Any, op: str) -> None:
        real = self.lifted.get(id(tensor), (tensor, tensor))[1]
        with self.paused(), _disable_current_modes():
            if isinstance(real, fake_tensor.FakeTensor) or real.is_meta:
                reason = (
                    "a tensor here comes from where it cannot be followed: from TorchScript or an "
                    "extension, from an earlier call, or from a module that has been replaced."
                )
                self.refuse(op, reason, "compute it in forward, with PyTorch's functions.")
            if real.requires_grad or id(real) in ORIGINALS:
                reason = "this weight is reached through a closure or a global, not the module."
                self.refuse(op, reason, "read it from self, in a method.")
            step = Apply(self.line(), ((numpy_of(real),), {}), name="constant")
        self.constants.append((real, step))
        step.result = self.define(tensor)
        self.body.append(step)

    # Calls

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self.is_busy:
            return func(*args, **kwargs)
        with self.paused():
            return self._record(name_of(func), func, args, kwargs)

    def _record(self, name: str, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if name in _HOOKS:
            self.refuse(name, "a hook on a tensor or its grad_fn would not run here.", HOOK_HINT)
        if name in _AUTOGRAD:
            self.refuse(name, "the model takes a gradient itself.", "call fl.grad outside it.")
        if name in ("Tensor.requires_grad_", "setter.requires_grad"):
            if args[0].requires_grad and not (*args[1:], *kwargs.values(), True)[0]:
                self.refuse(name, "forward freezes a tensor.", "use detach, or freeze it before.")
            return func(*args, **kwargs)
        if name.startswith("setter."):
            self.refuse(name, "forward assigns to an attribute of a tensor.", "use copy_.")
        is_comparison = name in ("Tensor.lt", "Tensor.__lt__") and id(args[0]) in self.uniform
        if is_comparison and isinstance(args[-1], int | float) and args[-1] <= 0:
            # This is how transformers asks whether to drop a layer, even at a rate of 0.
            return self._record("torch.tensor", torch.tensor, (False,), {})
        operands = [x for x in items_in((args, kwargs)) if isinstance(x, torch.Tensor)]
        if name == "Tensor.numel" and id(args[0]) in self.selections:
            _, source, mask, _ = self.selections[id(args[0])]
            count = self._record("Tensor.sum", torch.Tensor.sum, (mask,), {})
            each = source.shape[mask.ndim :].numel()
            return self._record("Tensor.mul", torch.Tensor.mul, (count, each), {})
        for operand in operands:
            self._refuse_selection(operand)
        if name == "Tensor.__getitem__" and _is_mask(args[1], args[0]):
            unknown = args[0].new_empty(0)  # models only count it, for a check
            self.selections[id(unknown)] = unknown, args[0], args[1], self.line()
            return unknown
        if name in ("Tensor.as_strided", "torch.as_strided"):
            return self._strided(name, func(*args, **kwargs), operands[0])
        if name in _ASSERTS and operands:
            check = Assert(self.line())
            check.arguments = self.use(operands[0], check, name)
            self.body.append(check)
            return self._record("torch.tensor", torch.tensor, (True,), {})
        before = set(map(id, operands))
        result = self._run(name, func, args, kwargs)
        made = [x for x in items_in(result) if isinstance(x, torch.Tensor)]
        is_write = bool(self.writes or kwargs.get("inplace")) or name == "Tensor.detach_"
        if not is_write and (not made or id(result) in before):
            return result  # it only reads a shape, or returns its argument
        step = Apply(self.line(), has_grad=torch.is_grad_enabled(), name=name)
        if adapter_for(name, self.supplied) is None:
            hint = f'supply it: fl.from_torch(module, ops={{"{name}": function}}).'
            self.refuse(name, "functorch_lite has no such op.", hint)
        if name in _CONVERSIONS:
            kwargs = {k: x for k, x in kwargs.items() if k == "memory_format"}
            step.name, args = "Tensor.to", (args[0], result.dtype)
        kwargs = {k: x for k, x in kwargs.items() if k not in _DROPPED}
        kwargs = {k: x for k, x in kwargs.items() if x is not None or k not in ("out", "generator")}
        if self.sizes:  # under `jit`, such a tensor's value would not be known
            args, kwargs = mapped(lambda x: self.sizes.get(id(x), x), (args, kwargs))
        step.arguments = self.use((args, kwargs), step, name)
        for item in items_in(step.arguments):
            if isinstance(item, LeftOut):
                self.refuse(name, f"it is given {item!s}, which cannot be converted.", None)
        if is_write:
            self._note_writes(name, operands)
        memories = set(map(memory_of, operands))
        step.is_copy = not any(memory_of(x) in memories for x in made)
        unchanged = {id(x): self.numbers[id(x)] for x in operands if not is_write}
        step.result = self.define(made) if made else None
        self.numbers |= unchanged  # an argument that comes back in a tuple keeps its history
        self.body.append(step)
        if name == "torch.rand" and result.ndim == 0:
            self.uniform.add(id(result))
            self.draws.append((self.body, step))
        return result

    def _strided(self, name: str, view: Any, source: Any) -> Any:
        """Our tensors have no strides, so take the elements that the view would show."""

        def addresses(tensor: Any) -> Any:
            grids = np.indices(tensor.shape, sparse=True)
            offsets = (grid * stride for grid, stride in zip(grids, tensor.stride()))
            return sum(offsets, np.array(tensor.storage_offset()))

        positions = np.full(source.untyped_storage().nbytes() // source.element_size(), -1)
        positions[addresses(source).ravel()] = np.arange(source.numel())
        chosen = positions[addresses(view)]
        if (chosen < 0).any() or (positions >= 0).sum() < source.numel():
            reason = "it reads memory outside its input, or that input overlaps itself."
            self.refuse(name, reason, "call it on a contiguous tensor.")
        index = self._record("torch.tensor", torch.tensor, (np.asarray(chosen),), {})
        result = self._record("torch.take", torch.take, (source, index), {})
        shared = "memory that as_strided shows twice"
        self.read_only |= {memory_of(source): shared, memory_of(result): shared}
        return result

    def _run(self, name: str, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        self.sizes = {}
        self.writes = statistics_written(args, kwargs) if name in NORMS else []
        try:
            if name in _CHECKS_VALUES:
                return _shaped_by_ones(func, args, kwargs)
            if name not in _READS_VALUES:
                return func(*args, **kwargs)
        except _NEEDS_VALUES:
            pass
        except RuntimeError as error:
            # Every floating argument of the model requires grad, even a loss's class weights.
            if not re.search("not differentiable with|not support automatic diff", str(error)):
                raise
            with torch.no_grad():
                result = func(*args, **kwargs)
            return result.requires_grad_().clone()
        self._refuse_values(name)

    def _refuse_values(self, name: str, line: Line | None = None) -> NoReturn:
        self.refuse(
            name,
            "Python code or a shape depends on the values in a tensor, which are not known yet.",
            "use torch.where and fixed shapes, or replace this submodule with one written here.",
            line,
        )

    def _refuse_selection(self, tensor: Any) -> None:
        if id(tensor) in self.selections:
            self._refuse_values("Tensor.__getitem__", self.selections[id(tensor)][-1])

    def _note_writes(self, name: str, operands: list[Any]) -> None:
        self.uniform.clear()
        self.written.add(0)  # even a call that changed nothing needs a scope for writes
        given = set(map(memory_of, operands))
        for tensor in self.writes:
            what = self.read_only.get(memory := memory_of(tensor))
            if memory in given and not isinstance(tensor, fake_tensor.FakeTensor):
                what = _OUTSIDE
            if what:
                hint = "write to a clone. State belongs in a buffer."
                self.refuse(name, f"it writes to {what}, and that change would be lost.", hint)
            self.written.add(memory)


def _shaped_by_ones(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """The weightless result of a function that reads values, though its shape is fixed."""

    def ones(x: Any) -> Any:
        return torch.ones(x.shape, dtype=x.dtype) if isinstance(x, torch.Tensor) else x

    with _disable_current_modes():
        real = func(*mapped(ones, args), **mapped(ones, kwargs))
    return torch.empty(real.shape, dtype=real.dtype, requires_grad=real.is_floating_point()).clone()


def _is_mask(index: Any, tensor: Any) -> bool:
    is_boolean = isinstance(index, torch.Tensor) and index.dtype == torch.bool
    return is_boolean and index.ndim > 0 and index.shape == tensor.shape[: index.ndim]


class WriteWatcher(TorchDispatchMode):
    """Sees ATen's ops, whose schemas say what they write to."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.recorder = recorder

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        recorder, kwargs = self.recorder, kwargs or {}
        if func._schema.is_mutable:
            if not recorder.is_busy:
                reason = "TorchScript or an extension writes to a tensor, which cannot be followed."
                recorder.refuse(str(func), reason, "call the plain Python function.")
            for i, parameter in enumerate(func._schema.arguments):
                if parameter.alias_info and parameter.alias_info.is_write:
                    value = args[i] if i < len(args) else kwargs.get(parameter.name)
                    recorder.writes += [x for x in items_in(value) if x is not None]
        with recorder.paused():
            result = func(*args, **kwargs)
        if func is torch.ops.aten.lift_fresh.default:
            recorder.lifted[id(result)] = result, args[0]
        elif func is torch.ops.aten._local_scalar_dense.default and type(result) is int:
            recorder.sizes[id(args[0])] = result
        elif func.is_view and not isinstance(args[0], fake_tensor.FakeTensor):
            with recorder.paused():
                recorder.read_only |= dict.fromkeys(map(memory_of, items_in(result)), _OUTSIDE)
        return result


def template(value: Any, slot: Any) -> Any:
    """A value of PyTorch's in our terms, with `slot(x)` for each tensor."""
    if isinstance(value, torch.Tensor):
        return slot(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type) and _is_result(value):
        fields = {x.name: getattr(value, x.name, None) for x in dataclasses.fields(value)}
        fields |= value if isinstance(value, dict) else {}
        present = {name: template(x, slot) for name, x in fields.items() if x is not None}
        return Output(type(value).__name__, present, tuple(x for x in fields if x not in present))
    if isinstance(value, Mapping):
        return {key: template(x, slot) for key, x in value.items()}
    if isinstance(value, slice):
        return mapped(lambda x: template(x, slot), value)
    if isinstance(value, list | tuple):
        items = [template(x, slot) for x in value]
        if hasattr(value, "_make"):
            return value._make(items)
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, torch.dtype):
        return as_dtype(value)
    if isinstance(value, torch.memory_format):
        return getattr(formats, str(value).removeprefix("torch."))
    if isinstance(value, torch.device):
        return str(value)
    if isinstance(value, np.ndarray):
        return value.copy()
    is_plain = isinstance(value, PLAIN) or any(value is x for x in (bool, int, float))
    return value if is_plain else LeftOut(f"a {type(value).__name__}")


def _is_result(value: Any) -> bool:
    return not hasattr(value, "to_json_string")  # transformers' configurations are dataclasses too
