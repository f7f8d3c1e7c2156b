"""Applying a Definition to the Tensors and static values that its step has prepared."""

import functools
import inspect
from typing import Any

from functorch_lite._rules.arguments import pack, unpack
from functorch_lite._rules.definition import BoundOp, Definition
from functorch_lite._rules.equations import bind
from functorch_lite._rules.reporting import STATIC_HINT
from functorch_lite._rules.roles import Role
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.tensor import wrap
from functorch_lite.errors import ArgumentError, TransformError

_KEPT_OPS = 1024  # for each Definition


class Application:
    """The body of an op's step. It binds the static arguments, and makes one `op` equation."""

    def __init__(self, definition: Definition, roles: dict[str, Role]) -> None:
        self.definition, self.roles = definition, roles
        self.signature = inspect.signature(definition.forward)
        keep = functools.lru_cache(_KEPT_OPS)
        self.bound = self._bound if definition.is_users else keep(self._bound)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The op's visible outputs."""
        result, hidden = self.with_hidden(*args, **kwargs), self.definition.hidden
        if not hidden:
            return result
        if not isinstance(result, tuple) or len(result) <= hidden:
            raise ArgumentError(f"with hidden={hidden}, forward must return a longer tuple.")
        visible = result[:-hidden]
        return visible[0] if len(visible) == 1 else visible

    def with_hidden(self, *args: Any, **kwargs: Any) -> Any:
        given = self.signature.bind(*args, **kwargs)
        given.apply_defaults()
        inputs, static = [], []
        for name, value in given.arguments.items():
            kind = self.signature.parameters[name].kind
            if kind == inspect.Parameter.VAR_KEYWORD:
                static += [_recipe(*item) for item in value.items()]
            elif self.roles[name].is_tensor:
                each = value if kind == inspect.Parameter.VAR_POSITIONAL else [value]
                inputs += [(None if x is None else name, x) for x in each]
            else:
                static.append(_recipe(name, value))
        op = self.bound(tuple(name for name, _ in inputs), tuple(static))
        outs = bind(op, [to_array(x) for name, x in inputs if name])
        return op.like_result([wrap(out) for out in outs])

    def _bound(self, inputs: tuple[str | None, ...], static: tuple[Any, ...]) -> BoundOp:
        values = {name: unpack(recipe, str) for name, recipe in static}
        return BoundOp(self.definition, inputs, values)


def _recipe(name: str, value: Any) -> tuple[str, Any]:
    traced: list[Any] = []
    recipe = pack(value, Role(name, "static"), traced)
    if traced:
        raise TransformError(f"{name} must be static, but it is traced.", STATIC_HINT)
    return name, recipe
