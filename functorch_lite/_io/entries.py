"""An array that is still in its file, and reading it in pieces, so that memory holds it once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import jax.numpy as jnp
import numpy as np

from functorch_lite._jax import aligned_empty
from functorch_lite._tensor.convert import first_overflow, from_foreign
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes._types import DType
from functorch_lite.errors import CheckpointError

_PIECE = 2**18  # elements
_DTYPES: dict[str, DType] = {
    "BOOL": t.bool,
    **{f"U{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"I{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"F{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "BF16": t.bfloat16,
    "C64": t.complex64,
    "F8_E4M3": np.dtype(jnp.float8_e4m3fn),
    "F8_E4M3FNUZ": np.dtype(jnp.float8_e4m3fnuz),
    "F8_E5M2": np.dtype(jnp.float8_e5m2),
    "F8_E5M2FNUZ": np.dtype(jnp.float8_e5m2fnuz),
    "F8_E8M0": np.dtype(jnp.float8_e8m0fnu),
}


@dataclass(frozen=True)
class Unread:
    """One array of an open safetensors file. safetensors' own reader would not do.

    It has no float8 for NumPy, and it copies from a map of the file, which doubles the memory.
    """

    file: BinaryIO
    name: str
    code: str  # the dtype, as the file spells it
    shape: tuple[int, ...]
    offset: int

    @property
    def dtype(self) -> DType:
        """Tensors have no float8. bfloat16 holds every value of each of its formats."""
        if self.code not in _DTYPES:
            raise CheckpointError(
                f"{self.name!r} has the unsupported dtype {self.code}.",
                "to read the rest, leave it out with fl.load(path, keys=...).",
            )
        return t.bfloat16 if self.code.startswith("F8") else _DTYPES[self.code]

    def pieces(self) -> Iterator[np.ndarray]:
        """The flattened values, a few at a time."""
        dtype, size = self.dtype, math.prod(self.shape)
        for start in range(0, size, _PIECE):
            piece = np.empty(min(_PIECE, size - start), _DTYPES[self.code])
            self.file.seek(self.offset + start * piece.itemsize)
            if self.file.readinto(piece.view(np.uint8)) != piece.nbytes:  # type: ignore[attr-defined]
                raise CheckpointError(f"{self.file.name} was truncated while it was being read.")
            with np.errstate(invalid="ignore"):
                piece = piece.astype(dtype, copy=False)
            yield from_foreign(piece)

    def read(self) -> np.ndarray:
        """All the values, in their own dtype."""
        array = self.read_as(self.dtype)
        assert array is not None
        return array

    def read_as(self, dtype: DType) -> np.ndarray | None:
        """The values in a dtype of the same category, or None if one of them is beyond its range.

        Nothing else refers to the result, and JAX takes it as a CPU array without a copy.
        """
        flat = aligned_empty((math.prod(self.shape),), dtype)
        for number, piece in enumerate(self.pieces()):
            if not _in_range(piece, dtype):
                return None
            with np.errstate(invalid="ignore"):
                flat[number * _PIECE :][: piece.size] = piece
        return flat.reshape(self.shape)


def _in_range(piece: np.ndarray, dtype: DType) -> bool:
    if np.can_cast(piece.dtype, dtype):
        return True
    if t.is_inexact(dtype):
        return first_overflow(piece, dtype) is None
    limits = np.iinfo(dtype)
    return limits.min <= int(piece.min()) and int(piece.max()) <= limits.max
