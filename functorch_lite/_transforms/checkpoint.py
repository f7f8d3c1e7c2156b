"""Trading time for memory in the backward pass."""

from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from functorch_lite._rules.jaxprs.saving import checkpointed
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tracing import revealer
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing, transform_of
from functorch_lite._transforms.crossing.sharing import Sharing
from functorch_lite.errors import ArgumentError

P = ParamSpec("P")
R = TypeVar("R")


def checkpoint(func: Callable[P, R], save: str | Iterable[str] = ()) -> Callable[P, R]:
    """`func`, saving only its inputs: the backward pass runs it again, with the same draws.

    Outside `jit`, `func` can read values and has its indices checked, as it would alone.

    Args:
        func: a function or a module.
        save: the names of ops and tags whose results are kept too, and not computed again. Ops go
            by the names that `describe` shows, so "linear" is not "matmul".

    Examples:
        >>> block = fl.checkpoint(lambda x, w: (x @ w).relu().sum(), save=["matmul"])
        >>> fl.grad(block)(fl.ones(1, 2), fl.ones(2, 3))
        tensor([[3., 3.]])
    """
    names = tuple(save) if isinstance(save, Iterable) and not isinstance(save, str) else (save,)
    if not all(isinstance(name, str) for name in names):
        hint = 'name ops and tags, as in save=["matmul", "my_tag"].'
        raise ArgumentError(f"save must hold strings, not {save!r}.", hint, op="checkpoint")

    @transform_of(func, "checkpoint")
    def recomputed(*args: Any, **kwargs: Any) -> Any:
        arrays, template = trees.split((args, kwargs))
        reopen, reveal = reopener(), revealer("checkpoint")
        sharing = Sharing("checkpoint")

        def run(inputs: list[Any]) -> Any:
            args, kwargs = template.fill(inputs)
            with reopen(), reveal(inputs, arrays.__getitem__), tracing("checkpoint"):
                return trees.split_result(sharing.apart(func)(*args, **kwargs), "checkpoint")

        outs, out_template = checkpointed(run, arrays, names)
        return sharing.restore((args, kwargs), out_template.fill(outs))

    return recomputed
