"""The two JAX primitives that make one explicit VJP rule serve every mode and order.

`op` evaluates a forward function, and is opaque: JAX can never differentiate what is inside. Its
tangent is `linear_map(saved..., tangents...)`. Transposing that calls the VJP rule as written;
evaluating it transposes the rule.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import ClosedJaxpr, Primitive, jaxpr_as_fun, unmapped_aval
from jax.interpreters import ad, batching, mlir, partial_eval

from functorch_lite._jax import with_devices
from functorch_lite._tracing import Tracer, plain
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError

Arrays = Sequence[Any]
Dims = Sequence[int | None]
# (linear arguments, outputs, inputs, the positions of the inputs that are differentiated)
Derivative = Callable[[Arrays, Arrays, Arrays, Sequence[int]], Arrays]


@dataclass(frozen=True)
class Kernel:
    """A tuned replacement for a forward function, on one platform."""

    run: Callable[..., Arrays]
    platform: str
    sharded: bool  # whether it also suits a program that runs on several devices


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """An op with its static arguments bound, as functions on flat lists of arrays."""

    name: str
    forward: Callable[..., Arrays]
    vjp: Derivative | None  # a cotangent per float output to gradients; None if they are all zero
    jvp: Derivative | None = None  # tangents to a tangent per float output
    batch: Callable[[Sequence[bool], Arrays], Arrays | None] | None = None  # mapped axes first
    kernels: tuple[Kernel, ...] = ()

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Program:
    """A forward function traced for given input types, out of sight of JAX's jaxpr walkers."""

    jaxpr: ClosedJaxpr = field(repr=False)
    tuned: bool


@dataclass(frozen=True, eq=False, repr=False)
class LinearMap:
    """An op's derivative at a point: both directions take (saved values, linear arguments)."""

    name: str
    apply: Callable[[Arrays, Arrays], Arrays]
    adjoint: Callable[[Arrays, Arrays], Arrays]
    saved: int
    out_avals: tuple[Any, ...]

    def __repr__(self) -> str:
        return self.name


op_p = Primitive("op")
linear_map_p = Primitive("linear_map")
op_p.multiple_results = linear_map_p.multiple_results = True


def zeros_of(aval: Any) -> Any:
    """Zeros of exactly this type, with its sharding and the mesh axes that it varies over."""
    return ad.instantiate_zeros(ad.Zero(aval))


def bind(rule: Rule, inputs: Arrays) -> Arrays:
    """Apply an op."""
    inputs = vary_alike(inputs)
    program = Program(_trace(rule.name, rule.forward, *inputs), not plain.value)
    return op_p.bind(*inputs, rule=rule, program=program)


def vary_alike(arrays: Arrays) -> list[Any]:
    """Under `shard_map`, make every array vary over the same mesh axes."""
    union = frozenset().union(*map(varying_axes, arrays))
    return [vary_over(union, x) for x in arrays]


def varying_axes(x: Any) -> frozenset[Any]:
    return jax.typeof(x).manual_axis_type.varying


def vary_over(axes: frozenset[Any], x: Any) -> Any:
    missing = axes - varying_axes(x)
    return lax.pcast(x, tuple(missing), to="varying") if missing else x


def _trace(name: str, function: Callable[..., Any], *args: Any) -> ClosedJaxpr:
    traced = jax.make_jaxpr(function)(*args)
    if any(isinstance(const, Tracer) for const in traced.consts):
        raise TransformError(
            "its forward function or rule closes over a traced value.",
            "pass that value as a positional argument of the op.",
            op=name,
        )
    return traced


def _on(derivative: Derivative | None, active: Sequence[int]) -> Callable[..., Arrays]:
    """A derivative rule as a function of arrays alone."""
    assert derivative
    return lambda linear, outs, inputs: derivative(linear, outs, inputs, active)


def _unmap(grads: Arrays, dims: Dims) -> list[Any]:
    """Per-example gradients, laid out like their inputs: summed where the input is shared."""
    return [g.sum(0) if dim is None else jnp.moveaxis(g, 0, dim) for g, dim in zip(grads, dims)]


# op


def _run_op(*inputs: Any, rule: Rule, program: Program) -> Arrays:
    return jaxpr_as_fun(program.jaxpr)(*inputs)


