"""How JAX transforms the two primitives, so that one explicit VJP rule serves every mode and order.

`op` evaluates a forward function, and is opaque: JAX can never differentiate what is inside. Its
tangent is `linear_map(saved..., tangents...)`. Transposing that calls the VJP rule as written;
evaluating it transposes the rule. Where an op is itself linear, its VJP rule is its transpose.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import compress
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun, unmapped_aval
from jax.interpreters import ad, batching, mlir

from functorch_lite._jax import lowering_target, pruned, with_devices, zeros_of
from functorch_lite._rules.definition import Arrays, BoundOp, Kernel, MappedDims, unmap
from functorch_lite._rules.equations import (
    Body,
    LinearMap,
    applied_by,
    bind,
    linear_map_p,
    op_p,
    trace,
)
from functorch_lite._rules.jaxprs.linearity import is_linear
from functorch_lite._rules.jaxprs.reuse import evaluate
from functorch_lite._tracing import plain
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError

# op


def _choose_kernels(ctx: Any, op: BoundOp) -> list[Kernel]:
    platform, devices = lowering_target(ctx) or (None, 0)
    suited = (k for k in op.definition.kernels if k.platform == platform)
    return [kernel for kernel in suited if devices == 1 or kernel.sharded]


def _run_first(kernels: Sequence[Kernel], op: BoundOp, /, *inputs: Any, **static: Any) -> Any:
    """The result of the first kernel that does not decline, or else of the forward function."""
    functions = *(kernel.run for kernel in kernels), op.definition.forward
    results = (function(*inputs, **static) for function in functions)
    return next(result for result in results if result is not NotImplemented)


def _lower_op(ctx: Any, *inputs: Any, op: BoundOp, body: Body, step: str | None) -> Any:
    run = jaxpr_as_fun(body.jaxpr)
    if op.definition.kernels and body.tuned and (kernels := _choose_kernels(ctx, op)):
        run, ctx = partial(op.run, partial(_run_first, kernels, op)), with_devices(ctx)
    return mlir.lower_fun(run, multiple_results=True)(ctx, *inputs)


def _linearize(
    op: BoundOp, outs: Arrays, inputs: Arrays, active: Sequence[int]
) -> tuple[LinearMap, list[bool]]:
    """The op's derivative in its `active` inputs, and which outputs and inputs its rules read."""
    floats = [y for y in outs if is_inexact(y.dtype)]
    point, push = [list(outs), list(inputs)], None
    read = [False] * (len(outs) + len(inputs))
    if op.definition.jvp:
        push = trace(op, partial(op.jvp, active), [inputs[i] for i in active], *point)
        read = pruned(push, [True] * len(active) + read)[1][len(active) :]
    pull = trace(op, partial(op.vjp, active), floats, *point)
    pull, used = pruned(pull, [True] * len(floats) + read)
    read = used[len(floats) :]
    push = push and pruned(push, [True] * len(active) + read)[0]
    out_avals = tuple(jax.typeof(y).to_tangent_aval() for y in floats)
    return LinearMap(op, pull, push, sum(read), out_avals), read


def _jvp_op(inputs: Arrays, tangents: Arrays, *, op: BoundOp, **params: Any) -> Any:
    outs = op_p.bind(*inputs, op=op, **params)
    out_tangents = [ad.Zero(aval.to_tangent_aval()) for aval in params["body"].jaxpr.out_avals]
    floats = [j for j, out in enumerate(outs) if is_inexact(out.dtype)]
    active = [
        i for i, t in enumerate(tangents) if type(t) is not ad.Zero and is_inexact(inputs[i].dtype)
    ]
    if floats and active and not op.definition.nondifferentiable:
        map, read = _linearize(op, outs, inputs, active)
        operands = *compress([*outs, *inputs], read), *(tangents[i] for i in active)
        for j, tangent in zip(floats, linear_map_p.bind(*operands, map=map)):
            out_tangents[j] = tangent
    return outs, out_tangents


