"""Values from inside a function, and the gradients there.

The function is traced with a probe on each wanted value, and its jaxpr is then run so that those
come out. The gradient at a value is the gradient for a zero that is added to it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, ParamSpec, TypeVar

import jax
import jax.numpy as jnp

from functorch_lite._naming.editors import Axis, Editor, open_editors
from functorch_lite._naming.probes import BySite, Probed, UnreachableError, probe
from functorch_lite._rules.no_grad import enable_grad
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._tensor.writes.state import writing
from functorch_lite._tracing import editor, revealer
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing, transform_of
from functorch_lite._transforms.crossing.point import Point
from functorch_lite._transforms.derivatives import check_scalar, pullback_at
from functorch_lite._transforms.editing.roots import call_with
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, DTypeError, TransformError

P = ParamSpec("P")
R = TypeVar("R")


class _Site(NamedTuple):
    """One time that a wanted value was made."""

    name: str
    template: trees.Template
    ranks: list[int]
    axes: list[Axis]


class _Capture(Editor):
    reads = True

    def __init__(self, op: str, patterns: Sequence[str], for_gradients: bool) -> None:
        super().__init__(op, patterns)
        self.for_gradients, self.level = for_gradients, len(open_editors())
        self.sites: list[_Site] = []

    def edit(self, name: str, value: Any, arguments: Any) -> Any:
        arrays, template = trees.split_result(value, self.op)
        anchors = [x for axis in self.axes for x in axis.anchor]
        where = {"level": self.level, "site": len(self.sites)}
        axes = [axis._replace(anchor=None) for axis in self.axes]
        self.sites.append(_Site(name, template, [x.ndim for x in arrays], axes))
        marked = probe(arrays, anchors, **where, passes=self.for_gradients)
        if not self.for_gradients:
            return value
        new = template.fill(marked)
        return _still_writable(value, new, arguments) if writing.scope and arguments else new

    def trace(self, func: Callable[..., Any], args: Any, kwargs: Any) -> None:
        reopen, reveal = reopener(), revealer(self.op)
        args, kwargs = trees.as_arguments((args, kwargs))

        def run() -> list[Any]:
            with reopen(), reveal(), tracing(self.op):
                result = call_with(self, func, args, kwargs)
            arrays, self.result = trees.split_result(result, self.op)
            return arrays

        self.probed = Probed(jax.make_jaxpr(run)(), self.level)
        found = {self.sites[site].name for site in self.probed.types}
        if lost := [site.name for site in self.sites if site.name not in found]:
            reason = f"{lost[0]!r} is in code that is traced but never run, as by jax.eval_shape."
            raise TransformError(reason, f"apply {self.op} to that code itself.", op=self.op)

    def run(self, nudges: BySite) -> tuple[Any, BySite]:
        try:
            with editor(None):
                outs, values = self.probed.run(nudges)
        except UnreachableError as error:
            raise TransformError(
                f"{self.sites[error.site].name!r} {error.reason}, which lets no value out.",
                f"apply {self.op} to the function inside it, or for a loop use fl.scan.",
                op=self.op,
            ) from None
        return self.result.fill(map(jnp.asarray, outs)), values

    def by_name(self, values: BySite, of_repeats: Callable[[Any, int], Any]) -> dict[str, Any]:
        calls: dict[str, list[Any]] = {}
        for site, arrays in ((self.sites[i], values[i]) for i in sorted(values)):
            pairs = zip(map(jnp.asarray, arrays), site.ranks)
            arranged = [self._arranged(x, x.ndim - rank, site, of_repeats) for x, rank in pairs]
            calls.setdefault(site.name, []).append(site.template.fill(arranged))
        return {name: each if len(each) > 1 else each[0] for name, each in calls.items()}

    def _arranged(self, x: Any, count: int, site: _Site, of_repeats: Any) -> Any:
        """`x`, whose first `count` axes are of loops and then of maps, as those were nested."""
        axes = site.axes
        if len(_loops_and_maps(axes)) > count:
            axes = [axis._replace(chunked=None) if axis.may_be_whole else axis for axis in axes]
        kinds = _loops_and_maps(axes)
        if len(kinds) != count:  # some are JAX's own, whose places are not known
            if any(axis.chunked or axis.is_repeat for axis in axes):
                reason = f"cannot tell the axes of {site.name!r} apart."
                hint = "use fl.vmap and fl.scan throughout, and not jax.vmap or lax.scan."
                raise TransformError(reason, hint, op=self.op)
            return x
        x = jnp.moveaxis(x, range(count), sorted(range(count), key=lambda i: not kinds[i]))
        position = 0
        for axis in axes:
            if axis.chunked:
                x = jax.lax.collapse(x, position, position + 2)
                x = jax.lax.slice_in_dim(x, 0, axis.chunked, axis=position)
            x = of_repeats(x, position) if axis.is_repeat else x
            position += not axis.is_repeat
        return x


def _loops_and_maps(axes: Sequence[Axis]) -> list[bool]:
    """True for each loop and False for each map. Mapping in chunks is a loop around a map."""
    return [kind for axis in axes for kind in ([True, False] if axis.chunked else [axis.is_loop])]


def _still_writable(old: Any, new: Any, arguments: Any) -> Any:
    """Under `functionalize`, `new` in the tensors of `old` that the module made, to write to later.

    Those that share an argument's memory are replaced, since its other readers must not count.
    """
    scope, (leaves, structure) = writing.scope, trees.flatten(old)
    places = (scope.place(x) for x in trees.flatten(arguments)[0] if isinstance(x, Tensor))
    shared = {id(place.memory) for place in places if place}

    def choose(old: Any, new: Any) -> Any:
        is_own = isinstance(old, Tensor) and scope.can_write(old)
        return old.copy_(new) if is_own and id(scope.place(old).memory) not in shared else new

    with enable_grad():
        return structure.build(map(choose, leaves, trees.flatten(new)[0]))


def _first(x: Any, axis: int) -> Any:
    return jax.lax.index_in_dim(x, 0, axis, keepdims=False)


def _total(x: Any, axis: int) -> Any:
    return x.sum(axis, dtype=x.dtype)


def _patterns(names: Any, op: str) -> list[str]:
    is_many = isinstance(names, Iterable) and not isinstance(names, str | Mapping)
    patterns = list(names) if is_many else [names]
    for name in patterns:
        if not isinstance(name, str):
            hint = 'name a module by its path in named_modules(), as in "layers.0".'
            raise ArgumentError(
                f"a name must be a string, not a {type(name).__name__}.", hint, op=op
            )
    return patterns


def capture(
    func: Callable[P, R], names: str | Iterable[str]
) -> Callable[P, tuple[R, dict[str, Any]]]:
    """The function that gives the result of `func`, and a dict of the named values inside it.

    The dict is in the order in which the values were made. A module that is called twice gives a
    list, and one inside `scan` or `vmap` gives stacked values. Gradients flow through them all.

    Args:
        func: a function or a module.
        names: a name or a list of them. A name is a tag, a module's path for its output,
            `"path:input"` for its first argument, or for attention `"path:queries"`, `":keys"`,
            `":values"` or `":weights"`. `*` stands for one part of a path, and `**` for any number.

    Examples:
        >>> model = nn.Sequential(nn.ReLU(), nn.Softmax(0))
        >>> output, values = fl.capture(model, "*")(fl.tensor([-1.0, 0.0]))
        >>> values
        {'0': tensor([0., 0.]), '1': tensor([0.5000, 0.5000])}
    """
    patterns = _patterns(names, "capture")

    @transform_of(func, "capture")
    def capturing(*args: Any, **kwargs: Any) -> Any:
        call = _Capture("capture", patterns, for_gradients=False)
        call.trace(func, args, kwargs)
        result, values = call.run({})
        return result, call.by_name(values, _first)

    return capturing


def capture_grads(
    func: Callable[P, Any], names: str | Iterable[str]
) -> Callable[P, tuple[dict[str, Any], dict[str, Any]]]:
    """The function that gives the named values inside a scalar `func`, and its gradient for each.

    Both dicts are laid out as that of `capture` is. Integer values get zeros.

    Args:
        func: a function that returns one real float, as a tensor with no dimensions.
        names: a name or a list of them, as for `capture`.

    Examples:
        >>> def f(x):
        ...     return fl.tag(x + 1, "shifted").square().sum()
        >>> fl.capture_grads(f, "shifted")(fl.tensor([0.0, 2.0]))
        ({'shifted': tensor([1., 3.])}, {'shifted': tensor([2., 6.])})
    """
    op = "capture_grads"
    patterns = _patterns(names, op)

    @transform_of(func, op)
    def capturing(*args: Any, **kwargs: Any) -> Any:
        call = _Capture(op, patterns, for_gradients=True)
        with enable_grad():
            call.trace(func, args, kwargs)
        types = call.probed.types
        if not any(is_inexact(x.dtype) for x in jax.tree.leaves(types)):
            reason = f"there is no floating tensor among {patterns}."
            raise DTypeError(reason, "use fl.capture for values that have no gradient.", op=op)

        def run(nudges: BySite) -> Any:
            result, values = call.run(nudges)
            check_scalar(op, result)
            return result, values

        with editor(None):
            point = Point(op, run, (jax.tree.map(_nothing, types),), has_aux=True)
            _, outputs, values, pullback = pullback_at(point)
            (grads,) = point.inputs.derivative(pullback([jnp.ones_like(outputs.arrays[0])]))
            return call.by_name(values, _first), call.by_name(grads, _total)

    return capturing


def _nothing(like: Any) -> Any:
    """What leaves every value as it is when added, even a zero's sign."""
    zeros = jnp.zeros(like.shape, like.dtype)
    return -zeros if is_inexact(like.dtype) else zeros
