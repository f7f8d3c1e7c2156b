"""A function and its loss on one batch, as a traced program sees them."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.tensor import unwrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.point import Point
from functorch_lite._transforms.derivatives import check_scalar
from functorch_lite._transforms.per_example.pieces import widened
from functorch_lite.errors import DTypeError, ShapeError


class Fault(NamedTuple):
    """A mistake that only the values of a batch can show."""

    reason: str
    hint: str


class Part(NamedTuple):
    """What a program gives for one batch."""

    sums: Any  # a tree of arrays, each summed over the examples
    faults: Sequence[tuple[Fault, Array]] = ()  # and whether each was found
    form: Any = None  # static, and the same for every batch
    layout: Any = ()  # arrays that are the same for every batch


def count_examples(op: str, x: Any, y: Any) -> int:
    for leaf in [*trees.flatten(y)[0], *trees.flatten(x)[0]]:
        if is_array(leaf) and leaf.shape:
            return int(leaf.shape[0])
    reason = "a batch holds no tensor with a dimension 0 to count its examples by."
    raise ShapeError(reason, "for one batch, pass [(x, y)].", op=op)


def as_rows(outputs: Sequence[Array], examples: int) -> Array:
    """All the outputs side by side, as [examples, outputs of one], in float32 or wider."""
    return jnp.concatenate([widened(y).reshape(examples, y.size // examples) for y in outputs], 1)


class Batch:
    """Its outputs are the float arrays that `f` returns, and `rest` is all else about them."""

    def __init__(
        self, op: str, f: Callable[..., Any], loss: Callable[..., Any], params: Any, x: Any, y: Any
    ) -> None:
        self.op, self.f, self.params, self.x = op, f, params, x
        self._loss, self._y = loss, y
        self.examples = count_examples(op, x, y)
        self._point = Point(op, lambda params: f(params, x), (params,), has_aux=False)
        self.weights = self._point.inputs.arrays

    def forward(self, weights: Sequence[Array]) -> tuple[list[Array], Any]:
        outputs, rest = self._point.run(weights)
        if not outputs or any(jnp.iscomplexobj(y) for y in outputs):
            hint = "return logits or predictions; split complex ones with fl.view_as_real."
            raise DTypeError("f must return real floating-point tensors.", hint, op=self.op)
        return outputs, rest

    def total_loss(self, outputs: Sequence[Array], rest: Any) -> Array:
        """The mean loss times the number of examples."""
        value = self._loss(self._point.finish(outputs, rest)[0], self._y)
        try:
            check_scalar(self.op, value)
        except ShapeError:
            reason = f"loss must return the batch's mean, but gave the shape {list(value.shape)}."
            raise ShapeError(reason, "reduce it with .mean().", op=self.op) from None
        return widened(unwrap(value)) * self.examples

    def check_outputs(self, outputs: Sequence[Array]) -> None:
        for y in outputs:
            if y.shape[:1] != (self.examples,):
                raise ShapeError(
                    f"the batch has {self.examples} examples, but f gave an output of shape "
                    f"{list(y.shape)}.",
                    "keep the examples along dimension 0 of x, y and every output, and let loss "
                    "do any reshaping.",
                    op=self.op,
                )

    @cached_property
    def head(self) -> "Head":
        outputs, rest = self.forward(self.weights)
        self.check_outputs(outputs)
        return Head(outputs, lambda outputs: self.total_loss(outputs, rest))


class Head:
    """The total loss near the batch's outputs, which have a row for each example."""

    def __init__(self, outputs: list[Array], loss: Callable[[list[Array]], Array]) -> None:
        self.outputs, self.rows = outputs, as_rows(outputs, len(outputs[0]))
        self.epsilon = max(float(jnp.finfo(y.dtype).eps) for y in outputs)

        def loss_of_rows(rows: Array) -> Array:
            return loss([x.astype(y.dtype) for x, y in zip(self.split(rows), outputs)])

        self.gradient, self.hessian_times = jax.linearize(jax.grad(loss_of_rows), self.rows)

    def split(self, rows: Array) -> list[Array]:
        """`rows` in the shapes of the outputs."""
        ends = np.cumsum([math.prod(y.shape[1:]) for y in self.outputs])
        return [x.reshape(y.shape) for x, y in zip(jnp.split(rows, ends[:-1], 1), self.outputs)]


def tolerance(epsilon: float) -> float:
    """The relative difference that rounding does not explain."""
    return max(1e-3, 8 * epsilon)
