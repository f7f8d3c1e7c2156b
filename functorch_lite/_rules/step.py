"""A step: one call of a public function, which shows in a jaxpr as a `jit` under its name."""

import functools
import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax

from functorch_lite import _jax
from functorch_lite._rules import arguments, promotion
from functorch_lite._rules.arguments import ARRAY, FROZEN, TENSOR, Arguments, pack
from functorch_lite._rules.budget import limit_programs
from functorch_lite._rules.equations import applied_by
from functorch_lite._rules.frame import Check, inside, is_known_true, local
from functorch_lite._rules.no_grad import apply_no_grad
from functorch_lite._rules.roles import Role
from functorch_lite._tensor import formats, impure
from functorch_lite._tensor.devices import has_several, place, together
from functorch_lite._tensor.random_scope import next_key
from functorch_lite._tensor.tensor import Tensor, Var, is_tensor, unwrap, wrap
from functorch_lite._tracing import checking, is_staging
from functorch_lite.dtypes import Category, category
from functorch_lite.dtypes._kinds import KINDS, check_accepted
from functorch_lite.errors import ArgumentError, DTypeError
from functorch_lite.shapes import Shape, infer_broadcast

# NumPy's spellings, which PyTorch accepts too.
_SPELLINGS = {"axis": "dim", "keepdims": "keepdim", "x": "input", "a": "input"}
_SPELLINGS |= {"x1": "input", "x2": "other", "tensor": "input", "input": "A"}
_SPELLINGS |= dict.fromkeys(["indices", "sections"], "indices_or_sections")
_CACHED_RECIPES = 1024  # for each op
_SMALLEST_NORMAL = 2.0**-126  # of float32 and bfloat16


