"""Switching between quick compiles and XLA's default flags, within one process.

Tests spend their time compiling, so most run with LLVM's optimisations off. That hides the wrong
numbers which those optimisations cause, so a test marked `default_flags` gets what users get.
"""

import jax
import jaxlib

# JAX has no public setting for the options of every compilation, and XLA reads XLA_FLAGS only once.
from jax._src import compiler

QUICK = {"xla_backend_optimization_level": 0, "xla_llvm_disable_expensive_passes": True}
if jaxlib.__version__.startswith("0.10."):
    QUICK["xla_cpu_use_fusion_emitters"] = False

# A barrier around an array. One around a number, as `opaque` makes, stops no fusion.
FENCE = r"optimization_barrier .*<\d+x"

default_options = compiler.get_compile_options


def quick_options(*args, **kwargs):
    options = default_options(*args, **kwargs)
    options.env_option_overrides = list((QUICK | dict(options.env_option_overrides)).items())
    return options


def use_default_flags(wanted):
    """The cache on disk has the options in its keys. Those in memory lack them, so must go."""
    chosen = default_options if wanted else quick_options
    if compiler.get_compile_options is not chosen:
        compiler.get_compile_options = chosen
        jax.clear_caches()
