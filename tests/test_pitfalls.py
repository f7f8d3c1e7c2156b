"""Small programs on which PyTorch and JAX disagree, or both go wrong, with the right answers.

Each answer is worked out on paper. PyTorch runs the same program, to confirm the answer or to
confirm that it is one which PyTorch misses.
"""

import math
from math import inf, nan

import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import dtype_name, to_numpy

pytestmark = pytest.mark.usefixtures("x64")


def typed(values, dtype):
    return np.array(values, getattr(fl, dtype))


def as_expected(answer):
    """Plain Python floats stand for float32, and ints for int64."""
    array = np.asarray(answer)
    is_plain = not isinstance(answer, np.ndarray) and array.dtype == np.float64
    return array.astype("float32") if is_plain else array


def assert_gives(program, lib, answers):
    results = program(lib, lib.nn.functional)
    for result, answer in zip(results, map(as_expected, answers), strict=True):
        assert (dtype_name(result), result.shape) == (answer.dtype.name, answer.shape)
        if answer.dtype.kind == "i":
            assert result.tolist() == answer.tolist()
        else:
            got, want = (x.astype(complex) for x in (to_numpy(result), answer))
            np.testing.assert_allclose(got, want, rtol=1e-5, atol=2e-6)


def gives(*answers, pytorch_too=True):
    """Turn `program(lib, F)`, which returns a list of tensors, into a test."""

    def make_test(program):
        def test():
            assert_gives(program, fl, answers)
            if pytorch_too:
                assert_gives(program, torch, answers)
            else:
                with pytest.raises((AssertionError, RuntimeError)):
                    assert_gives(program, torch, answers)

        return test

    return make_test


def slopes(lib, f, point):
    """The gradient of the sum of `f`."""
    return lib.func.grad(lambda x: f(x).sum())(lib.tensor(point))


# Defaults in which JAX differs


@gives([1, 10**5, 10**10, 10**15])
def test_integers_have_64_bits(lib, F):
    return [100_000 ** lib.arange(4)]


@gives(typed(1, "float64"), [0.25])
def test_double_precision_comes_only_when_asked_for(lib, F):
    return [(lib.ones((), dtype=lib.float64) + 2.0**-40 - 1) * 2.0**40, lib.tensor([0.25])]


@gives(typed([1.5, 4.5], "bfloat16"), typed([3, 12], "bfloat16"))
def test_a_scalar_leaves_half_precision_alone(lib, F):
    x = lib.tensor([1, 4], dtype=lib.bfloat16)
    return [x + 0.5, x * lib.tensor(3.0)]


