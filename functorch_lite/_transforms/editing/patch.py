"""Replacing values inside a function, as it makes them."""

from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from functorch_lite._naming.editors import Editor
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import transform_of
from functorch_lite._transforms.editing.roots import call_with
from functorch_lite.errors import ArgumentError

P = ParamSpec("P")
R = TypeVar("R")
Change = Callable[[Any], Any]


class _Patch(Editor):
    def __init__(self, changes: Mapping[str, Change]) -> None:
        super().__init__("patch", list(changes))
        self.changes = changes

    def edit(self, name: str, value: Any, arguments: Any) -> Any:
        self.is_paused = True  # a change may call the module that it stands in for
        try:
            for pattern in self.matching(name):
                old, value = value, self.changes[pattern](value)
                _check_change(name, old, value)
        finally:
            self.is_paused = False
        return trees.as_arguments(value)


def _check_change(name: str, old: Any, new: Any) -> None:
    if new is None and old is not None:
        hint = "return the new value. To read one, use fl.capture."
        raise ArgumentError(f"the change for {name!r} returned None.", hint, op="patch")
    if isinstance(old, tuple) and trees.holds_array(new):  # unpacking it would go unnoticed
        reason = f"{name!r} is a tuple of {len(old)}, but its change returned one tensor."
        hint = "return a tuple, as in lambda out: (new, *out[1:])."
        raise ArgumentError(reason, hint, op="patch")


def patch(func: Callable[P, R], changes: Mapping[str, Change]) -> Callable[P, R]:
    """`func`, with each named value inside it replaced by `change(value)`.

    The result is differentiable in whatever a change closes over. Inside `vmap` or `scan`, a change
    gets the value of one example or step.

    Args:
        func: a function or a module.
        changes: for each name, as `capture` takes them, a function from the value to the new one.
            If several names match one value, their changes apply in order.

    Examples:
        >>> model = nn.Sequential(nn.ReLU(), nn.Softmax(0))
        >>> fl.patch(model, {"0": fl.zeros_like})(fl.tensor([1.0, 5.0]))
        tensor([0.5000, 0.5000])
    """
    if not isinstance(changes, Mapping) or not all(isinstance(name, str) for name in changes):
        hint = 'write fl.patch(f, {"layers.0": lambda value: 2 * value}).'
        raise ArgumentError("changes must be a dict with names as keys.", hint, op="patch")
    for name, change in (changes := dict(changes)).items():
        if not callable(change):
            reason = f"the change for {name!r} is a {type(change).__name__}, not a function."
            raise ArgumentError(reason, "to put a value in, write lambda _: value.", op="patch")

    @transform_of(func, "patch")
    def patched(*args: Any, **kwargs: Any) -> Any:
        return call_with(_Patch(changes), func, args, kwargs)

    return patched
