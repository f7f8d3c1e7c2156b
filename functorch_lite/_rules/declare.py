"""The decorators that declare ops: `define_op` for one with a rule, `composite` for the rest."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Generic, Literal, Protocol, TypedDict, TypeVar, Unpack, cast, overload

import jax

from functorch_lite._registry import Declaration, register
from functorch_lite._rules.application import Application
from functorch_lite._rules.definition import Definition, Kernel
from functorch_lite._rules.documenting import document
from functorch_lite._rules.frame import local
from functorch_lite._rules.reporting import explained
from functorch_lite._rules.roles import Role, roles_of
from functorch_lite._rules.step import Step
from functorch_lite._tensor.methods import Methods
from functorch_lite._tensor.tensor import Tensor, is_tensor, wrap
from functorch_lite._tensor.writes import lost
from functorch_lite._tensor.writes.state import OPEN, writing
from functorch_lite._tracing import editor, interceptor
from functorch_lite.dtypes import Category

F = TypeVar("F", bound=Callable[..., Any])
R_co = TypeVar("R_co", covariant=True)

_UNPREFIXED = ("fl", "Tensor", "property", "F", "func", "internal")


class Options(TypedDict, total=False):
    """What a declaration may say. `docs/architecture.md` explains each."""

    name: str
    places: str
    aliases: str
    promote: str | None
    accepts: frozenset[Category]
    widen: bool
    elementwise: bool
    tensors: Literal["first", "either", "both"]
    validate: Callable[..., Any]
    eager: bool | Callable[..., bool]
    draws: bool | Callable[..., bool]
    factory: bool
    varies: str | Callable[[dict[str, Any]], str]
    differs: str


class Op(Protocol, Generic[R_co]):
    """A function with an explicit VJP rule."""

    def __call__(self, *args: Any, **static: Any) -> R_co: ...

    def defvjp(self, rule: F) -> F:
        """Attach `rule(g, out, *inputs, **static)`, which returns a gradient for each input."""

    def defjvp(self, rule: F) -> F:
        """Attach `rule(tangents, out, *inputs, **static)`, to replace the transposed VJP rule."""

    def defbatch(self, rule: F) -> F:
        """Attach `rule(mapped, *inputs, **static)`, which runs the op on a batch at axis 0."""


class LibraryOp(Op[R_co], Protocol):
    def defkernel(self, platform: str, *, sharded: bool = False) -> Callable[[F], F]:
        """Attach a replacement for the forward function, chosen when the program is lowered.

        It returns NotImplemented to decline a call, which then goes to the next one.
        """

    def defjax(self, body: F) -> F:
        """Attach what `to_jax` uses in place of a forward function that JAX's tools fail on."""

    def with_hidden(self, *args: Any, **static: Any) -> Any:
        """Apply the op with no promotion and give the hidden outputs too, as a batch rule must."""


class _Decorator(Protocol):
    @overload
    def __call__(self, forward: Callable[..., jax.Array]) -> LibraryOp[Tensor]: ...
    @overload
    def __call__(self, forward: Callable[..., tuple[Any, ...]]) -> LibraryOp[Any]: ...


def composite(**options: Unpack[Options]) -> Callable[[F], F]:
    """Declare a function that is made of other ops, as one step under its own name."""

    def decorate(body: F) -> F:
        name, paths = _names(body, options)
        step = Step(name, body, inspect.signature(body), roles_of(body), **_step_options(options))
        function = functools.wraps(body)(_entry(name, step.call, step, bool(paths)))
        _publish(name, function, paths, options, None)
        return cast(F, function)

    return decorate


def plain_function(**options: Unpack[Options]) -> Callable[[F], F]:
    """Publish a function that gets its arguments untouched, and is not a step itself.

    It suits one that reads data or metadata, or that only chooses which step to call.
    """

    def decorate(body: F) -> F:
        name, paths = _names(body, options)
        function = functools.wraps(body)(_entry(name, body, None))
        _publish(name, function, paths, options, None)
        return cast(F, function)

    return decorate


