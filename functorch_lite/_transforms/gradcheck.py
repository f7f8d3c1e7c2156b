"""Checking derivatives against finite differences."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.tensor import unwrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import check_callable
from functorch_lite._transforms.crossing.point import VaryingTree
from functorch_lite.errors import ArgumentError, GradcheckError

Flat = Callable[[list[Any]], Any]  # from the float inputs to one real vector

_STEP = 1e-6
_TOLERANCE = 1e-5  # relative to the largest derivative with respect to that input
_MAX_NOISE = 1e-4  # beyond this, differences could hide a rule that is 0.1% wrong
_NEGLIGIBLE = 1e-7  # derivatives this small may be all rounding, as for a constant function
_DIRECTIONS = 24  # an input with more elements is moved in this many random directions


def gradcheck(func: Callable[..., Any], inputs: Any, *, order: int = 1) -> bool:
    """Check both modes of `func` against finite differences.

    Returns True, or raises a `GradcheckError` that names the input, the mode and the order.

    Args:
        func: a function that returns a floating tensor, or a tree with some.
        inputs: a tuple of its arguments, or one tensor. The floating tensors are converted to
            double precision, whatever JAX's x64 flag says.
        order: the highest order of derivative to check.

    Examples:
        >>> fl.gradcheck(fl.sin, fl.tensor([0.5, 2.0]))
        True
    """
    check_callable(func, "gradcheck")
    if not isinstance(order, int) or order < 1:
        raise ArgumentError(f"order must be 1 or more, not {order!r}.", op="gradcheck")
    with jax.enable_x64():
        args = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
        leaves, structure = trees.flatten(args)
        side = VaryingTree(structure.build(map(_doubled, leaves)), trees.is_trainable, "gradcheck")
        if not side.arrays:
            raise ArgumentError(
                "inputs hold no floating tensor that is not frozen.", op="gradcheck"
            )
        names = [f"inputs{path}" for path in side.template.taken(structure.paths())]

        def flat(arrays: list[Any]) -> Any:
            outs = trees.flatten(func(*side.template.fill(arrays)))[0]
            floats = [unwrap(y) for y in outs if trees.holds_floats(y)]
            if not floats:
                raise ArgumentError("the function returns no floating tensor.", op="gradcheck")
            return _real_vector(floats)

        checker = _Checker(side.arrays, names)
        functions: list[tuple[tuple[str, ...], Flat]] = [((), flat)]
        for _ in range(order):
            for modes, function in functions:
                checker.check(function, modes)
            functions = [pair for item in functions for pair in checker.derivatives(*item)]
    return True


def _doubled(leaf: Any) -> Any:
    leaf = trees.as_argument(leaf)
    if isinstance(leaf, float | complex):
        return trees.as_argument(np.array(leaf))
    if not trees.holds_floats(leaf):
        return leaf
    dtype = np.dtype("complex128" if leaf.dtype.kind == "c" else "float64")
    return trees.like(leaf, to_array(leaf, dtype))


def _real_vector(arrays: list[Any]) -> Any:
    parts = [part for x in arrays for part in ((x.real, x.imag) if x.dtype.kind == "c" else (x,))]
    return jnp.concatenate([part.ravel().astype("float64") for part in parts])


class _Checker:
    def __init__(self, point: list[Any], names: list[str]) -> None:
        self.point, self.names, self.rng = point, names, np.random.default_rng(0)

    def _noise(self, like: Any) -> np.ndarray:
        real, imaginary = self.rng.normal(size=(2, *like.shape))
        return np.asarray(real + 1j * imaginary if like.dtype.kind == "c" else real)

    def derivatives(self, modes: tuple[str, ...], function: Flat) -> Iterator[tuple[Any, Flat]]:
        """The function's derivative in each mode, as a function to check at the next order."""
        cotangent, tangents = self._noise(function(self.point)), list(map(self._noise, self.point))
        yield ("reverse", *modes), lambda x: _real_vector(jax.vjp(function, x)[1](cotangent)[0])
        yield ("forward", *modes), lambda x: jax.jvp(function, (x,), (tangents,))[1]

    def _directions(self, x: np.ndarray) -> list[np.ndarray]:
        # Steps shrink with small values and grow with huge ones, and are exact in floating point.
        size = np.where(
            (x == 0) | ~np.isfinite(x), 1, np.maximum(np.minimum(abs(x), 1), abs(x) / 1e4)
        )
        if x.size > _DIRECTIONS:
            units = [self._noise(x) for _ in range(_DIRECTIONS)]
        else:
            units = list(np.eye(x.size).reshape(x.size, *x.shape))
            units += [1j * unit for unit in units if x.dtype.kind == "c"]
        with np.errstate(invalid="ignore"):
            steps = [(x + _STEP * size * unit) - x for unit in units]
        return [np.where(np.isfinite(step), step, 0) / _STEP for step in steps]

    def check(self, function: Flat, inner_modes: tuple[str, ...]) -> None:
        value, pull = jax.vjp(function, self.point)
        finite = np.isfinite(value)  # a masked -inf has no finite difference
        if np.isnan(value).any():
            raise GradcheckError("the function gives NaN at these inputs.", op="gradcheck")
        cotangent = self._noise(value) * finite
        gradients = pull(cotangent)[0]
        for i, name in enumerate(self.names):
            if not self.point[i].size or not finite.any():
                continue

            def of_one(x: Any, i: int = i) -> Any:
                return function([*self.point[:i], jnp.asarray(x), *self.point[i + 1 :]])

            x = np.asarray(self.point[i])
            directions = self._directions(x)
            near, far = (
                np.array([_difference(of_one, x, v, h, finite) for v in directions])
                for h in (_STEP, 2 * _STEP)
            )
            noise = 4 * abs(near - far).max() + 1e-15 * abs(np.asarray(value)[finite]).max() / _STEP
            reverse = np.array([(np.asarray(gradients[i]) * v).real.sum() for v in directions])
            weights = cotangent[finite]
            spread = noise * np.linalg.norm(weights)
            _compare(name, ("reverse", *inner_modes), reverse, near @ weights, spread)
            forward = np.array([jax.jvp(of_one, (x,), (v,))[1] for v in directions])
            _compare(name, ("forward", *inner_modes), forward[:, finite], near, noise)


def _difference(f: Callable[[Any], Any], x: Any, v: Any, step: float, keep: Any) -> np.ndarray:
    return (np.asarray(f(x + step * v))[keep] - np.asarray(f(x - step * v))[keep]) / (2 * step)


def _compare(name: str, modes: tuple[str, ...], got: Any, want: Any, noise: Any) -> None:
    where = f"for {name}, in {' over '.join(modes)} mode at order {len(modes)}"
    size = abs(want).max()
    if not noise <= max(_MAX_NOISE * size, _NEGLIGIBLE):
        raise GradcheckError(
            f"finite differences are too noisy to check the derivative {where}.",
            "choose inputs away from jumps and singular points, and compute in the inputs' dtype.",
            op="gradcheck",
        )
    errors = np.nan_to_num(abs(got - want), nan=np.inf)
    if errors.max() > _TOLERANCE * size + noise:
        worst = np.unravel_index(errors.argmax(), errors.shape)
        hint = "a rule must be made of differentiable ops, and use every output's cotangent."
        raise GradcheckError(
            f"the derivative {where} is wrong: in one direction it is {got[worst]:.8g}, "
            f"but finite differences give {want[worst]:.8g}.",
            hint if modes[1:] else None,
            op="gradcheck",
        )
