"""`optimizer`: an optax transformation that is shown only the trainable arrays of a tree."""

from __future__ import annotations

import functools
import inspect
import reprlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp

from functorch_lite._io.names import listing
from functorch_lite._rules.no_grad import enable_grad
from functorch_lite._rules.reporting import describe
from functorch_lite._tensor.tensor import is_tensor
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.paths import NamesItsLeaves
from functorch_lite._transforms.crossing.point import has_zeros
from functorch_lite._transforms.updates import as_parameter, same_places
from functorch_lite._warnings import warn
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
    parameters = inspect.signature(tx.update).parameters
    keywords = frozenset(parameters)  # optimistix hashes what `update` closes over
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())

    def init(params: Any) -> Any:
        model = _View(params)
        if model.leaves and not model.positions:
            warn(
                f"optimizer.init: this {type(params).__name__} has no trainable weights, "
                "so the optimiser will change nothing.\n"
                "Hint: pass the model, and unfreeze it with model = model.with_requires_grad(True)."
            )
        weights = model.arrays()
        try:
            return _plain(tx.init(weights))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            reason = f"{type(error).__name__} from optax: {error!s:.200}\n{_seen(weights)}"
            raise TransformError(reason, _MASK_HINT, op="optimizer.init") from error

    def update(updates: Any, state: Any, params: Any = None, **extra: Any) -> tuple[Any, Any]:
        model = _View(updates if params is None else params)
        grads = model if params is None else _View(updates, model)
        weights, state = None if params is None else model.arrays(), _adopted(state, tx, model)
        # optax.chain offers every keyword to every link, and not all of them take any.
        extra = {name: x for name, x in extra.items() if takes_any or name in keywords}
        arguments = {name: _extra_argument(name, extra, model) for name in extra}
        try:
            steps, new_state = tx.update(grads.arrays(), state, weights, **arguments)
        except (AttributeError, KeyError, TypeError, ValueError):
            _check_state(state, tx, model)
            if not isinstance(params, optax.LookaheadParams):
                _check_gradients(grads, model)
            raise
        if _shapes(new_state) != _shapes(state):  # the moments of a smaller weight broadcast
            _check_state(state, tx, model)
        # `lookahead` answers a gradient with updates for both its fast and its slow parameters,
        # and `measure_with_ema` with a measurement, which fits neither.
        target = model if isinstance(steps, optax.LookaheadParams) else grads
        return target.as_updates(steps) if target.fits(steps) else steps, _plain(new_state)

    return optax.GradientTransformationExtraArgs(init, update)


class _View:
    """A tree as optax sees it: the trainable arrays, with each module as a dict by name."""

    def __init__(self, tree: Any, like: _View | None = None) -> None:
        """Gradients may be plain arrays, so where the parameters are `like`, those choose."""
        if isinstance(tree, Iterator):
            hint = "pass the model itself, not model.parameters()."
            raise ArgumentError("got an iterator for a tree of tensors.", hint, op="optimizer")
        self.leaves, self.structure = trees.flatten(tree)
        trees.check_parameters(self.leaves, "optimizer")
        self.chosen = [trees.is_trainable(as_parameter(leaf)) for leaf in self.leaves]
        if like and self.chosen != like.chosen and same_places(like.structure, self.structure):
            self.chosen = like.chosen
        numbered = self.structure.build([i if x else None for i, x in enumerate(self.chosen)])
        self.treedef: Any
        self.positions, self.treedef = jax.tree.flatten(
            jax.tree.map(_by_name, numbered, is_leaf=lambda x: isinstance(x, NamesItsLeaves))
        )

    def fits(self, arrays: Any) -> bool:
        """Whether there is something for each chosen leaf: an array, a Tensor or an empty node."""
        try:
            self.treedef.flatten_up_to(arrays)
        except ValueError:
            return False
        return True

    def arrays(self) -> Any:
        found = (trees.array_of(as_parameter(self.leaves[i])) for i in self.positions)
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


def _named(tree: Any) -> dict[str, Any]:
    leaves = jax.tree.leaves_with_path(tree, is_leaf=is_tensor)
    return {jax.tree_util.keystr(path, simple=True, separator="."): x for path, x in leaves}


def _by_name(node: Any) -> Any:
    return _named(node) if isinstance(node, NamesItsLeaves) else node


def _holding(leaf: Any, new: Any) -> Any:
    """The same kind of leaf around `new`, which inside `optax.masked` may be an empty node."""
    return jax.tree.unflatten(jax.tree.structure(leaf), jax.tree.leaves(new))


def _plain(tree: Any) -> Any:
    return jax.tree.map(trees.array_of, tree, is_leaf=is_tensor)


def _adopted(state: Any, tx: Any, model: _View) -> Any:
    """A state of plain arrays. One that optax made alone has Tensors, and more than is needed."""
    leaves = jax.tree.leaves(state, is_leaf=is_tensor)
    if not any(map(is_tensor, leaves)):
        return state
    fresh = jax.eval_shape(tx.init, model.arrays())
    found, wanted = _named(state), _named(fresh)
    if len(found) < len(leaves) or not wanted.keys() <= found.keys():
        return _plain(state)
    arrays = [trees.array_of(found[name]) for name in wanted]
    return jax.tree.unflatten(jax.tree.structure(fresh), arrays)


def _extra_argument(name: str, extra: dict[str, Any], model: _View) -> Any:
    """A keyword of `update`, in the form in which optax needs it."""
    value = extra[name]
    if value is not None and name in (*_LOSS_FUNCTIONS, _GRADIENT_FUNCTION):
        return _on_arrays(name, extra, model)
    if name == "grad":
        return _View(value, model).arrays()
    return _plain(value)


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


def _shapes(tree: Any) -> list[tuple[int, ...]]:
    return [getattr(leaf, "shape", ()) for leaf in jax.tree.leaves(tree)]


def _seen(weights: Any) -> str:
    places = listing(_paths(weights)) or "no place"
    return f"It was given the trainable arrays, as a {type(weights).__name__} with {places}."


def _misfits(found: Any, wanted: Any) -> list[str]:
    """A sentence for each way in which two trees of arrays differ."""
    has, needs = (dict(zip(_paths(tree), _shapes(tree))) for tree in (found, wanted))
    problems = {
        "lacks": [path for path in needs if path not in has],
        "has no use for": [path for path in has if path not in needs],
        "has another shape for": [path for path in has if needs.get(path, has[path]) != has[path]],
    }
    return [f"It {verb} {listing(paths)}." for verb, paths in problems.items() if paths]


def _check_state(state: Any, tx: Any, model: _View) -> None:
    """Raise if the state was made for other weights. This traces `init`, so it is not routine."""
    if lines := _misfits(state, jax.eval_shape(tx.init, model.arrays())):
        raise TransformError(
            " ".join(["the state is not this optimiser's for these trainable weights.", *lines]),
            "call update(grads, state, model), and after freezing, unfreezing, adding or resizing "
            "weights, make a new state with optimizer.init(model).",
            op="optimizer.update",
        )


def _check_gradients(grads: _View, model: _View) -> None:
    """After a failure, raise if the gradient has other leaves than the parameters."""
    if _paths(grads.arrays()) != _paths(model.arrays()):
        lines = _misfits(grads.arrays(), model.arrays())
        raise TransformError(
            " ".join(["the gradient does not have the structure of the parameters.", *lines]),
            "pass the gradient alone: fl.value_and_grad, and fl.grad with has_aux, return a pair.",
            op="optimizer.update",
        )
