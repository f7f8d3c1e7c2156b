"""Module: written as in PyTorch, and an immutable pytree once `__init__` has returned."""

from __future__ import annotations

import copy
import inspect
import textwrap
from abc import ABCMeta
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Self

import jax

from functorch_lite._naming.calls import call_module
from functorch_lite._tensor import impure
from functorch_lite._tensor.absent import refuse_pytorchs
from functorch_lite._tensor.reading import PLAIN
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite._tensor.writes.scope import open_scope
from functorch_lite._tensor.writes.state import writing
from functorch_lite._transforms.crossing.paths import Names, join
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError, MutationError
from functorch_lite.nn._core.buffers import (
    BUFFERS,
    STORED,
    Buffer,
    LeafRole,
    renewed,
    role_of,
)
from functorch_lite.nn._core.construction import (
    Contents,
    constructing,
    contents,
    current,
    editing,
    is_leaf,
)
from functorch_lite.nn._core.exporting import register_for_export
from functorch_lite.nn._core.layout import ModuleTree, build, set_contents
from functorch_lite.nn._core.loading import IncompatibleKeys, detached, load
from functorch_lite.nn._core.members import Table, modules_in, unique
from functorch_lite.nn._core.moving import moved, read_targets
from functorch_lite.nn._core.replace import look_up, replace_all
from functorch_lite.nn._core.sharing import (
    OUTDATED,
    differs,
    restore_shared_memory,
    warn_if_outdated,
)
from functorch_lite.nn._core.updates import assign_frozen, assigned_buffer, check_open, frozen_error


class _Freezing(ABCMeta):
    """Freezes every new module when the outermost `__init__` returns."""

    if not TYPE_CHECKING:  # type checkers should go on reading `__init__`

        def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
            if current() is not None and writing.scope:
                return super().__call__(*args, **kwargs)
            with constructing() as construction, open_scope("__init__", is_functional=False):
                module = super().__call__(*args, **kwargs)
                construction.freeze(module, result=module)
            return module

    @property
    def __signature__(cls) -> inspect.Signature:
        signature = inspect.signature(cls.__init__)  # type: ignore[misc]
        return signature.replace(parameters=list(signature.parameters.values())[1:])


def _flatten(module: ModuleTree) -> tuple[Any, Any]:
    if OUTDATED.by_id:
        warn_if_outdated(module)
    layout, leaves = contents(module)
    return leaves, layout


def _flatten_with_keys(module: ModuleTree) -> tuple[Any, Any]:
    layout, leaves = contents(module)
    return list(zip(layout.keys(), leaves)), layout


def _register_class(cls: type[ModuleTree]) -> None:
    jax.tree_util.register_pytree_with_keys(
        cls, _flatten_with_keys, lambda layout, leaves: layout.build(leaves), _flatten
    )
    register_for_export(cls)


