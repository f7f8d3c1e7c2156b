"""Which results share memory with an op's input in PyTorch, and how a write finds its way back.

An op declared with `view=True` only rearranges elements. Whether PyTorch also leaves them in place
depends on the public function and on strides, so each rule here is for a family of those functions.
"""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Sequence
from types import EllipsisType, NoneType
from typing import Any, NamedTuple

import jax
import numpy as np

from functorch_lite._registry import find
from functorch_lite._tensor import formats
from functorch_lite._tensor.methods import Methods
from functorch_lite._tensor.writes import strides as layouts
from functorch_lite._tensor.writes.strides import Strides
from functorch_lite._tracing import interceptor, no_grad_depth
from functorch_lite.dtypes._types import int32, int64, stored


class View(NamedTuple):
    read: Callable[[Any], Any]  # from the base
    put: Callable[[Any, Any], Any] | None  # gives the new base. None if elements repeat.
    strides: Strides
    is_detached: bool = False
    index: Any = None  # the subscript that it is, if it is one


class Outcome(enum.Enum):
    """What a result is, if it is no View."""

    SAME = enum.auto()  # the very tensor that was passed
    COPY = enum.auto()  # new and contiguous
    NEW = enum.auto()  # new, and laid out like the operands
    UNSURE = enum.auto()  # a view or a copy, by strides or a dtype that are not known


