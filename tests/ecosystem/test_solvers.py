"""JAX's solvers, and the libraries built on them, take functions of our ops as they are."""

import jax
import jax.numpy as jnp
import lineax
import numpy as np
import optimistix
import pytest
from jax.scipy.sparse import linalg

import functorch_lite as fl
import functorch_lite.nn.functional as F

pytestmark = pytest.mark.usefixtures("x64")


def stencil():
    return fl.tensor([-1.0, 4.0, -1.0], dtype=fl.float64)


def target():
    return fl.linspace(-1, 2, 6, dtype=fl.float64)


def apply(weights, x):
    """A symmetric positive map that takes in views, padding, convolution and broadcasting."""
    smooth = F.conv1d(F.pad(x[None, None], (1, 1)), weights.view(1, 1, 3)).flatten()
    return smooth + x.mean() / 2 + fl.where(fl.arange(6) % 2 == 0, x, 0)


def dense_solve(weights, b):
    matrix = fl.vmap(apply, (None, 0), 1)(weights, fl.eye(6, dtype=fl.float64))
    return fl.linalg.solve(matrix, b)


def lineax_solve(function, b, tol):
    operator = lineax.FunctionLinearOperator(function, jax.eval_shape(lambda: b))
    return lineax.linear_solve(operator, b, lineax.GMRES(tol, tol)).value, None


@pytest.mark.parametrize("solver", [linalg.cg, linalg.gmres, linalg.bicgstab, lineax_solve])
def test_linear_solvers_and_their_gradients(solver):
    def solve(weights, b):
        return solver(lambda x: apply(weights, x), b, tol=1e-12)[0]

    def both(solve):
        loss = fl.value_and_grad(lambda *args: solve(*args).sin().sum(), (0, 1))
        return fl.jit(loss)(stencil(), target())

    fl.testing.assert_close(both(solve), both(dense_solve))


def test_custom_root_to_second_order():
    def cube_root(y):
        def solve(f, x):
            return jax.lax.fori_loop(0, 30, lambda _, x: x - f(x) / (3 * x**2), x)

        def tangent_solve(linear, b):
            return fl.linalg.solve(fl.jacfwd(linear)(b), b)

        return jax.lax.custom_root(lambda x: x**3 - y, fl.ones_like(y), solve, tangent_solve).sum()

    y = target() + 2
    fl.testing.assert_close(fl.hessian(cube_root)(y), fl.diag(-2 / 9 * y ** (-5 / 3)))


def test_a_custom_jvp_rule_made_of_ops():
    @jax.custom_jvp
    def softmax(x):
        return x.exp() / x.exp().sum()

    @softmax.defjvp
    def softmax_jvp(primals, tangents):
        y, (t,) = softmax(*primals), tangents
        return y, y * (t - y @ t)

    def curvature(softmax):
        return fl.jacrev(fl.jacrev(lambda x: softmax(x)[1] ** 2))(target())

    fl.testing.assert_close(curvature(softmax), curvature(lambda x: x.softmax(0)))


def test_second_derivatives_through_optimistix():
    def root(lib, y):
        def residual(x, y):
            return lib.tanh(x) + lib.matmul(jnp.eye(3) + 0.1, x) - y

        solver = optimistix.Newton(1e-12, 1e-12)
        return (optimistix.root_find(residual, solver, jnp.zeros(3), y).value ** 2).sum()

    got, want = (jax.hessian(root, 1)(lib, jnp.array([0.3, -1, 2])) for lib in (fl, jnp))
    np.testing.assert_allclose(got, want, rtol=1e-9)


def test_transposing_a_linearized_function():
    def f(x):
        return apply(stencil(), x).tanh().cumsum(0)

    x = target()
    (got,) = jax.linear_transpose(fl.linearize(f, x)[1], x)(x.cos())
    fl.testing.assert_close(got, fl.vjp(f, x)[1](x.cos())[0])


def test_a_users_op_transposes_where_its_rule_shows_it_linear():
    @fl.define_op
    def shifted(x, gain):
        return jnp.roll(x, 1) * jnp.exp(gain)

    shifted.defvjp(lambda g, out, x, gain: ((g * gain.exp()).roll(-1), g * out))
    x = target()
    (got,) = jax.linear_transpose(lambda v: shifted(v, x), x)(x)
    fl.testing.assert_close(got, (x * x.exp()).roll(-1))
    with pytest.raises(fl.TransformError, match="shifted: cannot be transposed"):
        jax.linear_transpose(lambda gain: shifted(x, gain), x)(x)
