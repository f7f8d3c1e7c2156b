"""The primitive that names a value. It changes nothing, and compiles to nothing."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

tag_p = Primitive("tag")


def _batch(values: Any, dims: Any, *, name: str) -> tuple[jax.Array, int]:
    return tag_p.bind(jnp.moveaxis(values[0], dims[0], 0), name=name), 0


tag_p.def_impl(lambda x, **_: x)
tag_p.def_abstract_eval(lambda x, **_: x)
mlir.register_lowering(tag_p, lambda ctx, x, **_: [x])
ad.defjvp(tag_p, lambda tangent, x, **_: tangent)  # the name stays with the value alone
ad.primitive_transposes[tag_p] = lambda cotangent, x, **_: [cotangent]
batching.primitive_batchers[tag_p] = _batch
