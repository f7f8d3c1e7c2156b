"""First derivatives, in reverse and forward mode, with torch.func's signatures."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, overload

import jax
import jax.numpy as jnp

from functorch_lite._rules.no_grad import apply_no_grad, enable_grad
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import transform_of
from functorch_lite._transforms.crossing.point import Point, VaryingTree, at_argnums
from functorch_lite.errors import DTypeError, ShapeError, TransformError

P = ParamSpec("P")
R = TypeVar("R")
# The arguments whose gradient has their own type, unlike a float's. A module is a Callable.
Tree = TypeVar(
    "Tree", bound=Tensor | jax.Array | Mapping[Any, Any] | Sequence[Any] | Callable[..., Any]
)
Argnums = int | tuple[int, ...]
Linear = Callable[[Sequence[Any]], list[Any]]


def pullback_at(point: Point) -> tuple[Any, VaryingTree, Any, Linear]:
    """The output, its VaryingTree, the aux, and the map from flat cotangents to gradients."""
    with enable_grad():
        floats, pull, extras = jax.vjp(point.run, point.inputs.arrays, has_aux=True)
    output, outputs, aux = point.finish(*apply_no_grad((floats, extras)))

    def pullback(cotangents: Sequence[Any]) -> list[Any]:
        with enable_grad():  # JAX's complex gradient is the conjugate of PyTorch's
            gradients = _conjugate(pull(_conjugate(cotangents))[0])
        return apply_no_grad(gradients)

    return output, outputs, aux, pullback


def _conjugate(arrays: Sequence[Any]) -> list[Any]:
    return [x.conj() if x.dtype.kind == "c" else x for x in arrays]


def vjp(func: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Reverse mode: run `func(*primals)`, and give `(output, vjp_fn)` or `(output, vjp_fn, aux)`.

    `vjp_fn(cotangents)` takes a tree like the output, and gives a gradient for each primal.

    Args:
        func: a function that returns a tensor, or a tree of them.
        *primals: its arguments, all of which are differentiated for.
        has_aux: whether `func` returns a pair `(output, aux)`, whose `aux` is only passed on.

    Examples:
        >>> output, vjp_fn = fl.vjp(fl.square, fl.tensor([1.0, 2.0]))
        >>> vjp_fn(fl.tensor([1.0, 10.0]))
        (tensor([ 2., 40.]),)
    """
    point = Point("vjp", func, primals, has_aux)
    output, outputs, aux, pullback = pullback_at(point)

    def vjp_fn(cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None) -> Any:
        """Nothing is freed by a call, so `retain_graph` makes no difference."""
        gradients = pullback(outputs.read(cotangents, "the cotangent"))
        if create_graph is False:
            gradients = jax.lax.stop_gradient(gradients)
        return point.inputs.derivative(gradients)

    return (output, vjp_fn, aux) if has_aux else (output, vjp_fn)


def _differentiated(
    op: str,
    func: Callable[P, Any],
    argnums: Argnums,
    has_aux: bool,
    arrange: Callable[[Any, Any, Any], Any],
) -> Callable[P, Any]:
    """A function that gives `arrange(value, aux, gradient)`."""

    @transform_of(func, op)
    def differentiated(*args: Any, **kwargs: Any) -> Any:
        point = Point(op, *at_argnums(op, func, argnums, args, kwargs), has_aux)
        value, outputs, aux, pullback = pullback_at(point)
        check_scalar(op, value)
        gradients = point.inputs.derivative(pullback([jnp.ones_like(outputs.arrays[0])]))
        return arrange(value, aux, gradients[0] if isinstance(argnums, int) else gradients)

    return differentiated


def check_scalar(op: str, value: Any) -> None:
    if not trees.holds_array(value):
        hint = "pass has_aux=True, and return (loss, aux)." if isinstance(value, tuple) else None
        found = "None" if value is None else f"a {type(value).__name__}"
        raise TransformError(f"the function must return a tensor, not {found}.", hint, op=op)
    if value.shape != ():
        raise ShapeError(
            f"the function must return a scalar, but its result has shape {list(value.shape)}.",
            "reduce it with .sum() or .mean(), or use fl.jacrev.",
            op=op,
        )
    if not jnp.issubdtype(value.dtype, jnp.floating):
        hint = "return its .real or .abs()." if value.dtype.kind == "c" else None
        raise DTypeError(f"the function must return a real float, not {value.dtype}.", hint, op=op)


