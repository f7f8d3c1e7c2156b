"""An op's forward function and rules as their author writes them, adapted to flat arrays."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._rules.arguments import Role, pack, unpack
from functorch_lite._rules.frame import inside
from functorch_lite._rules.primitives import Arrays, Kernel, Rule, bind, vary_alike
from functorch_lite._rules.reporting import STATIC_HINT
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.tensor import unwrap, wrap
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, ShapeError, TransformError

_CACHED_RULES = 1024  # for each op


class Definition:
    """A forward function on arrays, with the rules that `defvjp` and its kin attach."""

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        signature: inspect.Signature,
        roles: dict[str, Role],
        *,
        hidden: int,
        elementwise: bool,
        nondifferentiable: str | None,
    ) -> None:
        self.name, self.forward, self.signature, self.roles = name, forward, signature, roles
        self.hidden, self.elementwise = hidden, elementwise
        self.nondifferentiable = nondifferentiable
        self.linear: str | Callable[..., str] = ""
        self.view = False
        self.vjp: Callable[..., Any] | None = None
        self.jvp: Callable[..., Any] | None = None
        self.batch: Callable[..., Any] | None = None
        self.kernels: list[Kernel] = []
        self.specialize = functools.lru_cache(_CACHED_RULES)(functools.partial(Specialized, self))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Apply the op to promoted Tensors, and give its visible outputs."""
        result = self.with_hidden(*args, **kwargs)
        if not self.hidden:
            return result
        if not isinstance(result, tuple) or len(result) <= self.hidden:
            raise ArgumentError(f"with hidden={self.hidden}, forward must return a longer tuple.")
        visible = result[: -self.hidden]
        return visible[0] if len(visible) == 1 else visible

    def with_hidden(self, *args: Any, **kwargs: Any) -> Any:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        inputs: list[Any] = []
        static = []
        for name, value in bound.arguments.items():
            kind = self.signature.parameters[name].kind
            if kind == inspect.Parameter.VAR_KEYWORD:
                static += [_freeze(*item) for item in value.items()]
            elif self.roles[name].is_tensor:
                inputs += value if kind == inspect.Parameter.VAR_POSITIONAL else [value]
            else:
                static.append(_freeze(name, value))
        op = self.specialize(tuple(x is not None for x in inputs), tuple(static))
        outs = bind(op.rule, [to_array(x) for x in inputs if x is not None])
        return op.like_result([wrap(out) for out in outs])


def _freeze(name: str, value: Any) -> tuple[str, Any]:
    traced: list[Any] = []
    recipe = pack(value, Role(name, "static"), traced)
    if traced:
        raise TransformError(f"{name} must be static, but it is traced.", STATIC_HINT)
    return name, recipe


