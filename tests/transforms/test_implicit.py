"""`fixed_point`, `root` and `implicit`, against closed forms and dense solves."""

import jax
import numpy as np
import pytest
import scipy.optimize

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close

A = fl.tensor(8.0)
CUBE_ROOTS = {
    "fixed_point": lambda a: fl.fixed_point(lambda x: (a / x).sqrt(), 1.0),
    "root": lambda a: fl.root(lambda x: x**3 - a, 1.0),
    "implicit": lambda a: fl.implicit(lambda x: x**3 - a, a.detach() ** (1 / 3)),
}
DERIVATIVES = [2, 1 / 12, -1 / 144, 5 / 3456]  # of the cube root, at 8


def forward(f):
    return lambda x: fl.jvp(f, (x,), (fl.ones_like(x),))[1]


def draw(*shape):
    return np.random.default_rng(shape).normal(size=shape)


@pytest.mark.parametrize("name", CUBE_ROOTS)
def test_both_modes_to_third_order(name, exhaustive):
    f, r, j = CUBE_ROOTS[name], fl.grad, forward
    chains = [(), (r,), (j,), (r, r), (r, j), (j, r), (j, j), (r, j, r)]
    chains = chains if exhaustive or name == "fixed_point" else [(), (r, j)]

    def derivative(chain, f=f):
        for transform in chain:
            f = transform(f)
        return f

    got = fl.jit(lambda a: fl.stack([derivative(chain)(a) for chain in chains]))(A)
    np.testing.assert_allclose(got, [DERIVATIVES[len(chain)] for chain in chains], 1e-4)


def test_vmap_inside_and_outside_of_grad():
    f, a = CUBE_ROOTS["root"], fl.tensor([[1.0, 8.0], [27.0, 64.0]])
    twice = lambda f: fl.vmap(fl.vmap(f), 1, 1)
    both = fl.jit(lambda a: (twice(fl.grad(f))(a), fl.grad(lambda a: twice(f)(a).sum())(a)))
    for got in both(a):
        assert_close(got, a ** (-2 / 3) / 3)


@pytest.mark.exhaustive
def test_second_derivatives_through_scan_and_checkpoint():
    f = fl.checkpoint(CUBE_ROOTS["fixed_point"])
    twice = lambda a: fl.scan(lambda x, _: (f(x), None), a, fl.arange(2))[0]
    assert_close(fl.jit(fl.grad(fl.grad(twice)))(A), -8 / 81 * A ** (1 / 9 - 2))


def test_a_tree_with_complex_and_real_leaves():
    def solved(a):
        def step(x):
            return {"z": (x["z"].conj() * a + x["r"]) / 4 + 1j, "r": x["z"].abs() / 4}

        init = {"z": fl.ones_like(a), "r": fl.zeros_like(a.real)}
        found = fl.fixed_point(step, init)
        assert list(found) == ["z", "r"]
        return found

    assert fl.gradcheck(fl.jit(solved), fl.tensor([0.5 + 1j]))


def test_a_closed_over_module_with_many_unknowns():
    """There are too many for a dense solve, and the cotangent is below GMRES's own thresholds."""
    with fl.rng(0):
        layer, x = nn.Linear(20, 20), fl.randn(5, 20)

    def solved(layer):
        return fl.fixed_point(lambda z: (layer(z) + x).tanh(), fl.zeros_like(x))

    def unrolled(layer):
        return fl.scan(lambda z, _: ((layer(z) + x).tanh(), None), 0 * x, fl.arange(100))[0]

    got, want = (
        fl.jit(fl.grad(lambda m, f=f: 1e-20 * f(m).sum()))(layer) for f in (solved, unrolled)
    )
    assert_close(got.weight, want.weight, 1e-4)
    assert_close(got.bias, want.bias, 1e-4)


@pytest.mark.parametrize("size", [20, pytest.param(120, marks=pytest.mark.exhaustive)])
def test_an_ill_conditioned_root_in_float32(size):
    basis = np.linalg.qr(draw(size, size))[0]
    matrix, b = 1e6 * (basis * np.geomspace(1e-3, 1, size)) @ basis.T, draw(size)
    m = fl.tensor(matrix, dtype=fl.float32)

    @fl.jit
    def run(b):
        x, pull = fl.vjp(lambda b: fl.root(lambda x: m @ x - b, fl.zeros(size)), b)
        return x, *pull(b)

    for got in run(fl.tensor(b, dtype=fl.float32)):
        assert_close(got, np.linalg.solve(matrix, b), 2e-3)