def _choose_kernel(ctx: Any, rule: Rule) -> Kernel | None:
    module = ctx.module_context
    if module.lowering_parameters.for_export:
        return None
    mesh = getattr(module.axis_context, "mesh", None)  # under shard_map
    devices = module.axis_context.num_devices if mesh is None else mesh.size
    for kernel in rule.kernels:
        if tuple(module.platforms) == (kernel.platform,) and (devices == 1 or kernel.sharded):
            return kernel
    return None


def _lower_op(ctx: Any, *inputs: Any, rule: Rule, program: Program) -> Any:
    kernel = _choose_kernel(ctx, rule) if rule.kernels and program.tuned else None
    run = kernel.run if kernel else jaxpr_as_fun(program.jaxpr)
    return mlir.lower_fun(run, multiple_results=True)(with_devices(ctx) if kernel else ctx, *inputs)


def _stage(
    name: str,
    derivatives: Sequence[tuple[Derivative, Arrays]],
    outs: Arrays,
    inputs: Arrays,
    active: Any,
) -> tuple[list[Any], list[Callable[[Arrays, Arrays], Arrays]]]:
    """Trace derivative rules, and keep only the outputs and inputs that they read."""
    primals = [*outs, *inputs]
    traces, read = [], [False] * len(primals)

    def prune(traced: ClosedJaxpr) -> tuple[Any, list[bool]]:
        linear = len(traced.in_avals) - len(primals)
        keep = [True] * len(traced.out_avals)
        jaxpr, used = partial_eval.dce_jaxpr(traced.jaxpr, keep, [True] * linear + read)
        return jaxpr, used[linear:]

    def runner(traced: ClosedJaxpr) -> Callable[[Arrays, Arrays], Arrays]:
        run = jaxpr_as_fun(ClosedJaxpr(prune(traced)[0], traced.consts))
        return lambda saved, linear: run(*linear, *saved)

    for derivative, like in derivatives:
        traces.append(_trace(name, _on(derivative, active), like, outs, inputs))
        read = prune(traces[-1])[1]
    return [x for x, used in zip(primals, read) if used], [runner(traced) for traced in traces]


def _jvp_op(inputs: Arrays, tangents: Arrays, *, rule: Rule, program: Program) -> Any:
    outs = op_p.bind(*inputs, rule=rule, program=program)
    avals = [aval.to_tangent_aval() for aval in program.jaxpr.out_avals]
    out_tangents = [ad.Zero(aval) for aval in avals]
    floats = [j for j, out in enumerate(outs) if is_inexact(out.dtype)]
    active = [
        i for i, t in enumerate(tangents) if type(t) is not ad.Zero and is_inexact(inputs[i].dtype)
    ]
    if rule.vjp is None or not floats or not active:
        return outs, out_tangents

    derivatives = [(rule.vjp, [outs[j] for j in floats])]
    derivatives += [(rule.jvp, [inputs[i] for i in active])] if rule.jvp else []
    saved, (adjoint, *given) = _stage(rule.name, derivatives, outs, inputs, active)
    out_avals = tuple(avals[j] for j in floats)

    def transposed(saved: Arrays, tangents: Arrays) -> Arrays:
        # The rule is linear in its cotangents, so its own VJP, at any point, is the op's JVP.
        zeros = list(map(zeros_of, out_avals))
        return jax.vjp(lambda cotangents: adjoint(saved, cotangents), zeros)[1](list(tangents))[0]

    apply = given[0] if given else transposed
    linear_map = LinearMap(rule.name, apply, adjoint, len(saved), out_avals)
    results = linear_map_p.bind(*saved, *(tangents[i] for i in active), map=linear_map)
    for j, result in zip(floats, results):
        out_tangents[j] = result
    return outs, out_tangents


