"""A function at a point, as JAX's `jvp` and `vjp` want it: from float arrays to float arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from functorch_lite._rules.no_grad import enable_grad
from functorch_lite._tensor.convert import NUMBERS, to_array
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import Var, unwrap, wrap
from functorch_lite._tracing import has_tangent
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import check_callable
from functorch_lite._transforms.crossing.bundles import warn_if_untied
from functorch_lite._transforms.crossing.paths import Names, leaf_names
from functorch_lite._transforms.crossing.sharing import Sharing
from functorch_lite.dtypes import can_cast
from functorch_lite.dtypes._types import CATEGORIES
from functorch_lite.errors import ArgumentError, DTypeError, ShapeError, TransformError


class VaryingTree:
    """The inputs or the outputs of a differentiated function, and the arrays that vary."""

    def __init__(self, tree: Any, varies: Callable[[Any], bool], op: str) -> None:
        self.given, self.structure = trees.flatten(tree)
        self.leaves, self.op = [_as_leaf(leaf) for leaf in self.given], op
        self.varies = [varies(leaf) for leaf in self.leaves]
        self.arrays, self.template = trees.take(self.leaves, self.structure, self.varies)

    def names(self) -> list[Names]:
        """The dotted paths of each array that varies. A tied one has several."""
        found = zip(leaf_names(self.structure.build(self.leaves)), self.structure.paths())
        return self.template.taken([names or (place,) for names, place in found])

    def read(self, tree: Any, what: str) -> list[Any]:
        """The tangents or cotangents in `tree`, checked against the arrays that vary."""
        found = self.template.taken(trees.leaves_like(self.structure, tree, self.op, what))
        arrays = []
        for i, (leaf, want) in enumerate(zip(found, self.arrays)):
            got = to_array(trees.array_of(leaf))
            if got.shape != want.shape or not can_cast(got.dtype, want.dtype):
                where = self.template.taken(self.structure.paths())[i]
                raise (DTypeError if got.shape == want.shape else ShapeError)(
                    f"{what}{where} is {got.dtype} {list(got.shape)}, "
                    f"but belongs to a value that is {want.dtype} {list(want.shape)}.",
                    op=self.op,
                )
            arrays.append(got.astype(want.dtype))
        return arrays

    def derivative(self, arrays: Iterable[Any]) -> Any:
        """A tree like this side's, with `arrays` where it varies and zeros elsewhere."""
        feed, leaves = iter(arrays), []
        for given, leaf, varies in zip(self.given, self.leaves, self.varies):
            if varies:
                leaves.append(trees.like(given, next(feed)))
            elif has_zeros(leaf):
                # optax clips only floats, and a module's buffers may be counters or masks.
                is_integer_var = isinstance(leaf, Var) and not trees.holds_floats(leaf)
                zeros = jnp.zeros_like(trees.array_of(leaf), "float32" if is_integer_var else None)
                leaves.append(trees.like(given, zeros))
            else:
                leaves.append(leaf)
        return self.structure.build(leaves)


def _as_leaf(leaf: Any) -> Any:
    if isinstance(leaf, float | complex | np.inexact):
        return wrap(to_array(leaf))
    return trees.as_argument(leaf)


def has_zeros(leaf: Any) -> bool:
    """False for a leaf such as a string or a random key, which stands for its own derivative."""
    return leaf.dtype in CATEGORIES if trees.holds_array(leaf) else isinstance(leaf, NUMBERS)


class Point:
    """`func` at `primals`. Call `run` under a JAX transform, then `finish` on what that gives."""

    def __init__(
        self,
        op: str,
        func: Callable[..., Any],
        primals: tuple[Any, ...],
        has_aux: bool,
        *,
        strict: bool = False,
    ) -> None:
        check_callable(func, op)
        self.op, self.func, self.has_aux, self.strict = op, func, has_aux, strict
        self.inputs = VaryingTree(primals, trees.is_trainable, op)
        self.reopen, self.primals, self.sharing = reopener(), primals, Sharing(op)
        trees.check_parameters(self.inputs.leaves, op)
        warn_if_untied(primals[0] if len(primals) == 1 else primals, self.inputs.leaves, op)
        if not any(map(trees.holds_floats, self.inputs.leaves)):
            raise DTypeError(
                "there is no floating or complex tensor to differentiate with respect to.",
                "convert integers with x.float(), and write 2.0 for 2.",
                op=op,
            )

    def run(self, arrays: Sequence[Any]) -> tuple[list[Any], Any]:
        """The float outputs, and everything else about the result."""
        with self.reopen(), enable_grad():
            result = self.sharing.apart(self.func)(*self.inputs.template.fill(arrays))
        if self.has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
            raise TransformError(
                "with has_aux=True, the function must return a pair (output, aux).", op=self.op
            )
        output, aux = result if self.has_aux else (result, None)
        leaves, structure = trees.flatten(output)
        trees.check_result(leaves, self.op)
        if leaves and all(isinstance(leaf, float | complex | np.inexact) for leaf in leaves):
            raise TransformError(
                "the function returns a Python or NumPy number, which carries no derivative.",
                "return the tensor itself, without .item() or float(), and use fl for math.",
                op=self.op,
            )
        leaves = [_as_leaf(leaf) for leaf in leaves]
        floats = [unwrap(leaf) for leaf in leaves if trees.holds_floats(leaf)]
        if self.strict and not all(map(has_tangent, floats)):
            reason = "with strict=True, every output must depend on the primals, and one does not."
            raise TransformError(reason, op=self.op)
        others = [None if trees.holds_floats(leaf) else leaf for leaf in leaves]
        _, template = trees.take(leaves, structure, map(trees.holds_array, leaves))
        rest = [None if leaf is None else trees.array_of(leaf) for leaf in template.taken(others)]
        return floats, (rest, template, trees.split_result(aux, self.op))

    def finish(self, floats: Sequence[Any], extras: Any) -> tuple[Any, VaryingTree, Any]:
        """The output, its VaryingTree and the aux."""
        rest, template, (aux_arrays, aux_template) = extras
        feed = iter(floats)
        output = template.fill(next(feed) if array is None else array for array in rest)
        output, aux = self.sharing.restore(self.primals, (output, aux_template.fill(aux_arrays)))
        return output, VaryingTree(output, trees.holds_floats, self.op), aux


def at_argnums(
    op: str, func: Callable[..., Any], argnums: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """`func` as a function of the arguments at `argnums` alone, and those arguments."""
    given = argnums if isinstance(argnums, tuple | list) else (argnums,)
    if not given or not all(type(i) is int for i in given):
        raise ArgumentError(f"argnums must be an int or a tuple of ints, not {argnums!r}.", op=op)
    if not all(-len(args) <= i < len(args) for i in given):
        raise ArgumentError(
            f"argnums is {argnums}, but the function got {len(args)} positional arguments.",
            "pass the arguments to differentiate by position.",
            op=op,
        )
    chosen = [i % len(args) for i in given]
    if len(set(chosen)) < len(chosen):
        raise ArgumentError(f"argnums {argnums} names an argument twice.", op=op)
    fixed = {i: trees.as_arguments(arg) for i, arg in enumerate(args) if i not in chosen}
    keywords = trees.as_arguments(kwargs)

    def partial(*primals: Any) -> Any:
        merged = fixed | dict(zip(chosen, primals))
        return func(*(merged[i] for i in range(len(args))), **keywords)

    return partial, tuple(args[i] for i in chosen)
