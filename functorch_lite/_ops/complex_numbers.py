"""Taking complex numbers apart, and putting them together.

In JAX's convention, a cotangent `g` of `z` means that the loss changes by `Re(g dz)`.
"""

from __future__ import annotations

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import COMPLEX, FLOATS, Array, Tensor, composite, define_op


@define_op(elementwise=True)
def _real(z: Array) -> Array:
    return z.real


@_real.defvjp
def _(g: Tensor, out: Tensor, z: Tensor) -> Tensor:
    return g


@composite(promote="real", widen=False, places="fl property")
def real(input: Tensor) -> Tensor:
    """The real part."""
    return _real(input) if input.is_complex() else input


@define_op(promote="real", accepts=COMPLEX, elementwise=True, places="fl property")
def imag(input: Array) -> Array:
    """The imaginary part of a complex tensor."""
    return input.imag


@imag.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return _complex(jnp.zeros((), g.dtype), -g)


@define_op(elementwise=True)
def _conj(z: Array) -> Array:
    return z.conj()


@_conj.defvjp
def _(g: Tensor, out: Tensor, z: Tensor) -> Tensor:
    return _conj(g)


@composite(promote="common", widen=False, aliases="conj_physical")
def conj(input: Tensor) -> Tensor:
    """The complex conjugate."""
    return _conj(input) if input.is_complex() else input


@define_op(elementwise=True)
def _complex(real: Array, imag: Array) -> Array:
    return lax.complex(*jnp.broadcast_arrays(real, imag))


@_complex.defvjp
def _(g: Tensor, out: Tensor, real: Tensor, imag: Tensor) -> tuple[Tensor, Tensor]:
    return g.real, -g.imag


@composite(promote="same", accepts=FLOATS, elementwise=True, places="fl")
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """`real + 1j * imag`."""
    return _complex(real, imag)