class Call(NamedTuple):
    """One result of a call, and the argument that it may be a view of."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    input: Any
    strides: Strides  # of the input
    results: Sequence[Any]
    position: int

    @property
    def result(self) -> Any:
        return self.results[self.position]

    def argument(self, position: int, name: str, default: Any = None) -> Any:
        if position < len(self.args):
            return self.args[position]
        return self.kwargs.get(name, self.kwargs.get("axis", default) if name == "dim" else default)

    def replay(self) -> Callable[[Any], Any]:
        """The same call on another tensor. It keeps no tensor of this call alive."""
        function, rest, kwargs = self.function, _fixed(self.args[1:]), _fixed(self.kwargs)
        return lambda x: function(x, *rest, **kwargs)

    def moved(self, steps: Any) -> Strides:
        return Strides(tuple(steps), self.strides.is_known)


Rule = Callable[[Call], View | Outcome]


def _fixed(tree: Any) -> Any:
    """A copy that later writes to the tensors and lists in it do not reach."""
    if isinstance(tree, dict):
        return {key: _fixed(value) for key, value in tree.items()}
    if isinstance(tree, slice):
        return slice(*_fixed((tree.start, tree.stop, tree.step)))
    if isinstance(tree, tuple | list):
        return tuple(map(_fixed, tree))
    return jax.tree.map(lambda array: array, tree) if isinstance(tree, Methods) else tree


def same_values(strides: Strides, is_detached: bool = False) -> View:
    return View(lambda x: x, lambda base, new: new, strides, is_detached, ...)


def as_made_now(view: View) -> View:
    """A view that is made under `no_grad` is detached from its base."""
    return view._replace(is_detached=True) if no_grad_depth.value else view


def _reshape(call: Call) -> View | Outcome:
    before, after = call.input.shape, call.result.shape
    found = layouts.reshaped(before, call.strides, after)
    if call.name == "ravel" and not layouts.is_contiguous(before, call.strides):
        found = None
    if found is None and call.name in MAY_COPY:
        return Outcome.COPY if call.strides.is_known else Outcome.UNSURE
    found = found or layouts.unknown(after)
    return View(lambda x: x.reshape(after), lambda base, new: new.reshape(before), found)


def _unless_idle(rule: Rule) -> Rule:
    """PyTorch gives back the tensor itself if it has the shape already, which `.data =` shows."""
    return lambda call: Outcome.SAME if call.input.shape == call.result.shape else rule(call)


def _view(call: Call) -> View | Outcome:
    before, after = call.input.dtype, call.result.dtype
    if before == after:
        return _reshape(call)
    strides = call.strides if before.itemsize == after.itemsize else _like_input(call)
    return View(lambda x: x.view(after), lambda base, new: new.view(before), strides, True)


def _like_input(call: Call) -> Strides:
    is_dense = layouts.is_contiguous(call.input.shape, call.strides)
    return (layouts.dense if is_dense else layouts.unknown)(call.result.shape)


def memory_format(kwargs: dict[str, Any]) -> str:
    return kwargs.get("memory_format") or formats.preserve_format


def _contiguous(call: Call) -> Outcome:
    if memory_format(call.kwargs) in (formats.channels_last, formats.channels_last_3d):
        return Outcome.UNSURE
    if layouts.is_contiguous(call.input.shape, call.strides):
        return Outcome.SAME
    return Outcome.COPY if call.strides.is_known else Outcome.UNSURE


def _permute(call: Call) -> View:
    read, ndim = call.replay(), call.input.ndim
    # Each dimension of the probe has its own size, so the result's shape shows where each went.
    probe = jax.tree.map(lambda _: jax.ShapeDtypeStruct(range(ndim), bool), call.result)
    with interceptor(None):
        order = tuple(jax.eval_shape(read, probe).shape)
    back = [order.index(dim) for dim in range(ndim)]
    conjugates = call.name in ("adjoint", "H", "mH") and call.input.is_complex()
    return View(
        read,
        lambda base, new: (new.conj() if conjugates else new).permute(back),
        call.moved(call.strides.steps[dim] for dim in order),
    )


_BASIC = frozenset([int, slice, NoneType, EllipsisType])


def _is_integer(item: Any) -> bool:
    if isinstance(item, Methods | jax.Array | np.ndarray | np.integer):
        return not item.ndim and item.dtype.kind == "i"  # type: ignore[union-attr]
    return type(item) is int or jax.export.is_symbolic_dim(item)


def is_basic(index: Any) -> bool:
    """Whether the subscript gives a view in PyTorch. With lists or masks it gives a copy."""
    for item in index if isinstance(index, tuple) else (index,):
        if type(item) not in _BASIC and not _is_integer(item):
            return False
    return True


def _subscript(index: Any, strides: Strides) -> View:
    index = _fixed(index if isinstance(index, tuple) else (index,))
    return View(lambda x: x[index], lambda base, new: base.at[index].set(new), strides, index=index)


def _sliced(call: Call, index: Any) -> View:
    items = index if isinstance(index, tuple) else (index,)
    skipped = call.input.ndim - sum(item is not None and item is not ... for item in items)
    feed = iter(call.strides.steps)
    steps: list[int] = []
    for item in items:
        if item is ...:
            steps += itertools.islice(feed, skipped)
        elif item is None:
            steps.append(1)
        elif isinstance(item, slice):
            steps.append(next(feed) * (1 if item.step is None else int(item.step)))
        else:
            next(feed)
    return _subscript(index, call.moved([*steps, *feed]))


def _getitem(call: Call) -> View | Outcome:
    index = call.argument(1, "index")
    return _sliced(call, index) if is_basic(index) else Outcome.NEW


def _before(call: Call, dim: Any) -> tuple[slice, ...]:
    return (slice(None),) * (int(dim) % call.input.ndim)


def _select(call: Call) -> View:
    index = call.position if call.name == "unbind" else call.argument(2, "index")
    return _sliced(call, (*_before(call, call.argument(1, "dim", 0)), index))


def _narrow(call: Call) -> View:
    lead, start = _before(call, call.argument(1, "dim")), _fixed(call.argument(2, "start"))
    size, length = call.input.shape[len(lead)], call.result.shape[len(lead)]
    if isinstance(start, int):
        first = start + size if start < 0 else start
        return _sliced(call, (*lead, slice(first, first + length)))

    def put(base: Any, new: Any) -> Any:
        return base.at[(*lead, find("arange").function(length) + start)].set(new)

    return View(call.replay(), put, call.strides)


def _piece(call: Call) -> View:
    whole = call.input.shape
    differing = (d for x in call.results for d, n in enumerate(x.shape) if n != whole[d])
    dim = next(differing, None)
    if dim is None:
        return same_values(call.strides)
    lengths = [x.shape[dim] for x in call.results]
    if sum(lengths) != whole[dim]:  # `tensor_split`, at indices that go back
        return _by_position(call, call.strides)
    start = sum(lengths[: call.position])
    return _sliced(call, (*_before(call, dim), slice(start, start + lengths[call.position])))


def _by_position(call: Call, strides: Strides, repeats: bool = False) -> View:
    """Any view: the call itself shows which elements it takes."""
    replay, position = call.replay(), call.position

    def read(x: Any) -> Any:
        result = replay(x)
        return result[position] if isinstance(result, tuple) else result

    def put(base: Any, new: Any) -> Any:
        places = read(find("arange").function(base.numel()).reshape(base.shape))
        return base.flatten().at[places].set(new).reshape(base.shape)

    return View(read, None if repeats else put, strides)


def _diagonal(call: Call) -> View:
    offset, steps = int(call.argument(1, "offset", 0)), call.strides.steps
    defaults = (-2, -1) if call.name == "linalg.diagonal" else (0, 1)
    dims = [int(call.argument(2 + i, f"dim{i + 1}", defaults[i])) % len(steps) for i in (0, 1)]
    kept = [step for dim, step in enumerate(steps) if dim not in dims]
    return View(
        call.replay(),
        lambda base, new: base.diagonal_scatter(new, offset, *dims),
        call.moved([*kept, sum(steps[dim] for dim in dims)]),
    )


def _unfold(call: Call) -> View:
    if not call.input.ndim:
        return _by_position(call, layouts.dense(call.result.shape))
    dim, step = len(_before(call, call.argument(1, "dimension"))), int(call.argument(3, "step"))
    steps = [*call.strides.steps, call.strides.steps[dim]]
    steps[dim] *= step
    repeats = call.result.shape[dim] > 1 and step < call.result.shape[-1]
    return _by_position(call, call.moved(steps), repeats)


def _expand(call: Call) -> View | Outcome:
    before, after = call.input.shape, call.result.shape
    if call.input.numel() == call.result.numel():
        return _reshape(call) if call.input.numel() else Outcome.COPY
    steps = [0 if size == 1 else step for size, step in zip(before, call.strides.steps)]
    strides = call.moved([0] * (len(after) - len(before)) + steps)
    return View(lambda x: x.expand(after), None, strides)


def _meshgrid(call: Call) -> View | Outcome:
    shape, dim = call.result.shape, call.position
    if call.input.numel() == call.result.numel():
        return _reshape(call)
    if call.kwargs.get("indexing") == "xy" and dim < 2:
        dim = 1 - dim
    column = [size if d == dim else 1 for d, size in enumerate(shape)]
    steps = (sum(call.strides.steps) * (d == dim) for d in range(len(shape)))
    return View(lambda x: x.reshape(column).expand(shape), None, call.moved(steps))


def _complex_part(call: Call) -> View | Outcome:
    if not (call.input.is_complex() or call.result.is_complex()):
        return Outcome.SAME
    join, steps = find("complex").function, call.strides.steps
    doubled = [2 * step for step in steps]
    put, moved = {
        "real": (lambda base, new: join(new, base.imag), doubled),
        "imag": (lambda base, new: join(base.real, new), doubled),
        "conj": (lambda base, new: new.conj(), steps),
        "view_as_real": (lambda base, new: join(new[..., 0], new[..., 1]), [*doubled, 1]),
        "view_as_complex": (
            lambda base, new: find("view_as_real").function(new),
            [step // 2 for step in steps[:-1]],
        ),
    }[call.name]
    return View(call.replay(), put, call.moved(moved))


def has_two_names(dtype: Any) -> bool:
    """Without the x64 flag, int32 also stands for int64. PyTorch copies between the two."""
    return bool(dtype == int32 == stored(int64))


def names_dtype(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether a conversion asks for a dtype, and not only for a device."""
    given = [*args[1:], *kwargs.values()]
    return name in formats.CASTS.split() or any(hasattr(x, "itemsize") for x in given)


