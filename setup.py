"""Builds the native kernels. Everything else about the package is in pyproject.toml."""

import platform
from importlib.resources import files
from pathlib import Path

from setuptools import Extension, setup

# The kernels rely on NaN and on the order of sums, so -ffast-math must never be added.
FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=fast", "-fvisibility=hidden", "-Wno-psabi"]
BUILDS: dict[str, list[str]] = {"baseline": []}
if platform.machine() == "x86_64":
    BUILDS |= {"avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mfma"]}

setup(
    ext_modules=[
        Extension(
            f"functorch_lite._kernels.native._{name}",
            ["native/library.cc"],
            depends=sorted(map(str, Path("native").glob("*.h"))),
            extra_compile_args=[*FLAGS, *flags, "-isystem", str(files("jaxlib") / "include")],
            optional=True,  # without a compiler, the package runs on its JAX formulations
            py_limited_api=True,  # it uses nothing of Python, so one wheel serves every version
        )
        for name, flags in BUILDS.items()
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
