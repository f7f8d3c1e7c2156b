"""Tracing a user's function, or the backward pass of a Graph, onto a Builder."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._naming.editors import Editor
from functorch_lite._recording.nodes import bind_node
from functorch_lite._recording.recorder import recording
from functorch_lite._rules.no_grad import enable_grad
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.tensor import wrap
from functorch_lite._tracing import Tracer, user_line
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing
from functorch_lite._transforms.crossing.paths import leaf_names
from functorch_lite._transforms.editing.roots import call_with
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, TransformError
from functorch_lite.graph._interface import (
    Input,
    Interface,
    as_default,
    checksums_of,
    holds_numbers,
    named_leaves,
    settings_of,
)
from functorch_lite.graph._nodes import Builder, Graph, Line, Symbol, show_type, type_of
from functorch_lite.graph._parameters import ParameterIndex, Parameters, is_value
from functorch_lite.graph._reader import read


def trace(
    builder: Builder, function: Callable[..., Any], symbols: Sequence[Symbol]
) -> list[Symbol]:
    """Append the nodes of `function`, from a list of arrays to one, applied to `symbols`."""
    types = [builder.nodes[symbol.index]._types[symbol.output] for symbol in symbols]
    with recording(True), enable_grad():
        jaxpr = jax.make_jaxpr(lambda *arrays: function(list(arrays)))(*types)
    return read(builder, jaxpr, symbols, Line(*user_line()))


class Leaves:
    """Makes a leaf node for each value of some trees, and rebuilds the trees around tracers."""

    def __init__(self, builder: Builder, line: Line) -> None:
        self.builder, self.line = builder, line
        self.symbols: list[Symbol] = []
        self.templates: list[trees.Template] = []

    def add(
        self,
        op: str,
        tree: Any,
        names: Sequence[str | None],
        choose: Callable[[Any], bool] = is_value,
    ) -> list[Symbol]:
        """`names` has an entry for each chosen leaf; one without a name is a constant."""
        leaves, structure = trees.flatten(tree)
        leaves = [_own(leaf) if choose(leaf) else leaf for leaf in leaves]
        self.templates.append(trees.take(leaves, structure, map(choose, leaves))[1])
        made = []
        for leaf, name in zip(filter(choose, leaves), names, strict=True):
            array, is_trained = trees.array_of(leaf), op == "parameter" and trees.is_trainable(leaf)
            if isinstance(array, Tracer):
                raise TransformError(
                    f"the {op} {name!r} is traced, and a Network holds no live state.",
                    "record outside the transform, and call run inside it.",
                )
            kind = op if name else "constant"
            made.append(self.builder.leaf(kind, array, array, self.line, is_trained and bool(name)))
            if name:
                self.builder.name(made[-1], name)
        self.symbols += made
        return made

    def fill(self, arrays: Sequence[Any]) -> list[Any]:
        feed = iter(arrays)
        return [template.fill(feed) for template in self.templates]


def _own(leaf: Any) -> Any:
    """A leaf whose array is a copy, which survives if the caller donates theirs."""
    if isinstance(leaf, float | complex):
        return jnp.asarray(leaf)
    return jax.tree.map(jnp.copy, trees.as_argument(leaf))


def record_onto(
    base: tuple[Graph, Interface] | None, fn: Callable[..., Any], params: Any, inputs: Any, op: str
) -> tuple[Graph, Interface]:
    """Record `fn(params, **inputs)`, or `fn(params, output, **inputs)` after `base`."""
    builder = Builder(base[0] if base else None)
    leaves, old = Leaves(builder, Line(*user_line())), base[1] if base else None
    with jax.ensure_compile_time_eval():
        initial = _add_parameters(leaves, params, old)
        new = {name: _add_input(leaves, name, x) for name, x in checked_inputs(inputs).items()}
    if old and (repeated := old.inputs.keys() & new.keys()):
        raise ArgumentError(f"the network has an input named {min(repeated)!r} already.")
    _check_signature(fn, ["params", "output"] if base else ["params"], list(new))
    if base:
        leaves.symbols += base[0].outputs
        leaves.templates.append(base[1].output)
    templates = []

    def run(arrays: list[Any]) -> list[Any]:
        given = leaves.fill(arrays)
        with tracing(op):
            args = [given[0], *given[1 + len(new) :]]
            result = call_with(Editor(op), fn, args, dict(zip(new, given[1:])))
        outputs, template = trees.split(result)
        templates.append(template.copied())
        return outputs

    graph = builder.graph(trace(builder, run, leaves.symbols))
    x64 = jax.config.jax_enable_x64  # type: ignore[attr-defined]
    return graph, Interface(initial, {**(old.inputs if old else {}), **new}, templates[0], x64)


def _check_signature(fn: Callable[..., Any], positional: list[str], names: list[str]) -> None:
    try:
        signature = inspect.signature(getattr(fn, "forward", fn), follow_wrapped=False)
        signature.bind(*positional, **dict.fromkeys(names))
    except ValueError:  # a built-in
        pass
    except TypeError as error:
        call = ", ".join([*positional, *(f"{name}=..." for name in names)])
        raise ArgumentError(
            f"the function cannot be called as fn({call}): {error}.",
            "its first argument gets the parameters, even if there are none, and inputs go by "
            'name: fl.record(lambda model, x: model(x), model, {"x": x}).',
        ) from None


def checked_inputs(inputs: Any) -> Mapping[str, Any]:
    if inputs is None:
        return {}
    if not isinstance(inputs, Mapping) or not all(isinstance(name, str) for name in inputs):
        raise ArgumentError(
            f"inputs must be a dict with names as keys, not this {type(inputs).__name__}.",
            'write inputs={"x": x}.',
        )
    return inputs


def _add_parameters(leaves: Leaves, params: Any, old: Interface | None) -> Parameters:
    named = zip(leaf_names(params), trees.flatten(params)[0], strict=True)
    values = [(names, leaf) for names, leaf in named if is_value(leaf)]
    symbols = leaves.add("parameter", params, [names[0] if names else None for names, _ in values])
    slots = list(zip(old.layout.names, old.layout.symbols, old.initial._leaves)) if old else []
    for (names, leaf), symbol in zip(values, symbols):
        for alias in names[1:]:
            leaves.builder.name(symbol, alias)
        if names:
            array = leaves.builder.nodes[symbol.index]._value
            slots.append((names, symbol, trees.like(trees.as_argument(leaf), array)))
    lineage = (*(old.layout.lineage if old else ()), leaves.builder.origin)
    all_names, all_symbols, initial = zip(*slots) if slots else ((), (), ())
    return Parameters(ParameterIndex(lineage, all_names, all_symbols), initial)


def _add_input(leaves: Leaves, name: str, value: Any) -> Input:
    if name == "parameters":
        reason = 'an input cannot be named "parameters", as that is the first argument of a Plan.'
        raise ArgumentError(reason)
    value = wrap(to_array(value)) if holds_numbers(value) else value
    traced, fixed = named_leaves(name, value)
    symbols = leaves.add("input", value, list(traced))
    default = leaves.templates[-1].fill(leaves.builder.nodes[s.index]._value for s in symbols)
    settings = settings_of(value), checksums_of(name, value)
    return Input(as_default(default), dict(zip(traced, symbols)), fixed, *settings)


def append_backward(
    builder: Builder, graph: Graph, output: Symbol, sources: Sequence[Symbol]
) -> list[Symbol]:
    """Append the gradient of the sum of `output`'s elements for each of `sources`.

    JAX differentiates a replay in which every node is one equation. The forward equations of the
    result are then found to be nodes already.
    """
    nodes = graph.needed([output, *sources])
    starts = [node.symbol for node in nodes if node._operation is None]
    active = [symbol for symbol in sources if builder.requires_grad(symbol)]

    def gradients(arrays: list[Any]) -> list[Any]:
        given = dict(zip(starts, arrays))

        def replay(*chosen: Any) -> Any:
            values = {**given, **dict(zip(active, chosen))}
            for node in nodes:
                if node._operation:
                    operands = [values[symbol] for symbol in node.operands]
                    types = [
                        jax.core.ShapedArray(t.shape, t.dtype, t.weak_type) for t in node._types
                    ]
                    values.update(zip(node.symbols, bind_node(node._operation, operands, types)))
            return values[output]

        value, pull = jax.vjp(replay, *(given[symbol] for symbol in active))
        found = dict(zip(active, pull(jnp.ones(value.shape, value.dtype))))
        return [found[s] if s in found else _zero_gradient(given[s]) for s in sources]

    return trace(builder, gradients, starts)


def _zero_gradient(array: jax.Array) -> jax.Array:
    """An integer's is float32, as from `grad`."""
    return jnp.zeros(array.shape, array.dtype if is_inexact(array.dtype) else jnp.float32)


def loss_of(graph: Graph, output: trees.Template) -> Symbol:
    """The output that `differentiate` takes the gradient of."""
    types = [type_of(graph.type(symbol)) for symbol in graph.outputs]
    is_real = [is_inexact(t.dtype) and t.dtype.kind != "c" for t in types]
    if len(types) != 1 or types[0].size != 1 or not is_real[0]:
        is_tree = not jax.tree_util.treedef_is_leaf(output.structure.treedef)
        total = "sum(x.sum() for x in jax.tree.leaves(output))" if is_tree else "output.sum()"
        raise TransformError(
            "the output must be one real number, but it is "
            f"{', '.join(map(show_type, types[:6])) or 'empty'}.",
            f"reduce it first: net.extend(lambda params, output: {total}).",
            op="differentiate",
        )
    return graph.outputs[0]
