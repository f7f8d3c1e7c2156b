"""Several arrays of any shapes and dtypes as one real vector, and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun

from functorch_lite import _jax
from functorch_lite._rules.definition import Definition
from functorch_lite._rules.jaxprs.interpreter import ops_in
from functorch_lite._rules.jaxprs.reuse import Program, keyed, lift
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import RandomnessError


def to_vector(arrays: Sequence[Any], dtype: Any) -> Any:
    """The elements in order. A complex array gives its real parts and then its imaginary ones."""
    parts = [y for x in arrays for y in ((x.real, x.imag) if jnp.iscomplexobj(x) else (x,))]
    return jnp.concatenate([jnp.ravel(x).astype(dtype) for x in parts] or [jnp.zeros(0, dtype)])


def from_vector(vector: Any, types: Sequence[Any]) -> list[Any]:
    """The arrays of these types that the vector starts with."""
    arrays, start = [], 0
    for aval in types:
        array = vector[start : (start := start + aval.size)]
        if aval.dtype.kind == "c":
            array = array + 1j * vector[start : (start := start + aval.size)]
        arrays.append(_jax.convert(aval.dtype, aval.weak_type, array.reshape(aval.shape)))
    return arrays


@dataclass(frozen=True, repr=False)
class Packed:
    """A traced function of one array, which takes what it closed over as two vectors.

    It can be an op's static argument. It equals any other that computes the same.
    """

    program: Program
    users_ops: tuple[Definition, ...]  # whose rules the program's key leaves out

    def __call__(self, floats: Any, integers: Any, x: Any) -> Any:
        types = self.program.jaxpr.in_avals[:-1]
        feeds = {
            kind: iter(from_vector(vector, [t for t in types if is_inexact(t.dtype) == kind]))
            for kind, vector in [(True, floats), (False, integers)]
        }
        constants = [next(feeds[is_inexact(aval.dtype)]) for aval in types]
        return jaxpr_as_fun(self.program.jaxpr)(*constants, x)[0]


def packed(function: Callable[[Any], Any], like: Any) -> tuple[Packed, list[Any], list[Any]]:
    """`function` for an argument of this type, and the float and integer arrays that it reads."""
    jaxpr, constants = lift(jax.make_jaxpr(function)(like))
    if any(jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key) for x in jaxpr.in_avals):
        raise RandomnessError("the function cannot use a key.", "draw the numbers outside it.")
    arrays = [_jax.convert(t.dtype, False, x) for x, t in zip(constants, jaxpr.in_avals)]
    floats = [x for x in arrays if is_inexact(x.dtype)]
    integers = [x for x in arrays if not is_inexact(x.dtype)]
    opened = Packed(keyed(jaxpr), tuple(op for op in ops_in(jaxpr) if op.is_users))
    return opened, floats, integers
