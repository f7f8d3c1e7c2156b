"""The values of a state dict, on their way out of a module and into one."""

import warnings
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax

from functorch_lite._io.names import listing, match, with_counters
from functorch_lite._io.trees import restore
from functorch_lite._tensor.tensor import Tensor, Var, wrap
from functorch_lite._tensor.writes import lost
from functorch_lite._tensor.writes.state import writing
from functorch_lite._tracing import Tracer
from functorch_lite._transforms.crossing.trees import as_argument
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError, Error
from functorch_lite.nn._core.buffers import renewed


class IncompatibleKeys(NamedTuple):
    """What `load_state_dict` did not load."""

    missing_keys: list[str]
    unexpected_keys: list[str]


def detached(leaf: Any) -> Any:
    """The leaf as a state dict holds it."""
    if not isinstance(leaf, Tensor):
        return leaf
    is_traced = isinstance(leaf._array, Tracer)
    value = wrap(jax.lax.stop_gradient(leaf._array) if is_traced else leaf._array)
    if writing.scope:
        writing.scope.share(value, leaf, is_detached=True)
    return lost.taken_from(value, lost.STATE_DICT)


def load(module: Any, state: Mapping[str, Any], strict: bool) -> tuple[list[Any], IncompatibleKeys]:
    """The module's leaves with the values in `state`, and the keys that did not fit."""
    try:
        if not isinstance(state, Mapping):
            reason = f"expected a dict of tensors, got a {type(state).__name__}."
            raise ArgumentError(reason, "pass model.state_dict() or fl.load(path).")
        state = _after_hooks(module, state)
        wanted = list(module._stored_children())
        leaves = [renewed(leaf) for _, leaf in wanted]
        state = with_counters(wanted, state) if strict else state
        chosen = match(wanted, state, "the state dict", strict)
        if state and not chosen:  # PyTorch would show this in the keys that it returns
            unused = listing(list(map(repr, state)))
            message = f"with_state_dict loaded nothing: no key is the model's among {unused}."
            warnings.warn(message, stacklevel=3)
        for position, name in chosen.items():
            leaves[position] = _loaded(name, state[name], leaves[position])
    except Error as error:
        error.op = "with_state_dict"
        raise
    own = dict.fromkeys(name for names, _ in wanted for name in names)
    missing, unexpected = [x for x in own if x not in state], [x for x in state if x not in own]
    return leaves, IncompatibleKeys(missing, unexpected)


def _after_hooks(root: Any, state: Mapping[str, Any]) -> Mapping[str, Any]:
    """The state as the modules' hooks leave a copy of it. A parent's hooks come first."""
    given, problems = state, list[str]()
    for path, module in root.named_modules(remove_duplicate=False):
        if hasattr(type(module), "_load_from_state_dict"):
            warn(
                f"{type(module).__name__}._load_from_state_dict is not called, so the values are "
                "loaded as they are.\n"
                "Hint: change the state dict first, or in a register_load_state_dict_pre_hook."
            )
        for hook, takes_module in module._load_hooks:
            state = _editable(state) if state is given else state
            prefix = f"{path}." if path else ""
            hook(*[module] * takes_module, state, prefix, {}, True, [], [], problems)
    if problems:
        raise ArgumentError(" ".join(problems))
    return state


def _editable(state: Mapping[str, Any]) -> dict[str, Any]:
    """A new dict in which every array is a Tensor, as hooks expect."""
    return OrderedDict((name, as_argument(value)) for name, value in state.items())


def _loaded(name: str, value: Any, leaf: Any) -> Any:
    array = value.array if isinstance(value, Tensor) else value
    return jax.tree.map(lambda like: restore(name, array, like, isinstance(leaf, Var)), leaf)
