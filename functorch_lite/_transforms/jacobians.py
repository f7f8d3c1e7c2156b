"""Jacobians and Hessians: trees like the output, whose leaves are trees like the input."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec

import jax
import jax.numpy as jnp

from functorch_lite._naming.editors import mark_repeat
from functorch_lite._rules.jaxprs.basis import LinearProgram
from functorch_lite._rules.no_grad import apply_no_grad, enable_grad
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import is_tensor, wrap
from functorch_lite._tracing import concrete
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import transform_of
from functorch_lite._transforms.crossing.point import Point, VaryingTree, at_argnums, has_zeros
from functorch_lite._transforms.derivatives import Argnums, Linear, pullback_at, push_forward
from functorch_lite._transforms.vmap import check_options, vmap
from functorch_lite.errors import DTypeError

P = ParamSpec("P")

# A Hessian's columns on a CPU: how large the widest intermediate of a chunk should be, how many
# columns keep matrix products efficient, and how many chunks make the loop worth having.
_CHUNK_ELEMENTS = 3 * 2**17
_MIN_COLUMNS = 16
_MIN_CHUNKS = 4
# What a second pass must save to be worth compiling. It then pays within about fifty calls.
_MIN_SAVED_ELEMENTS = 2**26
_MIN_SAVED_SHARE = 0.1


def jacrev(
    func: Callable[P, Any],
    argnums: Argnums = 0,
    *,
    has_aux: bool = False,
    chunk_size: int | None = None,
) -> Callable[P, Any]:
    """The function that gives the Jacobian of `func` by reverse mode, one row per output element.

    Each block has the shape `output.shape + input.shape`. It suits a function with few outputs.

    Args:
        func: a function of real tensors that returns a real tensor, or a tree of them.
        argnums: the position of the argument to differentiate for, or a tuple of positions.
        has_aux: whether `func` returns a pair `(output, aux)`, to give `(jacobian, aux)`.
        chunk_size: compute this many rows at a time, to bound memory.

    Examples:
        >>> fl.jacrev(lambda x: x.cumsum(0))(fl.ones(2))
        tensor([[1., 0.],
                [1., 1.]])
    """
    check_options("jacrev", "error", chunk_size)

    @transform_of(func, "jacrev")
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        point = Point("jacrev", *at_argnums("jacrev", func, argnums, args, kwargs), has_aux)
        _, outputs, aux, pullback = pullback_at(point)
        _check_real(point.inputs, outputs)
        if [y.size for y in outputs.arrays] == [1]:  # a gradient, which needs no batch
            rows = [g[None] for g in pullback([jnp.ones_like(outputs.arrays[0])])]
        else:
            row = vmap(lambda i: pullback(_unit(outputs.arrays, i)), chunk_size=chunk_size)
            rows = row(_positions(outputs.arrays))
        spans = _spans(outputs.arrays)
        result = _assemble(outputs, point.inputs, argnums, lambda j, i: rows[i][spans[j]])
        return (result, aux) if has_aux else result

    return jacobian


def jacfwd(
    func: Callable[P, Any],
    argnums: Argnums = 0,
    has_aux: bool = False,
    *,
    randomness: str = "error",
    chunk_size: int | None = None,
) -> Callable[P, Any]:
    """The function that gives the Jacobian of `func` by forward mode, one column per input element.

    The layout is that of `jacrev`. It suits a function with few inputs.

    Args:
        func: a function of real tensors that returns a real tensor, or a tree of them.
        argnums: the position of the argument to differentiate for, or a tuple of positions.
        has_aux: whether `func` returns a pair `(output, aux)`, to give `(jacobian, aux)`.
        randomness: as in `vmap`, with the columns as the examples.
        chunk_size: compute this many columns at a time, to bound memory.

    Examples:
        >>> fl.jacfwd(lambda t: fl.stack([t, t**2, t**3]))(fl.tensor(2.0))
        tensor([ 1.,  4., 12.])
    """
    check_options("jacfwd", randomness, chunk_size)

    @transform_of(func, "jacfwd")
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        partial, primals = at_argnums("jacfwd", func, argnums, args, kwargs)
        inputs = VaryingTree(primals, trees.is_trainable, "jacfwd")

        def column(i: Any) -> tuple[Any, Any]:
            mark_repeat()
            point = Point("jacfwd", partial, primals, has_aux)
            output, outputs, aux, pushed = push_forward(point, _unit(inputs.arrays, i))
            _check_real(inputs, outputs)
            return pushed, (output, aux)

        varies = randomness == "different"  # then, as in PyTorch, the aux is the first column's
        each = vmap(column, 0, (-1, 0 if varies else None), randomness, chunk_size=chunk_size)
        columns, results = each(_positions(inputs.arrays))
        arrays, template = trees.split(results)
        output, aux = template.fill(x[0] if varies else x for x in arrays)
        outputs, spans = VaryingTree(output, trees.holds_floats, "jacfwd"), _spans(inputs.arrays)
        result = _assemble(outputs, inputs, argnums, lambda j, i: columns[j][..., spans[i]])
        return (result, aux) if has_aux else result

    return jacobian


def hessian(
    func: Callable[P, Any], argnums: Argnums = 0, *, chunk_size: int | None = None
) -> Callable[P, Any]:
    """The function that gives the Hessian of `func`, by forward mode over reverse mode.

    Under `jit` it skips the work that a basis vector's zeros make needless.

    Args:
        func: a function of real tensors, which usually returns a scalar.
        argnums: the position of the argument to differentiate for, or a tuple of positions.
        chunk_size: compute this many columns at a time, to bound memory. Under `jit` on a CPU it
            defaults to as many as stay in cache.

    Examples:
        >>> fl.hessian(lambda x: x[0] ** 2 * x[1])(fl.tensor([1.0, 3.0]))
        tensor([[6., 2.],
                [2., 0.]])
    """
    check_options("hessian", "error", chunk_size)
    gradient = jacrev(func, argnums)

    @transform_of(func, "hessian")
    def second_derivatives(*args: Any, **kwargs: Any) -> Any:
        with reopener()(forbid=True):
            point = Point("hessian", *at_argnums("hessian", gradient, argnums, args, kwargs), False)
        inputs = point.inputs
        # Mirroring one triangle would be wrong: `detach` can make the result asymmetric.
        with enable_grad():
            floats, push, extras = jax.linearize(point.run, inputs.arrays, has_aux=True)
        _, outputs, _ = point.finish(floats, extras)
        _check_real(inputs, outputs)
        columns = apply_no_grad(_all_columns(push, inputs.arrays, chunk_size))
        return _assemble(outputs, inputs, argnums, lambda j, i: jnp.moveaxis(columns[i][j], 0, -1))

    return second_derivatives


def _all_columns(push: Linear, arrays: Sequence[Any], chunk_size: int | None) -> list[list[Any]]:
    """For each array, `push` of each of its basis vectors, stacked along axis 0."""

    def by_array(columns: list[Any], group: Sequence[int]) -> dict[int, list[Any]]:
        spans = _spans([arrays[i] for i in group])
        return {i: [y[span] for y in columns] for i, span in zip(group, spans)}

    positions = _positions(arrays)
    # Outside `jit`, ops run one by one, none is fused with the next, and each new shape compiles.
    program = LinearProgram(push, arrays) if concrete(positions) is None else None
    sizes = [positions.size, *(size for _, size in program.steps)] if program else []
    if not program or not all(isinstance(size, int) for size in sizes) or not positions.size:
        columns = vmap(lambda i: push(_unit(arrays, i)), chunk_size=chunk_size)(positions)
        return list(by_array(columns, range(len(arrays))).values())
    found: dict[int, list[Any]] = {}
    for group in _groups(program, [x.size for x in arrays]):
        found |= by_array(_columns(program, group, chunk_size), group)
    return [found[i] for i in range(len(arrays))]


def _groups(program: LinearProgram, sizes: list[int]) -> list[list[int]]:
    """The inputs whose columns go through the program together.

    A pass skips whatever only the other group reaches, such as a network's early layers. A pass for
    each input would skip little more, and the program would grow with the number of inputs.
    """

    def work_of_prefixes(order: list[int]) -> list[int]:
        """For each `n`, how many elements the columns of `order[:n + 1]` compute together."""
        added, rank = [0] * len(order), {i: n for n, i in enumerate(order)}
        for inputs, size in program.steps:
            if inputs:
                added[min(rank[i] for i in inputs)] += size
        columns = itertools.accumulate(sizes[i] for i in order)
        return [count * each for count, each in zip(columns, itertools.accumulate(added))]

    everyone = list(range(len(sizes)))
    order = sorted(everyone, key=lambda i: sum(n for inputs, n in program.steps if i in inputs))
    heads, tails = work_of_prefixes(order), work_of_prefixes(order[::-1])[::-1]
    cuts = [(heads[n - 1] + tails[n], n) for n in everyone[1:] if heads[n - 1] and tails[n]]
    work, cut = min(cuts, default=(heads[-1], 0))
    if heads[-1] - work < max(_MIN_SAVED_ELEMENTS, _MIN_SAVED_SHARE * heads[-1]):
        return [everyone]
    return [sorted(order[:cut]), sorted(order[cut:])]


def _columns(program: LinearProgram, group: list[int], chunk_size: int | None) -> list[Any]:
    def column(element: Any) -> list[Any]:
        # Flat, each block is later transposed as a matrix, which compiles faster.
        return [jnp.ravel(y) for y in program.column(group, element)]

    def in_chunks_of(size: int | None) -> list[Any]:
        return vmap(column, chunk_size=size)(basis)

    basis = program.basis(group)
    widest = max([1, *(size for inputs, size in program.steps if not inputs.isdisjoint(group))])
    chunks = len(basis) // max(_MIN_COLUMNS, _CHUNK_ELEMENTS // widest)
    if chunk_size is not None or chunks < _MIN_CHUNKS:
        return in_chunks_of(chunk_size)
    return jax.lax.platform_dependent(
        cpu=lambda: in_chunks_of(math.ceil(len(basis) / chunks)),
        default=lambda: in_chunks_of(None),
    )


def _spans(arrays: Sequence[Any]) -> list[slice]:
    """Where each array lies when all are laid end to end."""
    edges = itertools.accumulate((x.size for x in arrays), initial=0)
    return [slice(*pair) for pair in itertools.pairwise(edges)]


def _positions(arrays: Sequence[Any]) -> Any:
    return jnp.arange(sum(x.size for x in arrays))


def _unit(arrays: Sequence[Any], position: Any) -> list[Any]:
    """The basis vector with a one at `position`, in the arrays' shapes."""
    return [
        (jnp.arange(span.start, span.stop) == position).astype(x.dtype).reshape(x.shape)
        for x, span in zip(arrays, _spans(arrays))
    ]


