"""Opening the ops, for tools that read jaxprs."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from functorch_lite._rules.jaxprs.opening import run_opened
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing, transform_of
from functorch_lite._transforms.crossing.sharing import Sharing

P = ParamSpec("P")
R = TypeVar("R")


def to_jax(func: Callable[P, R]) -> Callable[P, R]:
    """`func`, made of JAX's own primitives, for tools that read jaxprs, such as `jet` and folx.

    Its values are the same, and so are its derivatives wherever `func` is smooth. They now come
    from JAX, so at a kink or a singularity they are JAX's and not PyTorch's. An op that JAX would
    differentiate wrongly keeps its rule, and so does one made with `define_op`.

    Args:
        func: a function of tensors or JAX arrays. As under `jit`, it cannot branch on their values.

    Examples:
        >>> import jax
        >>> from jax.experimental.jet import jet
        >>> x = jax.numpy.zeros(())
        >>> value, derivatives = jet(fl.to_jax(fl.sin), [x], [[1.0, 0.0, 0.0]])
        >>> [round(float(d)) for d in derivatives]
        [1, 0, -1]
    """

    @transform_of(func, "to_jax")
    def opened(*args: Any, **kwargs: Any) -> Any:
        (arrays, template), reopen = trees.split((args, kwargs)), reopener()
        sharing = Sharing("to_jax")

        def run(arrays: list[Any]) -> Any:
            args, kwargs = template.fill(arrays)
            with reopen(), tracing("to_jax"):
                return trees.split_result(sharing.apart(func)(*args, **kwargs), "to_jax")

        outs, out_template = run_opened(run, arrays)
        return sharing.restore((args, kwargs), out_template.fill(outs))

    return opened
