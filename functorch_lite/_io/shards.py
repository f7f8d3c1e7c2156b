"""Which files of a checkpoint hold the keys that are wanted: one file, or the shards of an index.

An index is JSON, as transformers writes it: {"weight_map": {key: the name of its shard}}.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from functorch_lite._io.entries import Unread
from functorch_lite._io.files import FilePath, open_file
from functorch_lite._io.names import lineage, listing
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError, CheckpointError

Keys: TypeAlias = str | Iterable[str] | Callable[[str], object] | None

_USUAL = ("model.safetensors", "model.safetensors.index.json")  # in transformers' order
_WEIGHTS = re.compile(r"[^.].*\.safetensors(\.index(\.[^.]+)?\.json)?")
_SHARD = re.compile(r".*-\d+-of-\d+(\.[^.]+)?\.safetensors")


class Selection:
    """The `keys` of `load`."""

    def __init__(self, keys: Keys) -> None:
        self.names: dict[str, None] = {}
        self.wants: Callable[[str], object] = self.is_named
        if keys is None:
            self.wants = lambda key: True
        elif callable(keys):
            self.wants = keys
        else:
            for name in (
                keys if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]
            ):
                if not isinstance(name, str):
                    raise ArgumentError(
                        f"keys must be names or a function of a name, but found {name!r}.",
                        'write keys=["encoder", "head.bias"], or keys=lambda key: "lora" in key.',
                    )
                self.names[name] = None

    def is_named(self, key: str) -> bool:
        """Whether the key is one of the names, or lies under one."""
        return any(name in self.names for name in lineage(key))

    def among(self, keys: Collection[str], path: FilePath) -> list[str]:
        """The wanted ones of all a checkpoint's keys. Each name must select some."""
        chosen = [key for key in keys if self.wants(key)]
        found = {name for key in chosen for name in lineage(key)}
        if absent := [repr(name) for name in self.names if name not in found]:
            raise CheckpointError(
                f"{path} has no key at or under {listing(absent)}.",
                f"choose among its keys: {listing(list(map(repr, keys)))}.",
            )
        return chosen


def open_checkpoint(
    path: FilePath, selection: Selection, files: ExitStack
) -> Iterator[tuple[dict[str, Unread], dict[str, str], bool]]:
    """For each file that is needed: its wanted entries, its metadata, and whether it is a shard."""
    path = _find_in(path) if os.path.isdir(path) else path
    if not _is_index(path):
        entries, metadata = open_file(path, files)
        yield {key: entries[key] for key in selection.among(entries, path)}, metadata, False
        return
    shard_of = _read_index(path)
    needed: dict[Path, list[str]] = {}
    for key in selection.among(shard_of, path):
        needed.setdefault(Path(path).parent / shard_of[key], []).append(key)
    if missing := [str(shard) for shard in needed if not os.path.isfile(shard)]:
        raise CheckpointError(
            f"{path} lists shards that are missing: {listing(sorted(missing))}.",
            "copy or download them.",
        )
    for shard, keys in sorted(needed.items()):
        entries, metadata = open_file(shard, files)
        if absent := [repr(key) for key in keys if key not in entries]:
            raise CheckpointError(
                f"{shard} lacks keys that its index puts there: {listing(absent)}.",
                "copy or download the index and the shards again, from one revision.",
            )
        if extra := [repr(key) for key in entries if key not in shard_of and selection.wants(key)]:
            warn(f"{shard} has keys that its index lacks, which are left out: {listing(extra)}.")
        yield {key: entries[key] for key in keys}, metadata, True


def _find_in(folder: FilePath) -> Path:
    """The file that transformers would choose, or else the only one that there is."""
    names = sorted(os.listdir(folder))
    weights = [name for name in names if _WEIGHTS.fullmatch(name)]
    whole = [name for name in weights if not _SHARD.fullmatch(name)]
    choices = [name for name in _USUAL if name in names][:1] or whole
    if len(choices) == 1:
        return Path(folder, choices[0])
    if choices:
        reason = f"{folder} holds several checkpoints: {listing(choices)}."
        raise CheckpointError(reason, "pass the path of one of them.")
    if weights:
        reason = f"{folder} holds shards, but not their index: {listing(weights)}."
        raise CheckpointError(reason, f"copy or download the index, which is usually {_USUAL[1]}.")
    has_pickle = any(name.endswith((".bin", ".pt", ".pth")) for name in names)
    raise CheckpointError(
        f"{folder} holds no .safetensors file and no index. It has: {listing(names) or 'nothing'}.",
        "pickles are never read. Convert the weights in PyTorch, with "
        "safetensors.torch.save_model(model, path)."
        if has_pickle
        else "pass the folder that holds the weights, or the path of their file.",
    )


def _is_index(path: FilePath) -> bool:
    if Path(path).suffix != ".json" or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:  # `save` takes any name, and starts with a length in binary
        return b"\0" not in file.read(8)


def _read_index(path: FilePath) -> dict[str, str]:
    """Each key's shard. Names are checked, not resolved: in the hub's cache, files are links."""
    try:
        index = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        reason = f"the index {path} is damaged: {error}"
        raise CheckpointError(reason, "copy or download it again.") from None
    shard_of = index.get("weight_map") if isinstance(index, dict) else None
    if not isinstance(shard_of, dict) or not all(isinstance(x, str) for x in shard_of.values()):
        raise CheckpointError(
            f'{path} is not an index: it has no "weight_map" from keys to the names of files.',
            f"pass the folder, or the index, which is usually {_USUAL[1]}.",
        )
    for shard in dict.fromkeys(shard_of.values()):
        spelled = PureWindowsPath(shard)  # knows both kinds of slash, and drives
        if spelled.anchor or ".." in spelled.parts:
            raise CheckpointError(
                f"the index {path} points outside its folder, to {shard!r}.",
                "if you trust that file, put it beside the index, and list it by its name alone.",
            )
    return shard_of