@pytest.mark.exhaustive
def test_a_module_as_the_unknown_keeps_its_frozen_vars():
    x, y = (fl.tensor(draw(6, n), dtype=fl.float32) for n in (2, 1))
    start = {"weight": fl.Var(fl.zeros(2, 1)), "bias": fl.Var(1.0, requires_grad=False)}

    def fitted(decay):
        loss = lambda p: (x @ p["weight"] + p["bias"] - y).square().sum()
        found = fl.root(fl.grad(lambda p: loss(p) + decay * p["weight"].square().sum()), start)
        assert not found["bias"].requires_grad
        return found["weight"].sum() + found["bias"]

    exact = lambda decay: fl.linalg.solve(x.T @ x + decay * fl.eye(2), x.T @ (y - 1)).sum() + 1
    got, want = (fl.jit(fl.value_and_grad(f))(fl.tensor(0.5)) for f in (fitted, exact))
    assert_close(fl.stack(got), fl.stack(want))


def test_solutions_from_scipy_and_from_a_while_loop():
    def by_scipy(a):
        value = a.detach().item()
        return fl.implicit(lambda x: x**3 - a, scipy.optimize.brentq(lambda x: x**3 - value, 0, 9))

    def by_loop(a):
        return fl.while_loop(lambda x: (x**3 - a).abs() > 1e-4, lambda x: (a / x).sqrt(), (a,))[0]

    assert fl.grad(fl.grad(by_scipy))(A).item() == pytest.approx(DERIVATIVES[2], 1e-4)
    with pytest.raises(fl.TransformError, match=r"fl.fixed_point or fl.root.*fl.implicit"):
        fl.grad(by_loop)(A)
    mended = fl.grad(lambda a: fl.implicit(lambda x: x**3 - a, by_loop(a)))
    assert mended(A).item() == pytest.approx(DERIVATIVES[1], 1e-4)


def test_the_default_tolerance_has_no_scale_of_its_own():
    affine = lambda b, init: fl.fixed_point(lambda x: 0.9 * x + b, init).item()
    for size in (1e-20, 1.0, 1e20):
        assert affine(size, 0.0) == pytest.approx(10 * size, rel=1e-4, abs=0)
    assert abs(affine(0.0, 1.0)) < 1e-9
    half = fl.fixed_point(fl.cos, fl.ones((), dtype=fl.bfloat16))
    assert (half.dtype, half.item()) == (fl.bfloat16, pytest.approx(0.739, 0.02))


def test_the_line_search_saves_newton_from_diverging():
    assert fl.root(lambda x: (x - 1).atan(), 20.0).item() == pytest.approx(1)


def test_memory_does_not_grow_with_the_steps():
    def saved(steps):
        f = lambda a: fl.fixed_point(lambda x: (a * x).cos(), a, max_steps=steps).array
        pullback = jax.eval_shape(lambda a: jax.vjp(f, a)[1], fl.ones(100))
        return sum(x.size for x in jax.tree.leaves(pullback))

    assert saved(10) == saved(10_000) < 1000


def test_eager_calls_compile_once(caplog):
    run = lambda a, c: fl.grad(lambda a: fl.fixed_point(lambda x: (a / x).sqrt() + c, 1.0))(a)
    first, other = run(A, 0.5).item(), A + 1
    with jax.log_compiles():
        assert run(other, 0.25).item() != first
    assert "Compiling" not in caplog.text


def test_a_draw_is_the_same_at_every_step_and_differs_between_examples():
    def solved(a):
        return fl.fixed_point(lambda x: x / 2 + a * fl.rand(()), 0.0)

    with fl.rng(0):
        values, pull = fl.vjp(fl.vmap(solved, randomness="different"), fl.ones(3))
    assert len(set(values.tolist())) == 3
    assert_close(pull(fl.ones(3))[0], values)


def test_no_grad_and_a_saved_plan(tmp_path):
    f = CUBE_ROOTS["root"]
    assert fl.grad(lambda a: a * fl.no_grad(f)(a))(A).item() == pytest.approx(2)
    assert fl.record(f, A).run().output.item() == pytest.approx(2)
    fl.record(fl.grad(f), A).plan().save(tmp_path / "plan")
    assert fl.load_plan(tmp_path / "plan")().item() == pytest.approx(DERIVATIVES[1])


# Failures

