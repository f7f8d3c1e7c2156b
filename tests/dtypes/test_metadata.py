"""The functions of `fl.dtypes`, which need no arrays."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite import dtypes
from functorch_lite.dtypes import Category
from tests.oracle import STANDARD_DTYPES

PAIRS = list(itertools.product(STANDARD_DTYPES, repeat=2))


def test_categories_are_ordered():
    found = [dtypes.category(d) for d in (fl.bool, fl.uint8, fl.bfloat16, fl.complex64)]
    assert found == [Category.BOOL, Category.INTEGER, Category.FLOATING, Category.COMPLEX]
    assert Category.BOOL < Category.INTEGER < Category.FLOATING < Category.COMPLEX


def test_precision_is_the_width_in_bits():
    widths = [dtypes.precision(name) for name in STANDARD_DTYPES]
    assert widths == [1, 8, 8, 16, 32, 64, 16, 16, 32, 64, 64, 128]


@pytest.mark.parametrize("spelling", [np.float32, jnp.float32, torch.float32, "float32"])
def test_dtypes_are_read_in_any_librarys_spelling(spelling):
    assert dtypes.promote_types(spelling) == fl.float32


@pytest.mark.parametrize("unknown", ["float128", np.dtype("U3"), torch.qint8, None])
def test_an_unsupported_dtype_is_named(unknown):
    with pytest.raises(fl.DTypeError, match="not a supported dtype"):
        dtypes.category(unknown)


@pytest.mark.parametrize("x64", [False, True])
def test_promote_types_and_can_cast_are_pytorchs_whatever_the_flag(x64):
    with jax.enable_x64(x64):
        for a, b in PAIRS:
            theirs = getattr(torch, a), getattr(torch, b)
            common = str(torch.promote_types(*theirs)).removeprefix("torch.")
            assert dtypes.promote_types(a, b).name == common, (a, b)
            assert dtypes.can_promote(a, b) == (common == b), (a, b)
            assert dtypes.can_cast(a, b) == torch.can_cast(*theirs), (a, b)


def test_promote_types_takes_one_or_more():
    assert dtypes.promote_types(fl.int8) == fl.int8
    assert dtypes.promote_types(fl.uint8, fl.int8, fl.bool) == fl.int16
    for function in (dtypes.promote_types, dtypes.result_type):
        with pytest.raises(fl.ArgumentError, match="at least one"):
            function()


@pytest.mark.parametrize("wide", ["uint16", "uint32", "uint64"])
def test_wide_unsigned_integers_promote_as_in_pytorch(wide):
    for other in [*STANDARD_DTYPES, "uint16", "uint32", "uint64"]:
        try:
            want = torch.promote_types(getattr(torch, wide), getattr(torch, other))
        except RuntimeError:
            assert not dtypes.can_promote(wide, other)
            with pytest.raises(fl.DTypeError, match="no common dtype"):
                dtypes.promote_types(wide, other)
        else:
            assert f"torch.{dtypes.promote_types(wide, other)}" == str(want)


def hardest_values(dtype):
    """Python numbers that a narrower dtype would lose."""
    if dtype == fl.bool:
        return [False, True]
    if dtype.kind in "iu":
        return [np.iinfo(dtype).min, np.iinfo(dtype).max]
    info = jnp.finfo(dtype)
    reals = [float(info.max), float(info.smallest_subnormal), 1 + float(info.eps)]
    return [x * 1j for x in reals] if dtype.kind == "c" else reals


@pytest.mark.filterwarnings("ignore")
def test_is_lossless_says_whether_values_survive():
    for a, b in PAIRS:
        source, target = getattr(fl, a), getattr(fl, b)
        values = hardest_values(source)
        survive = np.array(values, source).astype(target).tolist() == values
        assert dtypes.is_lossless(source, target) == survive, (a, b)


@pytest.mark.parametrize(
    ("op", "given", "want"),
    [
        ("sum", "uint8", "int64"),
        ("sum", "bool", "int64"),
        ("sum", "float16", "float16"),
        ("prod", "int32", "int64"),
        ("mean", "bfloat16", "bfloat16"),
        ("max", "int8", "int8"),
        ("argmax", "float64", "int64"),
        ("any", "float32", "bool"),
        ("any", "uint8", "uint8"),
    ],
)
def test_reduction_type(op, given, want):
    assert dtypes.reduction_type(op, given).name == want


@pytest.mark.parametrize(
    ("op", "given", "want"),
    [
        ("add", ["int64", "float16"], "float16"),
        ("div", ["int64", "int64"], "float32"),
        ("floor_divide", ["uint8", "int8"], "int16"),
        ("eq", ["float64", "int8"], "bool"),
        ("sin", ["int64"], "float32"),
        ("abs", ["complex128"], "float64"),
        ("polar", ["float64", "float64"], "complex128"),
        ("special.ndtr", ["bool"], "float32"),
    ],
)
def test_operation_type(op, given, want):
    assert dtypes.operation_type(op, *given).name == want


@pytest.mark.parametrize(
    ("op", "given"),
    [
        ("mean", ["int64"]),
        ("sub", ["bool", "bool"]),
        ("sub", ["bool", "float32"]),
        ("matmul", ["float32", "float64"]),
        ("polar", ["float32", "float64"]),
        ("bitwise_and", ["int32", "float32"]),
        ("lt", ["complex64", "complex64"]),
    ],
)
def test_operation_type_refuses_what_the_op_refuses(op, given):
    with pytest.raises(fl.DTypeError, match=f"^{op}: "):
        dtypes.operation_type(op, *given)


def test_operation_type_names_an_unknown_op():
    with pytest.raises(fl.ArgumentError, match="no op named 'plus'"):
        dtypes.operation_type("plus", fl.int8)
