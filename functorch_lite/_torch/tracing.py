"""From a converted model and the shapes of its arguments to a Program."""

from __future__ import annotations

import functools
import inspect
import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any

import jax
import numpy as np
import torch
from torch._export.utils import _compiling_state_context
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import _disable_current_modes

from functorch_lite._naming.paths import below
from functorch_lite._tensor.random_scope import rng
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._tensor.writes.state import suspended
from functorch_lite._torch.functions import recording_functions
from functorch_lite._torch.mapping import recording_maps
from functorch_lite._torch.program import Block, Call, Line, Program, Slot, is_trained
from functorch_lite._torch.recorder import Recorder, WriteWatcher, is_models, memory_of, template
from functorch_lite._torch.source import HOOK_HINT, Assembly, own_tensors, torch_dtype
from functorch_lite._torch.structures import LeftOut, items_in, mapped
from functorch_lite._torch.watching import Generators, attributes
from functorch_lite._tracing import editor
from functorch_lite.dtypes._types import as_dtype, is_inexact, stored
from functorch_lite.errors import ArgumentError, Error, TransformError
from functorch_lite.nn._core.buffers import LeafRole
from functorch_lite.nn._core.construction import contents
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._core.replace import look_up
from functorch_lite.nn._core.updates import stateful_call

_one_at_a_time = threading.RLock()  # tracing sets flags of PyTorch's that all threads share


def trace(model: Any, arguments: Any) -> Program:
    with _one_at_a_time, _disable_current_modes():
        tracer = _Tracer(model)
        try:
            return tracer.checked_program(arguments)
        except Error as error:
            if error.module and error is tracer.recorder.failure:
                module = look_up(model, error.module)
                error.module_type = type(module).__name__
                vars(error)["_source"] = id(module._place()), error.module_type
            raise


@contextmanager
def _without_logs() -> Iterator[None]:
    """PyTorch logs a traceback for each error of a weightless op, before it raises it."""
    logger = logging.getLogger("torch._subclasses.fake_tensor")
    outer, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = outer