def _transpose_op(cotangents: Arrays, *inputs: Any, op: BoundOp, **params: Any) -> Arrays:
    if all(type(c) is ad.Zero for c in cotangents):
        return [None] * len(inputs)
    active = [i for i, x in enumerate(inputs) if ad.is_undefined_primal(x)]
    point = [zeros_of(x.aval) if i in active else x for i, x in enumerate(inputs)]
    is_declared = any(group.issuperset(active) for group in op.linear_groups())
    may_be = op.definition.is_users and not op.definition.nondifferentiable
    if (is_declared or may_be) and all(is_inexact(point[i].dtype) for i in active):
        outs = op_p.bind(*point, op=op, **params)
        map, read = _linearize(op, outs, point, active)
        # A user's op declares nothing. It is linear in inputs that its slope does not depend on.
        if is_declared or not any(read[: len(outs)] + [read[len(outs) + i] for i in active]):
            live = [
                ad.instantiate_zeros(c) for c, y in zip(cotangents, outs) if is_inexact(y.dtype)
            ]
            grads = dict(zip(active, _pull(map, list(compress([*outs, *point], read)), live)))
            return [grads.get(i) for i in range(len(inputs))]
    raise TransformError(
        "cannot be transposed, since it is not linear in the values that vary here.",
        "give jax.linear_transpose and JAX's linear solvers a linear function, such as the one "
        "that fl.linearize returns. In a custom_jvp rule, apply only linear ops to tangents.",
        op=params["step"] or op.name,
    )


def _batch_op(axis: Any, inputs: Arrays, dims: MappedDims, *, op: BoundOp, **params: Any) -> Any:
    if all(dim is None for dim in dims):
        outs = op_p.bind(*inputs, op=op, **params)
        return outs, [None] * len(outs)
    outs, definition = None, op.definition
    with plain(not params["body"].tuned), applied_by(params["step"]):
        if not op.mapped and (definition.batch or definition.elementwise):
            fronted = [jnp.moveaxis(x, dim, 0) if dim else x for x, dim in zip(inputs, dims)]
            rule = op.batch if definition.batch else partial(_broadcast, op)
            outs = rule([dim is not None for dim in dims], fronted)
        if outs is None:
            outs = bind(op.over(tuple(dims)), inputs)
    return outs, [0] * len(outs)


def _broadcast(op: BoundOp, is_mapped: Sequence[bool], inputs: Arrays) -> Arrays:
    """An elementwise op batches by broadcasting, once the mapped axes line up."""
    rank = max(x.ndim - flag for x, flag in zip(inputs, is_mapped))
    aligned = [
        jnp.expand_dims(x, range(1, rank + 2 - x.ndim)) if flag else x
        for x, flag in zip(inputs, is_mapped)
    ]
    return bind(op, aligned)


def _run_op(*inputs: Any, op: BoundOp, body: Body, **_: Any) -> Arrays:
    if op.definition.piecemeal:
        return jaxpr_as_fun(body.jaxpr)(*inputs)
    return evaluate(body.jaxpr, inputs)


op_p.def_impl(_run_op)
op_p.def_effectful_abstract_eval(lambda *_, body, **__: (body.jaxpr.out_avals, body.jaxpr.effects))
mlir.register_lowering(op_p, _lower_op)
ad.primitive_jvps[op_p] = _jvp_op
ad.primitive_transposes[op_p] = _transpose_op
batching.fancy_primitive_batchers[op_p] = _batch_op


# linear_map


def _pull(map: LinearMap, saved: Arrays, cotangents: Arrays) -> Arrays:
    def over(pull: Callable[..., Arrays], level: tuple[MappedDims, Any]) -> Callable[..., Arrays]:
        dims, size = level
        each = jax.vmap(pull, (list(dims[: map.saved]), 0), axis_size=size)
        return lambda *parts: unmap(each(*parts), dims[map.saved :])

    def pull(saved: Arrays, cotangents: Arrays) -> Arrays:
        return evaluate(map.pull, [*cotangents, *saved])

    return reduce(over, map.mapped, pull)(list(saved), list(cotangents))


