"""Raising mistakes in values from under `jit` and `vmap`."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax

from functorch_lite._jax import is_unchecked_loop
from functorch_lite._rules.frame import deferred_error
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tracing import checking, concrete
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing, transform_of
from functorch_lite._transforms.crossing.sharing import Sharing
from functorch_lite.errors import TransformError

P = ParamSpec("P")
R = TypeVar("R")


def checked(func: Callable[P, R]) -> Callable[P, R]:
    """`func`, raising for a bad index, an integer division by zero and so on, as eager code does.

    The error is raised when the call returns, so `checked` goes outside `jit` and `vmap`.

    Args:
        func: any function, usually one that uses `jit`, `vmap` or a loop.

    Examples:
        >>> pick = fl.jit(lambda x, i: x[i])
        >>> pick(fl.ones(3), fl.tensor(5))
        tensor(nan)
        >>> fl.checked(pick)(fl.ones(3), fl.tensor(5))
        Traceback (most recent call last):
        functorch_lite.errors.OutOfRangeError: ...index 5 is out of range...
    """
    from jax.experimental import checkify  # slow to import, and rarely needed

    @transform_of(func, "checked")
    def checking_func(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = trees.as_arguments((args, kwargs))
        if checking.value:  # an enclosing `checked` collects the errors
            return func(*args, **kwargs)
        reopen, sharing = reopener(), Sharing("checked")

        def run() -> Any:
            with reopen(), tracing("checked"):
                return trees.split_result(sharing.apart(func)(*args, **kwargs), "checked")

        try:
            with checking(True):
                failure, (outs, template) = checkify.checkify(run)()
        except ValueError as error:
            if not is_unchecked_loop(error):
                raise
            reason = "cannot check a jax.lax.while_loop whose length differs between examples."
            raise TransformError(reason, "write it with fl.while_loop.", op="checked") from None
        if any(concrete(leaf) is None for leaf in jax.tree.leaves(failure)):
            raise TransformError(
                "cannot raise from under jit, vmap or control flow.",
                "put it outermost: fl.checked(fl.jit(f)).",
                op="checked",
            )
        failure = jax.tree.map(concrete, failure)
        if (message := failure.get()) and (mistake := deferred_error(message)):
            raise mistake
        failure.throw()  # the user's own `checkify.check`
        return sharing.restore((args, kwargs), template.fill(outs))

    return checking_func