@overload
def grad(
    func: Callable[Concatenate[Tree, P], Any],
    argnums: Literal[0] = 0,
    has_aux: Literal[False] = False,
) -> Callable[Concatenate[Tree, P], Tree]: ...
@overload
def grad(
    func: Callable[P, Any], argnums: Argnums = 0, has_aux: bool = False
) -> Callable[P, Any]: ...
def grad(func: Any, argnums: Argnums = 0, has_aux: bool = False) -> Any:
    """The function that gives the gradient of a scalar `func`, or `(gradient, aux)`.

    The gradient has the structure of the argument at `argnums`; a tuple of those gives a tuple.
    Frozen Vars and integer leaves get zeros.

    Args:
        func: a function that returns one real float, as a tensor with no dimensions.
        argnums: the position of the argument to differentiate for, or a tuple of positions.
        has_aux: whether `func` returns a pair `(value, aux)`, whose `aux` is only passed on.

    Examples:
        >>> def loss(params, x):
        ...     return (params["w"] * x).square().sum()
        >>> fl.grad(loss)({"w": fl.tensor([1.0, 2.0])}, fl.ones(2))
        {'w': tensor([2., 4.])}
    """

    def arrange(value: Any, aux: Any, gradient: Any) -> Any:
        return (gradient, aux) if has_aux else gradient

    return _differentiated("grad", func, argnums, has_aux, arrange)


@overload
def grad_and_value(
    func: Callable[Concatenate[Tree, P], R], argnums: Literal[0] = 0, has_aux: bool = False
) -> Callable[Concatenate[Tree, P], tuple[Tree, R]]: ...
@overload
def grad_and_value(
    func: Callable[P, R], argnums: Argnums = 0, has_aux: bool = False
) -> Callable[P, tuple[Any, R]]: ...
def grad_and_value(func: Any, argnums: Argnums = 0, has_aux: bool = False) -> Any:
    """Like `grad`, but gives `(gradient, value)` or `(gradient, (value, aux))`, as torch.func.

    Args:
        func: a function that returns one real float, as a tensor with no dimensions.
        argnums: the position of the argument to differentiate for, or a tuple of positions.
        has_aux: whether `func` returns a pair `(value, aux)`, whose `aux` is only passed on.

    Examples:
        >>> fl.grad_and_value(fl.square)(fl.tensor(3.0))
        (tensor(6.), tensor(9.))
    """

    def arrange(value: Any, aux: Any, gradient: Any) -> Any:
        return gradient, (value, aux) if has_aux else value

    return _differentiated("grad_and_value", func, argnums, has_aux, arrange)


@overload
def value_and_grad(
    func: Callable[Concatenate[Tree, P], R], argnums: Literal[0] = 0, has_aux: bool = False
) -> Callable[Concatenate[Tree, P], tuple[R, Tree]]: ...
@overload
def value_and_grad(
    func: Callable[P, R], argnums: Argnums = 0, has_aux: bool = False
) -> Callable[P, tuple[R, Any]]: ...
def value_and_grad(func: Any, argnums: Argnums = 0, has_aux: bool = False) -> Any:
    """Like `grad`, but gives `(value, gradient)` or `((value, aux), gradient)`, as in JAX.

    Args:
        func: a function that returns one real float, as a tensor with no dimensions.
        argnums: the position of the argument to differentiate for, or a tuple of positions.
        has_aux: whether `func` returns a pair `(value, aux)`, whose `aux` is only passed on.

    Examples:
        >>> fl.value_and_grad(fl.square)(fl.tensor(3.0))
        (tensor(9.), tensor(6.))
    """

    def arrange(value: Any, aux: Any, gradient: Any) -> Any:
        return (value, aux) if has_aux else value, gradient

    return _differentiated("value_and_grad", func, argnums, has_aux, arrange)


