"""Naming a value, for the transforms that choose values by name."""

from typing import TypeVar

from functorch_lite._naming.editors import offer
from functorch_lite._rules.tags import tag_p
from functorch_lite._tracing import concrete, editor, is_staging, recorded_values
from functorch_lite._transforms.crossing import trees
from functorch_lite.errors import ArgumentError

T = TypeVar("T")


def tag(x: T, name: str) -> T:
    """Return `x` under a name, for `capture`, `patch`, `checkpoint` and a recording's `net[name]`.

    Args:
        x: a tensor.
        name: any string.

    Examples:
        >>> net = fl.record(lambda w: fl.tag(w * 2, "doubled").sum(), fl.ones(3))
        >>> net.run(observe="doubled").of("doubled")
        tensor([2., 2., 2.])
    """
    if not isinstance(name, str) or not trees.holds_array(x):
        given = f"{type(x).__name__} and {type(name).__name__}"
        raise ArgumentError(f"expected a tensor and a name, got {given}.", op="tag")
    if editor.value:
        x = offer(x, lambda _: name)
    if not (is_staging() and trees.holds_array(x)):
        return x
    array = tag_p.bind(trees.array_of(x), name=name)
    recorded_values.set(array, concrete(trees.array_of(x)))
    tagged: T = trees.like(x, array)
    return tagged
