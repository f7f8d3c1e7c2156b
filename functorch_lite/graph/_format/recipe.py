"""A Graph as JSON, in the library's own op names, from which any later release rebuilds it."""

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._jax import convert
from functorch_lite._recording.operations import Call, Jvp, Mapped, NoGrad, Operation, Vjp
from functorch_lite._registry import DECLARATIONS
from functorch_lite._rules.arguments import AS_GIVEN, Arguments, pack
from functorch_lite._tensor.convert import to_array
from functorch_lite.graph._format.codec import NotEncodable, decode, encode
from functorch_lite.graph._nodes import Builder, Graph, Line, Node, Symbol
from functorch_lite.graph._primitives import FUNCTIONS, Plumbing
from functorch_lite.graph._regions import Checkpoint, Cond, Group, Region, Scan, While

# For each kind of operation that wraps another or holds graphs, the fields that are stored.
_KINDS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "no_grad": (NoGrad, ()),
    "vmap": (Mapped, ("dims",)),
    "jvp": (Jvp, ("inputs", "outputs")),
    "vjp": (Vjp, ("inputs", "outputs")),
    "scan": (Scan, ("constants", "carried", "length", "reverse", "unroll")),
    "cond": (Cond, ()),
    "while_loop": (While, ("test_constants", "body_constants")),
    "checkpoint": (Checkpoint, ()),
    "group": (Group, ("label",)),
}


@dataclass(frozen=True, eq=False)
class Exported(Operation):
    """Foreign code, of which a file has the name. It runs as part of the exported program."""

    label: str

    @property
    def name(self) -> str:
        return self.label


@functools.cache
def _functions() -> dict[str, Any]:
    """The library's ops by each of their paths, which are part of the file format."""
    return {path: d.function for d in DECLARATIONS for path in d.paths}


@functools.cache
def _paths() -> dict[Any, str]:
    return {function: path for path, function in reversed(_functions().items())}


class Writer:
    """Collects the operations and constant arrays that the graphs refer to by number."""

    def __init__(self) -> None:
        self.operations: list[Any] = []
        self.constants: list[jax.Array] = []
        self._numbers: dict[Operation, int] = {}
        self._arrays: dict[int, int] = {}

    def graph(self, graph: Graph, arguments: Iterable[Symbol]) -> dict[str, Any]:
        """The nodes that the outputs need, and the arguments. A value is `[node, result]`."""
        arguments = list(arguments)
        nodes = graph.needed([*graph.outputs, *arguments])
        numbers = {node.symbol.index: number for number, node in enumerate(nodes)}

        def refer(symbols: Iterable[Symbol]) -> list[list[int]]:
            return [[numbers[symbol.index], symbol.output] for symbol in symbols]

        written = [{**self._node(node), "operands": refer(node.operands)} for node in nodes]
        return {"nodes": written, "arguments": refer(arguments), "outputs": refer(graph.outputs)}

    def _node(self, node: Node) -> dict[str, Any]:
        data: dict[str, Any] = {
            "types": [[_dtype_name(t.dtype), list(t.shape), t.weak_type] for t in node._types],
            "line": [node.filename and os.path.basename(node.filename), node.lineno],
            "name": node.name,
        }
        if node.module:
            data["module"] = node.module
        if node._operation:
            return data | {"operation": self._number(node._operation)}
        data |= {"leaf": node.op, "requires_grad": node.requires_grad}
        if node.op != "constant":
            return data
        if not isinstance(node._value, jax.Array):
            return data | {"number": encode(node._value)}
        if self._arrays.setdefault(id(node._value), len(self.constants)) == len(self.constants):
            self.constants.append(node._value)
        return data | {"array": self._arrays[id(node._value)]}

    def _number(self, operation: Operation) -> int:
        if operation not in self._numbers:
            try:
                data = self._operation(operation)
            except NotEncodable:
                data = {"kind": "foreign", "name": operation.name}
            self._numbers[operation] = len(self.operations)
            self.operations.append(data)
        return self._numbers[operation]

    def _operation(self, operation: Any) -> dict[str, Any]:
        if isinstance(operation, Call) and operation.function in _paths():
            return {
                "kind": "call",
                "name": operation.op,
                "path": _paths()[operation.function],
                "arguments": encode(tuple(operation.arguments.values(lambda slot: slot))),
                "keywords": list(operation.arguments.keywords),
                "constant": sorted(operation.constant),
                "precision": operation.precision,
            }
        if isinstance(operation, Plumbing):
            return {
                "kind": "plumbing",
                "name": operation.kind,
                "settings": encode(operation.settings),
            }
        for kind, (cls, fields) in _KINDS.items():
            if type(operation) is cls:
                data = {"kind": kind, **{name: encode(getattr(operation, name)) for name in fields}}
                if isinstance(operation, Region):
                    return data | {"graphs": [self.graph(g, g.arguments) for g in operation.graphs]}
                return data | {"inner": self._number(operation.inner)}
        raise NotEncodable(operation.name)


