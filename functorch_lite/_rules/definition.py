"""An op as data: what its author wrote, and that with its static arguments bound."""

import functools
import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from functorch_lite._jax import vary_alike
from functorch_lite._rules.frame import inside
from functorch_lite._rules.meshes import explicit_mesh
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.tensor import unwrap, wrap
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, ShapeError, TransformError

Arrays = Sequence[Any]
MappedDims = tuple[int | None, ...]  # for each input

# The usual reasons for `keeps_rule`.
BRANCHES = "it branches where it is smooth, or a branch that it drops has no finite slope"
DEGENERATE = "JAX's derivative fails at singular matrices or repeated values, where ours holds"
NO_JAX_RULE = "JAX has no derivative of a primitive or a loop in it"


def if_complex(*inputs: Any) -> str:
    """The reason for `keeps_rule` of an op that JAX differentiates rightly only if it is real."""
    is_complex = any(x.dtype.kind == "c" for x in inputs)
    return "JAX's complex derivative is zero, NaN or on another branch" * is_complex


class Kernel(NamedTuple):
    """A tuned replacement for a forward function, on one platform."""

    run: Callable[..., Any]
    platform: str
    sharded: bool  # whether it also suits a program that runs on several devices


@dataclass(eq=False, repr=False)
class Definition:
    """A forward function on arrays, its declared structure, and the rules attached to it.

    `docs/architecture.md` explains the fields, under the options of `define_op`.
    """

    name: str
    forward: Callable[..., Any]
    hidden: int = 0
    elementwise: bool = False
    nondifferentiable: str | None = None
    linear: str | Callable[..., str] = ""
    view: bool = False
    keeps_rule: str | Callable[..., str] = ""
    piecemeal: bool = False
    is_users: bool = False  # it may read globals, so nothing traced from it is kept
    vjp: Callable[..., Any] | None = None
    jvp: Callable[..., Any] | None = None
    batch: Callable[..., Any] | None = None
    for_jax: Callable[..., Any] | None = None
    kernels: list[Kernel] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class BoundOp:
    """A Definition with its static arguments, under any `vmap`s. It works on flat lists of arrays.

    `inputs` names the parameter of each input, and has None for an optional one that was left
    out. `mapped` has the dimensions of each `vmap`, the outermost last.
    """

    definition: Definition
    inputs: tuple[str | None, ...]
    static: dict[str, Any]
    mapped: tuple[MappedDims, ...] = ()
    result_type: Any = None  # known once it is traced: None, tuple or a named tuple

    def __post_init__(self) -> None:
        self.name = self.definition.name
        # JAX keeps the traces of a function for as long as that very object lives.
        self.forward = functools.partial(self.run, self.definition.forward)
        self.over = functools.cache(lambda dims: replace(self, mapped=(*self.mapped, dims)))

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in self.static.items())
        return self.name + f"({shown})" * bool(shown) + "".join(f" over {d}" for d in self.mapped)

    def declared(self, option: str | Callable[..., str], *inputs: Any) -> str:
        """One of the Definition's options, which may depend on the call."""
        return option(*inputs, **self.static) if callable(option) else option

    def linear_groups(self) -> Iterator[set[int]]:
        """The largest sets of inputs in which the op is declared to be jointly linear."""
        names = [name for name in self.inputs if name]
        if self.definition.view:
            yield {0}
        for group in self.declared(self.definition.linear).split(","):
            words = group.split()
            positions = {i for i, name in enumerate(names) if name in words}
            if positions:
                yield from ({i} for i in positions) if words[0] == "each" else [positions]

    def run(self, function: Callable[..., Any], *inputs: Any) -> Arrays:
        """Apply the forward function, or one that stands for it."""

        def run_one(*inputs: Any) -> Arrays:
            with inside():
                result = function(*self._with_gaps(inputs), **self.static)
            if function is self.definition.forward:
                self.result_type = type(result) if isinstance(result, tuple | list) else None
            return [_strong(unwrap(out)) for out in _as_list(result)]

        return functools.reduce(jax.vmap, self.mapped, run_one)(*inputs)

    def vjp(self, active: Sequence[int], cotangents: Arrays, outs: Arrays, inputs: Arrays) -> Any:
        """From a cotangent for each float output, the gradients of the `active` inputs."""

        def over(rule: Callable[..., Arrays], dims: MappedDims) -> Callable[..., Arrays]:
            each = jax.vmap(rule, (0, 0, list(dims)))
            return lambda *parts: unmap(each(*parts), [dims[i] for i in active])

        rule: Callable[..., Arrays] = functools.partial(self._vjp, active)
        return functools.reduce(over, self.mapped, rule)(cotangents, outs, list(inputs))

    def jvp(self, active: Sequence[int], tangents: Arrays, outs: Arrays, inputs: Arrays) -> Any:
        """From the tangents of the `active` inputs, a tangent for each float output."""

        def over(rule: Callable[..., Arrays], dims: MappedDims) -> Callable[..., Arrays]:
            return jax.vmap(rule, ([dims[i] for i in active], 0, list(dims)))

        rule: Callable[..., Arrays] = functools.partial(self._jvp, active)
        return functools.reduce(over, self.mapped, rule)(list(tangents), outs, list(inputs))

    def batch(self, is_mapped: Sequence[bool], inputs: Arrays) -> Arrays | None:
        """What the batch rule gives for inputs with their batch at axis 0; None if it declines."""
        assert self.definition.batch
        flags, tensors = self._with_gaps(is_mapped, False), self._with_gaps(list(map(wrap, inputs)))
        with inside():
            result = self.definition.batch(tuple(flags), *tensors, **self.static)
        return None if result is NotImplemented else [unwrap(y) for y in _as_list(result)]

    def like_result(self, values: Sequence[Any]) -> Any:
        if self.result_type is None:
            return values[0]
        return getattr(self.result_type, "_make", tuple)(values)

    def _with_gaps(self, values: Sequence[Any], gap: Any = None) -> list[Any]:
        """One value for each input, with `gap` for an optional one that was left out."""
        feed = iter(values)
        return [next(feed) if name else gap for name in self.inputs]

    def _call_rule(self, rule: Any, linear: Any, outs: Arrays, inputs: Arrays) -> list[Any]:
        out, tensors = self.like_result(list(map(wrap, outs))), list(map(wrap, inputs))
        with inside():
            return _as_list(rule(linear, out, *self._with_gaps(tensors), **self.static))

    def _vjp(self, active: Sequence[int], cotangents: Arrays, outs: Arrays, inputs: Arrays) -> Any:
        if self.definition.vjp is None:
            raise TransformError(
                "has no VJP rule, so it cannot be differentiated.",
                f"write one under @{self.name}.defvjp, or detach its inputs.",
                op=self.name,
            )
        run = functools.partial(self._gradients, active)
        if (mesh := explicit_mesh(inputs)) is not None:
            # JAX would ask how to shard each sum over the batch. The answer is: like the input.
            like = [jax.NamedSharding(mesh, jax.typeof(inputs[i]).sharding.spec) for i in active]
            run = jax.sharding.auto_axes(run, axes=mesh.explicit_axes, out_sharding=like)
        return run(cotangents, outs, inputs)

    def _gradients(
        self, active: Sequence[int], cotangents: Arrays, outs: Arrays, inputs: Arrays
    ) -> Arrays:
        feed = iter(cotangents)
        g = self.like_result([wrap(next(feed)) if is_inexact(y.dtype) else None for y in outs])
        grads = self._call_rule(self.definition.vjp, g, outs, inputs)
        if len(grads) != len(self.inputs):
            raise ArgumentError(
                f"its VJP rule gave {len(grads)} gradients for {len(self.inputs)} inputs.",
                "return a tuple with one for each positional argument, or None where it is zero.",
                op=self.name,
            )
        grads = [grad for grad, name in zip(grads, self.inputs) if name]
        return [self._fit_gradient(grads[i], inputs[i], i) for i in active]

    def _fit_gradient(self, grad: Any, x: Any, position: int) -> Any:
        """Undo broadcasting and promotion, so that the gradient has its input's type."""
        if grad is None:
            return jnp.zeros_like(x)
        if grad is NotImplemented:
            raise TransformError(
                f"has no derivative with respect to its input {position}.",
                "detach that input.",
                op=self.name,
            )
        grad = _strong(unwrap(grad))
        extra = grad.ndim - x.ndim
        if extra < 0 or any(n not in (1, m) for n, m in zip(x.shape, grad.shape[extra:])):
            raise ShapeError(
                f"its VJP rule gave shape {list(grad.shape)} for input {position}, "
                f"whose shape is {list(x.shape)}.",
                "return the input's shape, or one that the input broadcasts to.",
                op=self.name,
            )
        if grad.shape != x.shape:
            stretched = [extra + i for i, n in enumerate(x.shape) if n != grad.shape[extra + i]]
            grad = grad.sum((*range(extra), *stretched)).reshape(x.shape)
        return vary_alike([to_array(grad, x.dtype), x])[0]

    def _jvp(self, active: Sequence[int], tangents: Arrays, outs: Arrays, inputs: Arrays) -> Any:
        given = dict(zip(active, tangents))
        full = [given[i] if i in given else jnp.zeros_like(x) for i, x in enumerate(inputs)]
        t = self._with_gaps([wrap(tangent) for tangent in full])
        result = self._call_rule(self.definition.jvp, tuple(t) if t[1:] else t[0], outs, inputs)
        return [
            jnp.zeros_like(y) if dy is None else jnp.broadcast_to(to_array(dy, y.dtype), y.shape)
            for y, dy in zip(outs, result, strict=True)
            if is_inexact(y.dtype)
        ]


def unmap(grads: Arrays, dims: Sequence[int | None]) -> list[Any]:
    """Per-example gradients, laid out like their inputs: summed where the input is shared."""
    return [g.sum(0) if dim is None else jnp.moveaxis(g, 0, dim) for g, dim in zip(grads, dims)]


def _strong(value: Any) -> jax.Array:
    """An array that is not weakly typed."""
    array = value if isinstance(value, jax.Array) else jnp.asarray(value)
    return jax.lax.convert_element_type(array, array.dtype) if array.weak_type else array


def _as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]
