"""Modules that hold other modules, or parameters, by position or by key."""

from __future__ import annotations

import itertools
import operator
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, ClassVar, Self

from functorch_lite._naming.calls import note_copies
from functorch_lite._rules.reporting import describe
from functorch_lite._tensor.tensor import Var
from functorch_lite.errors import MutationError, OutOfRangeError
from functorch_lite.nn._core.construction import is_leaf
from functorch_lite.nn._core.module import Module


class _Container(Module):
    """Keeps its items as attributes, and their names in order."""

    _kind: ClassVar[type] = Module
    _item_names: tuple[str, ...] = ()

    def _items(self) -> dict[str, Any]:
        return {name: self.__dict__[name] for name in self._item_names}

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, self._kind):
            self._note(name)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self._item_names = tuple(item for item in self._item_names if item != name)

    def _note(self, name: str) -> None:
        if name not in self._item_names:
            self._item_names += (name,)

    def _put(self, name: str, item: Any) -> None:
        if self._frozen_layout is not None and name in self._item_names:
            setattr(self, name, item)  # raises, unless it is an update in `stateful_call`
            return
        if self._frozen_layout is not None:
            kind = type(self).__name__
            raise MutationError(
                f"cannot add to this {kind}: it froze when the outermost __init__ returned.",
                f"collect the items first, and make a {kind} of them all. "
                "model.replace({path: value}) puts it in a model.",
            )
        if self._kind is Var and is_leaf(item) and not isinstance(item, Var):
            item = Var(item)
        self._register(name, item, self._kind)
        self._note(name)

    def add_module(self, name: str, module: Module | None) -> None:
        if self._frozen_layout is not None:
            self._put(name, module)
        super().add_module(name, module)

    def __len__(self) -> int:
        return len(self._item_names)


class _Sequence(_Container):
    def _name_at(self, index: Any) -> str:
        if not -len(self) <= (position := operator.index(index)) < len(self):
            reason = f"index {position} is out of range for {len(self)} items."
            raise OutOfRangeError(reason, op=type(self).__name__)
        return self._item_names[position]

    def _slice(self, items: dict[str, Any]) -> Any:
        raise NotImplementedError

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            items = {name: self.__dict__[name] for name in self._item_names[index]}
            part = self._slice(items)
            note_copies(part, zip(part, items.values()))
            return part
        return self.__dict__[self._name_at(index)]

    def __setitem__(self, index: int, item: Any) -> None:
        self._put(self._name_at(index), item)

    def __delitem__(self, index: int | slice) -> None:
        items = list(self)
        del items[index]
        self._renumber(items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items().values())

    def _renumber(self, items: list[Any]) -> None:
        for name in self._item_names:
            delattr(self, name)
        self.extend(items)

    def append(self, item: Any) -> Self:
        name = next(str(i) for i in itertools.count(len(self)) if str(i) not in self.__dict__)
        self._put(name, item)
        return self

    def extend(self, items: Iterable[Any]) -> Self:
        for item in list(items):
            self.append(item)
        return self

    __iadd__ = extend

    def insert(self, index: int, item: Any) -> Self:
        items = list(self)
        items.insert(index, item)
        self._renumber(items)
        return self

    def pop(self, index: int = -1) -> Any:
        item = self[index]
        del self[index]
        return item


class Sequential(_Sequence):
    """Calls its modules in order, each on the result of the one before.

    Args:
        *args: The modules, or one dict from names to modules.

    Examples:
        >>> model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
        >>> model(fl.ones(5, 4)).shape
        Shape([5, 2])
        >>> model[:2](fl.ones(5, 4)).shape
        Shape([5, 8])
    """

    def __init__(self, *args: Any) -> None:
        super().__init__()
        if len(args) == 1 and isinstance(args[0], Mapping):
            for name, module in args[0].items():
                self._put(name, module)
        else:
            self.extend(args)

    def _slice(self, items: dict[str, Any]) -> Sequential:
        return Sequential(items)

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class ModuleList(_Sequence):
    """A list of submodules.

    Args:
        modules: The modules, whose parameters are named by their positions.

    Examples:
        >>> layers = nn.ModuleList(nn.Linear(2, 2, bias=False) for _ in range(2))
        >>> list(layers.state_dict())
        ['0.weight', '1.weight']
    """

    def __init__(self, modules: Iterable[Module | None] | None = None) -> None:
        super().__init__()
        self.extend(modules or ())

    def _slice(self, items: dict[str, Any]) -> ModuleList:
        return ModuleList(items.values())

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    def _child_lines(self) -> list[str]:
        lines = []
        for text, run in itertools.groupby(enumerate(self), key=lambda item: repr(item[1])):
            first, *rest = (index for index, _ in run)
            lines.append(
                f"({first}-{rest[-1]}): {len(rest) + 1} x {text}" if rest else f"({first}): {text}"
            )
        return lines


class ParameterList(_Sequence):
    """A list of parameters. A plain tensor becomes one."""

    _kind = Var

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(() if values is None else values)

    def _slice(self, items: dict[str, Any]) -> ParameterList:
        return ParameterList(items.values())

    def extra_repr(self) -> str:
        return _describe_parameters(self._items())


class _Dict(_Container):
    def __getitem__(self, key: str) -> Any:
        return self._items()[key]

    def __setitem__(self, key: str, item: Any) -> None:
        self._put(key, item)

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._item_names)

    def __contains__(self, key: str) -> bool:
        return key in self._item_names

    def keys(self) -> KeysView[str]:
        return self._items().keys()

    def values(self) -> ValuesView[Any]:
        return self._items().values()

    def items(self) -> ItemsView[str, Any]:
        return self._items().items()

    def update(self, items: Any) -> None:
        for key, item in dict(items).items():
            self._put(key, item)

    def pop(self, key: str) -> Any:
        item = self[key]
        delattr(self, key)
        return item


class ModuleDict(_Dict):
    """Submodules by name, in the order of insertion.

    Args:
        modules: A dict from names to modules, or (name, module) pairs.

    Examples:
        >>> heads = nn.ModuleDict({"value": nn.Linear(4, 1), "policy": nn.Linear(4, 3)})
        >>> heads["policy"](fl.ones(4)).shape
        Shape([3])
    """

    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        self.update(modules or {})


class ParameterDict(_Dict):
    """Parameters by name. A plain tensor becomes one. As in PyTorch, a plain dict is sorted."""

    _kind = Var

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(parameters or {})

    def update(self, items: Any) -> None:
        super().update({key: items[key] for key in sorted(items)} if type(items) is dict else items)

    def extra_repr(self) -> str:
        return _describe_parameters(self._items())


def _describe_parameters(items: dict[str, Any]) -> str:
    return "\n".join(f"({name}): {describe(value)}" for name, value in items.items())