def push_forward(point: Point, tangents: list[Any]) -> tuple[Any, VaryingTree, Any, list[Any]]:
    """The output, its VaryingTree, the aux, and the output's tangents as flat arrays."""
    with enable_grad():
        results = jax.jvp(point.run, [point.inputs.arrays], [tangents], has_aux=True)
    floats, pushed, extras = apply_no_grad(results)
    return *point.finish(floats, extras), pushed


def _check_tuples(op: str, primals: Any, tangents: Any) -> None:
    if not (isinstance(primals, tuple) and isinstance(tangents, tuple)):
        raise TransformError(
            "primals and tangents must be tuples, with one entry for each argument.",
            f"for one argument, write fl.{op}(f, (x,), (v,)).",
            op=op,
        )


def jvp(
    func: Callable[..., Any],
    primals: tuple[Any, ...],
    tangents: tuple[Any, ...],
    *,
    strict: bool = False,
    has_aux: bool = False,
) -> tuple[Any, ...]:
    """Forward mode: `(output, output_tangent)`, or `(output, output_tangent, aux)`.

    Args:
        func: a function that returns a tensor, or a tree of them.
        primals: a tuple of its arguments.
        tangents: the direction to differentiate along, with the structure and shapes of `primals`.
        strict: whether an output that does not depend on the primals is an error.
        has_aux: whether `func` returns a pair `(output, aux)`, whose `aux` is only passed on.

    Examples:
        >>> fl.jvp(fl.square, (fl.tensor([1.0, 2.0]),), (fl.tensor([1.0, 0.0]),))
        (tensor([1., 4.]), tensor([2., 0.]))
    """
    _check_tuples("jvp", primals, tangents)
    point = Point("jvp", func, primals, has_aux, strict=strict)
    output, outputs, aux, pushed = push_forward(point, point.inputs.read(tangents, "tangents"))
    tangent = outputs.derivative(pushed)
    return (output, tangent, aux) if has_aux else (output, tangent)


def linearize(func: Callable[..., Any], *primals: Any) -> tuple[Any, Callable[..., Any]]:
    """Give `(output, jvp_fn)`. `jvp_fn(*tangents)` is forward mode without running `func` again.

    Args:
        func: a function that returns a tensor, or a tree of them.
        *primals: its arguments. `jvp_fn` takes a tangent for each.

    Examples:
        >>> output, jvp_fn = fl.linearize(fl.square, fl.tensor(3.0))
        >>> jvp_fn(fl.tensor(1.0)), jvp_fn(fl.tensor(0.5))
        (tensor(6.), tensor(3.))
    """
    point = Point("linearize", func, primals, has_aux=False)
    with enable_grad():
        floats, push, extras = jax.linearize(point.run, point.inputs.arrays, has_aux=True)
    output, outputs, _ = point.finish(*apply_no_grad((floats, extras)))

    def jvp_fn(*tangents: Any) -> Any:
        return outputs.derivative(apply_no_grad(push(point.inputs.read(tangents, "tangents"))))

    return output, jvp_fn


def hvp(
    func: Callable[..., Any], primals: tuple[Any, ...], tangents: tuple[Any, ...]
) -> tuple[Any, ...]:
    """The Hessian of a scalar `func` times `tangents`: a tuple with one product for each primal.

    The Hessian itself is never built.

    Args:
        func: a function that returns one real float, as a tensor with no dimensions.
        primals: a tuple of its arguments.
        tangents: the vector to multiply by, with the structure and shapes of `primals`.

    Examples:
        >>> x, v = fl.tensor([1.0, 2.0]), fl.tensor([1.0, -1.0])
        >>> fl.hvp(lambda x: (x**3).sum(), (x,), (v,))
        (tensor([  6., -12.]),)
    """
    _check_tuples("hvp", primals, tangents)
    argnums = tuple(range(len(primals)))
    gradient = _differentiated("hvp", func, argnums, False, lambda value, aux, gradient: gradient)
    point = Point("hvp", gradient, primals, has_aux=False)
    _, outputs, _, pushed = push_forward(point, point.inputs.read(tangents, "tangents"))
    products = trees.flatten(outputs.derivative(pushed))[0]
    return point.inputs.derivative(map(trees.array_of, point.inputs.template.taken(products)))
