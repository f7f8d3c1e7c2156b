"""Where the paths of a function's modules start."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax

from functorch_lite._naming.calls import note_copies
from functorch_lite._naming.editors import Editor, editing
from functorch_lite._naming.paths import Paths, Placed, below
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.sharing import Sharing


def call_with(
    editor: Editor, func: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """`func(*args, **kwargs)`, with the names in it offered to `editor`."""
    given = _rooted(editor.paths, {**dict(enumerate(args)), **kwargs})
    if not editor.paths.given:
        _rooted(editor.paths, _bound_to(func))
    args, kwargs = [given[i] for i in range(len(args))], {name: given[name] for name in kwargs}
    sharing = Sharing(editor.op)
    with editing(editor):
        result = sharing.apart(func)(*args, **kwargs)
    editor.check_matched()
    return sharing.restore((args, kwargs), result)


def _bound_to(func: Any) -> dict[Any, Any]:
    """The module that a function is or is a method of, or the arguments that a partial holds."""
    if isinstance(func, functools.partial):
        return _bound_to(func.func) or {**dict(enumerate(func.args)), **func.keywords}
    owner = getattr(func, "__self__", func)
    if isinstance(owner, Placed):
        return {0: owner}
    return _bound_to(func.__wrapped__) if hasattr(func, "__wrapped__") else {}


def _rooted(paths: Paths, arguments: dict[Any, Any]) -> dict[Any, Any]:
    """Add the modules among the arguments to `paths`, and give the arguments to go on with.

    Two models with the same places, such as one and its moving average, are first set apart.
    """
    found = {name: models for name, tree in arguments.items() if (models := _models_in(tree))}
    is_alone = sum(map(len, found.values())) == 1
    for name, models in found.items():
        replaced = {}
        for key, model in models:
            if not paths.given.keys().isdisjoint(model._place().module_paths):
                old, model = model, model._in_new_places()
                note_copies(model, [(model, old)])
                replaced[key] = model
            path = below(str(name) if len(found) > 1 else "", _show(key))
            paths.add(model._place(), "" if is_alone else path)
        if replaced:
            arguments = arguments | {name: _with_models(arguments[name], replaced)}
    return arguments


def _is_leaf(node: Any) -> bool:
    return isinstance(node, Placed | Tensor)


def _models_in(tree: Any) -> list[tuple[Any, Any]]:
    leaves = jax.tree.leaves_with_path(tree, is_leaf=_is_leaf)
    return [(key, x) for key, x in leaves if isinstance(x, Placed) and x._place() is not None]


def _with_models(tree: Any, models: dict[Any, Any]) -> Any:
    leaves = jax.tree.leaves_with_path(tree, is_leaf=_is_leaf)
    return trees.flatten(tree, _is_leaf)[1].build(models.get(key, x) for key, x in leaves)


def _show(key: Any) -> str:
    return jax.tree_util.keystr(key, simple=True, separator=".")
