"""`record`, and the Network that it gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, TypeVar

import jax
import jax.numpy as jnp

from functorch_lite._recording.operations import Vjp, core
from functorch_lite._tensor.tensor import wrap
from functorch_lite._tracing import Tracer
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import check_callable
from functorch_lite.errors import ArgumentError, Error
from functorch_lite.graph._display import listing
from functorch_lite.graph._display.drawing import Drawing
from functorch_lite.graph._evaluate import as_array, evaluate
from functorch_lite.graph._interface import Interface
from functorch_lite.graph._nodes import Builder, Graph, Node, Symbol
from functorch_lite.graph._parameters import Parameters, Sealed, relabelled
from functorch_lite.graph._plan import Plan
from functorch_lite.graph._regions import Region
from functorch_lite.graph._tracer import append_backward, checked_inputs, loss_of, record_onto

T = TypeVar("T")
Key = Symbol | str


@contextmanager
def _reported_as(op: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.op = error.op or op
        raise


def record(
    fn: Callable[..., Any], params: Any = None, inputs: Mapping[str, Any] | None = None
) -> "Network":
    """Trace `fn(params, **inputs)` into a sealed Network, with a node for each op.

    Args:
        fn: a pure function. As under `jit`, Python cannot branch on the values of tensors.
        params: any tree of tensors, such as a dict or a module. They become the initial values.
        inputs: a default for each input. Tensors, floats and lists of numbers can vary later;
            ints, strings and other values are fixed.

    Examples:
        >>> net = fl.record(lambda w, x: (w * x).sum(), fl.ones(3), inputs={"x": fl.zeros(3)})
        >>> print(net.describe())
        %0  parameter ...
        %1  input ...
        %2  mul(%0, %1) ...
        %3  sum(%2) ...
    """
    check_callable(fn, "record")
    with _reported_as("record"):
        return Network(*record_onto(None, fn, params, inputs, "record"))


class Network(Sealed):
    """An immutable recording: structure, shapes, initial parameters and default inputs."""

    _graph: Graph
    _interface: Interface

    def __init__(self, graph: Graph, interface: Interface) -> None:
        self._seal(_graph=graph, _interface=interface)

    def __len__(self) -> int:
        return len(self._graph.nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self._graph.nodes)

    def __contains__(self, key: Any) -> bool:
        return self._graph.holds(key) if isinstance(key, Symbol) else key in self._graph.names

    def __getitem__(self, name: str) -> Symbol:
        """The Symbol of a parameter's path, an input or a tag."""
        if name not in self._graph.names:
            close = get_close_matches(str(name), self._graph.names, n=8, cutoff=0)
            raise KeyError(
                f"nothing is named {name!r}; the closest names are {close}. "
                "A tag inside a loop, a branch or a checkpoint is not visible outside it."
            )
        return self._graph.names[name]

    @property
    def outputs(self) -> tuple[Symbol, ...]:
        """The Symbols of the result's tensors."""
        return self._graph.outputs

    def nodes(self) -> tuple[Node, ...]:
        """The nodes, each after its operands."""
        return self._graph.nodes

    def node(self, symbol: Key) -> Node:
        return self._graph.nodes[self._resolve(symbol).index]

    def payload(self, symbol: Key) -> Any:
        """A constant, an initial value or a default, as a Tensor; None for a computed node."""
        value = self.node(symbol)._value
        return None if value is None else wrap(jnp.copy(as_array(value)))

    def parameters(self) -> Parameters:
        """A fresh copy of the initial parameters."""
        fresh: Parameters = jax.tree.map(jnp.copy, self._interface.initial)
        return fresh

    def run(
        self,
        parameters: Any = None,
        inputs: Mapping[str, Any] | None = None,
        observe: Key | Iterable[Key] = (),
    ) -> "Run":
        """Compute the output and the observed values, op by op. `plan` compiles them instead.

        Args:
            parameters: this network's Parameters, or a tree with the same paths.
            inputs: values that replace some of the defaults.
            observe: Symbols or names of other values to keep.
        """
        graph, interface = self._graph, self._interface
        with _reported_as("run"), jax.enable_x64(interface.x64):
            wanted = [*graph.outputs, *self._resolve_all(observe)]
            given = interface.given(graph, parameters, checked_inputs(inputs))
            values = evaluate(graph, given, wanted)
            for i, symbol in enumerate(wanted):  # the caller may donate what it gets
                if not graph.nodes[symbol.index]._operation and not isinstance(values[i], Tracer):
                    values[i] = jnp.copy(values[i])
        output = relabelled(interface.output.copied().fill(values), parameters)
        return Run(self, output, {**given, **dict(zip(wanted, values))})

    def differentiate(self) -> "Network":
        """A Network with the backward pass appended. Its output is the gradient, as Parameters."""
        builder, interface = Builder(self._graph), self._interface
        with _reported_as("differentiate"), jax.enable_x64(interface.x64):
            loss = loss_of(self._graph, interface.output)
            graph = builder.graph(
                append_backward(builder, self._graph, loss, interface.layout.symbols)
            )
            for node in graph.nodes[len(self) :]:  # a loop may refuse reverse mode
                rule = node._operation
                if isinstance(rule, Vjp) and isinstance(core(rule), Region):
                    _try(graph, node)
        return Network(graph, replace(interface, output=trees.split(interface.initial)[1]))

    def extend(
        self, fn: Callable[..., Any], params: Any = None, inputs: Mapping[str, Any] | None = None
    ) -> "Network":
        """A Network that goes on with `fn(params, output, **inputs)`. Old Symbols stay valid.

        `params` and `inputs` are the new ones alone, and `output` is this network's.
        """
        check_callable(fn, "extend")
        with _reported_as("extend"), jax.enable_x64(self._interface.x64):
            base = self._graph, self._interface
            return Network(*record_onto(base, fn, params, inputs, "extend"))

    def plan(self, outputs: Any = None) -> Plan:
        """Compile the output; or `outputs`, which is a Symbol, a name or a tree of them."""
        graph, interface = self._graph, self._interface
        if outputs is not None:
            keys, structure = trees.flatten(outputs)
            with _reported_as("plan"):
                graph = replace(graph, outputs=tuple(map(self._resolve, keys)))
            shells = (trees.shell_of(wrap(0)),) * len(keys)
            interface = replace(interface, output=trees.Template(structure, shells))
        return Plan(graph, interface)

    def describe(self) -> str:
        """A line for each node, and then the totals."""
        return "\n".join([*listing.lines(self._graph, self.nodes()), self._summary()])

    def draw(self, depth: int | None = None) -> Drawing:
        """A picture, with each backward node beside its forward node.

        Args:
            depth: draw each module whose path has this many parts as one box; 0 draws every node.
                By default a long network is folded down to each of its repeated blocks.
        """
        with _reported_as("draw"):
            return Drawing(self._graph, depth)

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _repr_html_(self) -> str:
        return listing.html(self._graph, self.nodes(), self._summary())

    def _summary(self) -> str:
        return f"network: {listing.totals(self.nodes())}"

    def _resolve(self, key: Key) -> Symbol:
        if isinstance(key, str):
            return self[key]
        if not isinstance(key, Symbol):
            hint = "a node's Symbol is node.symbol." if isinstance(key, Node) else None
            raise ArgumentError(f"expected a Symbol or a name, got {type(key).__name__}.", hint)
        if not self._graph.holds(key):
            raise ArgumentError(
                f"the Symbol {key} belongs to another network, or to an extension that this one "
                "does not descend from.",
                "get it from this network, as net[name] or net.outputs.",
            )
        return key

    def _resolve_all(self, keys: Key | Iterable[Key]) -> list[Symbol]:
        return list(map(self._resolve, [keys] if isinstance(keys, Symbol | str) else keys))


