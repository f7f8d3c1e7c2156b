"""The device's peak rate of float32 multiply-adds, and how many of them a computation holds."""

import ctypes
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._rules.jaxprs.interpreter import equations_in

# Enough independent sums to hide the latency of a multiply-add, and few enough for the registers.
_LOOP = """
#if defined(__AVX512F__)
enum { LANES = 16, SUMS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, SUMS = 12 };
#elif defined(__aarch64__)
enum { LANES = 4, SUMS = 24 };
#else
enum { LANES = 4, SUMS = 12 };
#endif
typedef float vector __attribute__((vector_size(4 * LANES)));
volatile float half = 0.5f;

long multiply_adds(long steps) {
  vector sums[SUMS], factor = (vector){0} + half;
  for (int i = 0; i < SUMS; i++) sums[i] = (vector){0} + (half + i);
  for (long step = 0; step < steps; step++) {
#pragma GCC unroll 24
    for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
  }
  volatile vector kept;
  for (int i = 0; i < SUMS; i++) kept = sums[i];
  return steps * SUMS * LANES;
}
"""
_STEPS = 10_000_000


def measure_peak(device: str) -> tuple[float, str]:
    """The most multiply-adds a second in five tries, and what ran them."""
    run, method = _contender(device)

    def rate() -> float:
        start = time.perf_counter()
        return run() / (time.perf_counter() - start)

    return max(rate() for _ in range(5)), method


@cache
def _contender(device: str) -> tuple[Callable[[], int], str]:
    """A function that multiplies and adds as fast as the device can, and returns its count."""
    if device == "cpu" and (loop := _compiled_loop()):
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        pool, work = ThreadPoolExecutor(cores), [_STEPS] * (cores or 1)
        return lambda: sum(pool.map(loop, work)), "a C loop on registers, on every core"
    side = 2048 if device == "cpu" else 8192
    x = jnp.ones((side, side), device=jax.devices(device)[0])
    return lambda: jnp.dot(x, x, precision="highest").block_until_ready().size * side, (
        "a large matrix product"
    )


def _compiled_loop() -> Callable[[int], int] | None:
    """None if there is no C compiler."""
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "peak.so"))
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC", "-xc"]
        try:
            subprocess.run(["cc", *flags, "-", "-o", library], input=_LOOP.encode(), check=True)
        except (OSError, subprocess.CalledProcessError):
            return None
        loop = ctypes.CDLL(library).multiply_adds
    loop.argtypes, loop.restype = [ctypes.c_long], ctypes.c_long
    return loop


def multiply_adds_in(function: Callable[..., Any], *arguments: Any) -> int:
    """Those of the matrix products and convolutions of a function in plain JAX, with no loops."""
    return sum(map(_multiply_adds, equations_in(jax.make_jaxpr(function)(*arguments))))


def _multiply_adds(equation: Any) -> int:
    name, params = equation.primitive.name, equation.params
    if name not in ("dot_general", "conv_general_dilated"):
        return 0
    left, right, result = (x.aval for x in [*equation.invars, *equation.outvars])
    if name == "dot_general":
        (summed, _), _ = params["dimension_numbers"]
        return result.size * math.prod(left.shape[axis] for axis in summed)
    # The input gradient of a strided convolution has zeros between its values, which do not count.
    filters = right.shape[params["dimension_numbers"].rhs_spec[0]]
    return result.size * (right.size // filters) // math.prod(params["lhs_dilation"])
