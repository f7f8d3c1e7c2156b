"""Control over what XLA fuses on a CPU."""

import jax
import jax.numpy as jnp
from jax import lax


def computed_once(x: jax.Array) -> jax.Array:
    """`x`, which XLA will store instead of computing again in each fusion that reads it.

    XLA repeats any chain of cheap operations, however long, and drops optimisation barriers before
    it fuses. But it never repeats a division. The barrier hides this divisor until simplification
    is over, and LLVM then removes the division by one.
    """
    return lax.div(x, lax.optimization_barrier(jnp.ones_like(x)))