class Specialized:
    """A Definition for one choice of static arguments and of optional inputs."""

    def __init__(
        self, definition: Definition, present: tuple[bool, ...], static: tuple[Any, ...]
    ) -> None:
        self.definition, self.name, self.present = definition, definition.name, present
        self.static = {name: unpack(recipe, iter(())) for name, recipe in static}
        self.result_type: Any = None  # set when forward is traced: None, tuple or a named tuple
        self.rule = Rule(
            self.name,
            functools.partial(self._run, definition.forward),
            None if definition.nondifferentiable else self._vjp,
            self._jvp if definition.jvp else None,
            self._batch if definition.batch else self._align if definition.elementwise else None,
            tuple(
                Kernel(functools.partial(self._run, k.run), k.platform, k.sharded)
                for k in definition.kernels
            ),
        )

    def like_result(self, values: Sequence[Any]) -> Any:
        if self.result_type is None:
            return values[0]
        return getattr(self.result_type, "_make", tuple)(values)

    def _with_gaps(self, values: Sequence[Any], gap: Any = None) -> list[Any]:
        """One value for each input, with `gap` for an optional one that was left out."""
        feed = iter(values)
        return [next(feed) if present else gap for present in self.present]

    def _run(self, forward: Callable[..., Any], *inputs: Any) -> Arrays:
        with inside():
            result = forward(*self._with_gaps(inputs), **self.static)
        if forward is self.definition.forward:
            self.result_type = type(result) if isinstance(result, tuple | list) else None
        outs = [jnp.asarray(unwrap(out)) for out in _as_list(result)]
        return [jax.lax.convert_element_type(out, out.dtype) for out in outs]  # never weakly typed

    def _call_rule(
        self, rule: Callable[..., Any], linear: Any, outs: Arrays, inputs: Arrays
    ) -> Any:
        out = self.like_result([wrap(out) for out in outs])
        with inside():
            return rule(linear, out, *self._with_gaps([wrap(x) for x in inputs]), **self.static)

    def _vjp(
        self, cotangents: Arrays, outs: Arrays, inputs: Arrays, active: Sequence[int]
    ) -> Arrays:
        if self.definition.vjp is None:
            raise TransformError(
                "has no VJP rule, so it cannot be differentiated.",
                f"write one under @{self.name}.defvjp, or detach its inputs.",
                op=self.name,
            )
        run = functools.partial(self._gradients, active=active)
        meshes = (jax.typeof(x).sharding.mesh for x in inputs)
        if (mesh := next((mesh for mesh in meshes if mesh.explicit_axes), None)) is not None:
            # JAX would ask how to shard each sum over the batch. The answer is: like the input.
            like = [jax.NamedSharding(mesh, jax.typeof(inputs[i]).sharding.spec) for i in active]
            run = jax.sharding.auto_axes(run, axes=mesh.explicit_axes, out_sharding=like)
        return run(cotangents, outs, inputs)

    def _gradients(
        self, cotangents: Arrays, outs: Arrays, inputs: Arrays, active: Sequence[int]
    ) -> Arrays:
        assert self.definition.vjp
        feed = iter(cotangents)
        g = self.like_result([wrap(next(feed)) if is_inexact(y.dtype) else None for y in outs])
        grads = _as_list(self._call_rule(self.definition.vjp, g, outs, inputs))
        if len(grads) != len(self.present):
            raise ArgumentError(
                f"its VJP rule gave {len(grads)} gradients for {len(self.present)} inputs.",
                "return a tuple with one for each positional argument, or None where it is zero.",
                op=self.name,
            )
        grads = [grad for grad, present in zip(grads, self.present) if present]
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
        grad = jnp.asarray(unwrap(grad))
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

    def _jvp(self, tangents: Arrays, outs: Arrays, inputs: Arrays, active: Sequence[int]) -> Arrays:
        assert self.definition.jvp
        given = dict(zip(active, tangents))
        full = [given[i] if i in given else jnp.zeros_like(x) for i, x in enumerate(inputs)]
        t = self._with_gaps([wrap(tangent) for tangent in full])
        result = self._call_rule(self.definition.jvp, tuple(t) if t[1:] else t[0], outs, inputs)
        return [
            jnp.zeros_like(y) if dy is None else jnp.broadcast_to(to_array(dy, y.dtype), y.shape)
            for y, dy in zip(outs, _as_list(result), strict=True)
            if is_inexact(y.dtype)
        ]

    def _batch(self, mapped: Sequence[bool], inputs: Arrays) -> Arrays | None:
        assert self.definition.batch
        tensors = self._with_gaps([wrap(x) for x in inputs])
        with inside():
            result = self.definition.batch(
                tuple(self._with_gaps(mapped, False)), *tensors, **self.static
            )
        return None if result is NotImplemented else [unwrap(y) for y in _as_list(result)]

    def _align(self, mapped: Sequence[bool], inputs: Arrays) -> Arrays:
        """An elementwise op batches by broadcasting, once the mapped axes line up."""
        rank = max(x.ndim - is_mapped for x, is_mapped in zip(inputs, mapped))
        aligned = [
            jnp.expand_dims(x, range(1, rank + 2 - x.ndim)) if is_mapped else x
            for x, is_mapped in zip(inputs, mapped)
        ]
        return bind(self.rule, aligned)


def _as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]
