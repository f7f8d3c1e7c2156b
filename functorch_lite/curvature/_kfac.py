"""KFAC: a block-diagonal matrix, each of whose blocks is the Kronecker product of two factors."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from functorch_lite._rules import require
from functorch_lite._tensor.random_scope import next_key
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._tracing import Tracer
from functorch_lite.curvature import _kronecker
from functorch_lite.curvature._batch import Part
from functorch_lite.curvature._operator import Operator, check_count
from functorch_lite.curvature._problem import Problem
from functorch_lite.errors import ArgumentError, LinAlgError
from functorch_lite.shapes._dims import reported_as

_KINDS = ("exact", "sampled", "empirical")


def kfac(
    f: Callable[..., Any],
    loss: Callable[..., Any],
    params: Any,
    batches: Iterable[Any],
    *,
    kind: str = "sampled",
    samples: int = 1,
    key: Any = None,
    max_width: int = 8192,
    progress: bool = True,
) -> "KFAC":
    """The Kronecker-factored approximation of the GGN or of the empirical Fisher, from one pass.

    A weight of any product, ungrouped convolution or embedding gets two factors, in which shared
    positions count as further examples. A bias has a block of its own. Any other parameter gets
    the diagonal of the matrix, and is listed in `diagonal_paths`. Examples must be independent.

    Args:
        f: `f(params, x)` gives the outputs for a batch.
        loss: `loss(outputs, y)` gives the batch's mean loss.
        params: a module, or any tree of tensors.
        batches: pairs `(x, y)` of any sizes, in a list or a loader.
        kind: `"exact"` approximates the GGN with a backward pass for each of an example's outputs,
            of which there may be 1,024. `"sampled"` equals that on average, from random vectors
            whose covariance is the loss's Hessian. `"empirical"` uses the loss's gradients.
        samples: how many vectors `"sampled"` draws for each example.
        key: a seed or a key for those draws, in place of the random scope.
        max_width: a factor with more rows than this keeps only its diagonal.
        progress: whether work that takes more than a few seconds shows a progress bar.

    Examples:
        >>> model, batches = nn.Linear(3, 2), [(fl.randn(8, 3), fl.randint(0, 2, (8,)))]
        >>> K = fl.curvature.kfac(lambda m, x: m(x), F.cross_entropy, model, batches, kind="exact")
        >>> (block,) = K.factors["weight"]
        >>> tuple(block.output.shape), tuple(block.input.shape)
        ((2, 2), (3, 3))
    """
    if kind not in _KINDS:
        raise ArgumentError(f"kind must be one of {_KINDS}, not {kind!r}.", op="kfac")
    check_count(samples, "samples", "kfac")
    check_count(max_width, "max_width", "kfac")
    if kind != "sampled" and samples != 1:
        reason = f"samples is {samples}, but kind={kind!r} draws nothing."
        raise ArgumentError(reason, 'use kind="sampled".', op="kfac")
    problem = Problem("kfac", f, loss, params, batches, progress)
    with reported_as("kfac"):
        key = next_key(key) if kind == "sampled" else None
    return KFAC(problem, problem.mean(_kronecker.factors, kind, samples, max_width, key=key))


class Block(NamedTuple):
    """A block of KFAC, which is `kron(output, input)`. A factor that is a vector is a diagonal.

    Attributes:
        output: the cotangents' outer products, summed over positions and averaged over examples.
        input: the inputs' outer products, averaged over both. For a bias it is 1.
        places: where the block's elements are in the flattened parameter, as [outputs, inputs].
    """

    output: Tensor
    input: Tensor
    places: Tensor


class _Leaf(NamedTuple):
    """The blocks of one parameter, which act on its elements in an order of their own."""

    pairs: list[tuple[Array, Array]]
    places: Array  # like the parameter: each element's place in that order
    order: Array  # the inverse of that


class _Spectrum(NamedTuple):
    bases: list[_Leaf]  # the factors' eigenvectors, as columns
    values: list[Array]  # for each leaf, in its blocks' order
    clearance: Array  # the least ratio of a block's eigenvalue to its rounding error


class KFAC(Operator):
    """What `kfac` returns. It holds its factors, and never reads the data again.

    `solve`, `logdet` and `sample` add `damping` to the diagonal of the whole matrix, and not to the
    factors. They and `eigh` are computed directly, from the factors' eigenvectors.
    """

    def __init__(self, problem: Problem, found: Part) -> None:
        super().__init__(problem.op, problem.params, problem.progress)
        self._leaves = list(map(_Leaf, found.sums, found.layout, _inverted(found.layout)))
        self._is_diagonal = [any(flag for flag, *_ in blocks) for blocks in found.form]
        self._known_spectrum: _Spectrum | None = None

    @property
    def diagonal_paths(self) -> list[str]:
        """The paths of the parameters that have no Kronecker form, and so a diagonal block."""
        return [names[0] for names, flag in zip(self._params.names(), self._is_diagonal) if flag]

    @property
    def factors(self) -> dict[str, list[Block]]:
        """The blocks of each trainable parameter, by its dotted path.

        Most have one. A weight that is split, as attention's packed projection is, has several.
        """
        found = (jax.tree.map(wrap, blocks) for blocks in _blocks(self._leaves))
        return {names[0]: blocks for names, blocks in zip(self._params.names(), found)}

    def _times(self, vector: list[Array]) -> list[Array]:
        return list(_times(self._leaves, vector))

    def _times_many(self, vectors: list[Array]) -> list[Array]:
        return list(jax.vmap(_times, (None, 0))(self._leaves, vectors))

    def _exact_diagonal(self) -> list[Array]:
        return list(_diagonal(self._leaves))

    def eigh(self, k: int) -> tuple[Tensor, Any]:
        """The `k` most positive eigenvalues in ascending order, and a tree of their vectors.

        Args:
            k: how many. The vectors have that many along a new first dimension.
        """
        self._check_rank(k)
        values, vectors = _largest(self._spectrum(), int(k))
        return wrap(values), self._tree(vectors, (k,))

    def solve(
        self, tree: Any, *, damping: Any = 0.0, rtol: float | None = None, max_steps: int = 1000
    ) -> Any:
        """The `x` for which `operator @ x + damping * x` is `tree`.

        Args:
            tree: the right-hand side, like the parameters.
            damping: what is added to the diagonal. A singular matrix without it is an error.
            rtol, max_steps: unused, since nothing iterates.
        """
        vector = self._params.read(tree, "the right-hand side")
        return self._tree(_solve(*self._damped(damping, "solve"), vector))

    def logdet(self, damping: Any = 0.0) -> Tensor:
        """The logarithm of the determinant.

        Args:
            damping: what is added to the diagonal. A singular matrix without it is an error.
        """
        return wrap(_logdet(*self._damped(damping, "logdet")))

    def sample(self, damping: Any = 0.0, *, samples: int | None = None, key: Any = None) -> Any:
        """A draw from the normal distribution with mean zero and this matrix as its precision.

        Args:
            damping: what is added to the diagonal. A singular matrix without it is an error.
            samples: draw this many, along a new first dimension of each leaf.
            key: a seed or a key, in place of the random scope.
        """
        if samples is not None:
            check_count(samples, "samples", "kfac.sample")
        leading = () if samples is None else (int(samples),)
        spectrum, shift = self._damped(damping, "sample")
        with reported_as("kfac.sample"):
            return self._tree(_sample(spectrum, shift, next_key(key), leading), leading)

    def _spectrum(self) -> _Spectrum:
        spectrum = self._known_spectrum or _decompose(self._leaves)
        if not isinstance(spectrum.clearance, Tracer):  # which must not outlive its transform
            self._known_spectrum = spectrum
        return spectrum

    def _damped(self, damping: Any, method: str) -> tuple[_Spectrum, Array]:
        """The damping is NaN where the matrix has no inverse and that cannot raise."""
        shift, spectrum = self._damping(damping, method), self._spectrum()
        is_regular = (shift > 0) | ((shift == 0) & (spectrum.clearance > 1))
        with reported_as(f"kfac.{method}"):
            hint = (
                "check that the loss and its gradient are finite on every batch, with fl.explain."
            )
            is_finite = ~jnp.isnan(spectrum.clearance)
            require(is_finite, LinAlgError, "the factors hold NaN or inf.", hint=hint)
            hint = "pass a positive damping, such as damping=1e-3."
            require(is_regular, LinAlgError, "the matrix is singular.", hint=hint)
        return spectrum, jnp.where(is_regular, shift, np.nan)


@jax.jit
def _inverted(permutations: list[Array]) -> list[Array]:
    def invert(places: Array) -> Array:
        numbers = jnp.arange(places.size, dtype=places.dtype)
        return jnp.zeros_like(numbers).at[places.ravel()].set(numbers, unique_indices=True)

    return list(map(invert, permutations))


def _by_block(leaf: _Leaf, flat: Array) -> list[Array]:
    """A vector in the blocks' order, as [groups, outputs, inputs] for each pair of factors."""
    shapes = [(*g.shape[:2], a.shape[1]) for g, a in leaf.pairs]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    return [x.reshape(shape) for x, shape in zip(jnp.split(flat, ends[:-1]), shapes)]


