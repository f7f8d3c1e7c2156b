"""`optimizer`: an optax transformation that is shown only the trainable arrays of a tree."""

from __future__ import annotations

import functools
import inspect
import reprlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp

from functorch_lite._io.names import NamesItsLeaves, listing
from functorch_lite._rules.no_grad import enable_grad
from functorch_lite._rules.reporting import describe
from functorch_lite._tensor.tensor import Tensor, Var, is_tensor
from functorch_lite._transforms import trees
from functorch_lite._transforms.point import has_zeros
from functorch_lite._transforms.updates import as_parameter, same_places
from functorch_lite.errors import ArgumentError, TransformError

if TYPE_CHECKING:
    import optax

# The functions of the parameters that optax's transformations take as keywords.
_LOSS_FUNCTIONS, _GRADIENT_FUNCTION = ("value_fn", "obj_fn"), "grad_fn"
_MASK_HINT = (
    "a mask or labels must have that structure. Give a function of it, "
    "such as lambda weights: jax.tree.map(lambda w: w.ndim > 1, weights)."
)


def optimizer(tx: Any) -> optax.GradientTransformationExtraArgs:
    """An optax transformation that runs `tx` on the trainable arrays alone.

    `tx` sees a module as a dict from each trainable parameter's dotted name to its `jax.Array`,
    and so do its masks and labels. Other containers keep their structure, with None for a leaf
    that is not trained. So the state holds nothing for buffers and frozen weights, and does not
    depend on the model's mode.

    `init(params)` and `update(grads, state, params=None, **extra)` are optax's. The updates have
    the structure of `grads`, with zeros for what is not trained. In `extra`, `value` may be a
    Tensor, and `value_fn` gets the whole model and may return a Tensor.

    Args:
        tx: any optax transformation, such as `optax.adamw(1e-3)` or an `optax.chain`.

    Examples:
        >>> import optax
        >>> model = nn.BatchNorm1d(2).with_mode(False)
        >>> optimizer = fl.optimizer(optax.sgd(0.5, momentum=0.9))
        >>> state = optimizer.init(model)
        >>> list(state[0].trace)
        ['bias', 'weight']
        >>> grads = fl.grad(lambda model: model(fl.ones(1, 2)).sum())(model)
        >>> updates, state = optimizer.update(grads, state, model)
        >>> fl.apply_updates(model, updates).bias
        Var([-0.5000, -0.5000], requires_grad=True)
    """
    import optax  # here, so that importing the package does not wait for it

    if isinstance(tx, type) or not (hasattr(tx, "init") and hasattr(tx, "update")):
        raise ArgumentError(
            f"expected an optax transformation, got {reprlib.repr(tx)}.",
            "call optax's function first: fl.optimizer(optax.adam(1e-3)).",
            op="optimizer",
        )
    keywords = inspect.signature(tx.update).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in keywords.values())

    def init(params: Any) -> Any:
        weights = _View(params).arrays()
        try:
            return _plain(tx.init(weights))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            reason = f"{type(error).__name__} from optax: {error!s:.200}\n{_seen(weights)}"
            raise TransformError(reason, _MASK_HINT, op="optimizer.init") from error

    def update(updates: Any, state: Any, params: Any = None, **extra: Any) -> tuple[Any, Any]:
        model = _View(updates if params is None else params)
        grads = model if params is None else _View(updates, model)
        weights, state = None if params is None else model.arrays(), _plain(state)
        # optax.chain offers every keyword to every link, and not all of them take any.
        extra = {name: x for name, x in extra.items() if takes_any or name in keywords}
        arguments = {name: _extra_argument(name, extra, model) for name in extra}
        try:
            steps, state = tx.update(grads.arrays(), state, weights, **arguments)
        except (KeyError, TypeError, ValueError):
            _check_state(state, tx, model)
            raise
        # `lookahead` answers a gradient with updates for both its fast and its slow parameters.
        target = model if model.fits(steps) and not grads.fits(steps) else grads
        return target.as_updates(steps), _plain(state)

    return optax.GradientTransformationExtraArgs(init, update)  # type: ignore[arg-type]


