"""Loops and branches that compile."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from functorch_lite._naming.editors import along
from functorch_lite._rules.no_grad import refuse_reverse_mode
from functorch_lite._rules.reporting import describe
from functorch_lite._tensor.convert import NUMBERS, to_array
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import wrap
from functorch_lite._tensor.writes.state import apart
from functorch_lite._tracing import concrete
from functorch_lite._transforms import loops
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import check_callable, tracing
from functorch_lite.errors import ArgumentError, DTypeError, ShapeError, TransformError


class FixedType:
    """The structure, shapes and dtypes that a loop's carry, or a second branch, has to keep."""

    def __init__(self, tree: Any, op: str) -> None:
        leaves, self.structure = trees.flatten(tree)
        leaves, self.op = [_as_leaf(leaf) for leaf in leaves], op
        arrays, self.template = trees.take(leaves, self.structure, map(trees.holds_array, leaves))
        self.arrays = [to_array(array) for array in arrays]

    def read(self, tree: Any, what: str, reference: str) -> list[Any]:
        """The arrays of `tree`, which is called `what` in errors."""
        leaves = trees.leaves_like(self.structure, tree, self.op, what)
        wanted, arrays = iter(self.arrays), []
        for i, (leaf, slot) in enumerate(zip(leaves, self.template.slots)):
            want = slot.value if isinstance(slot, trees.Constant) else next(wanted)
            got = trees.array_of(_as_leaf(leaf))
            if trees.holds_array(want) and trees.holds_array(got):
                # A weak type marks a Python float that jit traces.
                is_number = trees.holds_floats(want) and jax.typeof(got).weak_type
                got = to_array(got, want.dtype if is_number else None)
                arrays.append(got)
                if (got.shape, got.dtype) == (want.shape, want.dtype):
                    continue
                error: Any = DTypeError if got.shape == want.shape else ShapeError
            elif slot == trees.Constant(got):
                continue
            else:
                error = TransformError
            raise error(
                f"{what}{self.structure.paths()[i]} is {describe(got)}, "
                f"but {reference} is {describe(want)}.",
                "give both one shape and dtype.",
                op=self.op,
            )
        return arrays


def _as_leaf(leaf: Any) -> Any:
    is_number = isinstance(leaf, (*NUMBERS, np.number, np.bool_))
    return wrap(to_array(leaf)) if is_number else trees.as_argument(leaf)


def _predicate(value: Any, op: str) -> Any:
    array = to_array(value)
    if array.size != 1:
        hint = "reduce it with .any() or .all(), or choose by element with fl.where."
        raise ShapeError(f"the condition must be one value, not {describe(array)}.", hint, op=op)
    return array.reshape(()).astype(bool)


def scan(
    func: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    *,
    reverse: bool = False,
    length: int | None = None,
) -> tuple[Any, Any]:
    """Loop over the first dimension of `xs`, and give the last carry and the stacked outputs.

    The loop is compiled, so `func` is traced once and cannot read values.

    Args:
        func: `func(carry, x)` gives `(carry, y)`. The carry keeps its structure, shapes and dtypes,
            and `y` may be None.
        init: the first carry: a tensor, a number or a tree of them.
        xs: a tensor, or a tree of tensors whose first dimensions agree. Without it, `x` is None.
        reverse: whether to run from the end. Each `y` still lies at its `x`'s position.
        length: the number of steps, which is needed only if there is no `xs`.

    Examples:
        >>> fl.scan(lambda total, x: (total + x, total), 0.0, fl.tensor([1.0, 2.0, 3.0]))
        (tensor(6.), tensor([0., 1., 3.]))
        >>> fl.scan(lambda x, _: (2 * x, x), 1.0, length=3)
        (tensor(8.), tensor([1., 2., 4.]))
    """
    check_callable(func, "scan")
    carry = FixedType(init, "scan")
    sequences, template = trees.split(xs)
    if length is not None:
        sequences = _with_length(sequences, length) if sequences or not template.slots else []
    lengths = {x.shape[:1] for x in sequences}
    if len(lengths) != 1 or () in lengths or len(sequences) < len(template.slots):
        raise ShapeError(
            "xs must hold tensors whose first dimensions agree, "
            f"not {describe(trees.flatten(xs)[0])}.",
            None if sequences else "pass fl.tensor(values), or length=steps and no xs.",
            op="scan",
        )

    def step(arrays: list[Any], x: list[Any]) -> tuple[list[Any], Any]:
        with tracing("scan"), along(x, is_loop=True):
            result = apart(func, "scan")(carry.template.fill(arrays), template.fill(x))
        if not (isinstance(result, tuple | list) and len(result) == 2):
            hint = "return (carry, None) if there is no output."
            raise TransformError("the function must return a pair (carry, y).", hint, op="scan")
        trees.check_result(trees.flatten(result)[0], "scan")
        y = FixedType(result[1], "scan")
        return carry.read(result[0], "the new carry", "init"), (y.arrays, y.template)

    arrays, (ys, y_template) = loops.scan(step, carry.arrays, sequences, reverse)
    return carry.template.fill(arrays), y_template.fill(ys)