def _multiply(leaf: _Leaf, flat: Array, transposed: bool = False) -> Array:
    def on_the_left(factor: Array, x: Array) -> Array:
        if factor.ndim == 2:
            return factor[:, :, None] * x
        return jnp.matmul(factor.mT if transposed else factor, x, precision="highest")

    blocks = zip(leaf.pairs, _by_block(leaf, flat))
    return jnp.concatenate(
        [on_the_left(a, on_the_left(g, x).mT).mT.ravel() for (g, a), x in blocks]
    )


def _outer(pairs: Iterable[tuple[Array, Array]]) -> Array:
    """The diagonal of the blocks, for factors that are diagonals."""
    return jnp.concatenate([(g[:, :, None] * a[:, None]).ravel() for g, a in pairs])


@jax.jit
def _times(leaves: list[_Leaf], vector: list[Array]) -> list[Array]:
    return [_multiply(leaf, x.ravel()[leaf.order])[leaf.places] for leaf, x in zip(leaves, vector)]


@jax.jit
def _diagonal(leaves: list[_Leaf]) -> list[Array]:
    def diagonal(factor: Array) -> Array:
        return factor if factor.ndim == 2 else jnp.diagonal(factor, axis1=1, axis2=2)

    return [_outer(jax.tree.map(diagonal, leaf.pairs))[leaf.places] for leaf in leaves]


