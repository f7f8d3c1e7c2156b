"""What `help` shows for an op: the signature that a user calls, and how it differs from PyTorch."""

import functools
import inspect
import re
import textwrap
import types
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from functorch_lite._registry import Declaration
from functorch_lite._rules.roles import Array, roles_of
from functorch_lite._tensor.tensor import Tensor

Namer = Callable[[Any], str]

# What a user passes for each role.
_PASSED = {"operand": Tensor | float, "scalar": Tensor | float, "key": Tensor | int, "nested": Any}
_TAKES_A_KEY = "It draws from `{}=` or the random scope, not from a generator."
_NOT_IN_PLACE = "With `inplace=True`, the input stays as it was, except under `fl.functionalize`."


class Code(str):
    """Text that a signature prints without quotes."""

    def __repr__(self) -> str:
        return self


def short_name(hint: Any) -> str:
    return getattr(hint, "__name__", str(hint))


def _alternatives(hint: Any, name: Namer) -> Iterator[str]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        yield from _alternatives(_PASSED.get(arguments[1], Tensor), name)
    elif origin in (Union, types.UnionType):
        for argument in arguments:
            yield from _alternatives(argument, name)
    elif origin is Literal:
        yield f"{name(origin)}{list(arguments)}"
    elif origin is np.dtype:
        yield name(origin)
    elif origin:
        yield f"{name(origin)}[{', '.join(spelled(x, name) for x in arguments)}]"
    elif isinstance(hint, list):  # the parameters of a Callable
        yield f"[{', '.join(spelled(x, name) for x in hint)}]"
    elif hint in (..., None, types.NoneType):
        yield "..." if hint is ... else "None"
    else:
        yield name(Tensor if hint is Array else hint)


def spelled(hint: Any, name: Namer = short_name) -> Code:
    """A type in a declaration, as users meet it. `name` says what to call each class in it."""
    names = dict.fromkeys(_alternatives(hint, name))
    return Code(" | ".join(sorted(names, key="None".__eq__)))


def public_signature(
    function: Callable[..., Any], passed: Namer = short_name, returned: Namer = short_name
) -> inspect.Signature:
    """The signature of an op, with the types that users pass and get back."""
    body = inspect.unwrap(function)
    hints, signature = get_type_hints(body, include_extras=True), inspect.signature(body)
    parameters = []
    for name, parameter in signature.parameters.items():
        is_optional = parameter.default is None and hints[name] is not Any
        hint = hints[name] | None if is_optional else hints[name]
        parameters.append(parameter.replace(annotation=spelled(hint, passed)))
    return inspect.Signature(parameters, return_annotation=spelled(hints["return"], returned))


class _Body:
    """Stands between an op and its body, where `inspect.signature` finds it.

    To work out every op's signature in advance would slow the import.
    """

    def __init__(self, body: Callable[..., Any]) -> None:
        self.__wrapped__ = body

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        return public_signature(self.__wrapped__)


def differences(declaration: Declaration) -> str:
    """How the op departs from PyTorch, in sentences. It is empty for most ops."""
    body = inspect.unwrap(declaration.function)
    parameters = body.__annotations__
    found = [declaration.differs] if declaration.differs else []
    if any(name.endswith("key") for name in parameters):  # few have, so the import stays quick
        found += [_TAKES_A_KEY.format(r.name) for r in roles_of(body).values() if r.kind == "key"]
    found += [_NOT_IN_PLACE] * ("inplace" in parameters)
    return " ".join(f"{text[0].upper()}{text[1:].removesuffix('.')}." for text in found)


def document(declaration: Declaration) -> None:
    """Give a public op the signature that users call, and a section on its differences."""
    if not declaration.paths:
        return
    function: Any = declaration.function
    function.__wrapped__ = _Body(function.__wrapped__)
    if text := differences(declaration):
        lines = textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    ")
        prose, *sections = re.split(r"\n\n(?=Examples?:\n)", inspect.getdoc(function) or "")
        function.__doc__ = "\n\n".join([prose, f"Differences from PyTorch:\n{lines}", *sections])
