"""Taking complex numbers apart, and putting them together.

In JAX's convention, a cotangent `g` of `z` means that the loss changes by `Re(g dz)`.
"""

from __future__ import annotations

import math

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.elementwise.signs import STEPS
from functorch_lite._rules import COMPLEX, FLOATS, Array, Tensor, composite, define_op
from functorch_lite.errors import ShapeError


@define_op(elementwise=True, linear="z")
def _real(z: Array) -> Array:
    return z.real


@_real.defvjp
def _real_vjp(g: Tensor, out: Tensor, z: Tensor) -> Tensor:
    return g


@composite(promote="real", widen=False, places="fl property")
def real(input: Tensor) -> Tensor:
    """The real part."""
    return _real(input) if input.is_complex() else input


@define_op(promote="real", accepts=COMPLEX, elementwise=True, places="fl property", linear="input")
def imag(input: Array) -> Array:
    """The imaginary part of a complex tensor."""
    return input.imag


@imag.defvjp
def imag_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return _complex(jnp.zeros((), g.dtype), -g)


@define_op(elementwise=True, linear="z")
def _conj(z: Array) -> Array:
    return z.conj()


@_conj.defvjp
def _conj_vjp(g: Tensor, out: Tensor, z: Tensor) -> Tensor:
    return _conj(g)


@composite(promote="common", widen=False, aliases="conj_physical")
def conj(input: Tensor) -> Tensor:
    """The complex conjugate."""
    return _conj(input) if input.is_complex() else input


@define_op(elementwise=True, linear="real + imag")
def _complex(real: Array, imag: Array) -> Array:
    return lax.complex(*jnp.broadcast_arrays(real, imag))


@_complex.defvjp
def _complex_vjp(g: Tensor, out: Tensor, real: Tensor, imag: Tensor) -> tuple[Tensor, Tensor]:
    return g.real, -g.imag


@composite(promote="complex", accepts=FLOATS, elementwise=True, places="fl", tensors="both")
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """`real + 1j * imag`."""
    return _complex(real, imag)


@composite(promote="complex", accepts=FLOATS, elementwise=True, places="fl", tensors="both")
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """`abs * exp(1j * angle)`."""
    return _complex(abs * angle.cos(), abs * angle.sin())


@define_op(promote="float", elementwise=True, nondifferentiable=STEPS)
def _real_angle(x: Array) -> Array:
    return jnp.where(jnp.isnan(x), x, (x < 0).astype(x.dtype) * math.pi)


@composite()
def angle(input: Tensor) -> Tensor:
    """The argument of a complex number, in radians: pi for a negative real number."""
    return input.imag.atan2(input.real) if input.is_complex() else _real_angle(input)


@composite(promote="common", widen=False, aliases="resolve_neg")
def resolve_conj(input: Tensor) -> Tensor:
    """The same tensor: conjugates and negations are never lazy."""
    return input


@define_op(promote="real", accepts=COMPLEX, places="fl", linear="input")
def view_as_real(input: Array) -> Array:
    """The real and imaginary parts, along a new last dimension of size 2."""
    return jnp.stack([input.real, input.imag], -1)


@view_as_real.defvjp
def view_as_real_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return _conj(view_as_complex(g))


@define_op(promote="complex", accepts=FLOATS, places="fl", linear="input")
def view_as_complex(input: Array) -> Array:
    """Complex numbers, from a last dimension that holds their real and imaginary parts."""
    if input.shape[-1:] != (2,):
        raise ShapeError(
            f"the last dimension must have size 2, but the shape is {list(input.shape)}."
        )
    return lax.complex(input[..., 0], input[..., 1])


@view_as_complex.defvjp
def view_as_complex_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return view_as_real(_conj(g))
