"""What two results must share: the parts that are unique, and how closely."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

import functorch_lite as fl
from tests.oracle import dtype_name, to_numpy
from tools.conformance.samples import Sample

# A relative tolerance, and the rounding that is left where terms of the samples' size cancel.
_TOLERANCES = {
    "bfloat16": (4e-2, 8e-3),
    "float16": (5e-3, 1e-3),
    "float32": (1e-4, 2e-6),
    "complex64": (1e-4, 2e-6),
}
_DOUBLE_TOLERANCE = (1e-7, 1e-10)


def _blank(x: Any) -> Any:
    """Only the shape and the dtype."""
    return x * 0


def _svd(u: Any, s: Any, vh: Any) -> list[Any]:
    rank = s.shape[-1]
    left, right = u[..., :rank], vh[..., :rank, :]
    return [s, abs(left), abs(right), (left * s[..., None, :]) @ right, _blank(u), _blank(vh)]


def _qr(q: Any, r: Any) -> list[Any]:
    return [abs(r), _blank(q), q if q.ndim < 2 else q @ r]  # mode="r" leaves Q empty


def _eigh(values: Any, vectors: Any) -> list[Any]:
    return [values, abs(vectors), (vectors * values[..., None, :]) @ vectors.mH]


def _eig(values: Any, vectors: Any = None) -> list[Any]:
    # Power sums fix the eigenvalues up to their order.
    parts = [_blank(values), *((values ** (k + 1)).sum(-1) for k in range(values.shape[-1]))]
    if vectors is not None:
        parts.append((vectors * vectors.conj() * values[..., None, :]).sum(-1))
    return parts


_INVARIANTS = {"svd": _svd, "qr": _qr, "eigh": _eigh, "eig": _eig, "eigvals": _eig}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, tuple | list) else [value]


def unique_parts(sample: Sample, result: Any) -> tuple[Any, ...]:
    """A flat result, free of the signs, phases, orders and tie-breaks that PyTorch leaves open."""
    parts = _listed(result)
    if sample.name in _INVARIANTS:
        parts = _INVARIANTS[sample.name](*parts)
    elif sample.has_ties and (len(parts) == 2 or sample.name == "argsort"):
        parts[-1] = _blank(parts[-1])  # the indices
    return tuple(item for part in parts for item in _listed(part))


def field_names(result: Any) -> tuple[str, ...] | None:
    """The names in a named tuple; none in a plain sequence; None for a single value."""
    return getattr(result, "__match_args__", ()) if isinstance(result, tuple | list) else None


def _agrees(ours: np.ndarray, theirs: np.ndarray, sample: Sample) -> np.ndarray:
    if theirs.dtype.kind in "biu":
        return np.asarray(ours == theirs)
    involved = [dtype_name(x) for x in (theirs, *sample.tensors)]
    tolerance, residue = max(_TOLERANCES.get(name, _DOUBLE_TOLERANCE) for name in involved)
    ours, theirs = ours.astype(complex), theirs.astype(complex)
    sizes = abs(theirs[np.isfinite(theirs)])
    slack = max(tolerance * np.median(sizes), residue) if sizes.size else 0
    return np.asarray(np.isclose(ours, theirs, tolerance, slack, equal_nan=True))


def _part_difference(ours: Any, theirs: Any, sample: Sample) -> str | None:
    if theirs is None or isinstance(theirs, tuple):  # an absent output, or the field names
        is_same = type(ours) is type(theirs) and (not theirs or ours == theirs)
        return None if is_same else f"{ours}, not {theirs}"
    if not isinstance(ours, fl.Tensor if torch.is_tensor(theirs) else type(theirs)):
        return f"a {type(ours).__name__}, not a {type(theirs).__name__}"
    ours, theirs = to_numpy(ours), to_numpy(theirs)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"{ours.dtype}{list(ours.shape)}, not {theirs.dtype}{list(theirs.shape)}"
    agrees = _agrees(ours, theirs, sample)
    if agrees.all():
        return None
    return f"{ours[~agrees][0]!s}, not {theirs[~agrees][0]!s}"


def difference(ours: Sequence[Any], theirs: Sequence[Any], sample: Sample) -> str | None:
    """The first way in which our parts differ from PyTorch's, or None."""
    if len(ours) != len(theirs):
        return f"{len(ours)} outputs, not {len(theirs)}"
    for position, pair in enumerate(zip(ours, theirs)):
        if found := _part_difference(*pair, sample):
            return f"output {position} gives {found}"
    return None
