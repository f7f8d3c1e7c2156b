"""Following one NaN or inf back to the node that made it.

An op may drop a bad operand, as `where` and `softmax` do, so no table says what flows where.
Each node is asked instead: it runs again with bad operand elements healed, that is, made finite.
If the element stays bad, the node made it. If not, a bisection finds an operand element that it
came from, and the search goes on there.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from functorch_lite._recording.operations import Call, core
from functorch_lite._rules.arguments import leaves
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.graph._debug.inspection import Inspection
from functorch_lite.graph._nodes import Node, Symbol, type_of


class Element(NamedTuple):
    symbol: Symbol
    position: int  # in the flattened value


def host(value: Any) -> np.ndarray:
    """Half precision is widened, since NumPy's reductions lack bfloat16."""
    array = np.asarray(value)
    is_half = is_inexact(array.dtype) and array.dtype.itemsize < 4
    return array.astype(np.float32) if is_half else array


def _ranks(value: Any) -> np.ndarray:
    """For each element: 0 for NaN, 1 for inf, 2 for -inf (which is often meant), or else 3."""
    if not is_inexact(type_of(value).dtype):
        return np.zeros(0, np.int8)
    flat = host(value).ravel()
    ranks = np.full(flat.size, 3, np.int8)
    ranks[np.isinf(flat)] = 1
    ranks[flat == -np.inf] = 2
    ranks[np.isnan(flat)] = 0
    return ranks


def worst(inspection: Inspection, symbols: Sequence[Symbol]) -> Element | None:
    """The first NaN among the values, or else the first infinity."""
    found, least = None, 3
    for symbol in symbols:
        ranks = _ranks(inspection.values[symbol])
        if ranks.min(initial=3) < least:
            found, least = Element(symbol, int(ranks.argmin())), ranks.min()
    return found


def trail(inspection: Inspection, end: Element) -> list[Element]:
    """The elements through which the bad value came to `end`, from its origin on."""
    path = [end]
    while source := _source(inspection, path[-1]):
        path.append(source)
    return path[::-1]


def _healings(shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """Finite stand-ins. For any op, one of them should lie within its domain."""
    inside = np.random.default_rng(0).uniform(0.25, 0.75, shape)
    yield inside
    yield inside + 1
    yield inside + 1e4 * (np.eye(shape[-2], shape[-1]) if len(shape) > 1 else 1)
    yield np.zeros(shape)


def _source(inspection: Inspection, element: Element) -> Element | None:
    node = inspection.nodes[element.symbol.index]
    symbols = list(dict.fromkeys(node.operands))
    ranks = {symbol: _ranks(inspection.values[symbol]) for symbol in symbols}
    symbols = [symbol for symbol in symbols if ranks[symbol].min(initial=3) < 3]
    if not symbols:
        return None
    # The suspects, most likely first: those at the same index, then by rank.
    positions = [np.flatnonzero(ranks[symbol] < 3) for symbol in symbols]
    owner = np.repeat(np.arange(len(symbols)), [len(found) for found in positions])
    position = np.concatenate(positions)
    rank = np.concatenate([ranks[symbol][found] for symbol, found in zip(symbols, positions)])
    order = np.lexsort((position != element.position, rank))
    owner, position = owner[order], position[order]
    values = {symbol: inspection.values[symbol] for symbol in node.operands}

    def stays_bad(stand_ins: Sequence[np.ndarray], kept: int) -> bool:
        healed = dict(values)
        for number, (symbol, stand_in) in enumerate(zip(symbols, stand_ins)):
            chosen = position[kept:][owner[kept:] == number]
            healed[symbol] = _healed(values[symbol], chosen, stand_in)
        results = inspection.run(node, [healed[symbol] for symbol in node.operands])
        return not np.isfinite(host(results[element.symbol.output]).flat[element.position])

    for stand_ins in zip(*(_healings(np.shape(values[symbol])) for symbol in symbols)):
        if not stays_bad(stand_ins, 0):
            pivot = _least(lambda kept: stays_bad(stand_ins, kept), len(position)) - 1  # noqa: B023
            return Element(symbols[owner[pivot]], int(position[pivot]))
    return None


def _healed(value: Any, positions: np.ndarray, stand_in: np.ndarray) -> Any:
    if not positions.size:
        return value
    if isinstance(value, float | complex):
        return type(value)(stand_in)
    array = np.array(value)
    array.flat[positions] = stand_in.flat[positions]
    return jnp.asarray(array)


def _least(holds: Callable[[int], bool], most: int) -> int:
    """A number at which `holds` turns true, given that it is false at 0 and true at `most`."""
    low, high = 0, 1
    while high < most and not holds(high):
        low, high = high, min(4 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def value_at(inspection: Inspection, element: Element) -> Any:
    return host(inspection.values[element.symbol]).flat[element.position]


def is_deliberate(inspection: Inspection, origin: Element) -> bool:
    """Whether the user wrote this infinity: as a constant, an argument or an additive mask."""
    node = inspection.nodes[origin.symbol.index]
    if np.isnan(value_at(inspection, origin)):
        return False
    if node._operation:
        return _has_infinite_setting(node)
    array = host(inspection.values[origin.symbol])
    return node.op == "constant" or (
        node.op == "input" and bool(np.isin(array, (0, -np.inf)).all())
    )


def _has_infinite_setting(node: Node) -> bool:
    call = node._operation and core(node._operation)
    if node.forward or not isinstance(call, Call) or "norm" in call.op:  # there, it is an order
        return False
    return any(isinstance(x, float) and math.isinf(x) for x in leaves(call.arguments.recipes))
