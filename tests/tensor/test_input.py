"""Data comes in as people have it, with one result; what cannot be read is refused by name."""

import array
from collections import deque

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import functorch_lite as fl
from tests.oracle import STANDARD_DTYPES, assert_close, dtype_name, to_torch

CLEAN = np.array([[1, 2, 3], [4, 5, 6]], "float32")
FORMS = {
    "lists": lambda: CLEAN.tolist(),
    "tuples and ranges": lambda: ((1.0, 2, 3), range(4, 7)),
    "other sequences": lambda: deque([array.array("f", row) for row in CLEAN]),
    "list of arrays": lambda: list(CLEAN),
    "list of scalars": lambda: [list(row) for row in CLEAN],
    "list of tensors": lambda: [fl.tensor(CLEAN[0]), [fl.tensor(4.0), torch.tensor(5), 6]],
    "reversed": lambda: CLEAN[::-1, ::-1].copy()[::-1, ::-1],
    "transposed": lambda: CLEAN.T.copy().T,
    "strided": lambda: CLEAN.repeat(2, 1)[:, ::2],
    "big-endian": lambda: CLEAN.astype(">f4"),
    "float64": lambda: CLEAN.astype("float64"),
    "objects": lambda: CLEAN.astype(object),
    "nothing masked": lambda: np.ma.array(CLEAN),
    "jax": lambda: jnp.asarray(CLEAN),
    "data frame": lambda: pd.DataFrame(CLEAN),
    "nullable frame": lambda: pd.DataFrame(CLEAN).astype({0: "Int64", 1: "Float64"}),
    "list of columns": lambda: [pd.Series(row, index=[7, 0, 3]) for row in CLEAN],
    "pytorch": lambda: torch.tensor(CLEAN.T.copy()).T,
    "pytorch parameter": lambda: torch.nn.Parameter(torch.tensor(CLEAN)),
    "list of parameters": lambda: list(torch.tensor(CLEAN, requires_grad=True)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tensor(form):
    data = FORMS[form]()
    zero = fl.zeros(())
    for x in (fl.tensor(data), fl.as_tensor(data), fl.asarray(data), fl.add(data, zero)):
        assert (type(x), x.dtype, x.tolist()) == (fl.Tensor, fl.float32, CLEAN.tolist())


@pytest.mark.parametrize("name", STANDARD_DTYPES)
def test_every_dtype_is_kept(name, x64):
    values = np.array([0, 1, 1]).astype(getattr(fl, name))
    tensors = [
        fl.tensor(x) for x in (values, list(values), to_torch(values), list(to_torch(values)))
    ]
    tensors += [fl.from_numpy(values), fl.from_dlpack(to_torch(values))]
    if name != "bfloat16":
        tensors.append(fl.tensor(values.astype(values.dtype.newbyteorder(">"))))
    for x in tensors:
        assert (x.dtype.name, x.tolist()) == (name, values.tolist())
    scalar = fl.tensor(values[1])
    assert (scalar.dtype.name, scalar.shape, scalar.item()) == (name, (), 1)


@pytest.mark.parametrize(
    "data", [True, 1, 1.5, 1j, [], [[], []], [True, 2], [1, 2.5], [1.5, 1j], [np.float64(1), 2.0]]
)
def test_python_data_gets_pytorchs_dtype(data, x64):
    got, want = fl.tensor(data), torch.tensor(data)
    assert dtype_name(got) == dtype_name(want)
    assert_close(got, want)


@pytest.mark.parametrize(
    ("column", "plain"),
    [
        ("Int64", "int64"),
        ("UInt8", "uint8"),
        ("Float32", "float32"),
        ("boolean", "bool"),
        ("category", "int64"),
    ],
)
def test_nullable_columns(column, plain, x64):
    x = fl.tensor(pd.Series([1, 0, 1], dtype=column))
    assert (x.dtype.name, x.tolist()) == (plain, [1, 0, 1])


def test_columns_keep_their_digits_and_their_gaps(x64):
    assert fl.tensor(pd.Series([0.1, 2], dtype=object)).tolist() == [0.1, 2]
    gappy = pd.Series([1, None], dtype="Int64")
    assert_close(fl.tensor(gappy), [1, np.nan], nan=True)
    with pytest.raises(fl.DomainError, match="nan does not fit"):
        fl.tensor(gappy, dtype=fl.int64)


def cyclic():
    data = []
    data.append(data)
    return data


@pytest.mark.parametrize(
    ("data", "error", "mention"),
    [
        (lambda: [[1, 2], [3]], fl.ShapeError, r"ragged: data\[0\] has shape \[2\].*data\[1\]"),
        (lambda: [[1, [2]], [3, 4]], fl.ShapeError, r"ragged: data\[0\]\[0\]"),
        (lambda: [np.ones(2), np.ones(3)], fl.ShapeError, "ragged"),
        (lambda: [fl.ones(2), fl.ones(3)], fl.ShapeError, "ragged"),
        (lambda: pd.Series([[1, 2], [3]]), fl.ShapeError, "ragged"),
        (cyclic, fl.ShapeError, "nested more than"),
        (lambda: "1.5", fl.DTypeError, "string '1.5'"),
        (lambda: [1, "cat"], fl.DTypeError, "string 'cat'"),
        (lambda: np.array(["cat"]), fl.DTypeError, "string 'cat'"),
        (lambda: pd.Series(["cat"], dtype="category"), fl.DTypeError, "string 'cat'"),
        (lambda: None, fl.ArgumentError, "None"),
        (lambda: [1.0, None], fl.ArgumentError, "None"),
        (lambda: pd.Series([True, None], dtype="boolean"), fl.ArgumentError, "missing value"),
        (lambda: np.ma.array([1, 2], mask=[0, 1]), fl.ArgumentError, "masked"),
        (lambda: np.array(["2020-01-01"], "datetime64[D]"), fl.DTypeError, "M8"),
        (lambda: {"a": 1}, fl.ArgumentError, "dict"),
        (lambda: [2**70], fl.DomainError, "does not fit"),
    ],
)
def test_unreadable_data_is_refused_by_name(data, error, mention):
    for read in (fl.tensor, fl.exp):
        with pytest.raises(error, match=mention):
            read(data())


def test_a_requested_dtype_must_hold_the_values():
    with pytest.raises(fl.DomainError, match="300 does not fit in uint8"):
        fl.tensor([300], dtype=fl.uint8)
    with pytest.raises(fl.DTypeError, match="complex"):
        fl.tensor([1j], dtype=fl.float32)


def aligned_ones():
    """Memory so aligned that JAX would share it."""
    memory = np.ones(1024 + 16, "float32")
    return memory[-memory.ctypes.data % 64 // 4 :][:1024]


@pytest.mark.parametrize(
    "read",
    [
        fl.tensor,
        fl.as_tensor,
        fl.asarray,
        fl.from_numpy,
        fl.from_dlpack,
        fl.Tensor,
        fl.Var,
        fl.clone,
        fl.jit(lambda x: x),
        lambda x: fl.from_dlpack(torch.from_numpy(x)),
        lambda x: fl.tensor(pd.Series(x, copy=False)),
    ],
)
def test_changing_the_source_never_changes_the_tensor(read):
    source = aligned_ones()
    x = read(source)
    source[:] = 7
    assert set(x.tolist()) == {1}


def test_only_as_tensor_lets_gradients_through():
    def gradient(read):
        return fl.grad(lambda x: read([x, 2 * x, 1.0]).sum())(fl.tensor(1.0)).item()

    assert (gradient(fl.tensor), gradient(fl.as_tensor)) == (0, 3)


class Masked(fl.nn.Module):
    def __init__(self, mask):
        super().__init__()
        self.attribute = mask
        self.register_buffer("buffer", mask)


def count(mask):
    return fl.as_tensor(mask).sum()


def from_state_dict(mask):
    return count(Masked(np.zeros_like(mask)).with_state_dict({"buffer": mask}).buffer)


def through_a_network(mask):
    network = fl.record(lambda _, mask: count(mask), {}, {"mask": np.zeros_like(mask)})
    return network.plan()(mask=mask)


ROADS = {
    "tensor": lambda mask: fl.tensor(mask).sum(),
    "Tensor": lambda mask: fl.Tensor(mask).sum(),
    "from_numpy": lambda mask: fl.from_numpy(mask).sum(),
    "from_dlpack": lambda mask: fl.from_dlpack(mask.copy()).sum(),
    "with a dtype": lambda mask: fl.tensor(mask, dtype=fl.uint8).sum(),
    "strided": lambda mask: fl.tensor(mask.T[::-1]).sum(),
    "list of rows": lambda mask: fl.tensor(list(mask)).sum(),
    "list of scalars": lambda mask: fl.tensor(list(mask.ravel())).sum(),
    "0-d": lambda mask: 6 * fl.tensor(mask[0, :1].reshape(())).long(),
    "pytorch": lambda mask: fl.tensor(torch.from_numpy(mask.copy())).sum(),
    "pandas": lambda mask: fl.tensor(pd.DataFrame(mask)).sum(),
    "argument": fl.sum,
    "operand": lambda mask: (mask * fl.ones(2, 4)).sum(),
    "negated": lambda mask: 8 - fl.logical_not(mask).sum(),
    "compared": lambda mask: (fl.ones(2, 4, dtype=fl.bool) == mask).sum(),
    "index": lambda mask: fl.ones(2, 4)[mask].sum(),
    "jit": fl.jit(count),
    "closure": lambda mask: fl.jit(lambda: count(mask))(),
    "vmap": lambda mask: fl.vmap(count)(mask).sum(),
    "grad": lambda mask: fl.grad(lambda x, mask: x * count(mask))(1.0, mask),
    "scan": lambda mask: fl.scan(lambda total, row: (total + count(row), None), 0, mask)[0],
    "attribute": lambda mask: count(Masked(mask).attribute),
    "buffer": lambda mask: count(Masked(mask).buffer),
    "replace": lambda mask: count(Masked(~mask).replace({"buffer": mask}).buffer),
    "state dict": from_state_dict,
    "network": through_a_network,
}


@pytest.mark.default_flags
@pytest.mark.parametrize("road", ROADS)
def test_a_one_bit_image_holds_ones(road):
    mask = np.asarray(Image.frombytes("1", (4, 2), bytes([0b1110_0000, 0b1011_0000])))
    assert mask.view("uint8").max() == 255
    assert ROADS[road](mask).item() == 6


@pytest.mark.parametrize(
    "read",
    [
        fl.tensor,
        fl.exp,
        fl.Var,
        fl.jit(lambda x: x),
        lambda data: fl.tensor(list(data)),
        lambda data: fl.tensor(data * 1j if np.isfinite(data).all() else data),
        lambda data: fl.tensor(torch.tensor(data)),
        lambda data: fl.tensor(pd.Series(data, dtype=object)),
    ],
)
def test_a_double_beyond_single_precision_names_the_flag(read):
    with pytest.raises(fl.DomainError, match=r"1e\+39j?\)? does not fit .* x64 flag"):
        read(np.array([0, 1e39]))
    assert read(np.array([np.inf, 3e38]))[0].item() == np.inf


def test_a_float32_that_is_asked_for_overflows_as_in_pytorch():
    for data, dtype in (np.array([1e39]), "float32"), ([1e39], None):
        theirs = torch.tensor(data, dtype=dtype and torch.float32)
        assert fl.tensor(data, dtype=dtype).tolist() == theirs.tolist() == [np.inf]


def test_a_size_is_not_taken_for_data():
    x = fl.ones(2, 3)
    for size in [x.size(), x.shape[1:], torch.Size([2, 3])]:
        assert fl.Tensor(size).shape == tuple(size)
    assert (fl.zeros(x.size()).shape, fl.tensor(x.size()).tolist()) == (x.shape, [2, 3])
