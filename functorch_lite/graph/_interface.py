"""What goes into a recording and what comes out, and checking a caller's values against that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from functorch_lite._io.names import listing
from functorch_lite._jax import convert
from functorch_lite._tensor.convert import NUMBERS, is_array, to_array
from functorch_lite._tensor.reading import PLAIN
from functorch_lite._tensor.static import Static, checksum
from functorch_lite._tensor.tensor import wrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.bundles import Bundle
from functorch_lite._transforms.crossing.objects import node_settings
from functorch_lite._transforms.crossing.paths import leaf_names
from functorch_lite.dtypes import can_cast
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, DTypeError, ShapeError
from functorch_lite.graph._display.listing import Text
from functorch_lite.graph._evaluate import as_array
from functorch_lite.graph._nodes import Graph, Symbol
from functorch_lite.graph._parameters import ParameterIndex, Parameters, is_value

_NODES = ".#nodes"


@dataclass(frozen=True, eq=False)
class Input:
    """One named input, which may be a tree."""

    default: Any
    symbols: Mapping[str, Symbol]  # of the leaves that are traced, by dotted name
    fixed: Mapping[str, str]  # the repr of each other leaf
    settings: tuple[Any, ...] | None  # of its modules and other custom nodes; a file has none
    checksums: Mapping[str, str] | None = None  # of what a repr may not show; see `checksums_of`


@dataclass(frozen=True, eq=False)
class Interface:
    initial: Parameters
    inputs: Mapping[str, Input]
    output: trees.Template
    x64: bool

    @property
    def layout(self) -> ParameterIndex:
        return self.initial._layout

    @property
    def symbols(self) -> list[Symbol]:
        """Of the parameters, then of the inputs."""
        inputs = (symbol for given in self.inputs.values() for symbol in given.symbols.values())
        return [*self.layout.symbols, *inputs]

    def given(self, graph: Graph, parameters: Any, inputs: Mapping[str, Any]) -> dict[Symbol, Any]:
        """The caller's arrays, by Symbol, each with the type that was recorded."""
        given = {}
        if parameters is not None:
            slots = zip(self.layout.names, self.layout.symbols, self.layout.leaves_of(parameters))
            for names, symbol, leaf in slots:
                given[symbol] = conform(leaf, graph.type(symbol), f"parameter {names[0]!r}")
        for name, tree in inputs.items():
            for path, leaf in self._match(name, self.prepared(graph, name, tree)).items():
                symbol = self.inputs[name].symbols[path]
                given[symbol] = conform(leaf, graph.type(symbol), f"input {path!r}")
        return given

    def prepared(self, graph: Graph, name: str, value: Any) -> Any:
        """An input as a tensor of the recorded dtype, if it is Python's or NumPy's numbers."""
        if name not in self.inputs:
            names = listing([repr(name) for name in self.inputs]) or "none"
            raise ArgumentError(f"there is no input named {name!r}. The inputs are: {names}.")
        symbol = self.inputs[name].symbols.get(name)
        if symbol is None or trees.holds_array(value):
            return value
        return wrap(_from_host(value, graph.type(symbol).dtype, f"input {name!r}"))

    def _match(self, name: str, tree: Any) -> dict[str, Any]:
        recorded, (traced, fixed) = self.inputs[name], named_leaves(name, tree)
        for path in recorded.fixed.keys() & {*traced, *fixed}:
            if fixed.get(path) != recorded.fixed[path]:
                raise ArgumentError(
                    f"input {path!r} was fixed at {recorded.fixed[path]} when it was recorded.",
                    "record it as a tensor to let it vary.",
                )
        for path, now in checksums_of(name, tree).items() if recorded.checksums else ():
            if (recorded.checksums or {}).get(path, now) != now:
                raise ArgumentError(
                    f"input {path.removesuffix(_NODES)!r} holds other settings than when it was "
                    "recorded, and a recording is fixed at those.",
                    "record again, or record the setting as a tensor to let it vary.",
                )
        found, expected = {*traced, *fixed}, {*recorded.symbols, *recorded.fixed}
        if found != expected:
            raise ArgumentError(
                f"input {name!r} must hold {listing(sorted(expected)) or 'nothing'}, "
                f"but holds {listing(sorted(found)) or 'nothing'}."
            )
        if recorded.settings not in (None, settings_of(tree)):
            raise ArgumentError(
                f"input {name!r} has other types or settings than when it was recorded, "
                "such as a module in another mode."
            )
        leaves = dict(zip(leaf_paths(name, tree), trees.flatten(tree)[0]))
        return {path: leaves[path] for path in recorded.symbols}


