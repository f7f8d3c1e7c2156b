"""The primitive that stands for a node in a jaxpr, while a function is recorded.

`node` holds an Operation. Under `vmap`, `jvp` and transposition it becomes another `node` that
holds the transformed Operation, so a recording stays in the user's terms through every transform.
"""

from collections.abc import Sequence
from typing import Any

from jax.extend.core import Primitive, unmapped_aval
from jax.interpreters import ad, batching, mlir

from functorch_lite._jax import zeros_of
from functorch_lite._recording.operations import Jvp, Mapped, NoGrad, Operation, Values, Vjp
from functorch_lite._rules.no_grad import cut_off
from functorch_lite._tracing import interceptor
from functorch_lite.dtypes._types import is_inexact

node_p = Primitive("node")
node_p.multiple_results = True


def bind_node(operation: Operation, values: Values, types: Sequence[Any], depth: int = 0) -> Any:
    """Apply an Operation whose outputs have `types`, inside `depth` blocks of `no_grad`."""
    return node_p.bind(*values, operation=operation, types=tuple(types), depth=depth)


def _run(*values: Any, operation: Operation, types: Any, depth: int) -> list[Any]:
    with interceptor(None):
        return (NoGrad(operation) if depth else operation).run(values)


def _jvp(values: Values, tangents: Values, *, operation: Operation, types: Any, depth: int) -> Any:
    outs = bind_node(operation, values, types, depth)
    out_tangents = [ad.Zero(aval.to_tangent_aval()) for aval in types]
    floats = tuple(j for j, aval in enumerate(types) if is_inexact(aval.dtype))
    active = tuple(
        i
        for i, tangent in enumerate(tangents)
        if type(tangent) is not ad.Zero
        and is_inexact(tangent.dtype)
        and operation.differentiates(i)
    )
    if floats and active:
        operands = [*(tangents[i] for i in active), *values]
        wanted = [out_tangents[j].aval for j in floats]
        for j, tangent in zip(floats, bind_node(Jvp(operation, active, floats), operands, wanted)):
            out_tangents[j] = cut_off(tangent, depth) if depth else tangent
    return outs, out_tangents


def _transpose(cotangents: Values, *values: Any, operation: Operation, **_: Any) -> list[Any]:
    linear = [i for i, value in enumerate(values) if ad.is_undefined_primal(value)]
    live = [j for j, cotangent in enumerate(cotangents) if type(cotangent) is not ad.Zero]
    if not live:
        return [None] * len(values)
    if isinstance(operation, Jvp):
        inputs, outputs = operation.inputs, operation.outputs
        rule = Vjp(
            operation.inner, tuple(inputs[i] for i in linear), tuple(outputs[j] for j in live)
        )
        primals = list(values[len(inputs) :])
    else:  # it is linear in those operands, so its VJP at zero is its transpose
        rule = Vjp(operation, tuple(linear), tuple(live))
        primals = [zeros_of(value.aval) if i in linear else value for i, value in enumerate(values)]
    types = [values[i].aval for i in linear]
    gradients = dict(
        zip(linear, bind_node(rule, [*(cotangents[j] for j in live), *primals], types))
    )
    return [gradients.get(i) for i in range(len(values))]


def _batch(
    axis: Any, values: Values, dims: Any, *, operation: Operation, types: Any, depth: int
) -> Any:
    if all(dim is None for dim in dims):
        return bind_node(operation, values, types, depth), [None] * len(types)
    batched = [unmapped_aval(axis.size, 0, aval, axis.explicit_mesh_axis) for aval in types]
    return bind_node(Mapped(operation, tuple(dims)), values, batched, depth), [0] * len(types)


node_p.def_impl(_run)
node_p.def_abstract_eval(lambda *_, types, **__: list(types))
mlir.register_lowering(node_p, mlir.lower_fun(_run, multiple_results=True))
ad.primitive_jvps[node_p] = _jvp
ad.primitive_transposes[node_p] = _transpose
batching.fancy_primitive_batchers[node_p] = _batch