class Step:
    """Converts, promotes and validates a function's arguments, then runs it under its name."""

    def __init__(
        self,
        name: str,
        body: Callable[..., Any],
        signature: inspect.Signature,
        roles: dict[str, Role],
        *,
        promote: str | None = None,
        accepts: frozenset[Category] | None = None,
        widen: bool = True,
        elementwise: bool = False,
        tensors: str | None = None,
        validate: Callable[..., Any] | None = None,
        eager: bool | Callable[..., bool] = False,
        draws: bool | Callable[..., bool] = False,
        factory: bool = False,
        varies: str | Callable[[dict[str, Any]], str] = "",
    ) -> None:
        if promote is not None and promote not in KINDS:
            raise ArgumentError(f"promote must be one of {list(KINDS)}, not {promote!r}.", op=name)
        self.name, self.body, self.signature, self.roles = name, body, signature, roles
        self.promote, self.accepts, self.elementwise = promote, accepts, elementwise
        self.widen = widen and promote is not None and KINDS[promote].widens
        self.validate, self.eager, self.draws, self.factory = validate, eager, draws, factory
        self.tensors = tensors
        self.varies, self.traced = varies, {r.name: r._replace(literal=()) for r in roles.values()}
        kinds = {p.name: p.kind for p in signature.parameters.values()}
        variadic = inspect.Parameter.VAR_POSITIONAL
        self.positional = [roles[name] for name in kinds if kinds[name] < variadic]
        self.variadic = next((roles[name] for name in kinds if kinds[name] == variadic), None)
        self.leading_tensors = [*(role.is_tensor for role in self.positional), False].index(False)
        self.keywords = frozenset(name for name in kinds if kinds[name] != variadic)
        self.compiled = functools.lru_cache(_CACHED_RECIPES)(self._compile)
        if eager is not True:  # such a step, as a user's op is, keeps no programs
            limit_programs(name, self.compiled.cache_clear)

    def call(self, *args: Any, **kwargs: Any) -> Any:
        if not (self.draws or self.factory) and (not kwargs or self.keywords.issuperset(kwargs)):
            return self._call(args, kwargs)
        if self.variadic and self.variadic.name in kwargs and len(args) == len(self.positional):
            args = (*args, kwargs.pop(self.variadic.name))  # zeros(size=(2, 3))
        self.respell(kwargs)
        self.add_key(args, kwargs)
        if not self.factory:
            return self._call(args, kwargs)
        device = kwargs.pop("device", None) if "device" in self.roles else None
        trainable = "requires_grad" in self.roles and kwargs.pop("requires_grad", False)
        result = place(self._call(args, kwargs), device)
        return Var(result) if trainable else result

    def respell(self, kwargs: dict[str, Any]) -> None:
        """Give the keywords the names that the signature has."""
        for name in [name for name in kwargs if name not in self.roles]:
            if name == "out":
                if kwargs.pop(name) is not None:
                    raise impure.immutable("out=", f"out = {self.name}(...), without out=")
            elif name in formats.ALLOWED and (self.factory or self.name in formats.COPIES):
                formats.check(name, kwargs.pop(name))
            elif _SPELLINGS.get(name) in self.roles and _SPELLINGS[name] not in kwargs:
                kwargs[_SPELLINGS[name]] = kwargs.pop(name)

    def add_key(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """If the call draws random numbers, put its key among the keywords."""
        if self.draws and (self.draws is True or self.draws(*args, **kwargs)):
            name = next((role.name for role in self.roles.values() if role.kind == "key"), "key")
            kwargs[name] = next_key(kwargs.get(name))

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        arrays = [value._array for value in args if type(value) is Tensor]
        if len(arrays) == len(args) <= self.leading_tensors and not kwargs:
            recipes = (TENSOR,) * len(args)
        else:
            arrays.clear()
            given: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
            roles = [self.role(where) for where, _ in given]
            if self.varies and local.frame is None and not is_staging():
                roles = self._eager_roles(roles, [value for _, value in given])
            for _, value in given:
                if type(value) is float and 0 < abs(value) < _SMALLEST_NORMAL and not local.frame:
                    promotion.warn_if_flushed(value, [x for _, x in given], self.name)
            recipes = tuple([pack(value, role, arrays) for (_, value), role in zip(given, roles)])
        keywords = tuple(kwargs)
        if local.frame is not None:
            return self._run(Arguments(recipes, keywords), arrays)
        if len(arrays) > 1 and has_several():
            is_index = functools.partial(self._is_index, Arguments(recipes, keywords))
            arrays = together(arrays, is_index, self.name)
        if self.eager and (self.eager is True or self.eager(*args, **kwargs)):
            with applied_by(self.name):
                return apply_no_grad(self._run(Arguments(recipes, keywords), arrays))
        program = self.compiled(recipes, keywords)
        array, result, failed, checks = program(*arrays)
        if failed is not None and is_known_true(failed):
            with checking(True):  # once more, to learn which check failed and where
                checks = program(*arrays)[-1]
        for check in checks:
            check.settle(self.name)
        return result if array is None else wrap(array)

    def role(self, where: int | str) -> Role:
        if isinstance(where, str):
            return self.roles.get(where) or Role(where, "static")
        if where < len(self.positional):
            return self.positional[where]
        return self.variadic or Role(f"argument {where + 1}", "static")

    def _is_index(self, call: Arguments, position: int) -> bool:
        """Whether one of a call's arrays holds indices or lengths, if it holds integers."""
        pairs = zip(call.places(), call.recipes)
        roles = [self.role(where) for where, recipe in pairs for _ in arguments.slots([recipe])]
        return roles[position].kind in ("index", "nested") or "lengths" in roles[position].name

    def _eager_roles(self, roles: list[Role], values: list[Any]) -> list[Role]:
        """A rate or a weight of zero stays a constant, since it often picks a shorter program."""
        given = {role.name: value for role, value in zip(roles, values)}
        names = (self.varies(given) if callable(self.varies) else self.varies).split()

        def varies(role: Role, value: Any) -> bool:
            is_off = float in role.literal and isinstance(value, int | float) and not value
            return role.name in names and not is_off

        return [self.traced[r.name] if varies(r, x) else r for r, x in zip(roles, values)]

    def _compile(self, recipes: tuple[Any, ...], keywords: tuple[str, ...]) -> Callable[..., Any]:
        if self.tensors:
            self._refuse_numbers(recipes, keywords)

        def step(*arrays: Any) -> Any:
            checks: list[Check] = []
            with inside(checks), applied_by(self.name):
                result = apply_no_grad(self._run(Arguments(recipes, keywords), arrays))
            for leaf in jax.tree.leaves(result):
                Shape(getattr(leaf, "shape", ()))  # refuses a size that XLA would die of
            # Each output, and each container that is not built in, slows every eager call.
            parts = (result._array, None) if type(result) is Tensor else (None, result)
            if checking.value or not checks:
                return *parts, None, tuple(checks)
            return *parts, functools.reduce(operator.or_, [check.failed for check in checks]), ()

        step.__name__ = step.__qualname__ = self.name
        # `zeros_like` never reads its input, but must run on its device.
        return jax.jit(step, keep_unused=self.factory)

    def _refuse_numbers(self, recipes: tuple[Any, ...], keywords: tuple[str, ...]) -> None:
        """Refuse a user's number where PyTorch insists on a tensor. Other ops may pass one."""
        names, count = [role.name for role in self.positional], len(recipes) - len(keywords)
        given = dict(zip(names, recipes[:count])) | dict(zip(keywords, recipes[count:]))
        checked = names[: 1 if self.tensors == "first" else 2]
        numbers = [name for name in checked if name in given and arguments.is_number(given[name])]
        if numbers and (self.tensors != "either" or numbers == checked):
            subject = " or ".join(numbers) if self.tensors == "either" else numbers[0]
            hint = "wrap the number with fl.tensor(value)."
            raise ArgumentError(f"{subject} must be a tensor, not a number.", hint)

    def _run(self, call: Arguments, arrays: Sequence[Any]) -> Any:
        feed = iter(arrays)
        values = call.values(lambda slot: arguments.as_received(slot, next(feed)))
        roles = [self.role(where) for where in call.places()]
        args, kwargs = call.split(values)
        given = self._bind(args, kwargs)
        if self.validate:
            self.validate(*args, **kwargs)
        if self.elementwise:
            tensors = _tensors(values, roles, ("operand", "index", "mask", "raw"))
            infer_broadcast(*(getattr(x, "shape", ()) for x in tensors))
        operands = list(_tensors(values, roles, ("operand",)))
        dtype = None
        if self.promote and operands:
            dtype = promotion.compute_type(operands, self.promote, self.accepts, given.get("dtype"))
        elif self.accepts:
            for operand in operands:
                check_accepted(promotion.convert(operand).dtype, self.accepts)
        wide = self.widen and dtype is not None and dtype in promotion.HALVES
        args, kwargs = call.split([_prepare(x, r, dtype, wide) for x, r in zip(values, roles)])
        result = self.body(*args, **kwargs)
        if wide and dtype is not None:
            result = promotion.narrowed(result, dtype)
        forms = set(arguments.slots(call.recipes))
        if ARRAY in forms and forms.isdisjoint([TENSOR, FROZEN]) and not self.factory:
            return jax.tree.map(unwrap, result, is_leaf=is_tensor)
        return result

    def _bind(self, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            parameters = self.signature.parameters.values()
            bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
            raise ArgumentError(f"{error}.", f"call it as {self.name}{bare}.") from None


def is_step(equation: Any) -> bool:
    """Whether an equation is the call of a step, or what a transform has made of one."""
    is_call = _jax.kind_of(equation) == "jit"
    return is_call and _jax.source_of(_jax.settings_of(equation)["jaxpr"]).startswith(__file__)


def _tensors(values: list[Any], roles: list[Role], kinds: tuple[str, ...]) -> Iterator[Any]:
    for value, role in zip(values, roles):
        if role.kind in kinds:
            yield from (x for x in (value if type(value) is tuple else [value]) if x is not None)


def _prepare(value: Any, role: Role, dtype: Any, wide: bool) -> Any:
    """An argument as the body receives it."""
    if not role.is_tensor or value is None or isinstance(value, role.literal):
        return value
    if type(value) is tuple:
        return tuple(_prepare(item, role, dtype, wide) for item in value)
    if role.literal and jax.export.is_symbolic_dim(value):
        return value
    if role.kind == "operand":
        return promotion.widened(value, dtype) if wide else promotion.convert(value, dtype)
    value = promotion.convert(value)
    if role.kind == "index" and category(value.dtype) != Category.INTEGER:
        reason = f"{role.name} must hold integers, not {value.dtype}."
        raise DTypeError(reason, f"convert it with {role.name}.long().")
    if role.kind == "mask" and category(value.dtype) != Category.BOOL:
        reason = f"{role.name} must hold booleans, not {value.dtype}."
        raise DTypeError(reason, f"convert it with {role.name}.bool(), or use a comparison.")
    return value
