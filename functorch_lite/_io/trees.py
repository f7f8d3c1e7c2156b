"""`save` and `load`: any tree of arrays, in safetensors files."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from functorch_lite._io.entries import Unread
from functorch_lite._io.files import FilePath, open_file, write_file
from functorch_lite._io.names import describe, match, with_counters
from functorch_lite._io.outline import Entry, grown, outline_from, outline_of, pruned
from functorch_lite._io.shards import Keys, Selection, open_checkpoint
from functorch_lite._tensor.convert import (
    NUMBERS,
    check_fits,
    first_overflow,
    from_foreign,
    is_array,
    to_array,
)
from functorch_lite._tensor.tensor import Var, is_tensor, wrap
from functorch_lite._tracing import Tracer
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.paths import leaf_names
from functorch_lite._warnings import warn
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes import can_cast
from functorch_lite.dtypes._types import CATEGORIES, Category, is_inexact
from functorch_lite.errors import ArgumentError, CheckpointError, Error, TransformError

PLAN_PREFIX = "functorch_lite.plan/"  # of the entries that a Plan stores beside its weights
# JSON that says, by name, how to read the values that safetensors has no dtype for.
_ENCODINGS = "functorch_lite.encodings"
_TEXT, _COMPLEX128, _KEY, _NUMBER = "utf-8", "complex128", "key:", "number"
_OUTLINE = "functorch_lite.outline"  # JSON too; a reader may do without it
_FAILURE_BYTES = 1024  # of the message that the writing process sends to the others
_EXACT = {dtype for dtype, kind in CATEGORIES.items() if kind <= Category.INTEGER}
_REAL = {dtype for dtype, kind in CATEGORIES.items() if kind <= Category.FLOATING}


def save(tree: Any, path: FilePath) -> None:
    """Write a tree of tensors, arrays, random keys, numbers and strings as a safetensors file.

    A leaf's key is its dotted path, so a module gets the keys of its `state_dict`. If the save
    fails or is killed, the previous file stays whole. When arrays span several processes, call
    it in all of them: the first one writes, and if it cannot, all of them raise.

    Args:
        tree: what to save: a module, an optimiser's state, or any containers of such things.
        path: the name of a regular file, in a folder that exists.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fl.save({"model": nn.Linear(2, 3), "epoch": 7}, f"{folder}/run.safetensors")
        ...     sorted(fl.load(f"{folder}/run.safetensors"))
        ['epoch', 'model.bias', 'model.weight']
    """
    _check_path(path, tree, "save", "fl.save(tree, path)")
    arrays: dict[str, np.ndarray] = {}
    encodings = {}
    leaves = jax.tree.leaves(tree)
    for names, leaf in zip(leaf_names(tree), leaves, strict=True):
        for name in names[:1]:
            if name in arrays or name == "__metadata__":
                reason = f"the key {name!r} is taken, by another leaf or by the file format."
                raise ArgumentError(reason, "rename that entry.", op="save")
            arrays[name], encoding = _encode(name, leaf)
            if encoding:
                encodings[name] = encoding
    metadata = {_ENCODINGS: json.dumps(encodings), _OUTLINE: json.dumps(dict(outline_of(tree)))}
    if any(map(_spans_processes, leaves)):
        _in_first_process(lambda: write_file(path, arrays, metadata))
    else:
        write_file(path, arrays, metadata)


def load(path: FilePath, like: Any = None, *, keys: Keys = None) -> Any:
    """Read a safetensors checkpoint: as a flat dict, or as a tree with `like`'s structure.

    In a flat dict, arrays are Tensors; Python numbers, strings and random keys are as they were.
    float8 becomes bfloat16, which holds its values exactly. Nothing is ever unpickled. Weights
    are read in pieces, so loading needs little more memory than its result.

    Args:
        path: a safetensors file from any writer, the JSON index of a sharded checkpoint, or a
            folder that holds either, such as one from `save_pretrained` or in the hub's cache.
        like: a tree in which each leaf gives its type, dtype and devices to the value that
            replaces it. None, an empty dict, and a list that is empty or holds only numbers and
            strings take whatever was saved in their place, and a Python int takes a saved float.
        keys: what to read, if not everything: one name or several, each of which selects that
            key and all those under it, or a function that says whether a key is wanted. The rest
            is not read, and `like` must fit what is selected.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = f"{folder}/run.safetensors"
        ...     fl.save({"w": fl.ones(2), "history": [0.5, 0.25], "best": 0.25}, path)
        ...     fl.load(path, like={"w": fl.zeros(2), "history": [], "best": None})
        {'w': tensor([1., 1.]), 'history': [0.5, 0.25], 'best': 0.25}
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fl.save({"body": nn.Linear(2, 3), "epoch": 7}, f"{folder}/model.safetensors")
        ...     sorted(fl.load(folder, keys=["body"]))
        ['body.bias', 'body.weight']
    """
    _check_path(path, like, "load", "fl.load(path, like=tree)")
    try:
        with ExitStack() as files:
            stored: dict[str, Any] = {}
            selection, outline = Selection(keys), None
            for entries, metadata, is_shard in open_checkpoint(path, selection, files):
                entries = {k: v for k, v in entries.items() if not k.startswith(PLAN_PREFIX)}
                stored |= _decode_all(entries, metadata)
                outline = None if is_shard else metadata.get(_OUTLINE)
            if like is None:
                return {name: _read_like(name, value, None) for name, value in stored.items()}
            nodes = outline_from(stored) if outline is None else _read_outline(outline)
            nodes = nodes if keys is None else pruned(nodes, stored, selection.is_named)
            return _fill(grown(like, stored, nodes), stored, str(path))
    except Error as error:
        error.op = "load"
        raise


def read_all(path: FilePath) -> dict[str, Any]:
    """Every entry of a file, as a NumPy array, a random key, a number or a string."""
    with ExitStack() as files:
        stored = _decode_all(*open_file(path, files))
        return {name: x.read() if isinstance(x, Unread) else x for name, x in stored.items()}


def _fill(like: Any, stored: dict[str, Any], source: str) -> Any:
    leaves, structure = jax.tree.flatten(like)
    wanted = list(zip(leaf_names(like), leaves, strict=True))
    in_var, stored = list(_is_in_var(like)), with_counters(wanted, stored)
    for index, name in match(wanted, stored, source).items():
        leaves[index] = _read_like(name, stored[name], leaves[index], in_var[index])
    tensors, _ = trees.flatten(jax.tree.unflatten(structure, leaves))
    return trees.flatten(like)[1].build(tensors)  # with the dicts in their own order


def _read_like(name: str, value: Any, like: Any, in_var: bool = False) -> Any:
    """`restore`, for a value that may still be in its file."""
    if isinstance(value, Unread):
        host = _read_converted(value, like)
        if host is None:
            value = value.read()  # for `restore` to convert, to warn of or to refuse
        elif isinstance(like, np.ndarray):
            return host
        else:
            with jax.ensure_compile_time_eval():
                value = jax.device_put(host)
            value = wrap(value) if like is None else value
    # Without the wait, arrays would pile up on the host while they are copied to a device.
    return jax.block_until_ready(restore(name, value, like, in_var))


def _read_converted(entry: Unread, like: Any) -> np.ndarray | None:
    """The entry in its final dtype, if rounding is all that it needs."""
    if not (like is None or isinstance(like, np.ndarray | jax.Array | jax.ShapeDtypeStruct)):
        return None
    dtype = entry.dtype if like is None else like.dtype
    if CATEGORIES.get(dtype) != CATEGORIES[entry.dtype]:
        return None
    return entry.read_as(dtype if isinstance(like, np.ndarray) else t.stored(dtype))


def _check_path(path: Any, other: Any, op: str, spelling: str) -> None:
    if isinstance(path, str | os.PathLike):
        return
    is_swapped = isinstance(other, str | os.PathLike)
    raise ArgumentError(
        f"path must be a string or a Path, not a {type(path).__name__}.",
        f"swap the arguments: {spelling}." if is_swapped else "pass the name of a file.",
        op=op,
    )


def _in_first_process(write: Callable[[], None]) -> None:
    """Write in one process while the others wait. If that fails, raise in all."""
    failure = ""
    try:
        if jax.process_index() == 0:
            write()
    except BaseException as error:
        failure = f"{type(error).__name__}: {error}"
        raise
    finally:
        text = failure.encode(errors="replace")[:_FAILURE_BYTES].ljust(_FAILURE_BYTES)
        heard = multihost_utils.broadcast_one_to_all(np.frombuffer(text, np.uint8))
    if failure := np.asarray(heard, np.uint8).tobytes().decode(errors="ignore").rstrip():
        raise CheckpointError(f"process 0, which writes the file, failed: {failure}", op="save")


def _read_outline(text: str) -> dict[str, Entry]:
    try:
        return {
            name: (str(kind), [key for key in keys if not str(key).startswith(PLAN_PREFIX)])
            for name, (kind, keys) in json.loads(text).items()
        }
    except (AttributeError, TypeError, ValueError) as error:
        raise CheckpointError(f"the file's {_OUTLINE} entry is damaged: {error}") from None


def _is_in_var(tree: Any) -> Iterator[bool]:
    """For each of `jax.tree.leaves(tree)`, whether a Var holds it."""
    for node in jax.tree.leaves(tree, is_leaf=is_tensor):
        yield from [isinstance(node, Var)] * len(jax.tree.leaves(node))


def _spans_processes(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and not leaf.is_fully_addressable


def _is_key(leaf: Any) -> bool:
    is_jax = isinstance(leaf, jax.Array | jax.ShapeDtypeStruct)
    return is_jax and jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def _encode(name: str, leaf: Any) -> tuple[np.ndarray, str | None]:
    """A leaf as an array that safetensors can hold, and the encoding if it needed one."""
    if isinstance(leaf, Tracer):
        reason = f"{name!r} is traced, so it has no values to write."
        raise TransformError(reason, "save outside the transformed function.", op="save")
    if isinstance(leaf, str):
        return np.frombuffer(leaf.encode(), np.uint8), _TEXT
    if _is_key(leaf):
        return _encode(name, jax.random.key_data(leaf))[0], f"{_KEY}{jax.random.key_impl(leaf)}"
    if _spans_processes(leaf):
        leaf = multihost_utils.process_allgather(leaf, tiled=True)
    array = (
        from_foreign(leaf) if is_array(leaf) or isinstance(leaf, (*NUMBERS, np.generic)) else None
    )
    if array is None or array.dtype.kind in "OUSTMm":
        raise ArgumentError(
            f"cannot store {name!r}, which is the {describe(leaf)}.",
            "a leaf must be a numeric array, a random key, a 64-bit number or a string.",
            op="save",
        )
    if array.dtype.newbyteorder("=") not in CATEGORIES:
        reason = f"cannot store {name!r}, since its dtype {array.dtype} could not be read back."
        raise ArgumentError(reason, "convert it to one of this library's dtypes.", op="save")
    is_number = type(leaf) in NUMBERS
    if array.dtype == np.complex128:
        return np.stack([array.real, array.imag], -1), _NUMBER if is_number else _COMPLEX128
    return array, _NUMBER if is_number else None


def _decode_all(entries: dict[str, Unread], metadata: dict[str, str]) -> dict[str, Any]:
    """Plain arrays stay unread."""
    try:
        encodings = json.loads(metadata.get(_ENCODINGS, "{}"))
        return {name: _decode(entry, encodings.get(name)) for name, entry in entries.items()}
    except CheckpointError:
        raise
    except (AttributeError, TypeError, ValueError) as error:
        raise CheckpointError(f"the file's {_ENCODINGS} entry is damaged: {error}") from None


def _decode(entry: Unread, encoding: str | None) -> Any:
    if encoding is None:
        return entry
    array = entry.read()
    if encoding == _TEXT:
        return array.tobytes().decode()
    if encoding == _NUMBER:
        return complex(*array) if array.ndim else array.item()
    if encoding == _COMPLEX128:
        return array.view(np.complex128).squeeze(-1)
    return jax.random.wrap_key_data(to_array(array), impl=encoding.removeprefix(_KEY))


def restore(name: str, value: Any, like: Any, in_var: bool = False) -> Any:
    """A stored value in the form of the leaf `like`, or as a flat dict holds it.

    An integer or boolean Var takes any real numbers, as PyTorch's buffers do. An optimiser's
    moments for one need that: they start in its dtype, and become floats at the first step.
    """
    try:
        if like is None:
            return wrap(to_array(value)) if isinstance(value, np.ndarray) else value
        value = np.asarray(value) if isinstance(value, NUMBERS) else value
        found, expected = _element_type(value), _element_type(like)
        if type(like) in NUMBERS and isinstance(found, np.dtype) and not can_cast(found, expected):
            return value.item()  # `best = 0` says nothing about the type of what comes later
        if is_inexact(found) and is_inexact(expected) and not np.can_cast(found, expected):
            _check_range(name, value, like)
        if in_var and expected in _EXACT and found in _REAL and not can_cast(found, expected):
            value = to_array(to_array(value), like.dtype)
        return convert_like(value, like)
    except Error as error:
        error.reason = f"{name!r}: {error.reason}"
        raise


def _check_range(name: str, value: Any, like: Any) -> None:
    """Warn of floats that `like`'s dtype makes infinite, or raise if the x64 flag is the cause."""
    if isinstance(value, Tracer) or _spans_processes(value):
        return
    host, dtype = from_foreign(value), _element_type(like)
    if can_cast(host.dtype, dtype) and (lost := first_overflow(host, dtype)) is not None:
        if not isinstance(like, np.ndarray | np.generic):
            to_array(host)
        warn(f"{name!r} holds {lost}, which becomes infinite in {dtype}.")


