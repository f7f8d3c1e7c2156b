"""The tuned sorts and scans against NumPy, and against the formulations that GPUs get."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import functorch_lite as fl
from functorch_lite._kernels import scans, sorting
from functorch_lite._tracing import plain
from tests.kernels.test_image_kernels import assert_matches_plain, draw, gradient_of
from tests.oracle import assert_close


def awkward(dtype, shape):
    """Many ties, among the values that bit tricks get wrong."""
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind in "iu":
        info = np.iinfo(dtype)
        odd = np.array([info.min, info.min + 1, 0, 1, info.max - 1, info.max], dtype)
        pool = np.concatenate([odd, rng.integers(info.min, info.max, 9, dtype)])
    else:
        odd = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, 1 + 1e-7, 1 + 5e-7, 1e-7]
        pool = np.concatenate([odd, rng.normal(size=9)]).astype(dtype)
    return rng.choice(pool, shape)


def stable_order(x, descending):
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return np.argsort(-ranks if descending else ranks, kind="stable")


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint32", "int64"])
def test_every_way_to_sort_gives_the_stable_order(dtype):
    long_rows, short_rows = awkward(dtype, (2, 640)), awkward(dtype, (4096, 4))
    for descending in (False, True):

        def orders(long_rows, short_rows, descending=descending):
            return [
                sorting.order(long_rows, descending),
                sorting.order_cpu(long_rows, descending),
                sorting.leading(long_rows, 500, descending),
                sorting.leading_cpu(long_rows, 20, descending),
                sorting.order_cpu(short_rows, descending),
            ]

        with jax.enable_x64(dtype.endswith("64")):
            *of_long, of_short = jax.jit(orders)(long_rows, short_rows)
        for got in of_long:
            assert_close(got, stable_order(long_rows, descending)[:, : got.shape[1]])
        assert_close(of_short, stable_order(short_rows, descending))


def test_sort_compiles_to_a_sort_of_one_operand():
    text = jax.jit(fl.sort).lower(jnp.ones((2, 100))).as_text()
    assert "(tensor<2x100xi64>) -> tensor<2x100xi64>" in text


@pytest.mark.parametrize("reverse", [False, True])
def test_both_recurrences_match_a_loop(reverse):
    a, b = np.random.default_rng(0).normal(size=(2, 5, 3)).astype("float32")
    a[2, 0] = 0
    want, state = np.zeros_like(b), 0
    for k in range(5)[:: -1 if reverse else 1]:
        want[k] = state = a[k] * state + b[k]
    for recurrence in (scans.recurrence, scans.recurrence_cpu):
        assert_close(jax.jit(recurrence, static_argnums=(2, 3))(a, b, 0, reverse), want)


@pytest.mark.parametrize("is_plain", [False, True])
def test_gradient_of_prod_where_dividing_would_fail(is_plain):
    rows = [[2, 3, 4], [2, 0, 4], [0, 0, 4], [1e-30, 1e-30, 1], [1e30, 1e30, 1], [np.inf, 2, 3]]
    with plain(is_plain):
        gradient = jax.jit(jax.grad(fl.prod))
        for row in np.array(rows, "float32"):
            with np.errstate(over="ignore"):
                want = np.roll(row, 1) * np.roll(row, 2)
            np.testing.assert_allclose(gradient(row), want, rtol=1e-6)


LAYERS = {
    "sort, short rows": (lambda x: fl.sort(x)[0], (3, 9)),
    "sort": (lambda x: fl.sort(x, descending=True)[0], (3, 50)),
    "topk": (lambda x: fl.topk(x, 20)[0], (3, 50)),
    "prod": (lambda x: fl.prod(x, 1), (3, 5)),
    "cumprod": (lambda x: fl.cumprod(x, 1), (3, 5)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_both_modes_second_order_and_vmap(name):
    layer, shape = LAYERS[name]
    gradient = lambda x: gradient_of(layer)(x)[0][0]

    def derivatives(x, direction):
        return jax.jvp(gradient, (x,), (direction,)), jax.vjp(gradient, x)[1](direction)

    xs, directions = (x.astype("float32") for x in draw((2, *shape), (2, *shape)))
    xs[0, 0, 2] = 0
    assert_matches_plain(jax.vmap(derivatives), xs, directions)