def _with_length(sequences: list[Any], length: Any) -> list[Any]:
    """The sequences, checked; or if there are none, one that holds nothing and counts the steps."""
    is_int = isinstance(length, int | np.integer) and not isinstance(length, bool)
    if not (jax.export.is_symbolic_dim(length) or (is_int and length >= 0)):
        reason = f"length must be an int that is not negative, not {describe(length)}."
        raise ArgumentError(reason, "for a traced number of steps, use fl.while_loop.", op="scan")
    if any(x.shape[:1] != (length,) for x in sequences):
        reason = f"length is {length}, but xs holds {describe(sequences)}."
        raise ShapeError(reason, "leave length out, since xs gives it.", op="scan")
    return sequences or [jax.numpy.zeros((length, 0), bool)]


def cond(
    pred: Any,
    true_fn: Callable[..., Any],
    false_fn: Callable[..., Any],
    operands: Sequence[Any] = (),
) -> Any:
    """`true_fn(*operands)` if `pred` holds, and else `false_fn(*operands)`, under any transform.

    Args:
        pred: a bool, or a tensor of one element.
        true_fn, false_fn: the branches. Where `pred` is traced, their results need the same
            structure, shapes and dtypes.
        operands: a tuple of arguments for either branch.

    Examples:
        >>> f = fl.jit(lambda x: fl.cond(x > 0, fl.sqrt, fl.neg, (x,)))
        >>> f(fl.tensor(9.0)), f(fl.tensor(-9.0))
        (tensor(3.), tensor(9.))
    """
    check_callable(true_fn, "cond")
    check_callable(false_fn, "cond")
    operands = trees.as_arguments(_as_tuple(operands, "operands", "cond"))
    choice = _predicate(pred, "cond")
    if (known := concrete(choice)) is not None:
        layout = FixedType(apart(true_fn if known else false_fn, "cond")(*operands), "cond")
        return layout.template.fill(layout.arrays)
    reopen, layouts = reopener(), []

    def branch(func: Callable[..., Any], name: str) -> list[Any]:
        with reopen(), tracing("cond"):
            result = apart(func, "cond")(*operands)
        trees.check_result(trees.flatten(result)[0], "cond")
        layouts.append(FixedType(result, "cond"))
        return layouts[0].read(result, f"the result of {name}", "the other branch's")

    arrays = loops.cond(
        choice, lambda: branch(true_fn, "true_fn"), lambda: branch(false_fn, "false_fn")
    )
    return layouts[0].template.fill(arrays)


def while_loop(
    cond_fn: Callable[..., Any], body_fn: Callable[..., Any], carried: Sequence[Any]
) -> tuple[Any, ...]:
    """Repeat `carried = body_fn(*carried)` while `cond_fn(*carried)` holds, and give `carried`.

    Forward mode works through it. Reverse mode needs a known number of steps: use `scan`. For a
    loop that solves an equation, use `fixed_point`, `root` or `implicit`.

    Args:
        cond_fn: a function that gives a tensor of one element.
        body_fn: a function that gives new values with the same structure, shapes and dtypes.
        carried: a tuple of the first values: tensors, numbers or trees of them.

    Examples:
        >>> fl.while_loop(lambda x: x > 1, lambda x: (x / 2,), (fl.tensor(12.0),))
        (tensor(0.7500),)
    """
    check_callable(cond_fn, "while_loop")
    check_callable(body_fn, "while_loop")
    carry = FixedType(_as_tuple(carried, "carried", "while_loop"), "while_loop")

    def goes_on(arrays: list[Any]) -> Any:
        with tracing("while_loop"):
            result = apart(cond_fn, "while_loop")(*carry.template.fill(arrays))
            return _predicate(result, "while_loop")

    def step(arrays: list[Any]) -> list[Any]:
        with tracing("while_loop"):
            result = apart(body_fn, "while_loop")(*carry.template.fill(arrays))
        result = tuple(result) if isinstance(result, tuple | list) else (result,)
        trees.check_result(trees.flatten(result)[0], "while_loop")
        return carry.read(result, "the result of body_fn", "the carried value")

    arrays = loops.while_loop(goes_on, step, carry.arrays)
    return carry.template.fill(map(refuse_reverse_mode, arrays))


def _as_tuple(values: Any, name: str, op: str) -> tuple[Any, ...]:
    if not isinstance(values, tuple | list):
        raise TransformError(f"{name} must be a tuple.", "write (x,) for one value.", op=op)
    return tuple(values)
