"""Warnings for the writes that PyTorch would make and that an immutable tensor does not see.

`x += y` and `inplace=True` leave `x` as it was, which matters only if `x` is read again. So they
hide its array, and the next read warns. A tensor's `_source` slot, which is seldom set, tells what
else PyTorch would have changed with it.
"""

import dis
import functools
import sys
import warnings
import weakref
from collections.abc import Callable, Collection
from types import CodeType, FrameType
from typing import Any, ClassVar, TypeVar

from functorch_lite._tensor.methods import Methods
from functorch_lite._tensor.writes import views
from functorch_lite._tensor.writes.state import hide, show
from functorch_lite._warnings import user_frame, warn

T = TypeVar("T")
Watcher = Callable[[tuple[Any, ...], dict[str, Any], Any], Any]

STATE_DICT, DATA, BUFFERS = "a state dict", ".data", "a module's buffers"
_REMEDIES = {
    STATE_DICT: "build a new dict, as in {k: 0.9 * v for k, v in state.items()}, and write "
    "model = model.with_state_dict(state)",
    BUFFERS: "assign to self.buffer under nn.stateful_call, or write "
    "model = model.replace({path: value})",
    DATA: "write model = fl.apply_updates(model, updates), or x = x + y for a value of your own",
}
_SOURCE = Methods.__dict__["_source"]
_get_source, _set_source = _SOURCE.__get__, _SOURCE.__set__


class _ViewOf(weakref.ref[Any]):
    """Refers to a base. Only the view holds it, so `weakref.getweakrefs` finds the live views."""

    __slots__ = ("view",)
    op: ClassVar[str]  # each op has a subclass
    view: weakref.ref[Any]


class _Taken(weakref.ref[Any]):
    """Refers to the tensor that holds it, as `_ViewOf.view` does, so that `is_linked` is quick."""

    __slots__ = ("source",)
    source: str


# Whether a tensor may have a source or a view. To read an empty slot would cost far more.
is_linked = weakref.getweakrefcount


def taken_from(tensor: T, source: str) -> T:
    mark = _Taken(tensor)
    mark.source = source
    _set_source(tensor, mark)
    return tensor


def source_of(tensor: Any) -> Any:
    try:
        found = _get_source(tensor) if is_linked(tensor) else None
    except (AttributeError, TypeError):
        return None
    return found.source if type(found) is _Taken else found


