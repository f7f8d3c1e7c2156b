"""A Network compiled by XLA, and its file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._io.files import FilePath
from functorch_lite._tensor.tensor import Tensor, donated_error, is_donated
from functorch_lite._transforms.jit import jit
from functorch_lite.errors import Error
from functorch_lite.graph._display import listing
from functorch_lite.graph._evaluate import evaluate
from functorch_lite.graph._format import plan_file
from functorch_lite.graph._interface import Interface
from functorch_lite.graph._nodes import Graph
from functorch_lite.graph._parameters import Parameters, Sealed, relabelled
from functorch_lite.shapes._dims import reported_as


class Plan(Sealed):
    """A compiled Network, called as `plan(parameters, **inputs)`. It compiles at its first call."""

    _graph: Graph
    _interface: Interface
    _exported: Any  # what runs instead of the nodes, if a file's program holds foreign code
    _defaults: dict[str, Any]
    _compiled: Any
    _direct: Any  # a quicker call, for the network's own Parameters and inputs that are Tensors

    def __init__(self, graph: Graph, interface: Interface, exported: Any = None) -> None:
        def outputs(parameters: Any, inputs: dict[str, Any]) -> Any:
            with jax.enable_x64(interface.x64):
                given = interface.given(graph, parameters, inputs)
                return run([given[symbol] for symbol in interface.symbols])

        def plan(parameters: Any, inputs: dict[str, Any]) -> Any:
            return relabelled(interface.output.fill(outputs(parameters, inputs)), parameters)

        outputs.__name__ = "plan"
        run = _program(graph, interface, exported)
        defaults = {name: given.default for name, given in interface.inputs.items()}
        self._seal(_graph=graph, _interface=interface, _exported=exported)
        self._seal(_defaults=defaults, _compiled=jit(plan), _direct=jax.jit(outputs))

    def __call__(self, /, parameters: Any = None, **inputs: Any) -> Any:
        interface = self._interface
        if interface.x64 != jax.config.jax_enable_x64:  # type: ignore[attr-defined]
            with jax.enable_x64(interface.x64):
                return self(parameters, **inputs)
        try:
            for name, value in inputs.items():
                if type(value) is not Tensor:
                    inputs[name] = interface.prepared(self._graph, name, value)
            parameters = interface.initial if parameters is None else parameters
            inputs = self._defaults | inputs
            if self._is_direct(parameters, inputs):
                return interface.output.copied().fill(self._direct(parameters, inputs))
            return self._compiled(parameters, inputs)
        except Error as error:
            error.op = error.op or "plan"
            raise
        except (RuntimeError, ValueError):
            if any(map(is_donated, jax.tree.leaves((parameters, inputs)))):
                raise donated_error("plan") from None
            raise

    def parameters(self) -> Parameters:
        """A fresh copy of the initial parameters, or of those in the file."""
        fresh: Parameters = jax.tree.map(jnp.copy, self._interface.initial)
        return fresh

    def describe(self) -> str:
        """A line for each node that the plan keeps, then XLA's count of operations and memory."""
        return "\n".join([*listing.lines(self._graph, self._kept()), self._summary()])

    def stablehlo(self) -> str:
        """The program that XLA compiles, as text."""
        return str(self._lowered().as_text())

    def save(
        self,
        path: FilePath,
        parameters: Any = None,
        *,
        platforms: Sequence[str] = ("cpu", "cuda", "tpu"),
    ) -> None:
        """Write one safetensors file with the program, the weights and the inputs' defaults.

        The weights are `parameters`, or the initial ones. If it fails, the old file stays whole.
        Name fewer `platforms` if the recording holds JAX code that only some of them can run.
        """
        graph, interface = plan_file.with_plain_output(self._graph, self._interface)
        with reported_as("Plan.save"), jax.enable_x64(interface.x64):
            if parameters is not None:
                given = interface.given(graph, parameters, {})
                arrays = [given[symbol] for symbol in interface.layout.symbols]
                initial = jax.tree.unflatten(jax.tree.structure(interface.initial), arrays)
                interface = replace(interface, initial=initial)
            run = _program(graph, interface, None)
            exported = self._exported or plan_file.export(run, graph, interface, platforms)
            plan_file.write(path, graph, interface, exported)

    def __repr__(self) -> str:
        return f"<plan: {listing.totals(self._kept())}>"

    def _repr_html_(self) -> str:
        return listing.html(self._graph, self._kept(), self._summary())

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self._graph, self._interface, self._exported)

    def _is_direct(self, parameters: Any, inputs: dict[str, Any]) -> bool:
        is_own = type(parameters) is Parameters and parameters._layout is self._interface.layout
        return is_own and all(
            isinstance(x, Tensor) for x in (*parameters._leaves, *inputs.values())
        )

    def _kept(self) -> list[Any]:
        return self._graph.needed(self._graph.outputs)

    def _lowered(self) -> Any:
        arguments = self._interface.initial, self._defaults
        program = self._direct if self._is_direct(*arguments) else self._compiled
        with jax.enable_x64(self._interface.x64):
            return program.lower(*arguments)

    def _summary(self) -> str:
        compiled = self._lowered().compile()
        flops, memory = (compiled.cost_analysis() or {}).get("flops", 0), compiled.memory_analysis()
        return (
            f"plan: {listing.totals(self._kept())}; {max(flops, 0):,.0f} FLOPs; bytes of memory: "
            f"{memory.argument_size_in_bytes:,} in, {memory.output_size_in_bytes:,} out, "
            f"{memory.temp_size_in_bytes:,} temporary"
        )


def _program(graph: Graph, interface: Interface, exported: Any) -> Callable[[list[Any]], Any]:
    """The function from the arrays of `interface.symbols` to those of the outputs."""
    if exported:
        return lambda arrays: exported.call(*arrays)
    return lambda arrays: evaluate(graph, dict(zip(interface.symbols, arrays)), graph.outputs)


def load_plan(path: FilePath) -> Plan:
    """Read a file that `Plan.save` wrote. It needs none of the model's code, and no pickle."""
    with reported_as("load_plan"):
        return Plan(*plan_file.read(path))
