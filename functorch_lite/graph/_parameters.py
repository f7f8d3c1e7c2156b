"""A Network's parameters, as a value that its caller owns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import jax

from functorch_lite._io.names import listing, match
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.paths import Names, NamesItsLeaves, leaf_names
from functorch_lite.errors import ArgumentError, CheckpointError, MutationError
from functorch_lite.graph._nodes import Symbol


class Sealed:
    """Refuses assignment. `_seal` sets the attributes, once."""

    def _seal(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: Any) -> None:
        raise self._refusal(name)

    def __delattr__(self, name: str) -> None:
        raise self._refusal(name)

    def __setitem__(self, name: Any, value: Any) -> None:
        raise self._refusal(name)

    def _refusal(self, name: Any) -> MutationError:
        return MutationError(
            f"cannot change {name!r}: a {type(self).__name__} is sealed.",
            "pass other parameters or inputs when you run it, or build on it with extend.",
        )


@dataclass(frozen=True)
class ParameterIndex:
    """Which parameters there are. `lineage` has an entry for the recording and each extension."""

    lineage: tuple[str, ...]
    names: tuple[Names, ...] = field(compare=False)
    symbols: tuple[Symbol, ...] = field(compare=False)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: i for i, names in enumerate(self.names) for name in names}

    def is_related(self, other: "ParameterIndex") -> bool:
        return all(a == b for a, b in zip(self.lineage, other.lineage))

    def check_related(self, other: "ParameterIndex") -> None:
        if not self.is_related(other):
            is_sibling = self.lineage[0] == other.lineage[0]
            source = "a sibling extension" if is_sibling else "another network"
            raise ArgumentError(
                f"these Parameters belong to {source}.",
                "start from this network's parameters(); to match values by name, "
                "pass dict(parameters).",
            )

    def leaves_of(self, parameters: Any) -> Sequence[Any]:
        """The value for each slot: from Parameters, or by name from any other tree."""
        if isinstance(parameters, Parameters):
            self.check_related(parameters._layout)
            if len(parameters) != len(self.names):
                raise ArgumentError(
                    f"these Parameters have {len(parameters)} entries, and this network has "
                    f"{len(self.names)}, since one extends the other.",
                    "convert them with parameters.carried(network).",
                )
            return parameters._leaves
        named = zip(leaf_names(parameters), trees.flatten(parameters)[0], strict=True)
        given = {name: leaf for names, leaf in named if is_value(leaf) for name in names}
        wanted = [(names, next((given[n] for n in names if n in given), 0)) for names in self.names]
        try:
            return [given[name] for name in match(wanted, given, "the tree of parameters").values()]
        except CheckpointError as error:
            raise ArgumentError(error.reason) from None


def is_value(leaf: Any) -> bool:
    """Whether a leaf is traced, as it would be by `jit`. Other leaves are fixed when recorded."""
    return isinstance(leaf, float | complex) or trees.holds_array(trees.as_argument(leaf))


class HasParameters(Protocol):
    """A Network."""

    def parameters(self) -> "Parameters": ...


class Parameters(Sealed, Mapping[str, Any], NamesItsLeaves):
    """Values for a Network's parameters, by dotted path. It is a pytree, so optax can update it."""

    _layout: ParameterIndex
    _leaves: tuple[Any, ...]

    def __init__(self, layout: ParameterIndex, leaves: Iterable[Any]) -> None:
        self._seal(_layout=layout, _leaves=tuple(leaves))

    def of(self, symbol: Symbol | str) -> Any:
        """The value of one parameter, given by its Symbol or its path."""
        if isinstance(symbol, str):
            return self[symbol]
        if symbol not in self._layout.symbols:
            reason = f"{symbol!r} is not a parameter of the network that these Parameters are for."
            raise ArgumentError(reason, op="Parameters.of")
        return self._leaves[self._layout.symbols.index(symbol)]

    def carried(self, network: HasParameters) -> "Parameters":
        """These values for an extension of their network, with its initial values in new slots."""
        fresh = network.parameters()
        fresh._layout.check_related(self._layout)
        return Parameters(fresh._layout, (self._leaves + fresh._leaves[len(self) :])[: len(fresh)])

    def __getitem__(self, name: str) -> Any:
        if name not in self._layout.positions:
            raise KeyError(f"no parameter is named {name!r}; there are {listing(list(self))}")
        return self._leaves[self._layout.positions[name]]

    def __iter__(self) -> Iterator[str]:
        return (names[0] for names in self._layout.names)

    def __len__(self) -> int:
        return len(self._leaves)

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __repr__(self) -> str:
        return f"Parameters({dict(self)!r})"

    def _stored_children(self) -> Iterator[tuple[Names, Any]]:
        return zip(self._layout.names, self._leaves)

    def _flatten(self) -> tuple[tuple[Any, ...], ParameterIndex]:
        return self._leaves, self._layout

    def _flatten_with_keys(self) -> tuple[list[tuple[Any, Any]], ParameterIndex]:
        return [(jax.tree_util.DictKey(k), v) for k, v in zip(self, self._leaves)], self._layout


jax.tree_util.register_pytree_with_keys(
    Parameters, Parameters._flatten_with_keys, Parameters, Parameters._flatten
)


def relabelled(tree: Any, parameters: Any) -> Any:
    """A result whose gradients have the structure of the caller's own Parameters."""
    are_parameters = isinstance(tree, Parameters) and isinstance(parameters, Parameters)
    if are_parameters and len(tree) == len(parameters):
        return Parameters(parameters._layout, tree._leaves)
    return tree