def define_op(
    *,
    hidden: int = 0,
    nondifferentiable: str | None = None,
    linear: str | Callable[..., str] = "",
    view: bool = False,
    keeps_rule: str | Callable[..., str] = "",
    piecemeal: bool = False,
    **options: Unpack[Options],
) -> _Decorator:
    """Declare one of the library's ops, by its forward function on arrays."""

    def decorate(forward: Callable[..., Any]) -> Any:
        name, paths = _names(forward, options)
        elementwise = options.get("elementwise", False)
        definition = Definition(
            name,
            forward,
            hidden,
            elementwise,
            nondifferentiable,
            linear,
            view,
            keeps_rule,
            piecemeal,
        )
        op = make_op(definition, roles_of(forward), **_step_options(options))
        _publish(name, op, paths, options, definition)
        return op

    return decorate


def make_op(definition: Definition, roles: dict[str, Role], **step_options: Any) -> Any:
    """The function for an op, with `defvjp` and its kin, which fill the Definition."""
    application = Application(definition, roles)
    step = Step(definition.name, application, application.signature, roles, **step_options)
    op: Any = functools.wraps(definition.forward)(
        _entry(definition.name, step.call, step, not definition.is_users)
    )

    def attach(field: str, rule: F) -> F:
        setattr(definition, field, rule)
        return rule

    def add_kernel(platform: str, sharded: bool, kernel: F) -> F:
        definition.kernels.append(Kernel(kernel, platform, sharded))
        return kernel

    for field in ("vjp", "jvp", "batch"):
        setattr(op, f"def{field}", functools.partial(attach, field))
    if not definition.is_users:
        op.defjax, op.with_hidden = functools.partial(attach, "for_jax"), application.with_hidden
        op.defkernel = lambda platform, sharded=False: functools.partial(
            add_kernel, platform, sharded
        )
    return op


def _entry(
    name: str, body: Callable[..., Any], step: Step | None, is_pytorchs: bool = True
) -> Callable[..., Any]:
    """What users call. An outermost call can be intercepted, and reports errors under `name`.

    Only if `is_pytorchs` does the name tell whether the op is a view, or writes, in PyTorch.
    """
    if name == "unfold" and step and "kernel_size" in step.roles:
        is_pytorchs = False  # `F.unfold` copies, and has only its name in common with the view
    watch = lost.watcher(name, step.roles if step else ()) if is_pytorchs else None

    def function(*args: Any, **kwargs: Any) -> Any:
        if OPEN and (scope := writing.scope):  # in a frame, only if a rule has opened its own
            call = function if local.frame is None else _with_new_results(function)
            return scope.call(name if is_pytorchs else "", call, step, args, kwargs)
        if local.frame is not None:
            return body(*args, **kwargs)
        if intercept := editor.value or interceptor.value:
            result = intercept(name, function, step, args, kwargs)
            return watch(args, kwargs, result) if watch else result
        try:
            return watch(args, kwargs, body(*args, **kwargs)) if watch else body(*args, **kwargs)
        except Exception as error:
            problem = explained(error, name, args, kwargs)
        raise problem  # from here, so that the traceback ends next to the user's line

    return function


def _with_new_results(function: Callable[..., Any]) -> Callable[..., Any]:
    """An op that is applied in line, such as `clone`, may return its very operand."""

    def renew(x: Any) -> Any:
        return wrap(x.array) if isinstance(x, Tensor) else x

    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        return result if writing.scope else jax.tree.map(renew, result, is_leaf=is_tensor)

    return call


def _step_options(options: Options) -> dict[str, Any]:
    return {k: v for k, v in options.items() if k not in ("name", "places", "aliases", "differs")}


def _names(function: Callable[..., Any], options: Options) -> tuple[str, tuple[str, ...]]:
    """The name that errors and graphs show, and the paths at which users find the op."""
    own = function.__name__
    is_private = own.startswith("_") and not own.endswith("__")
    name = options.get("name", own.lstrip("_") if is_private else own)
    places = options.get("places", "" if is_private else "fl Tensor").split()
    paths = [f"{place}.{name}" for place in places]
    for alias in options.get("aliases", "").split():
        paths += [alias] if "." in alias else [f"{place}.{alias}" for place in places]
    return paths[0] if places and places[0] not in _UNPREFIXED else name, tuple(paths)


def _publish(
    name: str, function: Any, paths: tuple[str, ...], options: Options, definition: Any
) -> None:
    promote, accepts, differs = (
        options.get("promote"),
        options.get("accepts"),
        options.get("differs"),
    )
    declaration = Declaration(name, function, paths, promote, accepts, differs, definition)
    register(declaration)
    document(declaration)
    for place, _, member in (path.partition(".") for path in paths):
        if place in ("Tensor", "property"):
            setattr(Methods, member, function if place == "Tensor" else property(function))
