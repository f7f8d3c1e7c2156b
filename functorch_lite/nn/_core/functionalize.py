"""`functionalize`: a function that writes to its own tensors and modules is a pure function."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from functorch_lite._tensor.writes.scope import open_scope
from functorch_lite._tensor.writes.state import writing
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import transform_of
from functorch_lite._transforms.crossing.sharing import Sharing
from functorch_lite.errors import ArgumentError
from functorch_lite.nn._core.construction import constructing

P = ParamSpec("P")
R = TypeVar("R")

_REMOVE = ("mutations", "mutations_and_views")


def functionalize(func: Callable[P, R], *, remove: str = "mutations") -> Callable[P, R]:
    """A pure function, inside which `func` may write to what it makes, as in PyTorch.

    Item assignment, in-place methods, `out=`, `+=`, `inplace=True`, `.data` and `nn.init` all
    work, and a write through a view reaches its base. A module that is built or deep-copied inside
    stays open to change. Everything freezes when the call returns. A write to an argument or to a
    captured tensor raises an error.

    Args:
        func: any function. To call a module that assigns to `self`, copy it inside the function.
        remove: "mutations" or "mutations_and_views". They mean the same, as XLA has no views.

    Examples:
        >>> @fl.functionalize
        ... def framed(x):
        ...     out = fl.zeros(len(x) + 2)
        ...     inner = out[1:-1]
        ...     inner.copy_(x).mul_(2)
        ...     return out
        >>> framed(fl.tensor([1.0, 2.0]))
        tensor([0., 2., 4., 0.])
    """
    if remove not in _REMOVE:
        raise ArgumentError(f"remove must be one of {_REMOVE}, not {remove!r}.", op="functionalize")

    @transform_of(func, "functionalize")
    def pure(*args: Any, **kwargs: Any) -> Any:
        given: Any = [trees.as_argument(x) for x in args]
        named: Any = {name: trees.as_argument(x) for name, x in kwargs.items()}
        sharing, is_nested = Sharing("functionalize"), writing.scope is not None
        with constructing() as construction, open_scope("functionalize", is_functional=True):
            result = func(*given, **named)
            construction.freeze(result=result)
            if is_nested:
                sharing.note((given, named), result)
        return sharing.restore((given, named), result)

    return pure
