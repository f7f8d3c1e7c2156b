"""Tensor, an immutable wrapper of one `jax.Array`, and Var, which marks a parameter."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self

import jax
import numpy as np

from functorch_lite._registry import PUBLIC
from functorch_lite._tensor import devices, formats, impure
from functorch_lite._tensor.convert import is_array, to_array
from functorch_lite._tensor.methods import Methods
from functorch_lite._tensor.operators import operator, operators
from functorch_lite._tensor.printing import format_tensor
from functorch_lite._tensor.writes import lost
from functorch_lite._tensor.writes.state import LABELS, OPEN, read_hidden, writing
from functorch_lite._tracing import Tracer, carries_gradient, concrete, tracer_name
from functorch_lite.dtypes._types import CATEGORIES, Category, DType, float32, is_inexact
from functorch_lite.errors import (
    ArgumentError,
    DTypeError,
    ShapeError,
    TransformError,
)
from functorch_lite.shapes._shape import Shape, unchecked

_READ_NO_VALUES = (np.shape, np.ndim, np.size, np.result_type, np.iscomplexobj, np.isrealobj)


def is_size(args: tuple[Any, ...]) -> bool:
    """Whether a constructor's arguments are integers, or one shape, ours or PyTorch's."""
    if all(isinstance(x, int | np.integer) and not isinstance(x, bool) for x in args):
        return True
    kind = type(args[0])
    is_shape = kind is Shape or (kind.__name__ == "Size" and kind.__module__ == "torch")
    return is_shape and len(args) == 1


class Tensor(Methods):
    """An immutable array with PyTorch's operators, indexing and pure methods.

    It can be written to only while it is being made, in `fl.functionalize` or in a module's
    `__init__`.

    `Tensor(array)` wraps a `jax.Array`, and `.array` gives it back. Make others with `fl.tensor`.

    Args:
        data: an array of any library, which keeps its dtype; or a list, which becomes float32.
        *sizes: if `data` is an integer or a shape, the tensor holds zeros of that size.

    Example:
        >>> x = fl.Tensor([1, 2])
        >>> x.at[0].set(5), x
        (tensor([5., 2.]), tensor([1., 2.]))
    """

    __slots__ = ("__weakref__", "_array")
    __array_priority__ = 1000  # NumPy and JAX operands defer to our reflected operators
    _array: jax.Array
    _rebinds = True  # whether `x += y` may give the name a new tensor
    _is_var = False

    def __init__(self, data: Any = 0, *sizes: int) -> None:
        if is_size((data, *sizes)):
            data, sizes = PUBLIC["fl.zeros"].function(data, *sizes), ()
        if sizes or not (is_array(data) or isinstance(data, list | tuple)):
            raise ArgumentError(
                f"expected an array, a list or sizes, got {', '.join(map(repr, [data, *sizes]))}.",
                "use fl.tensor(value) for a number.",
                op="Tensor",
            )
        set_array(self, to_array(data, None if is_array(data) else float32))
        if OPEN and (scope := writing.scope):
            scope.share(self, data)

    @property
    def array(self) -> jax.Array:
        """The `jax.Array` inside, for use with `jax.numpy`."""
        return self._array

    @property
    def shape(self) -> Shape:
        """The size of each dimension."""
        return unchecked(self._array.shape)

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._array.dtype

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    @property
    def device(self) -> devices.device:
        """Where the tensor lives. Under `jit`, it stands for wherever the computation runs."""
        return devices.device_of(self._array)

    @property
    def is_cuda(self) -> bool:
        """Whether it is on an NVIDIA GPU."""
        return self.device.type == "cuda"

    @property
    def is_cpu(self) -> bool:
        """Whether it is on a CPU."""
        return self.device.type == "cpu"

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self.numel() * self.itemsize

    @property
    def requires_grad(self) -> bool:
        """True only for a Var that is not frozen. Transforms differentiate any float tensor."""
        return False

    @property
    def data(self) -> Tensor:
        """The same values, as a constant to every transform."""
        return lost.taken_from(self.detach(), lost.DATA)

    @property
    def at(self) -> At:
        """Pure indexed updates: `x.at[i].set(v)` is the copy of `x` that `x[i] = v` would make."""
        return At(self)

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one dimension."""
        return self.shape if dim is None else self.shape.size(dim)

    def dim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    def numel(self) -> int:
        """The number of elements."""
        return self._array.size

    def element_size(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    def is_floating_point(self) -> bool:
        """Whether the dtype is a real floating one."""
        return CATEGORIES.get(self.dtype) == Category.FLOATING

    def is_complex(self) -> bool:
        """Whether the dtype is complex."""
        return CATEGORIES.get(self.dtype) == Category.COMPLEX

    def is_contiguous(self, memory_format: str = formats.contiguous_format) -> bool:
        """True, except for channels last, and for a strided view under `fl.functionalize`."""
        if memory_format in (formats.channels_last, formats.channels_last_3d):
            return False
        return writing.scope is None or bool(writing.scope.is_contiguous(self))

    ndimension, nelement = dim, numel

    def item(self) -> Any:
        """The one element, as a Python number."""
        return self._only_value("item")

    def tolist(self) -> Any:
        """The values, as nested lists of Python numbers."""
        return host_value(self, "tolist").tolist()

    def numpy(self, *, force: bool = False) -> np.ndarray:
        """A NumPy copy. Under `grad` it needs `force`, since NumPy would drop the gradient."""
        value = host_value(self, "numpy")
        if not force and is_inexact(self.dtype) and carries_gradient(self._array):
            raise TransformError(
                "converting to NumPy would silently drop the gradient.",
                "use x.array with jax.numpy to keep it, or x.detach().numpy() to drop it.",
                op="numpy",
            )
        values = value.copy()
        if OPEN and (scope := writing.scope) and scope.is_functional:
            scope.export(self, values)
        return values

    def _only_value(self, op: str) -> Any:
        if self.numel() != 1:
            hint = "reduce it first, with x.any(), x.all() or x.sum()."
            raise ShapeError(f"needs one element, but the shape is {self.shape}.", hint, op=op)
        return host_value(self, op).item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        hint = (
            "give JAX's functions x.array, and wrap an optax optimiser in fl.optimizer. "
            "For NumPy's, read the tensor outside the transformed function."
        )
        value = host_value(self, "numpy", hint)
        value = self.numpy() if isinstance(self._array, Tracer) or writing.scope else value
        return np.asarray(value, dtype, copy=copy)

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        # NumPy would call the method of the same name, whose meaning is PyTorch's.
        def read(value: Any) -> Any:
            if not isinstance(value, Tensor):
                return value
            return value._array if func in _READ_NO_VALUES else np.asarray(value)

        args, kwargs = jax.tree.map(read, (args, kwargs), is_leaf=is_tensor)
        return inspect.unwrap(func)(*args, **kwargs)

    def __dlpack__(self, **options: Any) -> Any:
        # A consumer such as PyTorch may write to the memory, so it gets a copy unless it refuses.
        array = self._array if options.get("copy") is False else self._array.copy()
        return array.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()  # type: ignore[attr-defined]

    def __reduce__(self) -> tuple[Any, ...]:
        return Tensor, (self.numpy(),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        duplicate = jax.tree.map(copy.deepcopy, self)  # so that it outlives a donation of this one
        if OPEN and (scope := writing.scope):
            scope.own_copy(duplicate, self, memo)
        return duplicate

    def __bool__(self) -> bool:
        return bool(self._only_value("bool"))

    def __int__(self) -> int:
        return int(self._only_value("int"))

    def __float__(self) -> float:
        return float(self._only_value("float"))

    def __complex__(self) -> complex:
        return complex(self._only_value("complex"))

    def __index__(self) -> int:
        if is_inexact(self.dtype) or self.numel() != 1:
            raise DTypeError(f"an index must be one integer, not {self.dtype} {self.shape}.")
        return int(self._only_value("index"))

    def __len__(self) -> int:
        if not self.ndim:
            raise ArgumentError("a 0-d tensor has no length.", "use x.item().", op="len")
        return self._array.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        rows = range(len(self))
        if isinstance(self._array, Tracer):  # the rows get one gradient together, not one each
            return iter(self.unbind())
        return (self[i] for i in rows)

    def __reversed__(self) -> Tensor:
        return self.flip(0)

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return format_tensor(self._array, "tensor", [])

    def __format__(self, spec: str) -> str:
        if not spec and (self.ndim or concrete(self._array) is None):
            return str(self)
        if self.ndim:
            reason = f"the format {spec!r} needs a 0-d tensor, but the shape is {self.shape}."
            raise ArgumentError(reason, "format each number of x.tolist().", op="format")
        hint = "return it and print it outside, or use fl.print."
        return format(host_value(self, "format", hint).item(), spec)

    def __setitem__(self, index: Any, value: Any) -> None:
        if writing.scope is None:
            raise impure.immutable("x[i] = v", "x = x.at[i].set(v)", self)
        writing.scope.set_item(self, index, value)

    def __delitem__(self, index: Any) -> NoReturn:
        raise impure.immutable("del x[i]", "x = fl.cat([x[:i], x[i + 1 :]])")

    if not TYPE_CHECKING:  # type checkers should still report a misspelt method

        def __getattr__(self, name: str) -> Any:
            if name == "_array":
                return read_hidden(self)
            if name in (labels := LABELS.get(self) or ()):
                return labels[name]
            if writing.scope and (method := writing.scope.method(name)):
                return functools.partial(method, self)
            raise impure.missing_attribute(self, name)

        def __setattr__(self, name: str, value: Any) -> None:
            scope = writing.scope
            if scope and name == "data":
                scope.set_data(self, value)
            elif scope and scope.place(self) and name != "grad" and not hasattr(type(self), name):
                LABELS.set(self, (LABELS.get(self) or {}) | {name: value})
            elif not (scope and name == "requires_grad" and scope.set_trainable(self, bool(value))):
                raise impure.assignment(self, name)

        def __delattr__(self, name: str) -> NoReturn:
            raise impure.immutable(f"del x.{name}", "del x")

    __add__, __radd__, __iadd__ = operators("add", "+")
    __sub__, __rsub__, __isub__ = operators("sub", "-")
    __mul__, __rmul__, __imul__ = operators("mul", "*")
    __truediv__, __rtruediv__, __itruediv__ = operators("div", "/")
    __floordiv__, __rfloordiv__, __ifloordiv__ = operators("floor_divide", "//")
    __mod__, __rmod__, __imod__ = operators("remainder", "%")
    __pow__, __rpow__, __ipow__ = operators("pow", "**")
    __and__, __rand__, __iand__ = operators("bitwise_and", "&")
    __or__, __ror__, __ior__ = operators("bitwise_or", "|")
    __xor__, __rxor__, __ixor__ = operators("bitwise_xor", "^")
    __lshift__, __rlshift__, __ilshift__ = operators("bitwise_left_shift", "<<")
    __rshift__, __rrshift__, __irshift__ = operators("bitwise_right_shift", ">>")
    __matmul__, __rmatmul__ = operator("matmul"), operator("matmul", reflected=True)
    __rdiv__ = __rtruediv__
    __eq__, __ne__ = operator("eq"), operator("ne")  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = map(operator, ["lt", "le", "gt", "ge"])


class Var(Tensor):
    """A Tensor that marks a parameter. It holds no graph, and ops on it return Tensors.

    Args:
        data: a tensor, an array of any library, or numbers.
        requires_grad: if False it is frozen: its gradient is zero and costs no backward work.

    Example:
        >>> params = fl.Var([2.0]), fl.Var([3.0], requires_grad=False)
        >>> [g.item() for g in fl.grad(lambda p: (p[0] * p[1]).sum())(params)]
        [3.0, 0.0]
    """

    __slots__ = ("_requires_grad",)
    _requires_grad: bool
    _rebinds, _is_var = False, True

    def __init__(self, data: Any, requires_grad: bool = True) -> None:
        array = to_array(data._array if isinstance(data, Tensor) else data)
        if requires_grad and not is_inexact(array.dtype):
            raise DTypeError(
                f"only floating and complex tensors can require a gradient, not {array.dtype}.",
                "convert the data to floats, or pass requires_grad=False.",
                op="Var",
            )
        set_array(self, array)
        set_requires_grad(self, bool(requires_grad))
        if OPEN and (scope := writing.scope):
            scope.share(self, data)

    @property
    def array(self) -> jax.Array:
        frozen = self._stops_gradient and isinstance(self._array, Tracer)
        return jax.lax.stop_gradient(self._array) if frozen else self._array

    @property
    def _stops_gradient(self) -> bool:
        return not self._requires_grad and not (OPEN and self._was_written)

    @property
    def _was_written(self) -> bool:
        """If so, it holds values with a history of their own, until its scope ends."""
        return any(scope.was_written(self) for scope in OPEN[:1])

    @property
    def requires_grad(self) -> bool:
        return self._requires_grad

    def with_requires_grad(self, requires_grad: bool) -> Var:
        """A copy that is trainable or frozen."""
        return Var(self, requires_grad)

    def __reduce__(self) -> tuple[Any, ...]:
        return Var, (self.numpy(), self._requires_grad)

    def __repr__(self) -> str:
        return format_tensor(self._array, "Var", [f"requires_grad={self._requires_grad}"])


class At:
    """`x.at[index]`: a place in a tensor, to read or to update in a copy."""

    __slots__ = ("_index", "_tensor")

    def __init__(self, tensor: Tensor, index: Any = ...) -> None:
        self._tensor, self._index = tensor, index

    def __getitem__(self, index: Any) -> At:
        return At(self._tensor, index)

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise impure.immutable("x.at[i] = v", "x = x.at[i].set(v)")

    def _update(self, value: Any, mode: str) -> Tensor:
        return PUBLIC["internal.at_update"].function(self._tensor, self._index, value, mode)

    def get(self) -> Tensor:
        return self._tensor[self._index]

    def set(self, value: Any) -> Tensor:
        return self._update(value, "set")

    def add(self, value: Any) -> Tensor:
        """Add `value` there. An index that repeats adds each time."""
        return self._update(value, "add")

    def multiply(self, value: Any) -> Tensor:
        return self._update(value, "multiply")

    def min(self, value: Any) -> Tensor:
        return self._update(value, "min")

    def max(self, value: Any) -> Tensor:
        return self._update(value, "max")


_new = object.__new__
set_array: Callable[[Tensor, Any], None] = Tensor.__dict__["_array"].__set__
set_requires_grad: Callable[[Var, bool], None] = Var.__dict__["_requires_grad"].__set__


def wrap(array: Any) -> Tensor:
    """A Tensor around `array`, unchecked: JAX fills pytrees with all sorts of objects."""
    tensor = _new(Tensor)
    set_array(tensor, array)
    if OPEN and (scope := writing.scope):
        scope.own(tensor, array)
    return tensor


def unwrap(value: Any) -> Any:
    """The array in a Tensor; anything else as it is."""
    return value.array if isinstance(value, Tensor) else value


def is_tensor(obj: Any) -> bool:
    """Whether `obj` is a Tensor.

    Args:
        obj: any object. A Var is a Tensor, and a `jax.Array` is not.

    Example:
        >>> fl.is_tensor(fl.ones(2)), fl.is_tensor(fl.ones(2).array)
        (True, False)
    """
    return isinstance(obj, Tensor)


def is_donated(array: Any) -> bool:
    return isinstance(value := concrete(array), jax.Array) and value.is_deleted()


def donated_error(op: str | None) -> TransformError:
    return TransformError(
        "a tensor's memory was donated to an earlier call, so its values are gone.",
        "go on with that call's result, or donate a copy: copy.deepcopy(x).",
        op=op,
    )


def host_value(tensor: Tensor, op: str | None = None, hint: str | None = None) -> np.ndarray:
    """The tensor's values, read-only, or an error if a transform hides them."""
    if (value := concrete(tensor._array)) is not None:
        if is_donated(value):
            raise donated_error(op)
        return np.asarray(value)
    transform = tracer_name(tensor._array)
    if op == "bool":
        reason = f"Python control flow cannot depend on a value that is traced by {transform}."
        hint = "choose with fl.where(condition, a, b) or fl.cond, and loop with fl.while_loop."
    else:
        reason = f"needs the tensor's values, which are not known under {transform}."
    if op == "index":
        hint = "pass it as a Python int, index a tensor with it, or loop with fl.while_loop."
    hint = hint or "keep it a tensor, and read it outside the transformed function."
    raise TransformError(reason, hint, op=op)


# A function given to `jax.tree.map` may return a Tensor for an array, as `fl.zeros_like` does.
# The wrappers must not nest then.
def _unflatten_tensor(_: None, children: Any) -> Tensor:
    (child,) = children
    tensor = _new(Tensor)
    set_array(tensor, child._array if type(child) in _WRAPPERS else child)
    if OPEN and (scope := writing.scope):
        scope.own_rebuilt(tensor)
    return tensor


def _unflatten_var(requires_grad: bool, children: Any) -> Var:
    (child,) = children
    var = _new(Var)
    set_array(var, child._array if type(child) in _WRAPPERS else child)
    set_requires_grad(var, requires_grad)
    if OPEN and (scope := writing.scope):
        scope.own_rebuilt(var)
    return var


_WRAPPERS = (Tensor, Var)
_KEY = jax.tree_util.GetAttrKey("array")
jax.tree_util.register_pytree_with_keys(
    Tensor,
    lambda tensor: (((_KEY, tensor._array),), None),
    _unflatten_tensor,
    lambda tensor: ((tensor._array,), None),
)
jax.tree_util.register_pytree_with_keys(
    Var,
    lambda var: (((_KEY, var._array),), var._requires_grad),
    _unflatten_var,
    lambda var: ((var._array,), var._requires_grad),
)
jax.export.register_pytree_node_serialization(
    Tensor,
    serialized_name="functorch_lite.Tensor",
    serialize_auxdata=lambda _: b"\0",  # JAX cannot read empty data back
    deserialize_auxdata=lambda _: None,
)
jax.export.register_pytree_node_serialization(
    Var,
    serialized_name="functorch_lite.Var",
    serialize_auxdata=lambda requires_grad: bytes([requires_grad]),
    deserialize_auxdata=lambda data: bool(data[0]),
)
