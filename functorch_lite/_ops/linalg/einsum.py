"""einsum: read the equation, then contract the operands two at a time."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import opt_einsum

from functorch_lite._ops.linalg.products import contract, fresh_labels
from functorch_lite._rules import Nested, Tensor, composite
from functorch_lite.dtypes import promote_types
from functorch_lite.dtypes._kinds import check_same
from functorch_lite.errors import ArgumentError, ShapeError

_LETTERS = string.ascii_uppercase + string.ascii_lowercase  # in the order of the sublist form
_SUBSCRIPTS = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


class _Term(NamedTuple):
    tensor: Tensor
    labels: str  # one for each dimension


def _from_sublist(sublist: Any) -> str:
    if not isinstance(sublist, list | tuple) or not all(
        item is ... or (isinstance(item, int) and 0 <= item < len(_LETTERS)) for item in sublist
    ):
        raise ArgumentError(
            "takes an equation and its operands, or each operand followed by a list of "
            f"integers in [0, {len(_LETTERS)}) and at most one `...`."
        )
    return "".join("..." if item is ... else _LETTERS[item] for item in sublist)


def _split_arguments(args: tuple[Any, ...]) -> tuple[str, Sequence[Any]]:
    """The equation and the operands, from any of the three ways to call einsum."""
    if len(args) < 2:
        raise ArgumentError("needs an equation and at least one operand.")
    if isinstance(args[0], str):
        is_list = len(args) == 2 and isinstance(args[1], list | tuple)
        is_data = is_list and not any(hasattr(item, "shape") for item in args[1])
        return args[0], args[1] if is_list and ("," in args[0] or not is_data) else args[1:]
    inputs = ",".join(map(_from_sublist, args[1::2]))
    if len(args) % 2:
        return f"{inputs}->{_from_sublist(args[-1])}", args[:-1:2]
    return inputs, args[::2]


def _parse(equation: str, operands: Sequence[Tensor]) -> tuple[list[_Term], str]:
    """The labelled operands and the output's labels, with `...` spelled out."""
    left, arrow, output = equation.replace(" ", "").partition("->")
    inputs = left.split(",")
    for subscripts in (*inputs, output):
        if not _SUBSCRIPTS.fullmatch(subscripts):
            raise ArgumentError(
                f"{subscripts!r} in {equation!r} must be letters, with at most one '...'."
            )
    if len(inputs) != len(operands):
        raise ArgumentError(f"{equation!r} has {len(inputs)} operands, but got {len(operands)}.")
    spare = [x.ndim - len(subscripts.replace(".", "")) for subscripts, x in zip(inputs, operands)]
    for subscripts, x, count in zip(inputs, operands, spare):
        if count < 0 or (count and "." not in subscripts):
            raise ShapeError(f"the subscripts {subscripts!r} do not fit shape {x.shape}.")

    uses = Counter(filter(str.isalpha, left))
    if not arrow:
        output = "..." + "".join(sorted(label for label in uses if uses[label] == 1))
    for label in filter(str.isalpha, output):
        if label not in uses or output.count(label) > 1:
            why = "is repeated" if label in uses else "is in no operand"
            raise ArgumentError(f"the output subscript {label!r} of {equation!r} {why}.")
    dots = fresh_labels(max(spare), _LETTERS)
    terms = [
        _Term(x, subscripts.replace("...", dots[len(dots) - count :]))
        for subscripts, x, count in zip(inputs, operands, spare)
    ]
    return terms, output.replace("...", dots)


def _label_sizes(terms: Sequence[_Term]) -> dict[str, Any]:
    """Each label's size. Size 1 broadcasts between operands, but not within one."""
    sizes: dict[str, Any] = {}
    for x, labels in terms:
        for label, size in zip(labels, x.shape):
            known = sizes.get(label, 1)
            within = x.shape[labels.index(label)]
            if size != within or (size != known and 1 not in (size, known)):
                name = f"subscript {label!r}" if label in _LETTERS else "a dimension of '...'"
                shapes = ", ".join(str(term.tensor.shape) for term in terms)
                other = within if size != within else known
                raise ShapeError(f"{name} has both size {other} and size {size}, in {shapes}.")
            sizes[label] = known if size == 1 else size
    return sizes