def _vectorize(rule: Rule, dims: Dims) -> Rule:
    """The op on a batch, by `vmap` of each of its functions."""
    axes = list(dims)

    def vjp(cotangents: Arrays, outs: Arrays, inputs: Arrays, active: Sequence[int]) -> Arrays:
        each = jax.vmap(_on(rule.vjp, active), (0, 0, axes))
        return _unmap(each(cotangents, outs, list(inputs)), [dims[i] for i in active])

    def jvp(tangents: Arrays, outs: Arrays, inputs: Arrays, active: Sequence[int]) -> Arrays:
        in_axes = ([dims[i] for i in active], 0, axes)
        each = jax.vmap(_on(rule.jvp, active), in_axes)
        return each(list(tangents), outs, list(inputs))

    return Rule(
        rule.name,
        jax.vmap(rule.forward, tuple(dims)),
        vjp if rule.vjp else None,
        jvp if rule.jvp else None,
        kernels=tuple(replace(k, run=jax.vmap(k.run, tuple(dims))) for k in rule.kernels),
    )


def _batch_op(axis: Any, inputs: Arrays, dims: Dims, *, rule: Rule, program: Program) -> Any:
    if all(dim is None for dim in dims):
        outs = op_p.bind(*inputs, rule=rule, program=program)
        return outs, [None] * len(outs)
    outs = None
    with plain(not program.tuned):
        if rule.batch:
            fronted = [jnp.moveaxis(x, dim, 0) if dim else x for x, dim in zip(inputs, dims)]
            outs = rule.batch([dim is not None for dim in dims], fronted)
        if outs is None:
            outs = bind(_vectorize(rule, dims), inputs)
    return outs, [0] * len(outs)


op_p.def_impl(_run_op)
op_p.def_effectful_abstract_eval(
    lambda *_, rule, program: (program.jaxpr.out_avals, program.jaxpr.effects)
)
mlir.register_lowering(op_p, _lower_op)
ad.primitive_jvps[op_p] = _jvp_op
batching.fancy_primitive_batchers[op_p] = _batch_op


# linear_map


def _run_linear(*args: Any, map: LinearMap) -> Arrays:
    return map.apply(args[: map.saved], args[map.saved :])


def _jvp_linear(args: Arrays, tangents: Arrays, *, map: LinearMap) -> Any:
    active = [i for i, t in enumerate(tangents) if type(t) is not ad.Zero]

    def run(*values: Any) -> Arrays:
        given = dict(zip(active, values))
        return _run_linear(*(given.get(i, x) for i, x in enumerate(args)), map=map)

    return jax.jvp(run, [args[i] for i in active], [tangents[i] for i in active])


def _transpose_linear(cotangents: Arrays, *args: Any, map: LinearMap) -> Arrays:
    if all(type(c) is ad.Zero for c in cotangents):
        return [None] * len(args)
    grads = map.adjoint(args[: map.saved], [ad.instantiate_zeros(c) for c in cotangents])
    wanted = [ad.is_undefined_primal(x) for x in args[map.saved :]]
    return [None] * map.saved + [g if want else None for g, want in zip(grads, wanted)]


def _batch_linear(axis: Any, args: Arrays, dims: Dims, *, map: LinearMap) -> Any:
    if all(dim is None for dim in dims):
        return linear_map_p.bind(*args, map=map), [None] * len(map.out_avals)
    saved_dims, linear_dims = list(dims[: map.saved]), list(dims[map.saved :])

    def apply(saved: Arrays, tangents: Arrays) -> Arrays:
        each = jax.vmap(map.apply, (saved_dims, linear_dims), axis_size=axis.size)
        return each(list(saved), list(tangents))

    def adjoint(saved: Arrays, cotangents: Arrays) -> Arrays:
        each = jax.vmap(map.adjoint, (saved_dims, 0), axis_size=axis.size)
        return _unmap(each(list(saved), list(cotangents)), linear_dims)

    avals = tuple(unmapped_aval(axis.size, 0, a, axis.explicit_mesh_axis) for a in map.out_avals)
    batched = LinearMap(map.name, apply, adjoint, map.saved, avals)
    return linear_map_p.bind(*args, map=batched), [0] * len(avals)


linear_map_p.def_impl(_run_linear)
linear_map_p.def_abstract_eval(lambda *_, map: list(map.out_avals))
mlir.register_lowering(linear_map_p, mlir.lower_fun(_run_linear, multiple_results=True))
ad.primitive_jvps[linear_map_p] = _jvp_linear
ad.primitive_transposes[linear_map_p] = _transpose_linear
batching.fancy_primitive_batchers[linear_map_p] = _batch_linear
