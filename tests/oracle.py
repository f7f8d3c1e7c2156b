"""Moving values to PyTorch and back, and comparing them."""

import numpy as np
import torch

import functorch_lite as fl

STANDARD_DTYPES = [
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "bfloat16",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
TOLERANCES = {"bfloat16": 2e-2, "float16": 3e-3, "float32": 5e-5, "complex64": 5e-5}


def to_torch(array):
    array = np.asarray(array)
    if array.dtype == fl.bfloat16:
        return torch.tensor(array.astype("float32")).bfloat16()
    return torch.tensor(array)


def to_numpy(value):
    if not type(value).__module__.startswith("torch"):
        return np.asarray(value)
    if value.dtype == torch.bfloat16:
        return value.float().numpy(force=True).astype(fl.bfloat16)
    return value.numpy(force=True)


def dtype_name(value):
    return str(value.dtype).removeprefix("torch.")


def typical_size(*values):
    """The median magnitude of the finite elements that are not zero, or 0 if there is none."""
    sizes = np.concatenate([abs(to_numpy(x).astype("complex128")).ravel() for x in values])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return np.median(sizes) if sizes.size else 0.0


def assert_close(got, want, tolerance=None, what="", *, scale=0.0, nan=False):
    """Equal shapes, and values within a tolerance that is relative to the typical size of `want`.

    So a `want` of zeros must be met exactly. Where it is small only because larger terms cancel,
    give their size as `scale`. A NaN fails, unless `nan` is true and both sides have it.
    """
    got, want = to_numpy(got), to_numpy(want)
    assert got.shape == want.shape, f"{what}: shape {got.shape}, not {want.shape}"
    if want.dtype.kind in "biu":
        np.testing.assert_array_equal(got, want, err_msg=what)
        return
    tolerance = tolerance or TOLERANCES.get(want.dtype.name, 1e-8)
    wide = "complex128" if "c" in (got.dtype.kind, want.dtype.kind) else "float64"
    got, want = got.astype(wide), want.astype(wide)
    assert nan or not np.isnan(want).any(), f"{what}: NaN is expected, which needs nan=True"
    size = max(scale, typical_size(want))
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * size, err_msg=what)