class Module(ModuleTree, impure.NoHooks, metaclass=_Freezing):
    """The base class of layers and models: define `__init__` and `forward`, as in PyTorch.

    The whole tree freezes when the outermost `__init__` returns. It is then an immutable pytree
    whose leaves are its tensors; other attributes are static. Methods that would change it
    return a new module. One that is built or deep-copied under `fl.functionalize` stays open
    until that returns.

    Example:
        >>> class Scale(nn.Module):
        ...     def __init__(self, size):
        ...         super().__init__()
        ...         self.weight = nn.Parameter(fl.ones(size))
        ...
        ...     def forward(self, x):
        ...         return x * self.weight
        >>> grads = fl.grad(lambda model: model(fl.tensor([2.0, 3.0])).sum())(Scale(2))
        >>> grads.weight.tolist()
        [2.0, 3.0]
    """

    training: bool
    _load_hooks: tuple[tuple[Callable[..., Any], bool], ...] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        _register_class(cls)

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        module = super().__new__(cls)
        set_contents(module, None)
        module.__dict__["training"] = True
        if construction := current():
            construction.add(module)
        return module

    def __init__(self) -> None:
        super().__init__()

    def _no_forward(self, *args: Any, **kwargs: Any) -> NoReturn:
        """The computation, which a subclass defines. Calling the module runs it."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward.")

    forward: Callable[..., Any] = _no_forward

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._frozen_layout is None:
            if construction := current():
                construction.note_call(self)
            return self.forward(*args, **kwargs)
        if OUTDATED.by_id:
            warn_if_outdated(self)
        return call_module(self._frozen_layout, self.forward, args, kwargs)

    # Construction

    def __setattr__(self, name: str, value: Any) -> None:
        if self._frozen_layout is not None:
            assign_frozen(self, name, value)
            return
        construction, old = current(), self.__dict__.get(name)
        check_open(self, name, old)
        is_same = old is value or (type(old) is type(value) and type(old) in PLAIN and old == value)
        if construction and not is_same:
            construction.note_change(self, name)
        if construction and isinstance(value, ModuleTree):
            value = construction.adopt(value)
        elif construction and is_leaf(value) and not isinstance(value, Var):
            if role_of(old) is LeafRole.PARAMETER:
                reason = f"{name!r} is a parameter, and a plain tensor there would not be trained."
                raise ArgumentError(reason, "wrap the tensor in nn.Parameter.")
            role = construction.empty_buffers.get((id(self), name), role_of(old))
            value = value if role is LeafRole.ATTRIBUTE else assigned_buffer(value, role)
        object.__setattr__(self, name, value)
        if construction:
            construction.note(self, name, value)

    def __delattr__(self, name: str) -> None:
        if self._frozen_layout is not None:
            raise frozen_error(self, name)
        check_open(self, name)
        if construction := current():
            construction.note_change(self, name)
        object.__delattr__(self, name)

    def _register(self, name: str, value: Any, kind: type) -> None:
        is_name = isinstance(name, str) and name and "." not in name and name != "training"
        if not is_name or callable(getattr(type(self), name, None)):
            reason = f"{name!r} cannot name a member of {type(self).__name__}."
            raise ArgumentError(reason, "use a string with no dot, and not a method's name.")
        if isinstance(value, type) and issubclass(value, kind):
            reason = f"{name!r} is the class {value.__name__}, not an instance of it."
            raise ArgumentError(reason, f"write {value.__name__}(...).")
        if not (value is None or isinstance(value, kind)):
            refuse_pytorchs(value, repr(name))
            raise ArgumentError(f"{name!r} must be a {kind.__name__}, not {type(value).__name__}.")
        if self._frozen_layout is not None:
            raise frozen_error(self, name)
        setattr(self, name, value)

    def register_parameter(self, name: str, param: Var | None) -> None:
        """The same as assigning the parameter to that name, during `__init__`."""
        self._register(name, param, Var)

    def register_buffer(self, name: str, tensor: Any, persistent: bool = True) -> None:
        """Add state that is not trained. Only a persistent buffer is in `state_dict` and files.

        Args:
            name: the attribute that will hold it.
            tensor: its first value, or None.
            persistent: whether it is saved with the parameters.

        Example:
            >>> class Total(nn.Module):
            ...     def __init__(self):
            ...         super().__init__()
            ...         self.register_buffer("total", fl.zeros(()))
            >>> list(Total().state_dict())
            ['total']
        """
        buffer = None if tensor is None else Buffer(tensor, persistent=persistent)
        self._register(name, buffer, Buffer)
        if buffer is None and (construction := current()):
            role = LeafRole.BUFFER if persistent else LeafRole.TRANSIENT_BUFFER
            construction.empty_buffers[id(self), name] = role

    def add_module(self, name: str, module: Module | None) -> None:
        """The same as assigning the module to that name, during `__init__`."""
        self._register(name, module, Module)

    register_module = add_module

    def apply(self, fn: Callable[[Module], Any]) -> Self:
        """Call `fn` on each module, children first. Only an open module can be changed."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    # Reading

    def _members(self) -> Iterator[tuple[str, Module]]:
        """The direct submodules, with repeats. Lists, tuples and dicts are looked into."""
        construction = current() if self._frozen_layout is None else None
        for name, value in list(self.__dict__.items()):
            for path, module in modules_in(value, name):
                yield path, construction.adopt(module) if construction else module

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """Each direct submodule once, with its name."""
        return unique(self._members())

    def children(self) -> Iterator[Module]:
        """Each direct submodule once."""
        return (child for _, child in self.named_children())

    def named_modules(
        self, *, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and all below it, each with its dotted path."""

        def walk(path: str, module: Module) -> Iterator[tuple[str, Module]]:
            yield path, module
            for name, child in module._members():
                yield from walk(join(path, name), child)

        return unique(walk(prefix, self)) if remove_duplicate else walk(prefix, self)

    def modules(self) -> Iterator[Module]:
        """This module and all below it, each once."""
        return (module for _, module in self.named_modules())

    def _named(
        self, roles: Collection[LeafRole], prefix: str, recurse: bool, remove_duplicate: bool
    ) -> Iterator[tuple[str, Any]]:
        layout, leaves = contents(self)
        skipped = () if recurse else tuple(f"{name}." for name, _ in self._members())
        for path, position in layout.paths.items():
            is_repeat = remove_duplicate and path != layout.names[position][0]
            if layout.roles[position] in roles and not (is_repeat or path.startswith(skipped)):
                yield join(prefix, path), leaves[position]

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Var]]:
        """Each parameter with its dotted path, in PyTorch's order. Frozen ones are included.

        Args:
            prefix: put before each path, with a dot.
            recurse: whether to include the submodules' parameters.
            remove_duplicate: whether a tied parameter appears only under its first path.

        Example:
            >>> [name for name, _ in nn.Sequential(nn.LayerNorm(2)).named_parameters()]
            ['0.weight', '0.bias']
        """
        return self._named([LeafRole.PARAMETER], prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Var]:
        """Each parameter once. Give `grad` and optimisers the module itself, not these."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Each buffer with its dotted path, persistent or not."""
        return self._named(BUFFERS, prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    _modules = Table(lambda self: self._members())
    _parameters = Table(lambda self: self._named([LeafRole.PARAMETER], "", False, False))
    _buffers = Table(lambda self: self._named(BUFFERS, "", False, False))

    def _get(self, target: str, kind: type) -> Any:
        if not isinstance(found := look_up(self, target), kind):
            raise ArgumentError(f"{target!r} is a {type(found).__name__}, not a {kind.__name__}.")
        return found

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path."""
        return self._get(target, Module)

    def get_parameter(self, target: str) -> Var:
        """The parameter at a dotted path."""
        return self._get(target, Tensor)

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return self._get(target, Tensor)

    def state_dict(self, *, prefix: str = "", keep_vars: bool = False) -> dict[str, Tensor]:
        """The parameters and persistent buffers under PyTorch's keys, detached unless asked.

        Args:
            prefix: put before each key.
            keep_vars: whether to give the Vars themselves, through which gradients flow.

        Example:
            >>> nn.LayerNorm(2).state_dict()["weight"]
            tensor([1., 1.])
        """
        warn_if_outdated(self)
        layout, leaves = contents(self)
        values = leaves if keep_vars else list(map(detached, leaves))
        stored = ((path, i) for path, i in layout.paths.items() if layout.roles[i] in STORED)
        return OrderedDict((prefix + path, values[position]) for path, position in stored)

    def _layout_and_leaves(self) -> Contents:
        warn_if_outdated(self)
        layout, leaves = contents(self)
        return layout, leaves if self._frozen_layout else list(leaves)

    def _stored_children(self) -> Iterator[tuple[Names, Any]]:
        layout, leaves = contents(self)
        for names, role, leaf in zip(layout.names, layout.roles, leaves):
            yield (names if role in STORED else ()), leaf

    # New modules from old

    def with_mode(self, training: bool) -> Self:
        """A copy that is in training mode throughout, or in evaluation mode.

        Args:
            training: True for PyTorch's `train()`, and False for its `eval()`.

        Example:
            >>> nn.Dropout(0.5).with_mode(False)(fl.ones(2))
            tensor([1., 1.])
        """
        with editing(self) as (draft, _):
            draft.train(training)
        return draft

    def with_requires_grad(self, requires_grad: bool) -> Self:
        """A copy whose parameters are all trainable, or all frozen.

        Args:
            requires_grad: False freezes the parameters, so that their gradients are zero.

        Example:
            >>> nn.LayerNorm(2).with_requires_grad(False).weight.requires_grad
            False
        """
        return build(contents(self)[0], self._leaves_requiring_grad(requires_grad))

    def with_state_dict(self, state: Mapping[str, Any], strict: bool = True) -> Self:
        """A copy with the values in `state`, which keeps this module's dtypes, devices and ties.

        Args:
            state: arrays of any library by dotted path, as from `state_dict` or `fl.load`.
            strict: if False, keys may be missing or unexpected. Shapes must always match.

        Example:
            >>> layer = nn.LayerNorm(2).with_state_dict({"bias": fl.ones(2)}, strict=False)
            >>> layer.bias.tolist()
            [1.0, 1.0]
        """
        return build(contents(self)[0], load(self, state, strict)[0])

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A copy with other tensors, submodules or attributes at these dotted paths.

        An array takes the role of the tensor it replaces. A tied tensor is replaced in all its
        places, except those that `changes` gives values of their own.

        Args:
            changes: the new values, by paths such as "layers.0.bias".

        Example:
            >>> model = nn.Sequential(nn.LayerNorm(2), nn.ReLU())
            >>> model = model.replace({"0.eps": 1e-3, "1": nn.Tanh()})
            >>> model[0].eps, model[1]
            (0.001, Tanh())
        """
        with editing(self) as (draft, construction):
            replace_all(draft, changes, construction)
        return draft

    def to(
        self,
        *args: Any,
        device: Any = None,
        dtype: Any = None,
        non_blocking: bool = False,
        memory_format: str | None = None,
    ) -> Self:
        """A copy on a device or sharding, or with its floating tensors in another dtype.

        Gradients flow through it. On the device "meta", tensors keep only their shapes.

        Args:
            *args: a device, a sharding, a dtype, or a tensor whose device and dtype to take.
            device: where the tensors go.
            dtype: a floating or complex dtype. Integer tensors keep theirs.
            non_blocking: has no effect, since JAX's transfers never block.
            memory_format: has no effect, since XLA chooses layouts.

        Example:
            >>> nn.LayerNorm(2).to(fl.bfloat16).weight.dtype == fl.bfloat16
            True
        """
        device, dtype = read_targets(args, device, dtype)
        layout, leaves = contents(self)
        dtypes = [None if role is LeafRole.ATTRIBUTE else dtype for role in layout.roles]
        return self._with_leaves([moved(x, device, d) for x, d in zip(leaves, dtypes)])

    def cpu(self) -> Self:
        """A copy on the CPU."""
        return self.to("cpu")

    def cuda(self, device: Any = None) -> Self:
        """A copy on an NVIDIA GPU."""
        return self.to(device="cuda" if device is None else device)

    def half(self) -> Self:
        """A copy with its floating tensors in float16."""
        return self.to(t.float16)

    def bfloat16(self) -> Self:
        """A copy with its floating tensors in bfloat16."""
        return self.to(t.bfloat16)

    def float(self) -> Self:
        """A copy with its floating tensors in float32."""
        return self.to(t.float32)

    def double(self) -> Self:
        """A copy with its floating tensors in float64, which needs JAX's x64 flag."""
        return self.to(t.float64)

    def _leaves_requiring_grad(self, flag: bool) -> list[Any]:
        layout, leaves = contents(self)
        return [
            Var(leaf, flag) if role is LeafRole.PARAMETER else renewed(leaf)
            for leaf, role in zip(leaves, layout.roles)
        ]

    def _with_leaves(self, leaves: list[Any], are_loaded: bool = False) -> Self:
        """A copy with these leaves; or, during construction, this module changed to hold them."""
        layout, old = contents(self)
        if self._frozen_layout is not None or not (construction := current()):
            return build(layout, leaves)
        check_open(self, "its tensors")
        scope, older = writing.scope, []
        for leaf, new in zip(old, leaves):
            if isinstance(leaf, Var) and scope and scope.can_write(leaf):
                scope.take_over(leaf, new)
            else:
                older.append((leaf, new))
        modules = list(self.modules())
        changed = {id(x) for x, new in older if differs(x, new, are_loaded)}
        for module in filter(construction.stands_in, modules) if changed else ():
            if not changed.isdisjoint(map(id, contents(module)[1])):
                construction.note_change(module, "the tensors")
        construction.substitute(older, modules)
        return self

    # PyTorch's in-place methods, which work only during construction

    def _require_open(self, op: str, spelling: str) -> None:
        if self._frozen_layout is not None:
            reason = "a module is immutable, unless it is being made in __init__ or functionalize."
            raise MutationError(reason, f"write model = model.{spelling}.", op=op)

    def train(self, mode: bool = True) -> Self:
        """Only while it is open. Afterwards it raises: use `with_mode`."""
        self._require_open("train", f"with_mode({mode})")
        if not isinstance(mode, bool):
            raise ArgumentError(f"the mode must be True (training) or False, not {mode!r}.")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """Only while it is open. Afterwards it raises: use `with_mode(False)`."""
        self._require_open("eval", "with_mode(False)")
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Only while it is open. Afterwards it raises: use `with_requires_grad`."""
        self._require_open("requires_grad_", f"with_requires_grad({requires_grad})")
        return self._with_leaves(self._leaves_requiring_grad(requires_grad))

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True
    ) -> IncompatibleKeys:
        """Only while it is open. Afterwards it raises: use `with_state_dict`."""
        self._require_open("load_state_dict", "with_state_dict(state)")
        leaves, keys = load(self, state_dict, strict)
        self._with_leaves(leaves, are_loaded=True)
        return keys

    def register_load_state_dict_pre_hook(self, hook: Callable[..., Any]) -> None:
        """While it is open, add a `hook(module, state, prefix, ...)` that edits what is loaded."""
        self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _register_load_state_dict_pre_hook(self, hook: Any, with_module: bool = False) -> None:
        self._load_hooks += ((hook, with_module),)

    def zero_grad(self, set_to_none: bool = True) -> NoReturn:
        """Raises: parameters hold no gradients. `fl.grad` returns new ones each time."""
        raise impure.no_tape("zero_grad")

    # Copying and printing

    def __reduce__(self) -> tuple[Any, ...]:
        layout, leaves = contents(self)
        return build, (layout, tuple(leaves))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        layout, leaves = contents(self)
        leaves = [copy.deepcopy(leaf, memo) for leaf in leaves]
        restore_shared_memory(layout, leaves)
        duplicate, construction = build(layout, leaves), current()
        return construction.adopt(duplicate, is_copy=True) if construction else duplicate

    def extra_repr(self) -> str:
        """The settings to print between the parentheses."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._members()]

    def __repr__(self) -> str:
        settings, children = self.extra_repr().splitlines(), self._child_lines()
        if len(settings) <= 1 and not children:
            return f"{type(self).__name__}({''.join(settings)})"
        body = textwrap.indent("\n".join(settings + children), "  ")
        return f"{type(self).__name__}(\n{body}\n)"


_register_class(Module)