def leaf_paths(name: str, tree: Any) -> list[str]:
    """A dotted name for each leaf; a module's unregistered arrays go by number."""
    named = enumerate(leaf_names(tree, (name,)))
    paths = [names[0] if names else f"{name}.#{i}" for i, names in named]
    if len(set(paths)) < len(paths):
        raise ArgumentError(f"two leaves of input {name!r} have the same dotted path.")
    return paths


def named_leaves(name: str, tree: Any) -> tuple[dict[str, Any], dict[str, str]]:
    """The leaves that are traced, and the repr of the others."""
    named = list(zip(leaf_paths(name, tree), trees.flatten(tree)[0], strict=True))
    traced = {path: leaf for path, leaf in named if is_value(leaf)}
    return traced, {path: repr(leaf) for path, leaf in named if path not in traced}


def settings_of(tree: Any) -> tuple[Any, ...]:
    return tuple(trees.node_data(trees.flatten(tree)[1].treedef))


def checksums_of(name: str, tree: Any) -> dict[str, str]:
    """For each leaf that is an object, and for the static data of the nodes."""
    hidden: list[Any] = []

    def visit(node: Any) -> bool:
        if isinstance(node, Bundle):  # its class is no part of the input
            borrowed = node._layout_and_leaves()[0].borrowed.values()
            hidden.extend(
                x for x in borrowed if not (isinstance(x, type) and issubclass(x, Bundle))
            )
        else:
            hidden.extend(node_settings(node))
        return False

    named = zip(leaf_paths(name, tree), trees.flatten(tree, visit)[0], strict=True)
    objects = {path: x for path, x in named if not (is_value(x) or type(x) in (*PLAIN, Text))}
    objects |= {name + _NODES: hidden} if hidden else {}
    return {path: checksum(x) for path, x in objects.items()}


def as_default(tree: Any) -> Any:
    """An input with a stand-in for each mutable object, which its owner may go on to change."""
    leaves, structure = trees.flatten(tree)
    return structure.build(Text(repr(x)) if Static(x).can_change else x for x in leaves)


def holds_numbers(value: Any) -> bool:
    """Whether this is a list of numbers, or of such lists: the data of one tensor."""
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(x, (*NUMBERS, np.generic)) or holds_numbers(x) for x in value)


def _from_host(value: Any, dtype: Any, what: str) -> jax.Array:
    if not (is_array(value) or isinstance(value, (*NUMBERS, np.generic, Sequence))):
        raise ArgumentError(f"{what} must be a tensor, not a {type(value).__name__}.")
    array = to_array(value)
    if jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key) or array.dtype == dtype:
        return array
    return to_array(value, dtype) if is_inexact(dtype) and can_cast(array.dtype, dtype) else array


def conform(leaf: Any, type_: jax.ShapeDtypeStruct, what: str) -> jax.Array:
    """The leaf's array. Another dtype is refused, since it would change how the ops promote."""
    is_device = trees.holds_array(leaf)
    array = as_array(trees.array_of(leaf)) if is_device else _from_host(leaf, type_.dtype, what)
    if array.shape != type_.shape:
        raise ShapeError(
            f"{what} has shape {list(array.shape)}, but was recorded with {list(type_.shape)}.",
            "a recording has fixed shapes; record again for another.",
        )
    is_weak = jax.typeof(array).weak_type
    if array.dtype != type_.dtype and not (is_weak and can_cast(array.dtype, type_.dtype)):
        raise DTypeError(
            f"{what} has dtype {array.dtype}, but was recorded with {type_.dtype}.",
            "convert it with .to(dtype), or record again.",
        )
    if (array.dtype, is_weak) == (type_.dtype, type_.weak_type):
        return array
    return convert(type_.dtype, type_.weak_type, array)