def _conversion(call: Call) -> Outcome:
    input, result = call.input, call.result
    if input.dtype != result.dtype or input.device != result.device or call.kwargs.get("copy"):
        return Outcome.NEW
    if has_two_names(input.dtype) and names_dtype(call.name, call.args, call.kwargs):
        return Outcome.UNSURE
    is_kept = memory_format(call.kwargs) == formats.preserve_format
    return Outcome.SAME if is_kept else _contiguous(call)


def is_idle(name: str, given: dict[str, Any]) -> bool:
    """Whether it is a dropout that drops nothing. PyTorch then returns the input itself."""
    if "dropout" not in name:
        return False
    p = given.get("p", 0.5)
    return not given.get("training", "alpha" not in name) or (isinstance(p, int | float) and not p)


def _dropout(call: Call) -> Outcome:
    given = dict(zip(["input", "p", "training"], call.args)) | call.kwargs
    return Outcome.SAME if is_idle(call.name, given) else Outcome.NEW


def _rearranged(call: Call) -> Outcome:
    """In PyTorch these are made of permutations and reshapes, so they often give views."""
    is_smaller = call.result.numel() != call.input.numel()
    sums = call.name == "sum_to_size" and is_smaller
    return Outcome.NEW if sums or not call.result.ndim else Outcome.UNSURE