@gives([2.25, -2.25], [2, -3], [1, 3], [1, -1])
def test_quotients_and_remainders_of_integers(lib, F):
    x = lib.tensor([9, -9])
    return [x / 4, x // 4, x % 4, x.fmod(4)]


@gives(9.0, 3.0)
def test_spread_is_that_of_a_sample(lib, F):
    x = lib.tensor([2.0, 5.0, 8.0])
    return [x.var(), x.std()]


@gives([0, 1, 2], [3, 4, 5], [6])
def test_split_is_given_the_length_of_a_piece(lib, F):
    return lib.arange(7).split(3)


@gives([x * (1 + math.erf(x / math.sqrt(2))) / 2 for x in (-2.5, 0.5)])
def test_gelu_is_not_approximated(lib, F):
    return [F.gelu(lib.tensor([-2.5, 0.5]))]


@gives([[[1.0, 4.0]]], [[[1.5, 6.0]]], [[[1.0, 3.0, 8.0]]])
def test_where_interpolation_samples(lib, F):
    x = lib.tensor([[[1.0, 2.0, 4.0, 8.0]]])
    return [
        F.interpolate(x, 2, mode="nearest"),  # no half-pixel shift
        F.interpolate(x, 2, mode="linear"),  # no antialiasing
        F.interpolate(x, 3, mode="linear", align_corners=True),
    ]


@gives([[7.0, 2.0]])
def test_ceil_mode_keeps_a_partial_window(lib, F):
    return [F.max_pool1d(lib.tensor([[3.0, 7.0, 1.0, 2.0]]), 3, ceil_mode=True)]


@gives([[43.0, 321.0]])
def test_a_strided_convolution_is_padded_at_both_ends(lib, F):
    signal, kernel = lib.tensor([[4.0, 3.0, 2.0, 1.0]]), lib.tensor([[[100.0, 10.0, 1.0]]])
    return [F.conv1d(signal, kernel, stride=2, padding=1)]


@gives([[1.0, 2.0, 13.0, 20.0, 30.0]])
def test_a_transposed_convolution_does_not_flip_its_kernel(lib, F):
    return [
        F.conv_transpose1d(lib.tensor([[1.0, 10.0]]), lib.tensor([[[1.0, 2.0, 3.0]]]), stride=2)
    ]


@gives([[5, 0, 0], [6, 0, 0]])
def test_padding_counts_from_the_last_dimension(lib, F):
    return [F.pad(lib.tensor([[5], [6]]), (0, 2))]


@gives(math.log(4), [[0.0] * 4, [0.25, 0.25, -0.75, 0.25]])
def test_the_label_minus_100_is_left_out(lib, F):
    logits = [[1.0, 2.0, 3.0, 4.0], [7.0] * 4]
    loss = lambda x: F.cross_entropy(x, lib.tensor([-100, 2]))
    return [loss(lib.tensor(logits)), slopes(lib, loss, logits)]


@gives([[[[0.0], [5.0]]]], [[[[0.0], [1.0]]]])
def test_a_query_that_sees_no_key_gets_zero(lib, F):
    x, values = lib.ones(1, 1, 2, 1), [[[[3.0], [5.0]]]]
    visible = lib.tensor([[False, False], [False, True]])
    attend = lambda v: F.scaled_dot_product_attention(x, x, v, visible)
    return [attend(lib.tensor(values)), slopes(lib, attend, values)]


# Mistakes that JAX lets pass

MISTAKES = {
    "index": (IndexError, "9.*4", lambda lib: lib.ones(4)[lib.tensor([1, 9])]),
    "label": (
        IndexError,
        "6",
        lambda lib: lib.nn.functional.cross_entropy(lib.ones(1, 2), lib.tensor([6])),
    ),
    "divisor": (RuntimeError, "ZeroDivision", lambda lib: lib.arange(2) // lib.arange(2)),
    "cholesky": (RuntimeError, "positive", lambda lib: lib.linalg.cholesky(2 - lib.eye(2))),
    "matmul": (RuntimeError, "2.+3.+5.+7", lambda lib: lib.ones(2, 3) @ lib.ones(5, 7)),
    "branch": (
        RuntimeError,
        "(?=.*vmap)(?=.*control flow)",
        lambda lib: lib.func.vmap(lambda x: x if x else x + 1)(lib.ones(2)),
    ),
}


@pytest.mark.parametrize("lib", [fl, torch], ids=["ours", "pytorch"])
@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_raises_and_names_its_cause(name, lib):
    error, pattern, program = MISTAKES[name]
    with pytest.raises(error, match=pattern):
        program(lib)


# Kinks and singular points


@gives([0.0] * 3, [0.0] * 3)
def test_a_norm_is_flat_at_the_origin(lib, F):
    return [slopes(lib, lambda x, p=p: lib.linalg.norm(x) ** p, [0.0] * 3) for p in (1, 2)]


@gives([[-10 / 13, -24 / 13], [10 / 13, 24 / 13]])
def test_a_points_distance_to_itself_adds_no_gradient(lib, F):
    return [slopes(lib, lambda x: lib.cdist(x, x), [[1.0, 1.0], [6.0, 13.0]])]


@gives([-1.0, 0.0, 1.0], [0.0, 0.0, 1.0], [0.01, 0.01, 1.0])
def test_slopes_at_zero(lib, F):
    return [slopes(lib, f, [-3.0, 0.0, 3.0]) for f in (lib.abs, F.relu, F.leaky_relu)]


@gives([0.0, 1.0, 1.0, 0.0])
def test_clamp_has_slope_one_on_its_bounds(lib, F):
    return [slopes(lib, lambda x: x.clamp(-2, 2), [-3.0, -2.0, 2.0, 3.0])]


@gives([1.0, 0.0, 0.0], [0.5, 0.0, 0.5], [0.5, 0.0, 0.5])
def test_ties_in_a_maximum(lib, F):
    forms = [lambda x: x.max(0).values, lib.max, lambda x: x.amax(0)]
    return [slopes(lib, f, [6.0, 2.0, 6.0]) for f in forms]


@gives([0.0, 1.0, 0.0], [0.0, 0.0])
def test_powers_of_zero(lib, F):
    by_base = slopes(lib, lambda x: x ** lib.tensor([0.0, 1.0, 3.0]), [0.0] * 3)
    return [by_base, slopes(lib, lambda p: lib.zeros(2) ** p, [0.5, 3.0])]


@gives([12.0, 0.0, 0.0], [[0.0, 0.0, 7.0], [0.0] * 3, [7.0, 0.0, 0.0]])
def test_a_product_with_zeros(lib, F):
    hessian = lib.func.hessian(lib.prod)(lib.tensor([0.0, 7.0, 0.0]))
    return [slopes(lib, lib.prod, [0.0, 3.0, 4.0]), hessian]


@gives(typed(6 + 8j, "complex64"))
def test_a_complex_gradient_points_uphill(lib, F):
    return [slopes(lib, lambda z: z.abs().square(), 3 + 4j)]


@gives([[0.0, 0.0], [0.0, -1.0], [1.0, 0.0]])
def test_singular_values_have_a_gradient_beside_full_matrices(lib, F):
    return [slopes(lib, lambda a: lib.linalg.svd(a).S, [[0.0, 0.0], [0.0, -1.0], [4.0, 0.0]])]


# Transforms


@gives([0, 1, 4, 9, 16], np.diag([3, 12, 27]).astype("float32"))
def test_chunks_need_not_divide_the_batch(lib, F):
    squares = lib.func.vmap(lib.square, chunk_size=3)(lib.arange(5))
    return [squares, lib.func.jacrev(lambda x: x**3, chunk_size=2)(lib.arange(1.0, 4.0))]


@gives([[1.0, -1.0], [-3.0, 3.0]])
def test_each_example_has_its_own_label_and_gradient(lib, F):
    gradient = lib.func.grad(lambda w, x, label: F.cross_entropy(w * x, label))
    batch = lib.tensor([2.0, 6.0]), lib.tensor([1, 0])
    return [lib.func.vmap(gradient, (None, 0, 0))(lib.zeros(2), *batch)]


@gives([[[1.0], [-1.0]], [[-1.0], [1.0]]])
def test_each_mapped_batch_has_its_own_statistics(lib, F):
    normalize = lib.func.vmap(lambda batch: F.batch_norm(batch, None, None, training=True))
    return [normalize(lib.tensor([[[9.0], [1.0]], [[100.0], [300.0]]]))]


# Derivatives that exist, and that PyTorch misses


@gives([0.0, 0.0, 0.5], pytorch_too=False)
def test_the_branch_that_is_not_taken(lib, F):
    return [slopes(lib, lambda x: lib.where(x > 0, x.log(), 0), [-1.0, 0.0, 2.0])]


@gives(-7.0, pytorch_too=False)
def test_a_missing_target(lib, F):
    return [slopes(lib, lambda guess: (guess - lib.tensor([nan, 4, 5])).square().nanmean(), 1.0)]


@gives([[0.25] * 4, [0.0] * 4], pytorch_too=False)
def test_a_row_with_no_mass(lib, F):
    return [slopes(lib, lambda x: x.logsumexp(1).logsumexp(0), [[3.0] * 4, [-inf] * 4])]


@gives([[0.0, -0.125, 0.0], [-0.125, 0.0, 0.0], [0.0] * 3], pytorch_too=False)
def test_an_eigenvector_beside_a_repeated_pair(lib, F):
    def tilt(a):
        lowest = lib.linalg.eigh((a + a.mT) / 2).eigenvectors[:, 0]
        return lowest[0] * lowest[1]

    return [lib.func.grad(tilt)(lib.diag(lib.tensor([1.0, 5.0, 5.0])))]


@gives((2 - 2 * np.eye(3)).astype("float32"), pytorch_too=False)
def test_the_hessian_of_a_determinant_with_equal_singular_values(lib, F):
    return [lib.func.hessian(lambda d: d.diag().det())(lib.full((3,), 2.0))]


@gives(-1 / 4 - 1 / 25, pytorch_too=False)
def test_slogdet_in_forward_mode_twice(lib, F):
    def derivative(f):
        return lambda t: lib.func.jvp(f, (t,), (lib.ones(()),))[1]

    log_volume = lambda t: lib.linalg.slogdet(lib.diag(t + lib.tensor([2.0, 5.0]))).logabsdet
    return [derivative(derivative(log_volume))(lib.zeros(()))]


@gives([[[[3.0]]]], pytorch_too=False)
def test_attention_in_forward_mode(lib, F):
    keys, values = lib.tensor([[[[-1.0], [1.0]]]]), lib.tensor([[[[1.0], [7.0]]]])
    attend = lambda query: F.scaled_dot_product_attention(query, keys, values)
    return [lib.func.jvp(attend, (lib.zeros(1, 1, 1, 1),), (lib.ones(1, 1, 1, 1),))[1]]