class Reader:
    """Rebuilds what a Writer wrote. `foreign` names the operations that it cannot run."""

    def __init__(self, operations: list[Any], constants: list[Any]) -> None:
        self.constants = constants
        self.foreign = sorted({data["name"] for data in operations if data["kind"] == "foreign"})
        self.operations: list[Operation] = []
        for data in operations:
            self.operations.append(self._operation(data))

    def graph(self, data: dict[str, Any]) -> Graph:
        builder = Builder(lenient=True)
        made: list[tuple[Symbol, ...]] = []

        def find(references: list[list[int]]) -> list[Symbol]:
            return [made[number][output] for number, output in references]

        for node in data["nodes"]:
            types, (filename, lineno) = [_type(*parts) for parts in node["types"]], node["line"]
            line = Line(filename, lineno, str(node.get("module", "")))
            if "operation" in node:
                operation, operands = self.operations[node["operation"]], find(node["operands"])
                made.append(builder.apply(operation, operands, types, line))
            else:
                value = decode(node.get("number"))
                if "array" in node:
                    value = restored(self.constants[node["array"]], types[0])
                leaf = node["leaf"], types[0], value, line, node["requires_grad"]
                made.append((builder.leaf(*leaf),))
            if node["name"] is not None:
                builder.name(made[-1][0], node["name"])
        return builder.graph(find(data["outputs"]), find(data["arguments"]))

    def _operation(self, data: dict[str, Any]) -> Operation:
        if data["kind"] == "foreign":
            return Exported(data["name"])
        if data["kind"] == "call":
            recipes = tuple(pack(value, AS_GIVEN, []) for value in decode(data["arguments"]))
            arguments = Arguments(recipes, tuple(data["keywords"]))
            function, constant = _functions()[data["path"]], frozenset(data["constant"])
            return Call(data["name"], function, arguments, constant, data["precision"])
        if data["kind"] == "plumbing" and data["name"] in FUNCTIONS:
            return Plumbing(data["name"], decode(data["settings"]))
        cls, fields = _KINDS[data["kind"]]
        is_region = issubclass(cls, Region)
        held = (
            tuple(map(self.graph, data["graphs"])) if is_region else self.operations[data["inner"]]
        )
        operation: Operation = cls(held, *(decode(data[name]) for name in fields))
        return operation


def restored(value: Any, type_: jax.ShapeDtypeStruct) -> jax.Array:
    """A stored array, which must have the type of its node."""
    if (value.shape, value.dtype) != (type_.shape, type_.dtype):
        raise ValueError(f"an array is {value.dtype}{list(value.shape)}, unlike its node")
    array = to_array(value, None if isinstance(value, jax.Array) else type_.dtype)
    return convert(type_.dtype, True, array) if type_.weak_type else array


def _dtype_name(dtype: Any) -> str:
    if not jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key):
        return str(dtype)
    impls = []
    jax.eval_shape(
        lambda key: impls.append(jax.random.key_impl(key)), jax.ShapeDtypeStruct((), dtype)
    )
    return f"key:{impls[0]}"


def _type(name: str, shape: list[int], is_weak: bool) -> jax.ShapeDtypeStruct:
    if name.startswith("key:"):
        dtype = jax.random.key(0, impl=name.removeprefix("key:")).dtype
    else:
        dtype = jax.dtypes.float0 if name == str(jax.dtypes.float0) else jnp.dtype(name)
    return jax.ShapeDtypeStruct(tuple(shape), dtype, weak_type=is_weak)