MAY_COPY = {"reshape", "reshape_as", "flatten", "ravel", "contiguous"}
CONVERSIONS = set(f"to type type_as cpu cuda as_tensor asarray {formats.CASTS}".split())
_PIECES = "split split_with_sizes chunk tensor_split hsplit vsplit dsplit"
SPLITS = {"unbind", *_PIECES.split()}  # these give tuples
_FAMILIES: dict[Rule, str] = {
    _reshape: "reshape reshape_as ravel view_as unflatten squeeze unsqueeze",
    _unless_idle(_reshape): "flatten",
    _view: "view",
    _contiguous: "contiguous",
    _permute: "permute transpose swapaxes movedim t T mT adjoint H mH",
    _getitem: "__getitem__",
    _select: "select unbind",
    _narrow: "narrow",
    _piece: _PIECES,
    _diagonal: "diagonal linalg.diagonal",
    _unfold: "unfold",
    _expand: "expand expand_as broadcast_to",
    _conversion: " ".join(CONVERSIONS),
    lambda call: same_values(call.strides, is_detached=True): "detach",
}
# The ops that, with the exceptions that their rules make, give views of their first argument.
OF_FIRST = {name: rule for rule, names in _FAMILIES.items() for name in names.split()}
# Those that give a view of each tensor that they get.
OF_EACH: dict[str, Rule] = {
    **dict.fromkeys(["atleast_1d", "atleast_2d", "atleast_3d"], _unless_idle(_reshape)),
    "broadcast_tensors": _unless_idle(_expand),
    "meshgrid": _meshgrid,
}
_DROPOUTS = "dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout"
RULES: dict[str, Rule] = {
    **OF_FIRST,
    **OF_EACH,
    **dict.fromkeys(["real", "imag", "conj", "view_as_real", "view_as_complex"], _complex_part),
    **dict.fromkeys(["positive", "resolve_conj"], lambda call: Outcome.SAME),
    # These are copies, as no tensor is pinned or sparse already.
    **dict.fromkeys(["pin_memory", "to_sparse"], lambda call: Outcome.NEW),
    "to_dense": lambda call: Outcome.UNSURE,  # a copy only if PyTorch's tensor is sparse
    "new": lambda call: same_values(call.strides),  # of its argument, if that is a tensor
    "from_dlpack": OF_FIRST["detach"],
    "cartesian_prod": lambda call: Outcome.SAME if len(call.args) == 1 else Outcome.NEW,
    **dict.fromkeys(_DROPOUTS.split(), _dropout),
    **dict.fromkeys(["rearrange", "einsum"], _rearranged),
    "sum_to_size": _unless_idle(_rearranged),
}