def _check_real(inputs: VaryingTree, outputs: VaryingTree) -> None:
    if any(x.dtype.kind == "c" for x in [*inputs.arrays, *outputs.arrays]):
        hint = "pass and return fl.view_as_real(z), and convert inside."
        raise DTypeError("inputs and outputs must be real.", hint, op=inputs.op)


def _assemble(
    outputs: VaryingTree, inputs: VaryingTree, argnums: Argnums, block: Callable[[int, int], Any]
) -> Any:
    """The Jacobian's tree. `block(j, i)` is for the j-th output and i-th input that vary."""

    def numbered(side: VaryingTree) -> list[tuple[Any, int | None]]:
        count = itertools.count()
        return [(x, next(count) if varies else None) for x, varies in zip(side.leaves, side.varies)]

    def entry(y: Any, j: int | None, x: Any, i: int | None) -> Any:
        if not has_zeros(x):
            return x
        shape = jnp.shape(trees.array_of(y)) + jnp.shape(trees.array_of(x))
        if j is None or i is None:
            array = jnp.zeros_like(trees.array_of(x), shape=shape)
        else:
            array = block(j, i).reshape(shape)
        return wrap(array) if is_tensor(x) or is_tensor(y) else array

    def row(y: Any, j: int | None) -> Any:
        blocks = inputs.structure.build([entry(y, j, x, i) for x, i in numbered(inputs)])
        return blocks[0] if isinstance(argnums, int) else blocks

    return outputs.structure.build([row(y, j) if has_zeros(y) else y for y, j in numbered(outputs)])
