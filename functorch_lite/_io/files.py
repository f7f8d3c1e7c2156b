"""One safetensors file: written whole or not at all, and read with errors that name the cause."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from functorch_lite._io.entries import Unread
from functorch_lite.errors import CheckpointError

FilePath: TypeAlias = str | os.PathLike[str]

FORMAT_VERSION = 1
_VERSION_KEY = "functorch_lite.format_version"
_LENGTH_BYTES = 8  # a file starts with the length of its JSON header


def write_file(
    path: FilePath, arrays: Mapping[str, np.ndarray], metadata: Mapping[str, str]
) -> None:
    """Write the arrays, the metadata and the format version. A failure leaves the old file."""
    target = Path(path).resolve()  # so that a link keeps pointing at the file
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}.")
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder, and needs a file's name.")
    _refuse_special(path, "write")
    # safetensors copies raw memory, whatever the strides. transformers requires "format".
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = {"format": "pt", **metadata, _VERSION_KEY: str(FORMAT_VERSION)}
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=target.parent) as folder:
        draft, blank = Path(folder, "draft"), Path(folder, "blank")
        try:
            save_file(dense, draft, header)
        except SafetensorError as error:
            reason = f"cannot write {path}, which is left as it was: {error}"
            raise CheckpointError(reason) from None
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        blank.touch()  # has the permissions that a new file should get
        shutil.copymode(target if target.exists() else blank, draft)
        draft.replace(target)


def open_file(path: FilePath, files: ExitStack) -> tuple[dict[str, Unread], dict[str, str]]:
    """The entries and the metadata of a safetensors file from any writer.

    It stays open until `files` closes, so a save that replaces it cannot mix two checkpoints.
    """
    _refuse_special(path, "read")
    file = files.enter_context(open(path, "rb"))  # noqa: SIM115
    start = file.read(64)
    try:
        with safe_open(path, framework="np"):  # checks the shapes and the offsets against the size
            length = int.from_bytes(start[:_LENGTH_BYTES], "little")
    except SafetensorError as error:
        raise _diagnose(path, start, error) from None
    file.seek(_LENGTH_BYTES)
    header = json.loads(file.read(length))
    metadata = header.pop("__metadata__", None) or {}
    _check_version(path, metadata.get(_VERSION_KEY))
    entries = {}
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        offset = _LENGTH_BYTES + length + entry["data_offsets"][0]
        entries[name] = Unread(file, name, entry["dtype"], tuple(entry["shape"]), offset)
    return entries, metadata


def _refuse_special(path: FilePath, verb: str) -> None:
    """Writing would put a file in the place of a pipe or a device, and reading maps memory."""
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise CheckpointError(
            f"cannot {verb} {path}: it is a pipe, a socket or a device, not a regular file.",
            "use a regular file, and copy it there or from there.",
        )


def _check_version(path: FilePath, version: str | None) -> None:
    if version not in (None, str(FORMAT_VERSION)):
        raise CheckpointError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}.",
            "upgrade functorch_lite.",
        )


def _diagnose(path: FilePath, start: bytes, error: SafetensorError) -> CheckpointError:
    """Why a file that begins with `start` could not be read."""
    size, again = os.path.getsize(path), "copy or download it again."
    if start[_LENGTH_BYTES:].startswith(b"{"):
        header_end = _LENGTH_BYTES + int.from_bytes(start[:_LENGTH_BYTES], "little")
        if size < header_end or "not fully covered" in str(error):
            reason = f"{path} is truncated or padded: its {size} bytes do not match its header."
            return CheckpointError(reason, again)
        return CheckpointError(f"{path} is damaged: {error}", again)
    if start.startswith((b"\x80", b"PK\x03\x04")):
        return CheckpointError(
            f"{path} is a pickle or a zip archive, as torch.save writes, not a safetensors file. "
            "Unpickling can run code, so it is never done.",
            "convert it in PyTorch: "
            "safetensors.torch.save_file(torch.load(old, weights_only=True), new).",
        )
    if size <= _LENGTH_BYTES:
        return CheckpointError(f"{path} is empty or truncated: it has {size} bytes.", again)
    return CheckpointError(f"{path} is not a safetensors file: it starts with {start[:24]!r}.")