@jax.jit
def _blocks(leaves: list[_Leaf]) -> list[list[Any]]:
    """With the rows of each factor in the order that the parameter has them."""

    def ordered(factor: Array, order: Array) -> Array:
        return factor[order] if factor.ndim == 1 else factor[order][:, order]

    def block(g: Array, a: Array, index: Array) -> Block:
        rows, columns = jnp.argsort(index[:, :1].ravel()), jnp.argsort(index[:1].ravel())
        parts: Any = ordered(g, rows), ordered(a, columns), index[rows][:, columns]
        return Block(*parts)

    return [
        [
            block(*group)
            for pair, index in zip(leaf.pairs, _by_block(leaf, leaf.order))
            for group in zip(*pair, index)
        ]
        for leaf in leaves
    ]


@jax.jit
def _decompose(leaves: list[_Leaf]) -> _Spectrum:
    clearances = []

    def eigh(factor: Array) -> tuple[Array, Array]:
        is_diagonal = factor.ndim == 2
        values, vectors = (
            (factor, jnp.ones_like(factor)) if is_diagonal else jnp.linalg.eigh(factor)
        )
        values = jnp.where(jnp.isfinite(values), jnp.maximum(values, 0), np.nan)
        info = jnp.finfo(values.dtype)
        rounding = 0 if is_diagonal else 4 * info.eps * values.max(1, keepdims=True)
        clearances.append((values / (rounding + info.tiny)).min(initial=np.inf))
        return values, vectors

    bases, values = [], []
    for leaf in leaves:
        found = [(eigh(g), eigh(a)) for g, a in leaf.pairs]
        values.append(_outer((g[0], a[0]) for g, a in found))
        bases.append(leaf._replace(pairs=[(g[1], a[1]) for g, a in found]))
    has_nan = jnp.stack([jnp.isnan(x).any() for x in values]).any()
    return _Spectrum(bases, values, jnp.where(has_nan, np.nan, jnp.stack(clearances).min()))


def _from_eigenbasis(spectrum: _Spectrum, coordinates: Iterable[Array]) -> list[Array]:
    return [_multiply(basis, x)[basis.places] for basis, x in zip(spectrum.bases, coordinates)]


@jax.jit
def _solve(spectrum: _Spectrum, damping: Array, vector: list[Array]) -> list[Array]:
    coordinates = (
        _multiply(basis, x.ravel()[basis.order], transposed=True) / (values + damping)
        for basis, values, x in zip(spectrum.bases, spectrum.values, vector)
    )
    return _from_eigenbasis(spectrum, coordinates)


@jax.jit
def _logdet(spectrum: _Spectrum, damping: Array) -> Array:
    return jnp.stack([jnp.log(values + damping).sum() for values in spectrum.values]).sum()


@partial(jax.jit, static_argnums=3)
def _sample(spectrum: _Spectrum, damping: Array, key: Array, leading: tuple[int, ...]) -> Any:
    values = jnp.concatenate(spectrum.values)
    noise = jax.random.normal(key, (*leading, len(values)), values.dtype)
    rotate = partial(_from_flat_eigenbasis, spectrum)
    return (jax.vmap(rotate) if leading else rotate)(noise / jnp.sqrt(values + damping))


@partial(jax.jit, static_argnums=1)
def _largest(spectrum: _Spectrum, k: int) -> tuple[Array, list[Array]]:
    values = jnp.concatenate(spectrum.values)
    largest, places = jax.lax.top_k(values, k)
    units = jax.nn.one_hot(places[::-1], len(values), dtype=values.dtype)
    largest = jnp.where(jnp.isnan(spectrum.clearance), np.nan, largest[::-1])
    return largest, jax.vmap(partial(_from_flat_eigenbasis, spectrum))(units)


def _from_flat_eigenbasis(spectrum: _Spectrum, coordinates: Array) -> list[Array]:
    ends = np.cumsum([len(values) for values in spectrum.values])
    return _from_eigenbasis(spectrum, jnp.split(coordinates, ends[:-1]))