def watcher(name: str, parameters: Collection[str]) -> Watcher | None:
    """What must see each call of the op, and passes its result on. Most ops need nothing."""
    if "inplace" in parameters:
        return _watch_inplace(name, list(parameters))
    if name not in views.OF_FIRST:
        return None
    kind, ref = type(name, (_ViewOf,), {"__slots__": (), "op": name}), weakref.ref

    def link(args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> Any:
        if kwargs and (not args or kwargs.get("copy") or kwargs.get("memory_format")):
            return result
        try:
            edge = kind(args[0])
            edge.view = ref(result)
            _set_source(result, edge)
        except TypeError:  # one of the two is no Tensor
            pass
        return result

    def link_pieces(args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> Any:
        for piece in result:
            link(args, kwargs, piece)
        return result

    def link_basic(args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> Any:
        return link(args, kwargs, result) if not kwargs and views.is_basic(args[1]) else result

    return link_basic if name == "__getitem__" else link_pieces if name in views.SPLITS else link


def _watch_inplace(name: str, parameters: list[str]) -> Watcher:
    position, may_idle = parameters.index("inplace"), "dropout" in name
    how = f"{name} with inplace=True"
    remedy = "pass inplace=False, and use the result wherever you mean the new values"

    def watch(args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> Any:
        if not (args[position] if len(args) > position else kwargs.get("inplace")):
            return result
        if may_idle and views.is_idle(name, dict(zip(parameters, args)) | kwargs):
            return result
        if isinstance(input := args[0] if args else kwargs.get("input"), Methods):
            _overwritten(input, source_of(input), how, remedy, user_frame(3)[0])
        return result

    return watch


def target_of(frame: FrameType) -> str:
    """What the running `a += b` assigns to: "name", "item", or an attribute, as in ".data"."""
    return _target(frame.f_code, frame.f_lasti)


@functools.lru_cache(1024)
def _target(code: CodeType, offset: int) -> str:
    following = (x for x in dis.get_instructions(code) if x.offset > offset)
    store = next(x for x in following if x.opname not in ("SWAP", "EXTENDED_ARG"))
    if store.opname == "STORE_ATTR":
        return f".{store.argval}"
    return "item" if store.opname in ("STORE_SUBSCR", "STORE_SLICE") else "name"


class _Probe:
    def __iadd__(self, other: Any) -> Any:
        return sys.getrefcount(self)


def _references_when_alone() -> Any:
    probe = _Probe()
    probe += None
    return probe


# What `__iadd__` counts if only the name that it rebinds holds the tensor, so nothing can read it.
ALONE = _references_when_alone()


def augmented(tensor: Any, symbol: str, remedy: str, frame: FrameType) -> None:
    """`x += y`, run by `frame`, has made a new tensor where PyTorch would have changed `x`."""
    is_buffer = tensor._is_var  # a parameter has refused already
    source = BUFFERS if is_buffer else source_of(tensor)
    target = "name" if source is None else target_of(frame)
    # In `self.buffer += y`, `x.data += y` and `x[i] += y`, an assignment comes next, which is
    # carried out or refused.
    if not (target == DATA or (is_buffer and target != "name")):
        _overwritten(tensor, source, symbol, remedy, frame, with_bases=target == "name")


def _overwritten(
    tensor: Any, source: Any, how: str, remedy: str, frame: FrameType, with_bases: bool = True
) -> None:
    if type(source) is str:
        _warn_once(
            f"{how} on a tensor from {source} changes nothing but a copy. In PyTorch it would "
            "change the model or the tensor that it came from, but tensors are immutable.\n"
            f"Hint: {_REMEDIES[source]}. Or write to a copy.deepcopy inside fl.functionalize."
        )
        return
    on_read = functools.partial(_warn_of_read, how, frame.f_code, frame.f_lasti, remedy)
    hide(tensor, on_read)
    if is_linked(tensor):
        for each in [*_with_views(tensor), *(_bases(tensor) if with_bases else ())]:
            hide(each, on_read)


def _shares_memory(edge: _ViewOf) -> bool:
    """Whether it is certain. A reshape of a view may be a copy, and so may a conversion."""
    base: Any = edge()
    view: Any = edge.view()
    if base is view or view is None or not issubclass(type(base), Methods):
        return False
    if edge.op in views.CONVERSIONS:
        is_same = base.dtype == view.dtype and base.device == view.device
        return is_same and not views.has_two_names(base.dtype)
    return edge.op not in views.MAY_COPY or not isinstance(source_of(base), _ViewOf)


def _with_views(tensor: Any) -> list[Any]:
    found = [tensor]
    for each in found:
        references: list[Any] = weakref.getweakrefs(each)
        for edge in references:
            if isinstance(edge, _ViewOf) and _shares_memory(edge):
                found.append(edge.view())
    return found


def _bases(tensor: Any) -> list[Any]:
    found = []
    while isinstance(edge := source_of(tensor), _ViewOf) and _shares_memory(edge):
        found.append(tensor := edge())
    return found


def _warn_of_read(
    how: str, code: CodeType, offset: int, remedy: str, tensor: Any, array: Any
) -> Any:
    if _lends_only_its_type(tensor):
        return array
    show(tensor, array)
    line = next(line for start, end, line in code.co_lines() if start <= offset < end)
    where = f"{code.co_filename}:{line}"
    _warn_once(
        f"this reads a tensor that PyTorch would have overwritten, by {how} at {where}. Here it "
        "still has its old values, so the results may differ from PyTorch's.\n"
        f"Hint: {remedy}. Or wrap the function in fl.functionalize, for PyTorch's meaning."
    )
    return array


def _lends_only_its_type(tensor: Any) -> bool:
    """Whether the op that reads the tensor is one like `zeros_like` or `view_as`."""
    frame, outermost = sys._getframe(), user_frame()[0]
    op = ""
    args: tuple[Any, ...] = ()
    while frame is not outermost and frame.f_back:
        if frame.f_code.co_qualname == "_entry.<locals>.function":
            op, args = frame.f_locals["name"], frame.f_locals["args"]
        frame = frame.f_back
    is_first = any(x is tensor for x in args[:1])
    if op.startswith("new_") or op.endswith("_like"):
        return is_first
    return (op.endswith("_as") or op == "to") and not is_first


class _Warned:
    """The lines that have warned. Like Python's own record, it ends with `catch_warnings`."""

    filters: Any = None
    lines: set[tuple[str, int]]


def _warn_once(message: str) -> None:
    if _Warned.filters is not warnings.filters:
        _Warned.filters, _Warned.lines = warnings.filters, set()
    frame = user_frame()[0]
    if (line := (frame.f_code.co_filename, frame.f_lineno)) not in _Warned.lines:
        warn(message)
        _Warned.lines.add(line)