FAILURES = {
    "within max_steps=1000": lambda a: fl.fixed_point(lambda x: a - x, 1.0),
    "Newton step": lambda a: fl.root(lambda x: x * x + a, 1.0),
    "does not solve": lambda a: fl.implicit(lambda x: x**3 - a, 2.2),
    "for its derivative": fl.grad(lambda a: fl.implicit(lambda x: x**3 - (a - 8), 0.0)),
    "linear solve": forward(lambda a: fl.implicit(lambda x: x**3 - (a - 8), 0.0)),
}


@pytest.mark.parametrize("message", FAILURES)
def test_a_failure_raises_where_it_can_and_is_nan_elsewhere(message, exhaustive):
    f = FAILURES[message]
    mapped = lambda a: fl.vmap(f)(fl.stack([a, a]))
    others = [fl.checked(f), fl.checked(fl.jit(f))] if exhaustive else []
    for raising in (f, fl.checked(fl.jit(mapped)), *others):
        with pytest.raises(fl.ConvergenceError, match=message):
            raising(A)
    assert fl.jit(f)(A).isnan()


@pytest.mark.parametrize("around", [fl.jit, fl.checkpoint])
def test_checked_passes_good_derivatives_and_finds_bad_ones(around):
    f = around(lambda a: fl.implicit(lambda x: x**3 - a, a.detach() ** (1 / 3)))
    slope = fl.checked(fl.jit(fl.grad(f)))
    assert slope(A).item() == pytest.approx(DERIVATIVES[1])
    with pytest.raises(fl.ConvergenceError, match="implicit: the linear solve"):
        slope(0 * A)


def test_a_residual_that_only_underflows_is_no_root():
    with pytest.raises(fl.ConvergenceError):
        fl.root(fl.exp, 0.0)
    assert abs(fl.root(lambda x: x**4, 1.0).item()) < 1e-8


def test_explain_blames_the_solve():
    assert "did not reach its tolerance" in str(fl.explain(FAILURES["Newton step"], A))


@pytest.mark.exhaustive
def test_a_solve_inside_a_solve():
    cube = lambda b: fl.root(lambda a: CUBE_ROOTS["fixed_point"](a) - b, 5.0)
    assert fl.checked(fl.jit(fl.grad(cube)))(fl.tensor(2.0)).item() == pytest.approx(12, 1e-4)


def test_gmres_says_when_it_runs_out_of_restarts():
    scales = fl.logspace(-3, 0, 200)

    def slope(restarts):
        solved = lambda b: fl.implicit(lambda x: scales * x - b, b / scales, max_restarts=restarts)
        return fl.grad(lambda b: solved(b).sum())(fl.ones(200))

    with pytest.raises(fl.ConvergenceError, match="max_restarts"):
        slope(1)
    assert_close(slope(40), 1 / scales, 1e-4)


def test_a_failed_example_spoils_only_itself():
    def solved(w, a):
        return fl.root(lambda x: w @ (x * x) - a, fl.ones(1))[0]

    def masked(w, a):
        x = fl.vmap(solved, (None, 0))(w, a)
        return fl.where(x.isnan(), 0, x).sum()

    w, a = fl.ones(1, 1), fl.tensor([4.0, -1.0])
    value, slope = fl.jit(fl.value_and_grad(masked))(w, a)
    assert (value.item(), slope.item()) == pytest.approx((2, -1))
    assert fl.jit(fl.grad(solved, 1))(w, a[1]).isnan()


def test_checked_names_a_mistake_inside_the_function():
    f = lambda i: fl.fixed_point(lambda x: x / 2 + fl.ones(3)[i], 0.0)
    with pytest.raises(fl.OutOfRangeError):
        fl.checked(fl.jit(f))(fl.tensor(5))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fl.root(fl.ones(2), 1.0), fl.ArgumentError, "expected a function"),
        (lambda: fl.root(fl.sin, {"x": 0}), fl.DTypeError, r"init\['x'\] must be floating"),
        (lambda: fl.root(fl.sin, ()), fl.ArgumentError, "no floating tensor"),
        (lambda: fl.root(fl.sum, fl.ones(2)), fl.ShapeError, "but init is float32"),
        (lambda: fl.implicit(lambda x: x[0], (A, A)), fl.TransformError, "structure"),
        (lambda: fl.fixed_point(lambda x: x.item(), A), fl.TransformError, "fixed_point"),
        (lambda: fl.root(fl.sin, A, rtol=-1), fl.ArgumentError, "rtol must be"),
        (lambda: fl.root(fl.sin, A, atol=None), fl.ArgumentError, "atol must be"),
        (lambda: fl.root(fl.sin, A, max_steps=0), fl.ArgumentError, "max_steps must be"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
