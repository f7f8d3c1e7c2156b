"""Choosing the values that a checkpoint saves: by name, or by one of JAX's policies."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import cache
from typing import Any

import jax
from jax.ad_checkpoint import Recompute
from jax.extend.core import jaxpr_as_fun

from functorch_lite import _jax
from functorch_lite._registry import PUBLIC
from functorch_lite._rules.equations import op_p
from functorch_lite._rules.jaxprs.interpreter import equations_in
from functorch_lite._rules.tags import tag_p
from functorch_lite._tracing import interceptor
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError


def checkpointed(function: Callable[..., Any], arrays: list[Any], names: Collection[str]) -> Any:
    """`function(arrays)`, of which the backward pass keeps only the named ops' and tags' values."""
    if not names:
        return jax.checkpoint(function)(arrays)
    traced, shape = jax.make_jaxpr(function, return_shape=True)(arrays)
    if interceptor.value is None:
        _check(names, {_name_of(e.primitive, e.params) for e in equations_in(traced)} - {""})
    outs = jax.checkpoint(jaxpr_as_fun(traced), policy=_policy(frozenset(names)))(*arrays)
    return jax.tree.unflatten(jax.tree.structure(shape), outs)


@cache
def _policy(names: frozenset[str]) -> Callable[..., bool]:
    """One function for each set of names, since JAX compiles again for a new one."""
    return lambda primitive, *_, **params: _name_of(primitive, params) in names


def _name_of(primitive: Any, params: dict[str, Any]) -> str:
    return params["name"] if primitive is tag_p else (primitive is op_p and params["step"]) or ""


def _check(names: Collection[str], present: set[str]) -> None:
    """An op that the function does not call is allowed, so that one list can serve many models."""
    known = present | {declaration.name for declaration in PUBLIC.values()}
    for name in names:
        if name not in known:
            close = get_close_matches(name, present) or get_close_matches(name, known, cutoff=0.5)
            raise ArgumentError(
                f"{name!r} is neither an op nor a tag in this function.",
                f"the nearest names are {close}." if close else f"it has {sorted(present)}.",
                op="checkpoint",
            )
    if present.isdisjoint(names):
        warn(f"checkpoint saves nothing: the function has {sorted(present)}, not {sorted(names)}.")


def _is_saved(policy: Callable[..., Any], equation: Any) -> bool:
    """JAX's policies know only JAX's primitives, so they are asked about the op's body too."""
    asked = [equation, *equations_in(equation.params["body"].jaxpr)]
    answers = (policy(e.primitive, *(x.aval for x in e.invars), **e.params) for e in asked)
    return bool(equation.effects) or any(answer not in (False, Recompute) for answer in answers)


_jax.define_saving(op_p, _is_saved)
