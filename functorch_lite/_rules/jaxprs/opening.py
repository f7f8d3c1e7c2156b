"""Replacing each op by its body, so that only JAX's own primitives are left."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.extend.core import jaxpr_as_fun

from functorch_lite import _jax
from functorch_lite._rules.equations import linear_map_p, op_of
from functorch_lite._rules.jaxprs.interpreter import Interpreter, rewrite
from functorch_lite._rules.no_grad import loop_result_p
from functorch_lite._rules.opaque import opaque_p
from functorch_lite._rules.primitives import push
from functorch_lite._rules.step import is_step
from functorch_lite._rules.tags import tag_p
from functorch_lite._tracing import interceptor


def run_opened(function: Callable[[list[Any]], Any], arrays: list[Any]) -> Any:
    """`function(arrays)`, computed by the bodies of its ops."""
    with interceptor(None):
        traced, shape = jax.make_jaxpr(function, return_shape=True)(arrays)
    opened, _ = _jax.pruned(rewrite(traced, _body), kept=True)
    return jax.tree.unflatten(jax.tree.structure(shape), _Folder().run(opened, arrays))


class _Folder(Interpreter[Any]):
    """Runs a jaxpr, and computes constant indices at once, so that a tool can see the sparsity."""

    def opens(self, equation: Any) -> None:
        return None

    def constant(self, aval: Any, value: Any) -> Any:
        return value

    def apply(self, equation: Any, operands: Sequence[Any]) -> Sequence[Any]:
        is_known = not equation.effects and not any(isinstance(x, _jax.Tracer) for x in operands)
        is_index = all(
            jax.dtypes.issubdtype(y.aval.dtype, np.signedinteger) or y.aval.dtype == bool
            for y in equation.outvars
        )
        with jax.core.eval_context() if is_known and is_index else nullcontext():
            return _jax.run_equation(equation, operands)


def _body(equation: Any) -> Any:
    """What replaces one of the library's equations; None for any other, and for one that stays."""
    types = [x.aval for x in equation.invars]

    def traced(function: Callable[..., Any]) -> Any:
        with equation.ctx.manager:
            return jax.make_jaxpr(function)(*types)

    if is_step(equation):
        return _jax.settings_of(equation)["jaxpr"]
    if equation.primitive is linear_map_p:
        return traced(partial(push, **equation.params))
    if equation.primitive in (opaque_p, tag_p, loop_result_p):
        return traced(lambda x: [x])
    op = op_of(equation)
    if not op or op.definition.is_users or op.declared(op.definition.keeps_rule, *types):
        return None
    body = equation.params["body"].jaxpr
    if op.definition.for_jax:
        body = traced(partial(op.run, op.definition.for_jax))
    if op.definition.nondifferentiable:
        return traced(lambda *inputs: jaxpr_as_fun(body)(*jax.lax.stop_gradient(inputs)))
    return body