def push(*operands: Any, map: LinearMap) -> Arrays:
    """Evaluate a `linear_map`."""
    if not map.push and map.op.definition.is_users and not is_linear(map):
        raise TransformError(
            "its VJP rule is not linear in the cotangent, so it gives no forward mode.",
            "use reverse mode (fl.grad, fl.jacrev; for a Hessian, jacrev of jacrev), "
            f"or for an op of your own, write the forward rule under @{map.op.name}.defjvp.",
            op=map.op.name,
        )

    def over(push: Callable[..., Arrays], level: tuple[MappedDims, Any]) -> Callable[..., Arrays]:
        return jax.vmap(push, level[0], axis_size=level[1])

    def push_one(*operands: Any) -> Arrays:
        saved, tangents = operands[: map.saved], operands[map.saved :]
        if map.push:
            return evaluate(map.push, [*tangents, *saved])
        # The rule is linear in its cotangents, so its own VJP, at any point, is the op's JVP.
        zeros = [zeros_of(aval) for aval in map.pull.in_avals[: len(map.out_avals)]]
        return list(jax.vjp(lambda *g: evaluate(map.pull, [*g, *saved]), *zeros)[1](list(tangents)))

    return reduce(over, map.mapped, push_one)(*operands)


def _push_some(map: LinearMap, args: Arrays, positions: Sequence[int], *values: Any) -> Arrays:
    given = dict(zip(positions, values))
    return push(*(given.get(i, x) for i, x in enumerate(args)), map=map)


def _jvp_linear(args: Arrays, tangents: Arrays, *, map: LinearMap) -> Any:
    active = [i for i, t in enumerate(tangents) if type(t) is not ad.Zero]
    run = partial(_push_some, map, args, active)
    return jax.jvp(run, [args[i] for i in active], [tangents[i] for i in active])


def _transpose_linear(cotangents: Arrays, *args: Any, map: LinearMap) -> Arrays:
    if all(type(c) is ad.Zero for c in cotangents):
        return [None] * len(args)
    active = [i for i, x in enumerate(args) if ad.is_undefined_primal(x)]
    cotangents = [ad.instantiate_zeros(c) for c in cotangents]
    if active[0] < map.saved:  # the derivative of a product is linear in the other factor too
        run = partial(_push_some, map, args, active)
        pulled = jax.linear_transpose(run, *(args[i].aval for i in active))(cotangents)
        grads = dict(zip(active, pulled))
    else:
        grads = dict(enumerate(_pull(map, args[: map.saved], cotangents), map.saved))
    return [grads[i] if i in active else None for i in range(len(args))]


def _batch_linear(axis: Any, args: Arrays, dims: MappedDims, *, map: LinearMap) -> Any:
    if all(dim is None for dim in dims):
        return linear_map_p.bind(*args, map=map), [None] * len(map.out_avals)
    avals = tuple(unmapped_aval(axis.size, 0, a, axis.explicit_mesh_axis) for a in map.out_avals)
    batched = replace(map, out_avals=avals, mapped=(*map.mapped, (tuple(dims), axis.size)))
    return linear_map_p.bind(*args, map=batched), [0] * len(avals)


linear_map_p.def_impl(push)
linear_map_p.def_abstract_eval(lambda *_, map: list(map.out_avals))
mlir.register_lowering(linear_map_p, mlir.lower_fun(push, multiple_results=True))
ad.primitive_jvps[linear_map_p] = _jvp_linear
ad.primitive_transposes[linear_map_p] = _transpose_linear
batching.fancy_primitive_batchers[linear_map_p] = _batch_linear