class _Tracer:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.layout, self.leaves = contents(model)
        self.mode = FakeTensorMode(allow_non_fake_inputs=True)
        self.fakes: dict[int, Any] = {}  # by position
        self.attached: dict[int, str] = {}  # the tensors that require grad and are no parameters
        with torch.inference_mode(False):
            self.assembly = Assembly(model, self.leaf)
        if self.assembly.added:
            reason = f"{self.assembly.added} held a setting, and cannot hold a tensor or a module."
            raise ArgumentError(reason, "replace the module above it.", op="from_torch")
        code = getattr(inspect.unwrap(self.assembly.root.forward), "__code__", None)
        self.entry = Line(code.co_filename, code.co_firstlineno, "forward") if code else _NOWHERE
        self.recorder = Recorder(model._origin.ops, self.entry)
        self.modules = {path: module for path, (_, module) in self.assembly.pairs.items()}
        for path, module in self.modules.items():
            if getattr(getattr(module, "config", None), "use_cache", None) is True:
                module.config.use_cache = False
            if path and "_call_impl" not in vars(module):
                vars(module)["_call_impl"] = functools.partial(self.call, path, module)
        for path, (parent, name) in self.assembly.replaced.items():
            is_removed = look_up(model, path) is None
            parent._modules[name] = (
                None if is_removed else _StandIn(self, path, parent._modules[name])
            )

    def fake(self, shape: Any, dtype: Any, requires_grad: bool = False) -> Any:
        with self.mode:
            return torch.empty(tuple(shape), dtype=dtype, device="cpu", requires_grad=requires_grad)

    def leaf(self, path: str, like: Any) -> Any:
        if (position := self.layout.paths.get(path)) is None:
            return None
        if position not in self.fakes:
            leaf = self.leaves[position]
            fake = self.fake(leaf.shape, torch_dtype(leaf.dtype, like))
            if self.layout.roles[position] is LeafRole.PARAMETER:
                with self.mode:
                    fake = torch.nn.Parameter(fake, is_trained(leaf))
            elif like is not None and like.requires_grad:
                self.attached[position] = path
            for name, value in ({} if like is None else vars(like)).items():
                vars(fake).setdefault(name, value)
            self.fakes[position] = fake
        return self.fakes[position]

    def theirs(self, value: Any) -> Any:
        """Any floating tensor may be differentiated, so the model must see it require grad."""
        if isinstance(value, Tensor):
            fake = self.fake(value.shape, torch_dtype(value.dtype), is_inexact(value.dtype))
            with self.mode:
                return fake.clone()
        return getattr(torch, value.name) if isinstance(value, np.dtype) else value

    # The whole model

    def checked_program(self, arguments: Any) -> Program:
        """The program, unless PyTorch's next call would run another."""
        generators = Generators(list(self.modules.values()))
        before = attributes(self.modules, id)
        program = self.program(arguments)
        if generators.have_drawn():  # it may have been an import, so look again, line by line
            generators = Generators(list(self.modules.values()))
            self.program(arguments, generators.watched(is_models, self.refuse_draw))
            if generators.have_drawn():
                self.refuse_draw(None, 0)
        after = attributes(self.modules, id)
        if changed := [path for path in after if before.get(path) != after[path]]:
            first = attributes(self.modules, type)
            with suppress(Error):
                is_same = repr(self.program(arguments).block) == repr(program.block)
                if is_same and first == attributes(self.modules, type):
                    return program
            self.recorder.path, self.recorder.failure = changed[0].rpartition(".")[0], None
            reason = f"forward changes {', '.join(changed[:5])}, so the next call would differ."
            code = inspect.unwrap(self.modules[self.recorder.path].forward).__code__
            line = Line(code.co_filename, code.co_firstlineno, code.co_name)
            self.recorder.refuse("from_torch", reason, "keep that state in a buffer.", line)
        return program

    def refuse_draw(self, frame: Any, number: int) -> None:
        self.recorder.refuse(
            "from_torch",
            "forward draws from a generator of Python's or NumPy's, or sets a seed, and that one "
            "draw would be used in every call.",
            "turn layer drop or masking off in the model's configuration, or draw with torch.rand.",
            Line(frame.f_code.co_filename, number, frame.f_code.co_name) if frame else self.entry,
        )

    def program(self, arguments: Any, watch: AbstractContextManager[Any] | None = None) -> Program:
        recorder = self.recorder = Recorder(self.model._origin.ops, self.entry)
        hooks = torch.nn.modules.module
        if hooks._global_backward_hooks or hooks._global_backward_pre_hooks:
            recorder.refuse("from_torch", "a global backward hook would not run here.", HOOK_HINT)
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.enable_grad())
            stack.enter_context(torch.autocast("cpu", enabled=False))
            held = self.held()
            given = mapped(self.theirs, arguments)
            leaves, recorder.leaves = recorder.define(self.fakes), list(self.fakes.values())
            block = Block(recorder.define(given), recorder.body)
            for tensor in items_in(given):
                if isinstance(tensor, torch.Tensor):
                    recorder.read_only[memory_of(tensor)] = "an argument of the model"
            for position, fake in self.fakes.items():
                if self.layout.roles[position] is LeafRole.PARAMETER:
                    name = self.layout.names[position][0]
                    recorder.read_only[memory_of(fake)] = f"the parameter {name}"
            with (
                _without_logs(),
                _compiling_state_context(),
                recording_functions(recorder),
                recording_maps(recorder),
                self.mode,
                WriteWatcher(recorder),
                recorder,
            ):
                result = self._run_model(given, watch or nullcontext())
            block.returned = recorder.use(result, None, "from_torch")
            for position, path in self.attached.items():
                if leaves[position].number in recorder.readers:
                    reader = recorder.readers[leaves[position].number]
                    recorder.path = path.rpartition(".")[0]
                    reason = (
                        f"{path} requires grad but is no parameter, so its gradient would stop."
                    )
                    hint = "compute it in forward, make it a Parameter, or detach it."
                    recorder.refuse("from_torch", reason, hint, reader.line if reader else None)
            written = {i for i, fake in self.fakes.items() if memory_of(fake) in recorder.written}
            updates = self.updates(held, written)
        recorder.finish()
        return Program(block, leaves, updates, written, bool(recorder.written))

    def held(self) -> dict[str, Any]:
        return {
            below(path, name): tensor
            for path, module in self.modules.items()
            for name, tensor in own_tensors(module).items()
        }

    def updates(self, before: dict[str, Any], written: set[int]) -> dict[str, Slot]:
        recorder = self.recorder
        updates = {self.layout.names[i][0]: self.fakes[i] for i in written}
        for path, new in self.held().items():
            owner, _, name = path.rpartition(".")
            module, old = self.modules[owner], before.get(path)
            is_plain = name in vars(module)
            # The caller may read a public one afterwards, and must not find the old value there.
            is_shown = name in vars(self.assembly.pairs[owner][0]) and not name.startswith("_")
            is_shown = is_shown and vars(self.assembly.pairs[owner][0])[name] is not None
            is_needed = recorder.numbers.get(id(old)) in recorder.readers
            is_needed |= is_shown and not module._forward_pre_hooks  # as the old weight norm has
            if new is old or (is_plain and not is_needed):
                continue
            if path not in self.layout.paths or new is None or name in module._parameters:
                recorder.path = owner
                reason = f"forward assigns to {path}, which is not a buffer with a value."
                recorder.refuse(
                    "from_torch", reason, "return it, or register a buffer in __init__."
                )
            updates[path] = new
        return recorder.use(updates, None, "from_torch")

    def _run_model(self, given: Any, watch: AbstractContextManager[Any]) -> Any:
        recorder = self.recorder
        try:
            with watch:
                result = self.assembly.root(*given[0], **given[1])
        except Exception as error:
            if recorder.failure is None and not isinstance(error, Error):
                frames = traceback.extract_tb(error.__traceback__)
                own = [x for x in frames if is_models(x.filename)]
                line = Line(own[-1].filename, own[-1].lineno or 0, "") if own else self.entry
                reason = f"PyTorch raised {type(error).__name__}: {error}\nAt {line}."
                recorder.failure = TransformError(reason, op="from_torch")
                recorder.failure.module = vars(error).get("_path")
                raise recorder.failure from error
            raise recorder.failure or error from None
        if recorder.failure:
            raise recorder.failure
        return result

    # Submodules

    def alias(self, tensor: Any) -> Any:
        """Another object for the same tensor, so that a patch of one leaves the other alone."""
        recorder = self.recorder
        with recorder.paused(), torch.enable_grad():
            other = tensor.view_as(tensor)
        vars(other).update({k: x for k, x in vars(tensor).items() if not k.startswith("_")})
        recorder.numbers[id(other)] = recorder.numbers[id(tensor)]
        recorder.tensors.append(other)
        return other

    def call(self, path: str, module: Any, /, *args: Any, **kwargs: Any) -> Any:
        recorder = self.recorder
        step = Call(recorder.line(), path=path)
        if not args:  # the first one is the module's input
            names = inspect.signature(module.forward).parameters
            kwargs = {name: kwargs[name] for name in names if name in kwargs} | kwargs
        step.arguments = recorder.use((args, kwargs), step, path)
        if args and isinstance(args[0], torch.Tensor):
            is_repeated = any(x is args[0] for x in items_in((args[1:], kwargs)))
            args = (self.alias(args[0]) if is_repeated else args[0], *args[1:])
        outer, numbers = (recorder.body, recorder.path), recorder.numbers
        first = len(recorder.tensors)
        known: dict[int, int] = {}

        def remember(tensor: Any) -> None:
            known.setdefault(id(tensor), numbers[id(tensor)])

        template((args, kwargs), remember)
        block = step.block = Block(recorder.define((args, kwargs)))
        recorder.body, recorder.path = block.body, path

        def separate(x: Any) -> Any:
            if type(x) is tuple:
                return tuple(map(separate, x))
            is_older = isinstance(x, torch.Tensor) and numbers.get(id(x), first) < first
            return self.alias(x) if is_older or id(x) in known else x

        try:
            result = separate(type(module)._call_impl(module, *args, **kwargs))
            block.returned = recorder.use(result, step, path)
        except Exception as error:
            vars(error).setdefault("_path", path)
            raise
        finally:
            recorder.body, recorder.path = outer
            numbers.update(known)
            recorder.body.append(step)
        step.result = recorder.define(result)
        return result

    def call_ours(self, path: str, args: Any, kwargs: dict[str, Any]) -> Any:
        """A call of a module that `replace` has put in. Only the shapes that it gives matter."""
        recorder, module = self.recorder, look_up(self.model, path)
        step = Call(recorder.line(), has_grad=torch.is_grad_enabled(), path=path)
        step.arguments = recorder.use((args, kwargs), step, path)
        for item in items_in(step.arguments):
            if isinstance(item, LeftOut):
                reason = f"{path} is given {item!s}, which a module written here cannot take."
                recorder.refuse("from_torch", reason, "replace the layers inside it instead.")
        results = []

        def call(module: Any, arrays: dict[int, Any]) -> None:
            def ours(x: Any) -> Any:
                return wrap(arrays[x.number]) if type(x) is Slot else x

            args, kwargs = mapped(ours, step.arguments)
            with rng(0):
                results.append(stateful_call(module, *args, **kwargs)[0])

        slots = [x for x in items_in(step.arguments) if type(x) is Slot]
        like = {x.number: jax.ShapeDtypeStruct(x.shape, stored(as_dtype(x.dtype))) for x in slots}
        with recorder.paused():
            with editor(None), suspended():
                jax.eval_shape(call, module, like)
            result = mapped(self.theirs, results[0])
        step.result = recorder.define(result)
        recorder.body.append(step)
        return result


_NOWHERE = Line("<unknown>", 1, "forward")


class _StandIn(torch.nn.Module):
    """What PyTorch's code finds in the place of a module that was replaced."""

    def __init__(self, tracer: _Tracer, path: str, original: Any) -> None:
        super().__init__()
        ours = look_up(tracer.model, path)
        if not isinstance(ours, Module):
            reason = f"{path} must be a module or None, not a {type(ours).__name__}."
            raise ArgumentError(reason, op="from_torch")
        self.training = ours.training
        self._call: Callable[..., Any] = functools.partial(tracer.call_ours, path)
        # Models read the dtype of a child's weight. Reading its values raises, if ours has none.
        for name, like in ({} if original is None else own_tensors(original)).items():
            self.__dict__[name] = None if like is None else tracer.fake(like.shape, like.dtype)
        for name, value in vars(ours).items():
            if isinstance(value, Module):
                self.__dict__[name] = _StandIn(tracer, below(path, name), None)
            elif isinstance(value, Tensor):
                self.__dict__[name] = tracer.leaf(below(path, name), None)
            elif isinstance(value, int | float | str | tuple | None) and not name.startswith("_"):
                self.__dict__[name] = value

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(args, kwargs)
