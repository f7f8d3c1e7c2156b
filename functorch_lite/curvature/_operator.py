"""What every curvature matrix offers, given its products."""

import numbers
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from functorch_lite._rules import require
from functorch_lite._tensor.convert import is_array, to_array
from functorch_lite._tensor.random_scope import next_key
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._tracing import Tracer
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.point import VaryingTree
from functorch_lite.curvature._problem import progress_bar
from functorch_lite.errors import ArgumentError, LinAlgError, ShapeError, TransformError
from functorch_lite.shapes._dims import reported_as

SIDE_BY_SIDE = 8  # how many vectors go through a batch at once
_PER_PASS = (64, SIDE_BY_SIDE)  # few sizes, since each is a program
_PASS_ELEMENTS = 2**26
_MOST_DENSE = 10_000
_FEW_ROWS = 64  # for which the whole matrix takes fewer passes than Lanczos
_HESSIAN_SAMPLES = 100


class Operator:
    """A symmetric matrix with a row for each trainable element of the parameters.

    Its vectors are trees like the parameters. Frozen leaves are ignored in a vector that it is
    given, and are zero in one that it returns. `operator @ tree` is the product.
    """

    def __init__(self, op: str, params: VaryingTree, progress: bool) -> None:
        self._op, self._params, self._progress = op, params, progress
        self._size = sum(x.size for x in params.arrays)
        self._dtype = jnp.result_type(jnp.float32, *params.arrays)
        self._epsilon = max(float(jnp.finfo(x.dtype).eps) for x in params.arrays)

    # What a subclass gives. A vector is a list with an array for each trainable leaf.

    def _times(self, vector: list[Array]) -> list[Array]:
        raise NotImplementedError

    def _times_many(self, vectors: list[Array]) -> list[Array]:
        raise NotImplementedError

    def _exact_diagonal(self) -> list[Array] | None:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, int]:
        """The number of trainable elements, twice."""
        return self._size, self._size

    def __repr__(self) -> str:
        return f"<{self._op} of {self._size} parameters>"

    def __matmul__(self, tree: Any) -> Any:
        return self._tree(self._times(self._params.read(tree, "the vector")))

    def diagonal(self, *, samples: int | None = None, key: Any = None) -> Any:
        """The diagonal, as a tree like the parameters.

        Args:
            samples: estimate it without bias from this many products with random signs. Without
                it the result is exact, except that a Hessian's is estimated from 100.
            key: a seed or a key for an estimate, in place of the random scope.
        """
        return self._tree(self._diagonal("diagonal", samples, key))

    def trace(self, *, samples: int | None = None, key: Any = None) -> Tensor:
        """The sum of the diagonal.

        Args:
            samples, key: as for `diagonal`.
        """
        return wrap(_total(self._diagonal("trace", samples, key)))

    def eigh(self, k: int) -> tuple[Tensor, Any]:
        """The `k` most positive eigenvalues in ascending order, and their unit vectors.

        The vectors are one tree like the parameters, with `k` along a new first dimension.

        Args:
            k: how many. A repeated eigenvalue counts as often as it occurs.
        """
        from functorch_lite.curvature import _krylov  # SciPy's solvers are slow to import

        self._check_rank(k)
        if self._size <= max(_FEW_ROWS, k + 1, min(2 * k, _MOST_DENSE)):
            values, columns = np.linalg.eigh(self._finite(self._dense("eigh")).astype(np.float64))
            values, vectors = values[-k:], columns.T[-k:]
        else:
            with self._iterating("eigh") as times:
                values, vectors = _krylov.largest(times, self._size, k, self._epsilon)
        return self._tensor(values), self._tree(self._split(vectors), (k,))

    def solve(
        self, tree: Any, *, damping: Any = 0.0, rtol: float | None = None, max_steps: int = 1000
    ) -> Any:
        """The `x` for which `operator @ x + damping * x` is `tree`, by conjugate gradients.

        It raises `LinAlgError` if they do not converge.

        Args:
            tree: the right-hand side, like the parameters.
            damping: what is added to the diagonal. Curvature is nearly always singular without it.
            rtol: the residual to reach, relative to `tree`: by default 1e-5 in float32, and 1e-10
                in float64. Rounding in the products can leave more, up to 3e-3 in float32.
            max_steps: the most products to take.
        """
        from functorch_lite.curvature import _krylov

        b = self._joined(self._params.read(tree, "the right-hand side"), "solve").astype(np.float64)
        shift = float(self._host(self._damping(damping, "solve"), "solve"))
        check_count(max_steps, "max_steps", f"{self._op}.solve")
        rtol = max(1e-10, self._epsilon**0.72) if rtol is None else rtol
        with self._iterating("solve") as times:
            if not (isinstance(rtol, float | np.floating) and 0 < rtol < 1):
                raise ArgumentError(f"rtol must be a number between 0 and 1, not {rtol!r}.")
            if not np.isfinite(b).all():
                raise LinAlgError("the right-hand side holds NaN or inf.")
            x = _krylov.solve(
                lambda v: times(v) + shift * v, b, float(rtol), max_steps, self._epsilon
            )
        return self._tree(self._split(x))

    def dense(self) -> Tensor:
        """The whole matrix, for at most 10,000 parameters.

        Its rows follow the trainable leaves in the order of `jax.tree.leaves`, each flattened.
        """
        if self._size > _MOST_DENSE:
            raise ShapeError(
                f"the matrix has {self._size:,} rows, and the limit is {_MOST_DENSE:,}.",
                "use its products, eigh, solve or diagonal; or freeze some of the parameters.",
                op=f"{self._op}.dense",
            )
        return self._tensor(self._dense("dense"))

    def to_scipy(self) -> Any:
        """A `scipy.sparse.linalg.LinearOperator` on flat vectors, in the order of `dense`."""
        from scipy.sparse.linalg import LinearOperator

        def times(columns: Any) -> Any:
            if np.iscomplexobj(columns):
                return times(columns.real) + 1j * times(columns.imag)
            return self._host_times(np.asarray(columns).T, "to_scipy").T

        return LinearOperator(self.shape, times, times, times, self._dtype, times)

    def spectral_density(self, *, steps: int = 100, samples: int = 8) -> tuple[Tensor, Tensor]:
        """Points that span the eigenvalues, and an estimate of their density there.

        The density integrates to 1. The probes are fixed, so the estimate repeats.

        Args:
            steps: how many passes to make. An eigenvalue is blurred over about `1.5 / steps` of
                the whole range.
            samples: how many random vectors each pass multiplies.
        """
        from functorch_lite.curvature import _krylov

        for name, count in (("steps", steps), ("samples", samples)):
            check_count(count, name, f"{self._op}.spectral_density")
        with self._iterating("spectral_density") as times:
            if self._size < 2:
                raise ShapeError("one eigenvalue has no density.", "use eigh(1).")
            points, density = _krylov.density(times, self._size, steps, samples)
        return self._tensor(points), self._tensor(density)

    def plot(self, *, steps: int = 100, samples: int = 8, ax: Any = None) -> Any:
        """A matplotlib Figure of the spectral density. It needs `functorch_lite[plot]`.

        Args:
            steps, samples: as for `spectral_density`.
            ax: the Axes to draw on, in place of a new figure.
        """
        from matplotlib import pyplot

        points, density = map(np.asarray, self.spectral_density(steps=steps, samples=samples))
        ax = ax or pyplot.subplots(figsize=(6, 3.5), layout="constrained")[1]
        ax.semilogy(points, density, label=self._op)
        ax.set(xlabel="eigenvalue", ylabel="density")
        lowest = 0.1 / (self._size * np.ptp(points))  # well under the bump of one eigenvalue
        ax.set_ylim(bottom=lowest)
        return ax.figure

    # Arguments and results

    def _check_rank(self, k: Any) -> None:
        check_count(k, "k", op := f"{self._op}.eigh")
        if k > self._size:
            raise ArgumentError(f"k is {k}, but there are only {self._size} eigenvalues.", op=op)

    def _damping(self, damping: Any, method: str) -> Array:
        with reported_as(f"{self._op}.{method}"):
            is_number = isinstance(damping, numbers.Real) or (
                is_array(damping) and not damping.shape
            )
            if not is_number:
                raise ArgumentError(f"damping must be one real number, not {damping!r}.")
            value = to_array(damping, self._dtype)
            is_valid = (value >= 0) & (value < np.inf)
            require(is_valid, ArgumentError, "damping must be finite and 0 or more, not {}.", value)
        return value

    def _tensor(self, values: Any) -> Tensor:
        return wrap(jnp.asarray(values.astype(self._dtype)))

    def _tree(self, vector: Sequence[Array], leading: tuple[int, ...] = ()) -> Any:
        params = self._params
        tree = params.derivative(x.astype(like.dtype) for x, like in zip(vector, params.arrays))
        if not leading:
            return tree
        leaves, structure = trees.flatten(tree)
        return structure.build(
            trees.like(leaf, jnp.broadcast_to(trees.array_of(leaf), (*leading, *leaf.shape)))
            if trees.holds_array(leaf) and not varies
            else leaf
            for leaf, varies in zip(leaves, params.varies)
        )

    # Flat vectors on the host

    def _host(self, array: Array, method: str) -> np.ndarray:
        if isinstance(array, Tracer):
            raise TransformError(
                "it iterates on the host, so it cannot run under jit, grad or vmap.",
                "call it outside the transform; the operator compiles its own passes.",
                op=f"{self._op}.{method}",
            )
        return np.asarray(array)

    def _split(self, flat: np.ndarray) -> list[Array]:
        leaves = self._params.arrays
        parts = np.split(flat, np.cumsum([x.size for x in leaves])[:-1], -1)
        shaped = (
            x.reshape(flat.shape[:-1] + y.shape).astype(y.dtype) for x, y in zip(parts, leaves)
        )
        return list(jax.device_put(list(shaped)))

    def _joined(
        self, vector: list[Array], method: str, leading: tuple[int, ...] = ()
    ) -> np.ndarray:
        pairs = zip(vector, self._params.arrays)
        parts = [self._host(x, method).reshape(*leading, like.size) for x, like in pairs]
        return np.concatenate([x.astype(self._dtype) for x in parts], -1)

    def _passes(self, count: int) -> Iterator[tuple[int, int]]:
        """For `count` vectors: the first of each pass, and how many the pass has room for."""
        start = 0
        while start < count:
            fitting = [n for n in _PER_PASS if n * self._size <= _PASS_ELEMENTS]
            width = next((n for n in fitting if 2 * (count - start) >= n), 1)
            yield start, width
            start += width

    def _host_times(self, rows: np.ndarray, method: str) -> np.ndarray:
        """The product with a flat vector, or with each row of a matrix."""
        if rows.ndim == 1:
            return self._joined(self._times(self._split(rows)), method)
        result = np.empty(rows.shape, self._dtype)
        for start, width in self._passes(len(rows)):
            some = rows[start : start + width]
            if width == 1:
                result[start] = self._host_times(some[0], method)
                continue
            products = self._times_many(self._split(np.pad(some, [(0, width - len(some)), (0, 0)])))
            result[start : start + width] = self._joined(products, method, (width,))[: len(some)]
        return result

    def _finite(self, products: np.ndarray) -> np.ndarray:
        if not np.isfinite(products).all():
            raise LinAlgError(
                "a product with the matrix holds NaN or inf.",
                "check that the loss and its gradient are finite on every batch, with fl.explain.",
                op=self._op,
            )
        return products

    @contextmanager
    def _iterating(self, method: str) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
        """A block with the product for an iteration, which counts its steps and refuses NaN."""

        def times(rows: np.ndarray) -> np.ndarray:
            products = self._finite(self._host_times(rows, method))
            if bar is not None:
                bar.update()
            return products.astype(np.float64)

        op = f"{self._op}.{method}"
        with progress_bar(self._progress, op, "step") as bar, reported_as(op):
            yield times

    def _in_passes(self, count: int, method: str) -> Iterator[tuple[int, int]]:
        passes = [(start, min(width, count - start)) for start, width in self._passes(count)]
        with progress_bar(self._progress, f"{self._op}.{method}", "pass", passes) as bar:
            yield from passes if bar is None else bar

    def _dense(self, method: str) -> np.ndarray:
        matrix = np.empty(self.shape, self._dtype)
        for start, count in self._in_passes(self._size, method):
            units = np.eye(count, self._size, start, self._dtype)
            matrix[start : start + count] = self._host_times(units, method)
        return matrix

    def _diagonal(self, method: str, samples: int | None, key: Any) -> list[Array]:
        if samples is None and (exact := self._exact_diagonal()) is not None:
            return exact
        samples = _HESSIAN_SAMPLES if samples is None else samples
        check_count(samples, "samples", op := f"{self._op}.{method}")
        with reported_as(op):
            rng = np.random.default_rng(self._host(jax.random.key_data(next_key(key)), method))
        total = np.zeros(self._size)
        for _, count in self._in_passes(samples, method):
            signs = rng.integers(2, size=(count, self._size), dtype=np.int8) * 2 - 1
            total += (signs * self._host_times(signs, method)).sum(0)
        return self._split(total / samples)


def check_count(value: Any, name: str, op: str) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < 1:
        raise ArgumentError(f"{name} must be an int of 1 or more, not {value!r}.", op=op)


@jax.jit
def _total(arrays: list[Array]) -> Array:
    return jnp.stack([x.sum(dtype=jnp.promote_types(x.dtype, jnp.float32)) for x in arrays]).sum()
