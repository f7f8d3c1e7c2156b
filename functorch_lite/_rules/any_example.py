"""A condition that all examples share, so that `vmap` leaves a branch or a loop on it whole."""

from typing import Any

from jax.extend.core import Primitive
from jax.interpreters import batching, mlir


def any_example(flag: Any) -> Any:
    """Whether a boolean scalar is true for any example of the enclosing `vmap`s."""
    return _any_example_p.bind(flag)


_any_example_p = Primitive("any_example")
_any_example_p.def_impl(lambda flag: flag)
_any_example_p.def_abstract_eval(lambda flag: flag)
mlir.register_lowering(_any_example_p, lambda ctx, flag: [flag])
batching.primitive_batchers[_any_example_p] = lambda flags, _: (any_example(flags[0].any()), None)
