"""The primitive that marks a value in a jaxpr, and running a jaxpr so that such values come out.

A probe's operands are `count` values, and then anchors. An anchor varies along an enclosing `vmap`
or `scan`, so the probe is mapped, and stays in the loop, even if its values are the same all along.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import Primitive, jaxprs_in_params
from jax.interpreters import ad, batching, mlir

from functorch_lite import _jax
from functorch_lite._rules.jaxprs.interpreter import Interpreter
from functorch_lite._rules.jaxprs.reuse import reusing
from functorch_lite._rules.step import is_step
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError

Arrays = Sequence[Any]
BySite = Mapping[int, Arrays]

probe_p = Primitive("probe")
probe_p.multiple_results = True


def probe(values: Arrays, anchors: Arrays, *, level: int, site: int, passes: bool) -> Arrays:
    """Mark `values` for the transform at `level`. Those that a probe `passes` on can be nudged."""
    params = {"level": level, "site": site, "count": len(values), "passes": passes}
    return probe_p.bind(*values, *anchors, **params) or values


def _results(*operands: Any, count: int, passes: bool, **_: Any) -> list[Any]:
    return list(operands[: count * passes])


def _batch(operands: Arrays, dims: Sequence[int | None], **params: Any) -> Any:
    size = next(x.shape[dim] for x, dim in zip(operands, dims) if dim is not None)
    pairs = list(zip(operands, dims))[: params["count"]]
    fronted = [
        lax.broadcast(x, (size,)) if dim is None else jnp.moveaxis(x, dim, 0) for x, dim in pairs
    ]
    outs = probe_p.bind(*fronted, *operands[len(pairs) :], **params)
    return outs, [0] * len(outs)


probe_p.def_impl(_results)
probe_p.def_effectful_abstract_eval(lambda *xs, **p: (_results(*xs, **p), _jax.NEVER_PRUNED))
mlir.register_lowering(probe_p, lambda ctx, *operands, **params: _results(*operands, **params))
ad.primitive_jvps[probe_p] = lambda xs, ts, **p: (probe_p.bind(*xs, **p), _results(*ts, **p))
ad.primitive_transposes[probe_p] = lambda gs, *xs, **_: [*gs, *[None] * (len(xs) - len(gs))]
batching.primitive_batchers[probe_p] = _batch


class UnreachableError(TransformError):
    """A probe is where no value can come out of. Its `site` says which."""

    site: int


class Probed:
    """A jaxpr with the probes of one transform in it."""

    def __init__(self, jaxpr: Any, level: int) -> None:
        self.jaxpr, self.level = jaxpr, level
        self._types: dict[int, dict[int, list[Any]]] = {}  # by an equation's id
        self.types = self._types_in([jaxpr])

    def run(self, nudges: BySite) -> tuple[Arrays, BySite]:
        """The outputs, and each site's values, to which its `nudges` were added on the way.

        Those have the axes of the loops around them first, and then those of the `vmap`s.
        """
        return _Runner(self, nudges).with_values(self.jaxpr, [])

    def owns(self, equation: Any) -> bool:
        return equation.primitive is probe_p and equation.params["level"] == self.level

    def types_of(self, equation: Any) -> dict[int, list[Any]]:
        """For each site in an equation, the types of its values outside that."""
        if id(equation) in self._types:
            return self._types[id(equation)]
        if self.owns(equation):
            avals = [x.aval for x in equation.invars[: equation.params["count"]]]
            found = {equation.params["site"]: [_stacked(x) for x in avals]}
        else:
            found = self._types_in(jaxprs_in_params(equation.params))
        if _jax.kind_of(equation) == "scan":
            length = _jax.settings_of(equation)["length"]
            found = {site: [_stacked(x, length) for x in xs] for site, xs in found.items()}
        return self._types.setdefault(id(equation), found)

    def _types_in(self, jaxprs: Any) -> dict[int, list[Any]]:
        """A backward pass that computes a value again repeats its probe. The first one counts."""
        found: dict[int, list[Any]] = {}
        for equation in (e for jaxpr in jaxprs for e in _jax.opened(jaxpr)[0].eqns):
            for site, types in self.types_of(equation).items():
                found.setdefault(site, types)
        return found


def _stacked(like: Any, *lengths: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct((*lengths, *like.shape), like.dtype)


class _Runner(Interpreter[Any]):
    def __init__(self, probed: Probed, nudges: BySite) -> None:
        self.probed, self.nudges = probed, nudges
        self.values: dict[int, Arrays] = {}

    def with_values(self, jaxpr: Any, arguments: Arrays) -> tuple[Arrays, BySite]:
        return self.run(jaxpr, arguments), self.values

    def opens(self, equation: Any) -> None:
        return None

    def constant(self, aval: Any, value: Any) -> Any:
        return value

    def apply(self, equation: Any, operands: Arrays) -> Arrays:
        sites, kind = self.probed.types_of(equation), _jax.kind_of(equation)
        with _jax.as_made_by(equation):
            if self.probed.owns(equation):
                return self._probe(operands, **equation.params)
            if sites:
                nudges = {site: self.nudges[site] for site in sites if site in self.nudges}
                outs, values = self._opened(equation)(list(operands), nudges)
                self.values = {**values, **self.values}
                return outs
            if kind in ("jit", "scan", "cond", "while_loop") and not is_step(equation):
                return reusing(lambda xs: _jax.run_equation(equation, xs))(list(operands))
            return _jax.run_equation(equation, operands)

    def _probe(self, operands: Arrays, site: int, count: int, passes: bool, level: int) -> Arrays:
        self.values.setdefault(site, list(operands[:count]))
        pairs = zip(operands[: count * passes], self.nudges.get(site, ()))
        return [x + nudge if is_inexact(nudge.dtype) else x for x, nudge in pairs]

    def _opened(self, equation: Any) -> Callable[[Arrays, BySite], tuple[Arrays, BySite]]:
        """A function that runs a call, a loop or a branch, and also gives the values in it."""
        sites, kind = self.probed.types_of(equation), _jax.kind_of(equation)
        settings = _jax.settings_of(equation) if kind else {}
        body = settings.get("jaxpr")

        def call(operands: Arrays, nudges: BySite, jaxpr: Any = body) -> Any:
            outs, values = _Runner(self.probed, nudges).with_values(jaxpr, operands)
            return outs, {site: xs for site, xs in values.items() if site not in self.values}

        def scan(operands: Arrays, nudges: BySite) -> Any:
            constants, carried = _jax.scan_counts(equation)
            fixed = constants + carried

            def step(carry: Arrays, row: Any) -> Any:
                outs, values = call([*operands[:constants], *carry, *row[0]], row[1])
                return outs[:carried], (outs[carried:], values)

            options = (settings[name] for name in ("length", "reverse", "unroll"))
            start, rows = operands[constants:fixed], (operands[fixed:], nudges)
            carry, (ys, values) = lax.scan(step, start, rows, *options)
            return [*carry, *ys], values

        def cond(operands: Arrays, nudges: BySite) -> Any:
            def branch(jaxpr: Any) -> Any:
                outs, values = call(operands[1:], nudges, jaxpr)
                return outs, {s: values.get(s) or list(map(_absent, sites[s])) for s in sites}

            return lax.switch(operands[0], [lambda x=x: branch(x) for x in settings["branches"]])

        if kind == "checkpoint":
            return _jax.checkpoint_like(equation, call)
        if kind in ("jit", "scan", "cond"):
            return reusing({"jit": call, "scan": scan, "cond": cond}[kind])
        error = UnreachableError(f"is inside {kind or equation.primitive.name}")
        error.site = min(sites)
        raise error


def _absent(like: Any) -> Any:
    """What stands for a value of a branch that is not taken."""
    return jnp.full(like.shape, jnp.nan if is_inexact(like.dtype) else 0, like.dtype)
