"""Reading the arguments that name dimensions and sizes."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from jax.errors import InconclusiveDimensionOperation
from jax.export import is_symbolic_dim

from functorch_lite.errors import ArgumentError, DimError, Error


def show(dims: Iterable[Any]) -> str:
    """Sizes as messages print them: `[2, 3]`."""
    return f"[{', '.join(map(str, dims))}]"


@contextmanager
def reported_as(op: str) -> Iterator[None]:
    """Name `op` in any of the library's errors raised inside."""
    try:
        yield
    except Error as error:
        error.op = op
        raise


def known_less(a: Any, b: Any) -> bool:
    """Whether `a < b` is certain. A symbolic size gets the benefit of the doubt."""
    try:
        return bool(a < b)
    except InconclusiveDimensionOperation:
        return False


def as_int(value: Any, name: str) -> int:
    """`value` as a Python int. Bools, floats and traced values are refused."""
    if type(value) is int:
        return value
    if not isinstance(value, bool):
        try:
            return operator.index(value)
        except TypeError:
            pass
    if getattr(value, "shape", None) == () and "int" in str(getattr(value, "dtype", "")):
        raise ArgumentError(
            f"{name} must be known while tracing, but it is a traced value.",
            "pass it as a Python int.",
        )
    raise ArgumentError(f"{name} must be an integer, but got {value!r}.")


def as_size(value: Any, name: str = "a size") -> Any:
    """`value` as a Python int, or unchanged if it is symbolic. It may be negative."""
    return value if type(value) is int or is_symbolic_dim(value) else as_int(value, name)


def is_sequence(value: Any) -> bool:
    """Whether `value` is several integers (a list, tuple, range or 1-D array), not one."""
    return isinstance(value, tuple | list | range) or getattr(value, "ndim", 0) == 1


def normalize_dim(dim: Any, ndim: int) -> int:
    """`dim` counted from the front. A scalar accepts 0 and -1, and gives 0."""
    dim = as_int(dim, "dim")
    count = max(ndim, 1)
    if not -count <= dim < count:
        raise DimError(
            f"dimension {dim} is out of range for {ndim} dimension{'' if ndim == 1 else 's'}: "
            f"the valid range is [{-count}, {count - 1}]."
        )
    return dim % count


def normalize_dims(dims: Any, ndim: int) -> tuple[int, ...]:
    """`dims` counted from the front, in the order given. None and `()` mean all of them."""
    if dims is None:
        return tuple(range(ndim))
    given = tuple(dims) if is_sequence(dims) else (dims,)
    if not given:
        return tuple(range(ndim))
    axes = tuple(normalize_dim(dim, ndim) for dim in given)
    if len(set(axes)) < len(axes):
        repeated = next(axis for axis in axes if axes.count(axis) > 1)
        raise DimError(f"dimension {repeated} appears more than once in {show(given)}.")
    return axes if ndim else ()


def sizes(args: Sequence[Any]) -> tuple[Any, ...]:
    """The sizes in the varargs of `f(2, 3)` or `f((2, 3))`. Negative values pass through."""
    if len(args) == 1 and is_sequence(args[0]):
        args = args[0]
    return tuple(as_size(size) for size in args)


def per_axis(value: Any, n: int, name: str) -> tuple[int, ...]:
    """The argument `name`, an int or a sequence of 1 or `n` ints, as one int for each axis."""
    given = tuple(value) if is_sequence(value) else (value,)
    if len(given) not in (1, n):
        raise ArgumentError(
            f"{name} must be one integer or one for each of {n} dimension{'' if n == 1 else 's'}, "
            f"but got {show(given)}."
        )
    values = tuple(as_size(item, name) for item in given)
    return values if len(values) == n else values * n
