"""Cotangents for each example's outputs, whose outer products add up to a matrix of the loss.

Pulling them back through the function gives that matrix's counterpart for the parameters.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from functorch_lite.curvature._batch import Batch, Fault, Head, as_rows, tolerance
from functorch_lite.errors import ShapeError

MOST_OUTPUTS = 1024  # of one example, for which the loss's Hessian is built
_FEW_OUTPUTS = 32  # for which building it is as cheap as recognising it

COUPLED_LOSS = Fault(
    "loss is not a mean of one term for each example: the examples affect each other's terms.",
    "use the products of hessian or ggn, with samples= for a diagonal or a trace.",
)
_NOT_CONVEX = Fault(
    "loss is not convex in the outputs, so no vectors have its Hessian as their covariance.",
    'move what is not convex from loss into f, or use kind="empirical".',
)
_UNKNOWN_HESSIAN = Fault(
    f"with more than {MOST_OUTPUTS} outputs for each example, the loss must be convex in each "
    "output alone, or be a cross entropy of the outputs.",
    'move any scaling or mixing of the outputs from loss into f, or use kind="empirical".',
)


class Directions(NamedTuple):
    vectors: Array  # [directions, examples, outputs]
    signs: Array  # [directions, examples]; -1 where the outer product is subtracted
    faults: list[tuple[Fault, Array]]


def empirical(batch: Batch) -> Directions:
    """The loss's gradient."""
    return _positive(batch.head.gradient[None], [couples_examples(batch.head)])


def exact(batch: Batch, hint: str, convex: bool) -> Directions:
    """The eigenvectors of the loss's Hessian, each times the root of its eigenvalue."""
    head = batch.head
    if (outputs := head.rows.shape[1]) > MOST_OUTPUTS:
        raise ShapeError(
            f"an exact result takes a backward pass for each of an example's {outputs} outputs, "
            f"and the limit is {MOST_OUTPUTS}.",
            hint,
            op=batch.op,
        )
    vectors, signs, is_not_convex = _root(head)
    if convex:
        return _positive(
            vectors * (signs > 0)[..., None], _faults(head, _NOT_CONVEX, is_not_convex)
        )
    return Directions(vectors, signs, [couples_examples(head)])


def sampled(batch: Batch, samples: int, key: Array) -> Directions:
    """Draws whose outer products add up, on average, to the loss's Hessian."""
    head, (noise_key, probe_key) = batch.head, jax.random.split(key)
    noise = jax.random.rademacher(noise_key, (samples, *head.rows.shape), head.rows.dtype)
    noise /= samples**0.5

    def from_root() -> tuple[Array, Array]:
        vectors, signs, is_not_convex = _root(head)
        weights = noise * (signs > 0).T
        return jnp.einsum("sbk,kbc->sbc", weights, vectors, precision="highest"), is_not_convex

    if head.rows.shape[1] <= _FEW_OUTPUTS:
        vectors, failed = from_root()
        return _positive(vectors, _faults(head, _NOT_CONVEX, failed))
    vectors, is_known = _from_known_form(head, noise, probe_key)
    if head.rows.shape[1] > MOST_OUTPUTS:
        return _positive(vectors, _faults(head, _UNKNOWN_HESSIAN, ~is_known))
    vectors, failed = lax.cond(is_known, lambda: (vectors, ~is_known), from_root)
    return _positive(vectors, _faults(head, _NOT_CONVEX, failed))


def _positive(vectors: Array, faults: list[tuple[Fault, Array]]) -> Directions:
    return Directions(vectors, jnp.ones(vectors.shape[:2], vectors.dtype), faults)


def _faults(head: Head, fault: Fault, is_found: Array) -> list[tuple[Fault, Array]]:
    return [couples_examples(head), (fault, is_found)]


def couples_examples(head: Head) -> tuple[Fault, Array]:
    """Whether moving the outputs of some examples changes the gradient for the others."""
    examples, outputs = head.rows.shape
    rng = np.random.default_rng(0)
    moved = rng.permutation(examples)[:, None] < examples // 2
    probe = jnp.sin(jnp.arange(examples * outputs, dtype=head.rows.dtype)).reshape(examples, -1)
    change = head.hessian_times(probe * moved)
    leak = jnp.linalg.norm(change * ~moved)
    return COUPLED_LOSS, leak > tolerance(head.epsilon) * jnp.linalg.norm(change)


def _root(head: Head) -> tuple[Array, Array, Array]:
    """Vectors and signs for the loss's Hessian, and whether it is clearly indefinite."""
    examples, outputs = head.rows.shape
    # The examples are independent, so one product gives a column of every example's Hessian.
    units = jnp.eye(outputs, dtype=head.rows.dtype)[:, None].repeat(examples, 1)
    values, vectors = jnp.linalg.eigh(jax.vmap(head.hessian_times, out_axes=1)(units))
    rounding = tolerance(head.epsilon) * values.max() + 16 * head.epsilon
    roots = vectors * jnp.sqrt(abs(values))[:, None]
    return roots.transpose(2, 0, 1), jnp.sign(values).T, values.min() < -rounding


# A Hessian too large to build is nearly always one of two forms, whose roots are known: a diagonal,
# or `w * (diag(p) - p p.T)` along one axis, where p is the softmax and w weighs each position. The
# weights are fitted to the product with one random vector, and checked on another.


class _Form(NamedTuple):
    times: Callable[[Array], Array]
    root_times: Callable[[Array], Array]
    axes: tuple[int, ...]  # along which the weight is constant


def _softmax_form(output: Array, axis: int) -> _Form:
    p = jax.nn.softmax(output, axis)

    def centred(x: Array) -> Array:
        return x - p * x.sum(axis, keepdims=True)

    return _Form(lambda v: centred(p * v), lambda z: centred(jnp.sqrt(p) * z), (axis,))


def _from_known_form(head: Head, noise: Array, key: Array) -> tuple[Array, Array]:
    probes = jax.random.rademacher(key, (2, *head.rows.shape), head.rows.dtype)
    probes *= 2 + jnp.sin(jnp.arange(probes.size, dtype=probes.dtype)).reshape(probes.shape)
    products = jax.vmap(head.hessian_times)(probes)
    stacks = map(jax.vmap(head.split), (noise, probes, products))
    draws, errors = zip(*map(_best_fit, head.split(head.rows), *stacks))
    vectors = jax.vmap(partial(as_rows, examples=len(head.rows)))(draws)
    allowed = tolerance(head.epsilon) * jnp.linalg.norm(products[1])
    return vectors, ~(jnp.linalg.norm(jnp.stack(errors)) > allowed)


def _best_fit(output: Array, noise: Array, probes: Array, products: Array) -> tuple[Array, Array]:
    """Draws for one output, from the form that misses its Hessian least; and by how much."""
    forms = [_Form(lambda v: v, lambda z: z, ())]
    forms += [_softmax_form(output, axis) for axis in range(1, output.ndim)]
    fits = []
    for form in forms:
        unit = form.times(probes[0])
        size = (unit * unit).sum(form.axes, keepdims=True)
        weight = (products[0] * unit).sum(form.axes, keepdims=True) / jnp.where(size > 0, size, 1)
        weight = jnp.maximum(weight, 0)
        error = jnp.linalg.norm(weight * form.times(probes[1]) - products[1])
        fits.append((jnp.sqrt(weight) * jax.vmap(form.root_times)(noise), error))
    draws, least = fits[0]
    for other, error in fits[1:]:
        draws, least = (
            jnp.where(error < least, other, draws),
            jnp.where(error < least, error, least),
        )
    return draws, least