def convert_like(value: Any, like: Any) -> Any:
    """An array, key or string with the type, dtype and devices of `like`."""
    found, expected = _element_type(value), _element_type(like)
    if not (isinstance(found, np.dtype) and isinstance(expected, np.dtype)):
        fits = found == expected
    else:
        fits = can_cast(found, expected)
    if not fits:
        raise CheckpointError(f"the value is {found}, which does not fit in {expected}.")
    if isinstance(like, str):
        return value
    if isinstance(value, np.ndarray) and value.size and expected.kind in "iu":
        check_fits(value, expected, None)
    if isinstance(like, np.ndarray):
        with np.errstate(over="ignore"):
            return from_foreign(value).astype(like.dtype)
    if isinstance(like, (*NUMBERS, np.generic)):
        return type(like)(value.item())
    if not _is_key(value):
        if expected.kind in "iu" and isinstance(value, np.ndarray):
            value = to_array(value)  # refuses integers that 32 bits cannot hold
        value = to_array(value, expected)
    is_placed = not isinstance(like, Tracer) and getattr(like, "committed", True)
    sharding = getattr(like, "sharding", None) if is_placed else None
    return value if sharding is None else _put(value, sharding)


def _put(value: jax.Array, sharding: jax.sharding.Sharding) -> jax.Array:
    if not _is_key(value):
        return jax.device_put(value, sharding)
    data = jax.device_put(jax.random.key_data(value), sharding)  # JAX puts no key across processes
    return jax.random.wrap_key_data(data, impl=jax.random.key_impl(value))


def _element_type(value: Any) -> Any:
    if isinstance(value, str):
        return "text"
    if _is_key(value):
        return str(value.dtype)
    return (
        value.dtype
        if isinstance(value, jax.Array | jax.ShapeDtypeStruct)
        else from_foreign(value).dtype
    )
