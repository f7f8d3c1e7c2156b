"""Loads the native library for this processor, and calls its kernels."""

import ctypes
import functools
import os
import warnings
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite.errors import ArgumentError

SWITCH = "FUNCTORCH_LITE_NATIVE"
BUILDS = "baseline", "avx2", "avx512"  # a processor that runs one runs those before it
KERNELS = (
    "attention",
    "attention_backward",
    "convolution_input",
    "convolution_output",
    "convolution_weight",
    "product",
)
_DTYPES = jnp.float32, jnp.float16, jnp.bfloat16


class Library(NamedTuple):
    description: str
    prefix: str | None = None  # of its kernels' names in XLA


def _open(build: str) -> Any:
    spec = find_spec(f"{__package__}._{build}")
    return spec and ctypes.CDLL(spec.origin)


def usable_builds() -> list[str]:
    """Those that were compiled and that this processor can run, the fastest last."""
    baseline = _open(BUILDS[0])
    supported = BUILDS[: baseline.fl_supported_builds()] if baseline else ()
    return [build for build in supported if _open(build)]


def register(build: str, code: ctypes.CDLL) -> Library:
    prefix = f"functorch_lite_{build}_"
    jax.devices()  # or JAX would register them as it starts, where a refusal stops it
    try:
        for kernel in KERNELS:
            handler = jax.ffi.pycapsule(getattr(code, f"fl_{kernel}"))
            jax.ffi.register_ffi_target(prefix + kernel, handler, platform="cpu")
    except jax.errors.JaxRuntimeError as error:  # XLA keeps an old interface for only a year
        reason = f"off, since JAX {jax.__version__} refuses them: {error}"
        warnings.warn(f"functorch_lite's native kernels are {reason}", stacklevel=2)
        return Library(reason)
    return Library(build, prefix)


@functools.cache
def load() -> Library:
    wanted = os.environ.get(SWITCH) or "1"
    if wanted == "0":
        return Library(f"off, by {SWITCH}=0")
    usable = usable_builds()
    if wanted not in ("1", *usable):
        choices = ", ".join(["0", "1", *usable])
        raise ArgumentError(f"{SWITCH} is {wanted!r}, but here it must be one of {choices}.")
    if not usable:
        return Library("not built, since the install found no working C++ compiler")
    build = usable[-1] if wanted == "1" else wanted
    return register(build, _open(build))


def takes(*operands: Any) -> bool:
    """Whether there is a library, and the operands have elements and fit in float32."""
    return all(x.dtype in _DTYPES and x.size for x in operands) and load().prefix is not None


def call(
    kernel: str,
    operands: Sequence[jax.Array],
    results: Sequence[Any],
    sizes: Iterable[int],
    scale: float = 1.0,
) -> Sequence[jax.Array]:
    """Run a kernel. Floats are widened to float32, and a result that is only a shape is one too."""
    wide = [x.astype(jnp.float32) if x.dtype in _DTYPES else x for x in operands]
    types = [jax.ShapeDtypeStruct(y, jnp.float32) if isinstance(y, tuple) else y for y in results]
    run = jax.ffi.ffi_call(f"{load().prefix}{kernel}", types, vmap_method="sequential")
    return run(*wide, sizes=np.array(list(sizes), np.int64), scale=np.float32(scale))


class Axis(NamedTuple):
    """An axis of several arrays. Its stride is 0 in one that lacks it."""

    size: int
    strides: tuple[int, ...]


def strides_of(shape: Sequence[int]) -> list[int]:
    """In elements. An axis of size 1 has 0, so that it broadcasts."""
    return [int(np.prod(shape[i + 1 :])) * (size > 1) for i, size in enumerate(shape)]


def merged(axes: Iterable[Axis]) -> list[Axis]:
    """Without those of size 1, and with neighbours joined wherever every array allows it."""
    kept: list[Axis] = []
    for axis in (axis for axis in axes if axis.size > 1):
        if kept and kept[-1].strides == tuple(axis.size * step for step in axis.strides):
            axis = Axis(kept.pop().size * axis.size, axis.strides)
        kept.append(axis)
    return kept


def listed(axes: Sequence[Axis]) -> list[int]:
    """As `Axes` in matrix.h reads them."""
    by_array = zip(*(axis.strides for axis in axes))
    return [len(axes), *(axis.size for axis in axes), *(step for each in by_array for step in each)]
