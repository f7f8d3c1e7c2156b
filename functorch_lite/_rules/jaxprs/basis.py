"""Applying a linear program to a basis vector, without the work that its zeros make needless."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite import _jax
from functorch_lite._rules.equations import LinearMap, linear_map_p, op_of
from functorch_lite._rules.jaxprs.interpreter import Interpreter

# JAX's primitives that give zeros for zeros.
_LINEAR = {"add", "sub", "neg", "sum", "clone", "to", "expand", "reshape", "permute", "squeeze"}
_LINEAR |= {"flip", "slice", "cat", "split", "stack", "unbind"}


class _Zero(NamedTuple):
    aval: Any

    def dense(self) -> Any:
        return _jax.zeros_of(self.aval)


class _Unit(NamedTuple):
    """An array with a one at `place` if `is_there`, and zeros elsewhere."""

    aval: Any
    place: Sequence[Any]
    is_there: Any

    def dense(self) -> Any:
        is_one = _mask(self.aval.shape, dict(enumerate(self.place)), self.is_there)
        return lax.convert_element_type(is_one, self.aval.dtype)

    def reshaped(self, aval: Any) -> "_Unit":
        position = jnp.ravel_multi_index(tuple(self.place), self.aval.shape, mode="clip")
        index = [place.astype(np.int32) for place in jnp.unravel_index(position, aval.shape)]
        return _Unit(aval, index, self.is_there)


def _mask(shape: Sequence[int], places: dict[int, Any], is_there: Any) -> Any:
    """Where each of some axes has its given place."""
    mask = lax.broadcast(is_there, shape)
    for axis, place in places.items():
        mask = lax.bitwise_and(mask, lax.eq(lax.broadcasted_iota(place.dtype, shape, axis), place))
    return mask


class LinearProgram:
    """A linear function of a list of arrays, such as `jax.linearize` gives."""

    def __init__(self, function: Callable[[list[Any]], Any], arrays: Sequence[Any]) -> None:
        self._traced = jax.make_jaxpr(function)(list(arrays))
        reach = _Reach()
        reach.run(self._traced, [frozenset([i]) for i in range(len(arrays))])
        self.steps = reach.steps  # for each value, the inputs that reach it, and its size

    def basis(self, inputs: Sequence[int]) -> Any:
        """A row for each element of these inputs: the input's number, and the element's index."""
        avals = {i: self._traced.in_avals[i] for i in inputs}
        tables = []
        for i, aval in avals.items():
            table = np.zeros((aval.size, 1 + max(x.ndim for x in avals.values())), np.int32)
            table[:, 0] = i
            table[:, 1 : 1 + aval.ndim] = np.indices(aval.shape).reshape(aval.ndim, aval.size).T
            tables.append(table)
        return jnp.asarray(np.concatenate(tables))

    def column(self, inputs: Sequence[int], element: Any) -> list[Any]:
        """The result for one row of `basis(inputs)`."""
        number, *index = element
        arguments = [
            _Unit(aval, index[: aval.ndim], number == i)
            if i in inputs and aval.size
            else _Zero(aval)
            for i, aval in enumerate(self._traced.in_avals)
        ]
        return list(map(_dense, _Sparse().run(self._traced, arguments)))


class _Reach(Interpreter[frozenset[int]]):
    def __init__(self) -> None:
        self.steps: list[tuple[frozenset[int], Any]] = []

    def constant(self, aval: Any, value: Any) -> frozenset[int]:
        return frozenset()

    def apply(self, equation: Any, operands: Sequence[frozenset[int]]) -> list[frozenset[int]]:
        union = frozenset[int]().union(*operands)
        self.steps += [(union, var.aval.size) for var in equation.outvars]
        return [union] * len(equation.outvars)


class _Sparse(Interpreter[Any]):
    """Its values are arrays, zeros and units. An equation that it does not know gets arrays."""

    def constant(self, aval: Any, value: Any) -> Any:
        return value

    def apply(self, equation: Any, operands: Sequence[Any]) -> Sequence[Any]:
        if equation.primitive is linear_map_p and not equation.params["map"].op.definition.is_users:
            with equation.ctx.manager, _jax.as_made_by(equation):
                return _push(equation.params["map"], operands)
        kind, live = _jax.kind_of(equation), [x for x in operands if not isinstance(x, _Zero)]
        if kind in _LINEAR and not live:
            return [_Zero(var.aval) for var in equation.outvars]
        if kind == "add" and len(live) == 1 and _type_of(live[0]) == equation.outvars[0].aval:
            return live
        with _jax.as_made_by(equation):
            return _jax.run_equation(equation, map(_dense, operands))


def _push(map: LinearMap, operands: Sequence[Any]) -> Sequence[Any]:
    """A linear map is a sum with a term for each tangent, so each can go its own way."""
    saved, tangents = [_dense(x) for x in operands[: map.saved]], operands[map.saved :]
    live = [not isinstance(t, _Zero) for t in tangents]
    if not any(live):
        return [_Zero(aval) for aval in map.out_avals]
    if map.push or map.mapped:
        return linear_map_p.bind(*saved, *(_dense(t) for t in tangents), map=map)
    terms = []
    for i, tangent in enumerate(tangents):
        if isinstance(tangent, _Unit):
            alone = _restricted(map, [j == i for j in range(len(tangents))])
            if (term := _push_unit(alone, saved, tangent)) is not None:
                terms.append(term)
                live[i] = False
    if any(live):
        rest = [_dense(t) for t in compress(tangents, live)]
        results = linear_map_p.bind(*saved, *rest, map=_restricted(map, live))
        if not terms:
            return results
        terms += results
    return terms if len(terms) == 1 else [sum((_dense(t) for t in terms[1:]), _dense(terms[0]))]


def _restricted(map: LinearMap, kept: list[bool]) -> LinearMap:
    """The map of some of its tangents: its VJP rule gives only their gradients."""
    if all(kept):
        return map
    jaxpr, constants = _jax.opened(map.pull)
    parts = {
        "invars": jaxpr.invars,
        "eqns": jaxpr.eqns,
        "outvars": list(compress(jaxpr.outvars, kept)),
    }
    pull = _jax.rebuilt(map.pull, dict(zip(jaxpr.constvars, constants)), **parts)
    return replace(map, pull=_jax.pruned(pull, kept=True)[0])


def _push_unit(map: LinearMap, saved: Sequence[Any], unit: _Unit) -> Any:
    """The result of a map whose VJP rule is one product or rearrangement; None for any other."""
    jaxpr, _ = _jax.opened(map.pull)
    if len(jaxpr.eqns) != 1 or len(map.out_avals) != 1:
        return None
    (equation,), (aval,), (cotangent, *others) = jaxpr.eqns, map.out_avals, jaxpr.invars
    op, types = op_of(equation), [unit.aval, *(x.aval for x in jaxpr.invars)]
    if (
        not op
        or op.mapped
        or op.definition.is_users
        or list(equation.outvars) != list(jaxpr.outvars)
    ):
        return None
    if any(x.sharding.mesh.explicit_axes for x in types):
        return None
    if op.name == "reshape" and aval.ndim and unit.aval.ndim:
        return unit.reshaped(aval)
    if op.name == "permute":  # the rule's permutation takes the result's axes to the unit's
        index = [unit.place[op.static["dims"].index(axis)] for axis in range(aval.ndim)]
        return _Unit(aval, index, unit.is_there)
    if op.name != "contract":
        return None
    *labels, unit_labels = op.static["spec"]
    side = int(equation.invars[1] is cotangent)
    factor = next((x for var, x in zip(others, saved) if var is equation.invars[1 - side]), None)
    if factor is None:
        return None
    return _product_with_unit(factor, labels[1 - side], unit, unit_labels, aval.shape, labels[side])


def _product_with_unit(
    factor: Any, labels: str, unit: _Unit, unit_labels: str, shape: Any, result_labels: str
) -> Any:
    """A product with a unit puts one slice of the other factor in one slice of the result."""
    places = dict(zip(unit_labels, unit.place))
    starts = [places.get(label, np.int32(0)) for label in labels]
    sizes = [1 if label in places else size for label, size in zip(labels, factor.shape)]
    picked = lax.dynamic_slice(factor, starts, sizes, allow_negative_indices=False)
    picked = lax.squeeze(picked, [axis for axis, label in enumerate(labels) if label in places])
    axes = [result_labels.index(label) for label in labels if label not in places]
    picked = picked.transpose(sorted(range(len(axes)), key=axes.__getitem__))
    fixed = {axis: places[label] for axis, label in enumerate(result_labels) if label in places}
    spread = lax.broadcast_in_dim(picked, shape, sorted(axes))
    return lax.select(_mask(shape, fixed, unit.is_there), spread, lax.full_like(spread, 0))


def _dense(value: Any) -> Any:
    return value.dense() if isinstance(value, _Zero | _Unit) else value


def _type_of(value: Any) -> Any:
    return value.aval if isinstance(value, _Unit) else jax.typeof(value)
