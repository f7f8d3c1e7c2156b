"""What products alone can tell about a symmetric matrix. The iterations are SciPy's.

They run on the host, since a product is a pass over a loader, which no compiled loop can make.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy.sparse import linalg

from functorch_lite.errors import LinAlgError

Times = Callable[[np.ndarray], np.ndarray]  # of a vector, or of each row of a matrix

_MOST_RESTARTS = 300
_ROUGH = 1e-3


def _operator(times: Times, size: int) -> Any:
    return linalg.LinearOperator((size, size), lambda v: times(v.ravel()), dtype=np.float64)


def solve(times: Times, b: np.ndarray, rtol: float, max_steps: int, epsilon: float) -> np.ndarray:
    """Conjugate gradients. The residual that they track can drift, so the true one is checked."""
    if not (length := np.linalg.norm(b)):
        return b

    def times_or_stop(v: np.ndarray) -> np.ndarray:
        if not np.isfinite(length := np.linalg.norm(v)):
            raise LinAlgError(
                "conjugate gradients did not converge: they met a direction with no curvature.",
                "raise damping.",
            )
        return length * times(v / length) if length else v  # late directions are tiny

    with np.errstate(all="ignore"):
        matrix = _operator(times_or_stop, len(b))
        x, unfinished = linalg.cg(matrix, b / length, rtol=rtol, maxiter=max_steps)
        residual = np.linalg.norm(times_or_stop(x) - b / length)
    rounding = min(10 * epsilon**0.5, 1e-2)
    if not residual <= (rtol if unfinished else max(2 * rtol, rounding)):
        cause = f"in {max_steps} steps" if unfinished else "at this precision"
        raise LinAlgError(
            f"conjugate gradients did not converge {cause}: the residual is {residual:.1e} of the "
            f"right-hand side, and rtol is {rtol:.1e}.",
            f"raise damping{' or max_steps' if unfinished else ', or use float64'}. For a Hessian, "
            "damping should outweigh the most negative eigenvalue.",
        )
    return np.asarray(x * length)


def _typical_size(times: Times, size: int, rng: np.random.Generator) -> float:
    """About the largest magnitude of an eigenvalue, and no more than that."""
    v = rng.standard_normal(size)
    for _ in range(3):
        if not (v := times(v / np.linalg.norm(v))).any():
            return 1.0
    return float(np.linalg.norm(v))


def _lanczos(times: Times, start: np.ndarray, k: int, tolerance: float) -> tuple[Any, Any]:
    """For a matrix of about unit size. The shift lets an eigenvalue of zero converge too."""
    shifted = _operator(lambda v: times(v) + 2 * v, len(start))
    try:
        values, vectors = linalg.eigsh(
            shifted, k, which="LA", v0=start, tol=tolerance, maxiter=_MOST_RESTARTS
        )
    except linalg.ArpackError as error:
        hint = "ask for another number of eigenvalues, so that the last is not in a tight cluster."
        raise LinAlgError(f"the Lanczos iteration failed: {error}", hint) from None
    return values - 2, vectors.T


def largest(times: Times, size: int, k: int, epsilon: float) -> tuple[np.ndarray, np.ndarray]:
    """The `k` most positive eigenvalues, ascending, and their vectors as rows."""
    rng, tolerance = np.random.default_rng(0), max(4 * epsilon, 1e-12)
    scale = _typical_size(times, size, rng)
    values, vectors = _lanczos(lambda v: times(v) / scale, rng.standard_normal(size), k, tolerance)

    def deflated(v: np.ndarray) -> np.ndarray:
        """With the eigenvalues found so far moved below them all."""
        return np.asarray(times(v) / scale - (vectors @ v * (values - values[0] + 1)) @ vectors)

    # Lanczos sees one vector of a repeated eigenvalue, and the others only by luck of rounding.
    # So look among the rest for a value that should have been found.
    for _ in range(k - 1):
        (value,), (vector,) = _lanczos(deflated, rng.standard_normal(size), 1, _ROUGH)
        if value <= values[0] + 10 * tolerance:
            break
        found = _lanczos(deflated, vector, 1, tolerance)
        values, vectors = (np.concatenate(pair) for pair in zip((values, vectors), found))
        kept = np.argsort(values)[1:]
        values, vectors = values[kept], vectors[kept]
    return values * scale, vectors


def density(times: Times, size: int, steps: int, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """The kernel polynomial method: a Chebyshev series, whose moments are traces of products."""
    rng = np.random.default_rng(0)
    scale = _typical_size(times, size, rng)
    (high,), _ = _lanczos(lambda v: times(v) / scale, rng.standard_normal(size), 1, _ROUGH)
    (low,), _ = _lanczos(lambda v: -times(v) / scale, rng.standard_normal(size), 1, _ROUGH)
    centre, radius = scale * (high - low) / 2, scale * ((high + low) / 2 + 0.05)

    probes = rng.choice([-1.0, 1.0], (samples, size))
    previous, current, moments = 0 * probes, probes, [1.0]
    for step in range(steps):
        mapped = (times(current) - centre * current) / radius
        previous, current = current, (2 if step else 1) * mapped - previous
        moments.append(2 * float((probes * current).mean()))

    # Jackson's damping makes the series a sum of positive bumps, one for each eigenvalue.
    order, angle = np.arange(steps + 1), np.pi / (steps + 2)
    damping = (steps + 2 - order) * np.cos(order * angle) + np.sin(order * angle) / np.tan(angle)
    grid = chebyshev.chebpts1(8 * steps)
    grid = grid[abs(grid) < 0.99]  # the ends hold no eigenvalue, and magnify the series' ripples
    series = chebyshev.chebval(grid, moments * damping / (steps + 2))
    return centre + radius * grid, np.maximum(series, 0) / (np.pi * radius * np.sqrt(1 - grid**2))