def _try(graph: Graph, node: Node) -> None:
    """Trace a node, for the errors that it may raise."""
    varying = [symbol for symbol in node.operands if graph.nodes[symbol.index].op != "constant"]

    def run(*arrays: Any) -> Any:
        given = dict(zip(varying, arrays))
        values = [given.get(symbol, graph.nodes[symbol.index]._value) for symbol in node.operands]
        return node._operation and node._operation.run(values)

    jax.eval_shape(run, *map(graph.type, varying))


class Run(Sealed):
    """What one run of a Network computed."""

    output: Any
    _network: Network
    _values: dict[Symbol, Any]

    def __init__(self, network: Network, output: Any, values: dict[Symbol, Any]) -> None:
        self._seal(_network=network, output=output, _values=values)

    def of(self, symbol: Key) -> Any:
        """The Tensor of an output, an observed value, a parameter, an input or a constant."""
        with _reported_as("Run.of"):
            found = self._network._resolve(symbol)
            if found in self._values:
                return wrap(self._values[found])
            if (payload := self._network.payload(found)) is None:
                reason = f"{found} ({self._network.node(found).op}) was not kept by this run."
                raise ArgumentError(reason, "ask for it: net.run(observe=[symbol]).")
        return payload

    def __repr__(self) -> str:
        return f"Run(output={self.output!r})"
