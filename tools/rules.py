"""Which VJP rules run when an op is differentiated, found by tracing the samples of its record."""

import functools
import inspect
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

import functorch_lite as fl
from functorch_lite._registry import Declaration
from functorch_lite._rules.definition import Definition
from functorch_lite._rules.equations import linear_map_p, op_of
from functorch_lite._rules.jaxprs.interpreter import equations_in, passes_gradient, sources
from functorch_lite._rules.roles import roles_of
from tests import records
from tests.records import Record, S, T

ROOT = Path(__file__).parent.parent
X = T(2, 2, 2, low=0, high=1)
# Calls that no record has. Any other op without a record is called on `X`, if it takes a tensor.
EXTRA = {
    **dict.fromkeys(["alpha_dropout", "feature_alpha_dropout"], S(X, training=True)),
    **dict.fromkeys(["as_tensor", "asarray", "from_dlpack"], S(X)),
    **dict.fromkeys(["is_same_size", "promote_tensors"], S(X, T(2, dtype="float64"))),
    **dict.fromkeys(["linspace", "logspace"], S(T(), T(), 3)),
    **dict.fromkeys(["type", "new_empty"], S(X, dtype=np.dtype("float64"))),
    **dict.fromkeys(["fill", "full_like"], S(X, T())),
    "full": S((2,), T()),
    "new_full": S(X, (2,), T()),
    "scalar_tensor": S(T()),
    "dropout3d": S(T(2, 2, 2, 2)),
    "float": S(T(2, dtype="float64")),
    "type_as": S(X, T(2, dtype="float64")),
    "is_nonzero": S(T()),
    "multinomial": S(T(2, low=1), 1),
    "rearrange": S(X, "a b c -> c (a b)"),
    "randint_like": S(X, 2),
}
LIKE = {"cuda": "cpu"}  # which can be traced without a GPU

all_records = functools.cache(records.load)


def _samples(op: Declaration) -> Iterator[tuple[Record, S]]:
    found = [all_records()[path] for path in op.paths if path in all_records()]
    yield from ((record, sample) for record in found for sample in record.samples)
    own = Record(f"Tensor.{LIKE[op.name]}" if op.name in LIKE else op.paths[0], [], [])
    takes_tensor = any(role.is_tensor for role in roles_of(inspect.unwrap(op.function)).values())
    if op.name in EXTRA or (takes_tensor and not found):
        yield own, EXTRA.get(op.name, S(X))


def _traced(record: Record, sample: S) -> Any:
    """The jaxpr of a call, as a function of its floating tensors."""
    leaves, tree = jax.tree.flatten((sample.args, sample.kwargs))
    specs = {i: leaf for i, leaf in enumerate(leaves) if isinstance(leaf, T)}
    known = {i: fl.Tensor(spec.draw(record.rng(0), record.dtype)) for i, spec in specs.items()}
    wrt = {i: x for i, x in known.items() if x.dtype.kind in "fc"}

    def call(tensors: dict[int, fl.Tensor]) -> Any:
        given = dict(enumerate(leaves)) | known | tensors
        args, kwargs = tree.unflatten(given.values())
        with fl.rng(0):
            return [x for x in jax.tree.leaves(record(fl, *args, **kwargs)) if hasattr(x, "dtype")]

    try:
        return jax.make_jaxpr(call)(wrt)
    except fl.TransformError:  # it reads the values, as `unique` does, so only its tangent traces
        return jax.make_jaxpr(jax.linearize(call, wrt)[1])(wrt)


def _definition(equation: Any) -> Definition | None:
    """The op that an equation applies or is the tangent of."""
    bound = equation.params["map"].op if equation.primitive is linear_map_p else op_of(equation)
    return bound.definition if bound else None


def rules_of(op: Declaration) -> list[Definition] | None:
    """The ops with a rule that `op` applies, in order. None if it passes no gradient."""
    if op.definition:
        return None if op.definition.nondifferentiable else [op.definition]
    found: dict[Definition, None] = {}
    has_gradient = False
    for record, sample in _samples(op):
        with jax.enable_x64(), warnings.catch_warnings(action="ignore"):
            jaxpr = _traced(record, sample)
        if not sources(jaxpr, passes_gradient):
            continue
        has_gradient = True
        for equation in equations_in(jaxpr):
            if (definition := _definition(equation)) and definition.vjp:
                is_its_own = not record.call or equation.params.get("step", op.name) == op.name
                if is_its_own and any(passes_gradient(equation, y) for y in equation.outvars):
                    found[definition] = None
    return list(found) if has_gradient else None


def name_of(definition: Definition) -> str:
    return str(getattr(definition.vjp, "__name__", definition.name)).lstrip("_")


def file_of(definition: Definition) -> str:
    assert definition.vjp
    return Path(inspect.getfile(definition.vjp)).relative_to(ROOT).as_posix()


def link(definition: Definition) -> str:
    return f"[`{name_of(definition)}`](../{file_of(definition)})"


def derivative(op: Declaration) -> str:
    """The op's cell in the table."""
    found = rules_of(op)
    if found is None:
        return f"none: {op.definition.nondifferentiable}" if op.definition else "none"
    computing = [rule for rule in found if not rule.view and rule.name != "cast"]
    return ", ".join(map(link, computing or found)) or "passed on unchanged"
