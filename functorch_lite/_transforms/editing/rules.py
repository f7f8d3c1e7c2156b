"""Running a function with other VJP rules for some of its ops.

The op runs as usual on detached arguments. Its result then passes through an op of the user's,
which changes nothing and has the new rule, so all that holds for `define_op` holds here too.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar

import jax

from functorch_lite import _registry
from functorch_lite._naming.editors import Editor, nearest_to
from functorch_lite._naming.paths import prefixes
from functorch_lite._naming.patterns import matches
from functorch_lite._rules.custom import define_op
from functorch_lite._rules.step import Step
from functorch_lite._tensor.convert import is_array, to_array
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import transform_of
from functorch_lite._transforms.editing.roots import call_with
from functorch_lite.errors import ArgumentError

P = ParamSpec("P")
R = TypeVar("R")
Rule = Callable[..., Any]
Key = tuple[str | None, str]  # a pattern of paths, or None for anywhere, and an op

_OP = "with_rules"


class _Rules(Editor):
    def __init__(self, rules: Mapping[Key, Rule]) -> None:
        super().__init__(_OP)
        self.rules = rules
        self.called: dict[str, set[str]] = {}  # for each op, the modules that it was called inside

    def replacement(self, op: str) -> Callable[..., Any] | None:
        around = {above for path in self.paths.open if path is not None for above in prefixes(path)}
        self.called.setdefault(op, set()).update(around)
        keys = [key for key in self.rules if key[1] == op and _is_inside(key[0], around)]
        chosen = min(keys, key=lambda key: key[0] is None, default=None)
        return chosen and partial(_call_with_rule, self.rules[chosen])

    def check_matched(self) -> None:
        for pattern, op in self.rules:
            if op not in self.called:
                hint = f"the nearest ops that it calls are {nearest_to(op, self.called)}."
                raise ArgumentError(f"the function never calls {op!r}.", hint, op=_OP)
            if pattern is not None and not _is_inside(pattern, self.called[op]):
                hint = f"the nearest that call it are {nearest_to(pattern, self.called[op])}."
                raise ArgumentError(f"{op!r} is not called inside {pattern!r}.", hint, op=_OP)


def _is_inside(pattern: str | None, around: set[str]) -> bool:
    return pattern is None or any(matches(pattern, path) for path in around)


def _call_with_rule(
    rule: Rule, name: str, function: Any, step: Step | None, args: Any, kwargs: dict[str, Any]
) -> Any:
    arrays, given = trees.split((args, kwargs), trees.holds_floats)
    if not arrays:
        return function(*args, **kwargs)
    detached_args, detached_kwargs = given.fill(map(jax.lax.stop_gradient, arrays))
    result = function(*detached_args, **detached_kwargs)
    outs, template = trees.split(result)
    if not any(map(trees.holds_floats, outs)):
        return result
    inputs, settings = _arguments(function, step, args, dict(kwargs))
    settings = _settings_for(rule, name, inputs, settings)
    operands, arguments = trees.split(([x for _, x in inputs], settings))

    def forward(*arrays: Any) -> Any:
        return arrays[: len(outs)]

    def as_result(tensors: Any) -> Any:
        feed = iter(tensors)
        leaves = (x.value if isinstance(x, trees.Constant) else next(feed) for x in template.slots)
        return template.structure.build(leaves)

    def vjp(g: Any, out: Any, *tensors: Tensor) -> Any:
        values, keywords = arguments.fill(x.array for x in tensors[len(outs) :])
        grads = _one_for_each(rule(as_result(g), as_result(out), *values, **keywords), name, values)
        return [None] * len(outs) + grads + [NotImplemented] * (len(operands) - len(grads))

    forward.__name__ = f"{name}_with_rule"
    attach = define_op(forward)
    attach.defvjp(vjp)
    return template.fill(x.array for x in attach(*map(wrap, [*outs, *operands])))


def _arguments(
    function: Any, step: Step | None, args: Any, kwargs: dict[str, Any]
) -> tuple[list[tuple[str, Any]], dict[str, Any]]:
    """A call's tensor arguments in order, each with its parameter's name, and its other ones."""
    signature = step.signature if step else inspect.signature(function)
    if step:
        step.respell(kwargs)
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    inputs: list[tuple[str, Any]] = []
    settings: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        kind, role = signature.parameters[name].kind, step.roles[name] if step else None
        is_variadic = kind == inspect.Parameter.VAR_POSITIONAL
        each = value if is_variadic else [value]
        if kind == inspect.Parameter.VAR_KEYWORD:
            settings |= value
        elif role and role.is_tensor:
            inputs += [(name, _as_tensors(x, role.many)) for x in each]
        elif (is_variadic or not role) and any(map(_is_operand, each)):  # no type says which
            inputs += [(name, _as_tensors(x, True)) for x in each if _is_operand(x)]
            if others := tuple(x for x in each if not _is_operand(x)):
                settings[name] = others
        elif not (role and role.kind == "key"):
            leaves, structure = trees.flatten(value)
            settings[name] = structure.build(
                wrap(to_array(x)) if is_array(x) else x for x in leaves
            )
    return inputs, settings


def _is_operand(value: Any) -> bool:
    leaves = trees.flatten(value)[0]
    return all(map(is_array, leaves)) and any(map(trees.holds_floats, leaves))


def _as_tensors(value: Any, many: bool) -> Any:
    if many and isinstance(value, list | tuple):
        return tuple(_as_tensors(item, False) for item in value)
    return None if value is None else wrap(to_array(value))


def _settings_for(
    rule: Rule, op: str, inputs: list[tuple[str, Any]], settings: dict[str, Any]
) -> dict[str, Any]:
    """Those that the rule takes, since most rules read none."""
    signature = inspect.signature(rule)
    parameters = signature.parameters
    takes_all = any(p.kind == p.VAR_KEYWORD for p in parameters.values())
    taken = {name: x for name, x in settings.items() if takes_all or name in parameters}
    try:
        signature.bind(None, None, *inputs, **taken)
    except TypeError as error:
        call = ", ".join(["g", "out", *(name for name, _ in inputs)])
        more = f" It may also take any of {list(settings)}, by name." if settings else ""
        reason = f"the rule for {op} cannot take the op's arguments: {error}."
        raise ArgumentError(reason, f"write it as rule({call}).{more}", op=_OP) from None
    return taken


def _one_for_each(grads: Any, op: str, inputs: list[Any]) -> list[Any]:
    """What a rule returned, as one gradient for each tensor among its inputs."""
    is_bare = not isinstance(grads, tuple | list)
    if len(inputs) == 1 and isinstance(inputs[0], tuple) and not is_bare:
        is_bare = not (len(grads) == 1 and isinstance(grads[0], tuple | list))
    grads, flat = [grads] if is_bare else list(grads), list[Any]()
    for grad, x in zip(grads, inputs):
        is_spread = isinstance(x, tuple) and isinstance(grad, tuple | list)
        flat += grad if is_spread else [grad] * len(trees.flatten(x)[0])
    if len(grads) != len(inputs) or len(flat) != len(trees.flatten(inputs)[0]):
        raise ArgumentError(
            f"the rule for {op} must give a gradient for each of its {len(inputs)} inputs.",
            "return a tuple, with None where a gradient is zero or an input was left out.",
            op=_OP,
        )
    return flat


def _read_key(key: Any) -> Key:
    pattern, op = key if isinstance(key, tuple) and len(key) == 2 else (None, key)
    if not isinstance(op, str) or not isinstance(pattern, str | None):
        reason = f"a key must be an op's name or a pair (path, op's name), not {key!r:.80}."
        raise ArgumentError(reason, 'write {"relu": rule} or {("layer1", "relu"): rule}.', op=_OP)
    with suppress(ArgumentError):  # or it may be an op of the user's
        op = _registry.find(op).name
    return pattern, op


def with_rules(func: Callable[P, R], rules: Mapping[Any, Rule]) -> Callable[P, R]:
    """`func`, with other VJP rules for some ops. Its values stay the same.

    A rule is called as `rule(g, out, *inputs, **static)`, as for `defvjp`, with the arguments of
    the public call, and returns a gradient for each input. It gets only the static arguments that
    it names. If it is not linear in `g`, forward mode through it raises.

    Args:
        func: a function or a module.
        rules: a rule for each key. A key is the name of an op that `func` calls, or a pair
            `(path pattern, op)` for the calls inside those modules, which goes before a bare name.

    Examples:
        >>> straight_through = fl.with_rules(fl.round, {"round": lambda g, out, x: g})
        >>> fl.value_and_grad(straight_through)(fl.tensor(1.3))
        (tensor(1.), tensor(1.))
    """
    if not isinstance(rules, Mapping) or not all(map(callable, rules.values())):
        hint = 'write fl.with_rules(f, {"relu": lambda g, out, x: g}).'
        raise ArgumentError("rules must be a dict of functions.", hint, op=_OP)
    keyed = {_read_key(key): rule for key, rule in rules.items()}

    @transform_of(func, _OP)
    def ruled(*args: Any, **kwargs: Any) -> Any:
        return call_with(_Rules(keyed), func, args, kwargs)

    return ruled
