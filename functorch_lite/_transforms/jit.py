"""`jit`, which traces arrays and floats and treats every other leaf as static."""

import functools
import inspect
import reprlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar, overload

import jax
import numpy as np

from functorch_lite._jax import Tracer, primal
from functorch_lite._rules.jaxprs.reuse import reusing
from functorch_lite._rules.reporting import describe
from functorch_lite._tensor import devices
from functorch_lite._tensor.reading import PLAIN, Purpose
from functorch_lite._tensor.static import Static
from functorch_lite._tensor.tensor import Tensor, donated_error, is_donated
from functorch_lite._tensor.writes.state import OPEN, functionalized, writing
from functorch_lite._tracing import editor, is_staging
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing, transform_of
from functorch_lite._transforms.crossing.bundles import Bundle, Packing, pack, standing_for
from functorch_lite._transforms.crossing.captures import BoundObjects, OuterVariables
from functorch_lite._transforms.crossing.objects import node_settings, refuse_batch
from functorch_lite._transforms.crossing.sharing import Sharing
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError

P = ParamSpec("P")
R = TypeVar("R")
Names = str | Sequence[str]

_COMPILES_BEFORE_WARNING = 8


@overload
def jit(
    func: Callable[P, R], *, static_argnames: Names = (), donate_argnames: Names = ()
) -> Callable[P, R]: ...
@overload
def jit(
    *, static_argnames: Names = (), donate_argnames: Names = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def jit(func: Any = None, *, static_argnames: Names = (), donate_argnames: Names = ()) -> Any:
    """Compile `func` with XLA, once for each combination of shapes, dtypes and static values.

    Arrays and floats are traced; a traced float still promotes as a Python number. Every other
    leaf, such as an int, a string or a config object, is static. It counts by its type and by all
    that it holds, so a change anywhere in it compiles again.

    Global and closed-over variables are read only while compiling. A call warns if one that held a
    module, a tensor or a number has since been given a new value.

    Args:
        func: a pure function. Without it, `jit` gives a decorator.
        static_argnames: arguments whose floats are static too.
        donate_argnames: arguments whose memory the call may reuse. They are unusable afterwards.

    Returns:
        A function with the same signature, which also has JAX's `lower(*args, **kwargs)`.

    Example:
        >>> @fl.jit
        ... def scaled(x, factor, mode):
        ...     return factor * (x.sum() if mode == "sum" else x.mean())
        >>> scaled(fl.ones(4), 0.5, "sum")
        tensor(2.)
        >>> scaled(fl.ones(4), 3.0, "sum")  # a new float compiles nothing
        tensor(12.)
    """
    if func is None:
        options = {"static_argnames": static_argnames, "donate_argnames": donate_argnames}
        return functools.partial(jit, **options)
    decorate, name = transform_of(func, "jit"), getattr(func, "__name__", type(func).__name__)
    static, donated = _locate(func, static_argnames), _locate(func, donate_argnames)
    bound, history, now = BoundObjects(func), _History(func, name), threading.local()
    # A change that tracing itself made, as to a count of traces, is no reason to trace again.
    left_by_tracing: dict[Static | None, Static | None] = {}

    def run(template: Any, settings: Any, donates: Any, given_up: Any, kept: Any) -> Any:
        given: _Split = now.given
        feeds = iter(kept), iter(given_up)
        args, kwargs = template.fill([next(feeds[flag]) for flag in donates] if donates else kept)
        history.note(args, kwargs, given.settings(bound))
        sharing = Sharing("jit")
        with tracing("jit"), standing_for(given.tree, (args, kwargs)):
            returned = _Split(sharing.apart(func)(*args, **kwargs))
        trees.check_result((x for x in returned.leaves if id(x) not in returned.packed), "jit")
        left_by_tracing.setdefault(given.settings(bound), settings)
        arrays, result = returned.take(map(trees.as_argument, returned.leaves), _ARRAYS)
        outer = OuterVariables(func, given.borrowed.values(), name)
        return arrays, _Result(result, template, outer, sharing)

    run.__name__ = run.__qualname__ = name
    compiled = jax.jit(run, static_argnums=(0, 1, 2), donate_argnums=3)

    def edited(template: Any, settings: Any, donates: Any, *arrays: Any) -> Any:
        """Under `patch` and its kin every call is traced, so its program is found by structure."""
        return reusing(functools.partial(run, template, settings, donates))(*arrays)

    def enter(entry: Any, args: Any, kwargs: Any) -> tuple[Any, trees.Template]:
        """Call the compiled function, or its `lower`."""
        given = _Split((args, kwargs))
        is_static = given.flags(static)
        leaves = (_as_argument(leaf, flag, name) for leaf, flag in zip(given.leaves, is_static))
        kept, template = given.take(leaves, _TRACED, is_static)
        kept = _on_one_device(kept) if devices.has_several() else kept
        donates: tuple[bool, ...] = ()
        settings, given_up = given.settings(bound), []
        if donated:
            donates = tuple(template.taken(given.flags(donated)))
            given_up = [x for x, flag in zip(kept, donates) if flag]
            kept = [x for x, flag in zip(kept, donates) if not flag]
            given_up = _distinct(given_up, kept)
        settings, now.given = left_by_tracing.get(settings, settings), given
        try:
            return entry(template, settings, donates, given_up, kept), template
        except (RuntimeError, ValueError):
            if any(map(is_donated, jax.tree.leaves([given_up, kept]))):
                raise donated_error("jit") from None
            raise
        finally:
            now.given = None

    @decorate
    def jitted(*args: Any, **kwargs: Any) -> Any:
        entry = edited if editor.value and not is_staging() else compiled
        if OPEN and (scope := writing.scope):
            with functionalized(scope.is_functional or "__init__"):  # so it is traced in a scope
                (arrays, result), template = enter(entry, args, kwargs)
            return result.sharing.restore((args, kwargs), result.fill(arrays, template))
        (arrays, result), template = enter(entry, args, kwargs)
        return result.fill(arrays, template)

    jitted.lower = lambda *args, **kwargs: enter(compiled.lower, args, kwargs)[0]
    return jitted


_ARRAYS = (Tensor, jax.Array)
_TRACED = (*_ARRAYS, float, complex)


class _Split:
    """A tree's leaves, where a module counts as one."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self.packed: dict[int, tuple[Packing, list[Any]]] = {}
        self.borrowed: dict[int, Any] = {}
        self.node_settings: list[Any] = []
        self.leaves, self.structure = trees.flatten(tree, self._visit)

    def _visit(self, node: Any) -> bool:
        if not isinstance(node, Bundle):
            self.node_settings += node_settings(node)
            return False
        layout, packed = pack(node)
        self.borrowed |= layout.borrowed
        if packed:
            self.packed[id(node)] = packed
        return packed is not None

    def take(
        self, leaves: Any, traced: tuple[type, ...], is_static: Any = None
    ) -> tuple[list[Any], trees.Template]:
        """As `trees.take`, where a module gives a list of arrays."""
        arrays, slots = [], []
        for leaf, flag in zip(leaves, is_static or [False] * len(self.leaves)):
            if isinstance(leaf, traced) and not flag:
                slot, array = trees.shell_of(leaf), trees.array_of(leaf)
            elif id(leaf) in self.packed:
                slot, array = self.packed[id(leaf)]
            else:
                slots.append(trees.Constant(leaf))
                continue
            slots.append(slot)
            arrays.append(array)
        return arrays, trees.Template(self.structure, tuple(slots))

    def flags(self, chosen: set[int | str]) -> list[bool]:
        """For each leaf of `(args, kwargs)`, whether its argument is among those chosen."""
        if not chosen:
            return [False] * len(self.leaves)
        args, kwargs = (part.children() for part in self.structure.treedef.children())
        items = [*enumerate(args), *zip(sorted(self.tree[1]), kwargs)]
        return [flag for at, item in items for flag in [at in chosen] * item.num_leaves]

    def settings(self, bound: BoundObjects) -> Static | None:
        """All that is static and is not a leaf, which JAX would not see change."""
        found = bound.settings()
        if self.borrowed:
            found["a module's functions and classes"] = list(self.borrowed.values())
        if self.node_settings:
            found["a tree's static data"] = self.node_settings
        return Static(found, Purpose.SETTING) if found else None


@jax.tree_util.register_static
class _Result:
    """What one compiled program returns beside its arrays."""

    def __init__(
        self, result: trees.Template, given: trees.Template, outer: OuterVariables, sharing: Sharing
    ) -> None:
        self.given, self.outer, self.sharing = given, outer, sharing
        self.template = result.copied(self._swaps(given))
        self.holds_module = any(type(slot) is Packing for slot in result.slots)

    def _swaps(self, given: trees.Template) -> list[tuple[Any, Any]]:
        """An object that the function did not make is not copied. An argument's is this call's."""
        slots = zip(self.given.changeable, given.changeable)
        parts = (pair for old, new in slots for pair in zip(old.parts, new.parts))
        pairs = [*zip(self.outer.values, self.outer.values), *parts]
        return [pair for pair in pairs if type(pair[0]) not in PLAIN]

    def fill(self, arrays: list[Any], given: trees.Template) -> Any:
        self.outer.warn_if_rebound()
        template = self.template
        if template.changeable:
            template = template.copied(self._swaps(given))
        if self.holds_module:
            template = _with_layouts(template, zip(self.given.slots, given.slots))
        return template.fill(arrays)


def _with_layouts(template: trees.Template, slots: Any) -> trees.Template:
    """A module that came in goes out with its own settings, not those of an equal one."""
    own = {id(old.layout): new.layout for old, new in slots if type(old) is Packing}

    def swap(slot: Any) -> Any:
        is_given = type(slot) is Packing and id(slot.layout) in own
        return Packing(own[id(slot.layout)], slot.shells) if is_given else slot

    return trees.Template(template.structure, tuple(map(swap, template.slots)))


def _on_one_device(arrays: list[Any]) -> list[Any]:
    """As `devices.together`, where a module's first array stands for the whole list of them."""
    firsts = [primal(x[0] if type(x) is list else x) for x in arrays]
    known = {
        i: x for i, x in enumerate(firsts) if isinstance(x, jax.Array) and not isinstance(x, Tracer)
    }
    shardings = {x.sharding for x in known.values()}
    if any(sharding.num_devices > 1 for sharding in shardings):  # JAX spreads what nobody placed
        known = {i: x for i, x in known.items() if x.committed}
        shardings = {x.sharding for x in known.values()}
    if len({frozenset(sharding.device_set) for sharding in shardings}) < 2:
        return arrays
    moved = dict(zip(known, devices.together(list(known.values()), lambda _: True, "jit")))
    return [
        devices.place(x, devices.device_of(moved[i])) if moved.get(i) is not known.get(i) else x
        for i, x in enumerate(arrays)
    ]


def _distinct(given_up: list[Any], kept: list[Any]) -> list[Any]:
    """XLA takes a donated array only once, so `state = params, params` needs a copy."""
    structure: Any
    (arrays, structure), seen = jax.tree.flatten(given_up), set(map(id, jax.tree.leaves(kept)))
    for i, array in enumerate(arrays):
        if id(array) in seen and trees.holds_array(array):
            arrays[i] = array.copy()
        seen.add(id(array))
    return structure.unflatten(arrays)


def _as_argument(leaf: Any, is_static: bool, name: str) -> Any:
    if not isinstance(leaf, Tensor | Bundle):
        leaf = leaf.item() if isinstance(leaf, np.generic) else trees.as_argument(leaf)
        refuse_batch(leaf, "jit")
    if is_static and isinstance(leaf, (*_ARRAYS, Bundle)):
        raise ArgumentError(
            f"a static argument of {name} holds a tensor.",
            "take it out of static_argnames, or pass x.tolist().",
            op="jit",
        )
    return leaf


def _parameters(func: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(func).parameters.values())


def _locate(func: Any, names: Names) -> set[int | str]:
    """The positions and keywords by which these arguments may be passed."""
    wanted = {names} if isinstance(names, str) else set(names)
    if not wanted:
        return set()
    parameters = _parameters(func)
    known = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if not wanted <= set(known) and all(p.kind != p.VAR_KEYWORD for p in parameters):
        reason = f"the function has no argument {sorted(wanted - set(known))}: it has {known}."
        raise ArgumentError(reason, op="jit")
    positional = [p.name for p in parameters if p.kind < p.VAR_POSITIONAL]
    return {*wanted, *(i for i, name in enumerate(positional) if name in wanted)}


class _History:
    """Warns once, when a function has been compiled many times, about what keeps changing."""

    def __init__(self, func: Any, name: str) -> None:
        self.func, self.name, self.count = func, name, 0
        self.previous: dict[str, Any] = {}

    def note(self, args: tuple[Any, ...], kwargs: dict[str, Any], settings: Static | None) -> None:
        self.count += 1
        for name, value in self._named(args, kwargs):
            for leaf in trees.flatten(value)[0]:
                Static(leaf).warn_if_too_large(name if leaf is value else f"{name}[...]")
        if settings:
            settings.warn_if_too_large(f"{self.name}'s settings")
        if not _COMPILES_BEFORE_WARNING - 1 <= self.count <= _COMPILES_BEFORE_WARNING:
            return
        previous, self.previous = self.previous, dict(self._describe(args, kwargs, settings))
        changed = [name for name, now in self.previous.items() if previous.get(name) != now]
        if self.count < _COMPILES_BEFORE_WARNING:
            return
        if not changed:  # a JAX setting changed, not an argument
            self.count -= 1
            return
        name = changed[0]
        warn(
            f"jit: {self.name} has compiled {self.count} times. "
            f"Its argument {name} keeps changing, "
            f"this time from {previous.get(name, ['nothing'])[0]} to {self.previous[name][0]}.\n"
            "Hint: pass a value that changes as a tensor, in an argument of its own, and pad "
            "tensors to a few fixed shapes."
        )

    def _named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[tuple[str, Any]]:
        try:
            names = [p.name for p in _parameters(self.func) if p.kind < p.VAR_POSITIONAL]
        except ValueError:  # a built-in
            names = []
        names += [f"args[{i}]" for i in range(len(names), len(args))]
        return [*zip(names, args), *kwargs.items()]

    def _describe(self, args: Any, kwargs: Any, settings: Static | None) -> Iterator[Any]:
        """For each place in the arguments, a text and a value that change when it does."""
        for name, value in self._named(args, kwargs):
            leaves, structure = trees.flatten(value)
            for path, leaf in zip(structure.paths(), leaves):
                if trees.holds_array(leaf):
                    shown = describe(leaf) if jax.tree.leaves(leaf) else "nothing"
                    yield name + path, (shown, trees.shell_of(leaf))
                else:
                    yield from _describe_static(name + path, Static(leaf))
            if not jax.tree_util.treedef_is_leaf(structure.treedef) or not leaves:
                yield name, ("one structure", structure)
        for name, value in settings.value.items() if settings else ():
            yield from _describe_static(name, Static(value, Purpose.SETTING))


def _describe_static(name: str, static: Static) -> Iterator[Any]:
    for path, (part, token) in static.by_path().items():
        shown = reprlib.repr(part) if type(part) in PLAIN else f"a {type(part).__name__}"
        yield name + path, (shown, token)
