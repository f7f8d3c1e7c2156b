"""Following one NaN or inf back to the node that made it.

An op may drop a bad operand, as `where` and `softmax` do, so no table says what flows where.
Each node is asked instead: it runs again with bad operand elements healed, that is, made finite.
If the element stays bad, the node made it. If not, a bisection finds an operand element that it
came from, and the search goes on there.

An op that takes in one overflow often overflows by itself too, in other elements or in the same
sum. So nodes are also asked with their operands tamed, that is, with large finite values clipped.
"""

import copy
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
    path = _trail(inspection, end)
    while earlier := _earlier_trail(inspection, path):
        path = earlier
    return path


def _trail(inspection: Inspection, end: Element) -> list[Element]:
    path = [end]
    while source := _source(inspection, path[-1]):
        path.append(source)
    return path[::-1]


def _earlier_trail(inspection: Inspection, path: list[Element]) -> list[Element] | None:
    """A trail through the origin of `path` that remains if nothing overflows from there on."""
    first, last = path[0].symbol.index, path[-1].symbol
    if not worst(inspection, inspection.nodes[first].operands):
        return None
    calm = copy.copy(inspection)
    calm.values = values = dict(inspection.values)
    for node in inspection.nodes[first : last.index + 1]:
        if node._operation and worst(inspection, node.symbols):
            tame = inspection.run(node, [_tamed(values[symbol]) for symbol in node.operands])
            for symbol, value in zip(node.symbols, tame):
                if (bad := np.flatnonzero(_ranks(values[symbol]) < 3)).size:
                    values[symbol] = _healed(values[symbol], bad, host(value))
    earlier = _trail(calm, end) if (end := worst(calm, [last])) else []
    passes = any(element.symbol.index == first for element in earlier[1:])
    return earlier if passes and not is_deliberate(inspection, earlier[0]) else None


def _tamed(value: Any) -> Any:
    """Finite elements are cut down to a size of at most 1."""
    if not is_inexact(type_of(value).dtype):
        return value
    array = host(value)
    large = np.isfinite(array) & (abs(array) > 1)
    return _healed(value, np.flatnonzero(large), np.sign(array))


def _healings(shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """Finite stand-ins. For any op, one of them should lie within its domain."""
    inside = np.random.default_rng(0).uniform(0.25, 0.75, shape)
    yield inside
    yield inside + 1
    yield inside + 1e4 * (np.eye(shape[-2], shape[-1]) if len(shape) > 1 else 1)
    yield np.zeros(shape)


def _source(inspection: Inspection, element: Element) -> Element | None:
    node = inspection.nodes[element.symbol.index]
    symbols = sorted(dict.fromkeys(node.operands), key=lambda symbol: symbol.index)
    ranks = {symbol: _ranks(inspection.values[symbol]) for symbol in symbols}
    symbols = [symbol for symbol in symbols if ranks[symbol].min(initial=3) < 3]
    if not symbols:
        return None
    # The suspects, most likely first: by rank, then those at the same index, then the earliest.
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

    def culprit(stand_ins: Sequence[np.ndarray]) -> Element:
        pivot = _least(lambda kept: stays_bad(stand_ins, kept), len(position)) - 1
        return Element(symbols[owner[pivot]], int(position[pivot]))

    healings = list(zip(*(_healings(np.shape(values[symbol])) for symbol in symbols)))
    for stand_ins in healings:
        if not stays_bad(stand_ins, 0):
            return culprit(stand_ins)
    values = {symbol: _tamed(value) for symbol, value in values.items()}
    is_inherited = stays_bad(healings[0], len(position)) and not stays_bad(healings[0], 0)
    return culprit(healings[0]) if is_inherited else None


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
