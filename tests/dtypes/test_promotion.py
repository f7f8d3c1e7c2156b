"""Promotion against PyTorch, for every pair of dtypes as tensors, 0-d tensors and numbers."""

import itertools
import operator

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import STANDARD_DTYPES, to_torch

ARRAYS = [np.ones(shape, getattr(fl, name)) for shape in [(2,), ()] for name in STANDARD_DTYPES]
NUMBERS = [True, 2, 2.5, 1j]
OPERANDS = ARRAYS + NUMBERS

pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf")


def theirs(operand):
    return to_torch(operand) if isinstance(operand, np.ndarray) else operand


def translated(dtype):
    """A PyTorch dtype as ours. JAX has no complex32."""
    return getattr(fl, str(dtype).removeprefix("torch.").replace("complex32", "complex64"))


def label(*operands):
    return [f"{x.dtype}{list(x.shape)}" if isinstance(x, np.ndarray) else x for x in operands]


@pytest.mark.parametrize("x64", [False, True])
def test_result_type_is_pytorchs_whatever_the_flag(x64):
    with jax.enable_x64(x64):
        for a, b in itertools.product(OPERANDS, repeat=2):
            want = translated(torch.result_type(theirs(a), theirs(b)))
            assert fl.result_type(a, b) == want, label(a, b)


def test_result_type_of_three_is_pytorchs():
    for operands in itertools.combinations(ARRAYS, 3):
        try:
            want = translated(torch.addcmul(*map(theirs, operands)).dtype)
        except NotImplementedError:
            continue
        assert fl.result_type(*operands) == want, label(*operands)


def test_numpy_scalars_count_as_numbers():
    assert fl.result_type(np.ones((), "float16"), np.float64(2)) == fl.float16
    assert (fl.ones(2, dtype=fl.int8) * np.int64(2)).dtype == fl.int8


def as_stored(operand):
    """The array that JAX holds for an operand. Without x64, int64 data is read as int32."""
    if not isinstance(operand, np.ndarray):
        return operand
    return operand.astype(jax.dtypes.canonicalize_dtype(operand.dtype))


def slow(function):
    return pytest.param(function, marks=pytest.mark.exhaustive)


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize(
    "function",
    [
        operator.mul,
        operator.truediv,
        *map(slow, [operator.add, operator.sub, operator.floordiv, operator.mod, operator.pow]),
        *map(slow, [operator.and_, operator.lshift, operator.lt, operator.eq]),
    ],
)
def test_operators_give_pytorchs_dtype(function, x64):
    with jax.enable_x64(x64):
        distinct = {str(label(as_stored(x))): as_stored(x) for x in OPERANDS}.values()
        compared = 0
        for a, b in itertools.product(distinct, repeat=2):
            if not any(isinstance(x, np.ndarray) for x in (a, b)):
                continue
            try:
                want = translated(function(theirs(a), theirs(b)).dtype)
            except (RuntimeError, TypeError):
                continue
            ours = [fl.Tensor(x) if isinstance(x, np.ndarray) else x for x in (a, b)]
            got = jax.eval_shape(lambda ours=ours: function(*ours)).dtype
            assert got == jax.dtypes.canonicalize_dtype(want), label(a, b)
            compared += 1
        assert compared >= 100


def test_a_traced_float_promotes_as_a_number():
    half = fl.ones(2, dtype=fl.bfloat16)
    assert fl.jit(operator.mul)(half, 0.5).dtype == fl.bfloat16
    assert fl.jit(operator.mul)(fl.tensor(1, dtype=fl.float16), 0.5).dtype == fl.float16


def test_a_number_keeps_its_digits_beside_float64(x64):
    assert (fl.tensor(1.0, dtype=fl.float64) * 0.1).item() == 0.1


def test_scalars_do_not_widen_bfloat16():
    x = fl.tensor([1.0, 2.0], dtype=fl.bfloat16)
    for result, want in [(x + 1.0, [2, 3]), (x * fl.tensor(0.5), [0.5, 1])]:
        assert (result.dtype, result.tolist()) == (fl.bfloat16, want)


def test_promote_tensors_keeps_values_and_shapes():
    a, b, c = fl.promote_tensors(
        fl.tensor([200, 1], dtype=fl.uint8), fl.tensor([[-3]], dtype=fl.int8), fl.tensor(True)
    )
    assert a.dtype == b.dtype == c.dtype == fl.int16
    assert (a.tolist(), b.tolist(), c.tolist()) == ([200, 1], [[-3]], 1)
    with pytest.raises(fl.ArgumentError, match="at least one"):
        fl.promote_tensors()


def test_promote_tensors_is_differentiable():
    def loss(x):
        a, b = fl.promote_tensors(x, fl.tensor([3.0, 5.0]))
        assert a.dtype == fl.float32
        return (a * b).sum()

    gradient = fl.grad(loss)(fl.ones(2, dtype=fl.float16))
    assert (gradient.dtype, gradient.tolist()) == (fl.float16, [3, 5])