def _simplify(term: _Term, sizes: dict[str, Any]) -> _Term:
    """Take the diagonal of repeated labels, and drop the dimensions that broadcast."""
    x, labels = term
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            first = labels.index(label)
            x = x.diagonal(0, first, labels.index(label, first + 1))
            labels = labels.replace(label, "", 2) + label
    kept = "".join(label for label, size in zip(labels, x.shape) if size == sizes[label])
    return _Term(x.reshape([sizes[label] for label in kept]), kept)


def _keep(term: _Term, needed: str) -> _Term:
    """Sum over the labels that are not needed. Integers widen, as they do in `sum`."""
    axes = [axis for axis, label in enumerate(term.labels) if label not in needed]
    if not axes:
        return term
    return _Term(term.tensor.sum(axes), "".join(filter(needed.count, term.labels)))


def _pairs(terms: Sequence[_Term], output: str, sizes: dict[str, Any]) -> list[tuple[int, ...]]:
    """A cheap order of contraction: each result goes to the end of the list."""
    if len(terms) < 3 or not all(isinstance(size, int) and size for size in sizes.values()):
        return [(0, 1)] * (len(terms) - 1)
    inputs = [frozenset(term.labels) for term in terms]
    return opt_einsum.paths.auto(inputs, frozenset(output), sizes)


def _multiply(a: _Term, b: _Term, needed: str) -> _Term:
    a, b = _keep(a, needed + b.labels), _keep(b, needed + a.labels)
    dtype = promote_types(a.tensor.dtype, b.tensor.dtype)
    labels = "".join(label for label in dict.fromkeys(needed) if label in a.labels + b.labels)
    product = contract(a.tensor.to(dtype), b.tensor.to(dtype), a.labels, b.labels, labels)
    return _Term(product, labels)


def _validate(equation: str, operands: Sequence[Tensor]) -> None:
    """As in PyTorch, operands are promoted unless they meet in a matrix product."""
    if all(isinstance(x, Tensor) for x in operands):
        terms, output = _parse(equation, operands)
        for label in {label for term in terms for label in term.labels} - set(output):
            check_same([term.tensor.dtype for term in terms if label in term.labels])


@composite(promote="common", widen=False, validate=_validate)
def _einsum(equation: str, operands: Sequence[Tensor]) -> Tensor:
    terms, output = _parse(equation, operands)
    sizes = _label_sizes(terms)
    terms = [_simplify(term, sizes) for term in terms]
    for positions in _pairs(terms, output, sizes):
        product, *others = [terms[position] for position in positions]
        terms = [term for position, term in enumerate(terms) if position not in positions]
        while others:
            factor = others.pop(0)
            needed = output + "".join(term.labels for term in (*others, *terms))
            product = _multiply(product, factor, needed)
        terms.append(product)
    result, labels = _keep(terms[0], output)
    return result.permute([labels.index(label) for label in output])


@composite(places="fl")
def einsum(*args: Nested) -> Tensor:
    """Sums of products in Einstein's notation: `einsum("ij,jk->ik", a, b)`.

    A letter that the output lacks is summed over, and `...` stands for batch dimensions, which
    broadcast. Three or more operands are contracted in an order that keeps the cost low.

    Args:
        *args: The equation and then the operands, which may come as one list. Or each operand
            followed by a list of integer labels, and last the output's labels.

    Examples:
        >>> x = fl.tensor([[1.0, 2.0], [3.0, 4.0]])
        >>> fl.einsum("ij,ij->i", x, x).tolist()
        [5.0, 25.0]
        >>> tuple(fl.einsum("...qd,...kd->...qk", fl.ones(8, 2, 4), fl.ones(8, 3, 4)).shape)
        (8, 2, 3)
    """
    return _einsum(*_split_arguments(args))
