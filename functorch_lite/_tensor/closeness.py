"""`assert_close`, with PyTorch's default tolerances."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jax
import numpy as np

from functorch_lite._tensor.convert import NUMBERS, to_array
from functorch_lite._tensor.tensor import host_value, is_tensor, wrap
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError

# (rtol, atol) by the dtype of the real part. Integers and booleans must be equal.
_TOLERANCES = {
    t.bfloat16: (1.6e-2, 1e-5),
    t.float16: (1e-3, 1e-5),
    t.float32: (1.3e-6, 1e-5),
    t.float64: (1e-7, 1e-7),
}


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_dtype: bool = True,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise AssertionError unless `|actual - expected| <= atol + rtol * |expected|` everywhere.

    Each side is a tensor, an array of another library, a number, or a tree of those, such as a
    module's gradient. The default tolerances depend on the dtype. Devices are not compared.

    Args:
        actual: what was computed.
        expected: what it should be, with the same structure and shapes.
        rtol: the relative tolerance. Give it together with `atol`.
        atol: the absolute tolerance.
        equal_nan: whether NaN matches NaN.
        check_dtype: whether the dtypes must be equal.
        msg: the error's message, or a function that makes it from the default one.

    Example:
        >>> fl.testing.assert_close({"x": fl.tensor(0.1) * 3}, {"x": fl.tensor(0.3)})
    """
    if (rtol is None) != (atol is None):
        raise ArgumentError("needs both rtol and atol, or neither.", op="assert_close")
    tolerances = None if rtol is None or atol is None else (rtol, atol)

    def problems(a: Any, b: Any, path: str) -> Iterator[str]:
        left, right = _children(a), _children(b)
        where = f" at {path}" if path else ""
        if left is None and right is None:
            if problem := _difference(_on_host(a), _on_host(b), tolerances, equal_nan, check_dtype):
                yield f"Not close{where}: {problem}"
        elif left is None or right is None or left.keys() != right.keys():
            sides = ["one value" if side is None else list(side) for side in (left, right)]
            yield f"Not close{where}: the structures differ: {sides[0]} and {sides[1]}."
        else:
            for name in left:
                yield from problems(left[name], right[name], path + name)

    if message := next(problems(actual, expected, ""), None):
        raise AssertionError(msg(message) if callable(msg) else msg or message)


def _children(node: Any) -> dict[str, Any] | None:
    """The parts of a container by name; None for a leaf."""
    if isinstance(node, Mapping):
        return {f"[{key!r}]": value for key, value in node.items()}
    if isinstance(node, list | tuple):
        return {f"[{i}]": value for i, value in enumerate(node)}
    parts, _ = jax.tree.flatten_with_path(node, is_leaf=lambda x: x is not node or is_tensor(x))
    if parts and not parts[0][0]:
        return None
    return {jax.tree_util.keystr(path): value for path, value in parts}


def _on_host(value: Any) -> np.ndarray:
    if isinstance(value, (*NUMBERS, np.generic, np.ndarray)):  # these keep all their digits
        return np.asarray(value)
    return host_value(wrap(to_array(value)), "assert_close")


def _difference(
    a: np.ndarray,
    b: np.ndarray,
    tolerances: tuple[float, float] | None,
    equal_nan: bool,
    check_dtype: bool,
) -> str | None:
    if a.shape != b.shape:
        return f"the shapes differ: {list(a.shape)} and {list(b.shape)}."
    dtypes = [t.as_dtype(a.dtype), t.as_dtype(b.dtype)]
    if check_dtype and t.stored(dtypes[0]) != t.stored(dtypes[1]):
        return f"the dtypes differ: {a.dtype} and {b.dtype}."
    rtol, atol = tolerances or max(_TOLERANCES.get(t.real_type(d), (0, 0)) for d in dtypes)
    x, y = a.astype(complex), b.astype(complex)
    with np.errstate(all="ignore"):
        is_exact = not (rtol or atol or any(map(t.is_inexact, dtypes)))
        wrong = a != b if is_exact else ~np.isclose(x, y, rtol, atol, equal_nan)
        gaps = np.where(wrong, abs(x - y), -1)
    if not wrong.any():
        return None
    worst = tuple(int(i) for i in np.unravel_index(gaps.argmax(), gaps.shape))
    return (
        f"{wrong.sum()} of {wrong.size} elements differ, with rtol={rtol} and atol={atol}. "
        f"The worst is at {worst}: {a[worst]}, but expected {b[worst]}."
    )