class _View:
    """A tree as optax sees it: the chosen arrays, with each module as a dict of them by name."""

    def __init__(
        self,
        tree: Any,
        like: _View | None = None,
        choose: Callable[[Any], bool] = lambda leaf: trees.is_trainable(as_parameter(leaf)),
    ) -> None:
        """Gradients may be plain arrays, so where the parameters are `like`, those choose."""
        self.leaves, self.structure = trees.flatten(tree)
        _check_leaves(self.leaves)
        self.chosen = [choose(leaf) for leaf in self.leaves]
        if like and self.chosen != like.chosen and same_places(like.structure, self.structure):
            self.chosen = like.chosen
        numbered = self.structure.build([i if x else None for i, x in enumerate(self.chosen)])
        self.positions, self.treedef = jax.tree.flatten(
            jax.tree.map(_by_name, numbered, is_leaf=lambda x: isinstance(x, NamesItsLeaves))
        )

    def fits(self, arrays: Any) -> bool:
        return bool(jax.tree.structure(arrays) == self.treedef)

    def arrays(self, convert: Callable[[Any], Any] = as_parameter) -> Any:
        found = (trees.array_of(convert(self.leaves[i])) for i in self.positions)
        return self.treedef.unflatten(found)

    def filled(self, arrays: Any, others: Callable[[Any], Any] = lambda leaf: leaf) -> Any:
        """The whole tree, with `arrays` for the chosen leaves and `others` of the rest."""
        new = dict(zip(self.positions, self.treedef.flatten_up_to(arrays)))
        return self.structure.build(
            [_holding(x, new[i]) if i in new else others(x) for i, x in enumerate(self.leaves)]
        )

    def as_updates(self, steps: Any) -> Any:
        # `dpsgd` takes a gradient for each example, and its updates have lost that dimension.
        pairs = zip(jax.tree.leaves(self.arrays()), jax.tree.leaves(steps))
        lost = next((given.ndim - step.ndim for given, step in pairs), 0)

        def zeros(x: Any) -> Any:
            if not (trees.holds_array(x) and has_zeros(x)):
                return x
            return jnp.zeros_like(x, shape=x.shape[lost:] if lost else None)

        return self.filled(steps, lambda leaf: jax.tree.map(zeros, leaf))


def _by_name(node: Any) -> Any:
    if not isinstance(node, NamesItsLeaves):
        return node
    named = jax.tree.leaves_with_path(node)
    return {jax.tree_util.keystr(path, simple=True, separator="."): x for path, x in named}


def _holding(leaf: Any, new: Any) -> Any:
    """The same kind of leaf around `new`, which inside `optax.masked` may be an empty node."""
    return jax.tree.structure(leaf).unflatten(jax.tree.leaves(new))


def _check_leaves(leaves: list[Any]) -> None:
    trees.check_parameters(leaves, "optimizer")
    if any(isinstance(leaf, Iterator) for leaf in leaves):
        hint = "pass the model itself, not model.parameters()."
        raise ArgumentError("got an iterator for a tree of tensors.", hint, op="optimizer")


def _plain(state: Any) -> Any:
    """A state of plain arrays. Tensors get into one by `scan`, by hand, or by optax used alone."""
    ours = (Tensor, NamesItsLeaves)
    nodes = jax.tree.leaves(state, is_leaf=lambda node: isinstance(node, ours))
    if not any(isinstance(node, ours) for node in nodes):
        return state
    view = _View(state, choose=lambda leaf: not isinstance(leaf, Var) or leaf.requires_grad)
    return view.arrays(convert=lambda leaf: leaf)


def _extra_argument(name: str, extra: dict[str, Any], model: _View) -> Any:
    """A keyword of `update`, in the form in which optax needs it."""
    value = extra[name]
    if value is not None and name in (*_LOSS_FUNCTIONS, _GRADIENT_FUNCTION):
        return _on_arrays(name, extra, model)
    if name == "grad":
        return _View(value, model).arrays()
    return jax.tree.map(trees.array_of, value, is_leaf=is_tensor)


def _on_arrays(name: str, extra: dict[str, Any], model: _View) -> Callable[..., Any]:
    """The function `extra[name]` of the model, as a function of its trainable arrays."""

    @functools.wraps(extra[name], updated=())  # a line search reads which keywords it takes
    def function(weights: Any, /, *args: Any, **kwargs: Any) -> Any:
        as_given = {key: extra.get(key, x) for key, x in kwargs.items()}
        with enable_grad():
            result = extra[name](model.filled(weights), *args, **as_given)
        if name == _GRADIENT_FUNCTION:
            return _View(result, model).arrays()
        if not trees.holds_array(result) or result.shape:
            raise TransformError(
                f"{name} must return the loss as a 0-d tensor, not {describe(result)}.",
                "return only the loss, reduced with .mean() or .sum(), and without .item().",
                op="optimizer.update",
            )
        return trees.array_of(result)

    return function


def _paths(tree: Any) -> list[str]:
    return [jax.tree_util.keystr(path) for path, _ in jax.tree.leaves_with_path(tree)]


def _seen(weights: Any) -> str:
    places = listing(_paths(weights)) or "no place"
    return f"It was given the trainable arrays, as a {type(weights).__name__} with {places}."


def _check_state(state: Any, tx: Any, model: _View) -> None:
    """After a failure, raise if the cause is a state that was made for other weights."""
    wanted, found = _paths(jax.eval_shape(tx.init, model.arrays())), _paths(state)
    problems = {
        "lacks": sorted(set(wanted) - set(found)),
        "has no use for": sorted(set(found) - set(wanted)),
    }
    if lines := [f"It {verb} {listing(paths)}." for verb, paths in problems.items() if paths]:
        raise TransformError(
            " ".join(["the state is not this optimiser's for these trainable weights.", *lines]),
            "call update(grads, state, model), and after freezing, unfreezing or adding weights, "
            "make a new state with optimizer.init(model).",
            op="optimizer.update",
        )
