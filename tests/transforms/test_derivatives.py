import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import torch

import functorch_lite as fl
from tests.oracle import assert_close

W, X = np.linspace(-1, 1, 6, dtype="float32").reshape(2, 3), np.array([0.5, -1, 2], "float32")


def scalar(p, x):
    return (p["w"] @ x + p["b"]).tanh().exp().sum()


def several(p, x):
    return {"y": (p["w"] @ x).tanh() * p["b"], "norm": (x * x).sum()}


def with_aux(f):
    return lambda p, x: (f(p, x), {"double": 2 * x})


def assert_trees_close(got, want):
    """The same containers, with the same keys in the same order."""
    if isinstance(want, dict):
        assert list(got) == list(want)
        got, want = list(got.values()), list(want.values())
    if isinstance(want, tuple | list):
        assert type(got) is type(want)
        for pair in zip(got, want, strict=True):
            assert_trees_close(*pair)
    else:
        assert isinstance(got, fl.Tensor)
        assert_close(got, want)


def pulled(T, p, x):
    out, pullback, aux = T.vjp(with_aux(several), p, x, has_aux=True)
    return out, pullback(out), aux


def linearized(T, p, x):
    if T is torch.func:  # its linearize traces with make_fx, which is slow
        return T.jvp(several, (p, x), (p, x))
    out, push = T.linearize(several, p, x)
    return out, push(p, x)


CALLS = {
    "grad": lambda T, p, x: T.grad(scalar)(p, x),
    "grad argnums": lambda T, p, x: T.grad(with_aux(scalar), (1, 0), True)(p, x),
    "grad_and_value": lambda T, p, x: T.grad_and_value(with_aux(scalar), -1, True)(p, x),
    "vjp": pulled,
    "jvp": lambda T, p, x: T.jvp(with_aux(several), (p, x), (p, x), has_aux=True),
    "linearize": linearized,
    "jacrev": lambda T, p, x: T.jacrev(with_aux(several), (0, 1), has_aux=True)(p, x),
    "jacrev chunks": lambda T, p, x: T.jacrev(several, chunk_size=2)(p, x),
    "jacfwd": lambda T, p, x: T.jacfwd(with_aux(several), (0, 1), True)(p, x),
    "hessian": lambda T, p, x: T.hessian(scalar, (0, 1))(p, x),
    "hessian of a vector": lambda T, p, x: T.hessian(several, 1)(p, x),
}


def arguments(lib):
    return {"w": lib.tensor(W), "b": lib.tensor(X[:2])}, lib.tensor(X)


@pytest.mark.parametrize("name", CALLS)
def test_layouts_and_values_are_torch_funcs(name):
    want = CALLS[name](torch.func, *arguments(torch))
    assert_trees_close(CALLS[name](fl.func, *arguments(fl)), want)
    assert_trees_close(fl.jit(lambda *args: CALLS[name](fl, *args))(*arguments(fl)), want)


def test_value_and_grad_hvp_and_chunks():
    p, x = arguments(fl)
    (value, aux), gradient = fl.value_and_grad(with_aux(scalar), has_aux=True)(p, x)
    assert_trees_close([value, aux, gradient], [*with_aux(scalar)(p, x), fl.grad(scalar)(p, x)])
    hessian = fl.hessian(scalar, 1)(p, x)
    assert_trees_close(fl.hvp(lambda x: scalar(p, x), (x,), (x,)), (hessian @ x,))
    assert_close(fl.hessian(scalar, 1, chunk_size=2)(p, x), hessian)


def test_complex_gradients_are_pytorchs():
    def run(lib):
        z = lib.tensor([1 - 2j, 0.5j])
        out, pullback = lib.func.vjp(lambda z: z * z, z)
        return pullback(out), lib.func.grad(lambda z: (z * z).real.sum())(z)

    assert_trees_close(run(fl), run(torch))


def test_the_gradient_has_the_trees_own_structure():
    tree = {
        "var": fl.Var(X),
        "frozen": fl.Var(X, requires_grad=False),
        "jax": jnp.asarray(X),
        "numpy": X,
        "steps": fl.tensor([3], dtype=fl.int8),
        "float": 2.0,
        "name": "layer",
    }
    seen = {}

    def loss(tree):
        seen.update({key: type(leaf) for key, leaf in tree.items()})
        return sum((fl.ones(3) * tree[key]).sum() for key in tree if key != "name")

    g = fl.grad(loss)(tree)
    assert list(seen) == list(g) == list(tree)
    assert (seen["var"], seen["numpy"]) == (fl.Var, fl.Tensor)
    assert jax.tree.structure(g) == jax.tree.structure(tree)
    assert [g[key].tolist() for key in ("var", "jax", "numpy")] == [[1, 1, 1]] * 3
    assert isinstance(g["numpy"], jax.Array)
    assert (g["frozen"].tolist(), g["frozen"].requires_grad) == ([0, 0, 0], False)
    assert (g["steps"].tolist(), g["steps"].dtype, g["float"]) == ([0], fl.int8, 3)


@pytest.mark.parametrize("grad", [fl.grad, jax.grad])
def test_a_frozen_var_costs_no_backward_work(grad):
    def matmuls(trainable):
        params = fl.Var(W), fl.Var(W.T, trainable)
        loss = lambda p: (p[0] @ p[1]).tanh().sum().array
        return jax.jit(grad(loss)).lower(params).as_text().count("dot_general")

    assert (matmuls(True), matmuls(False)) == (3, 2)


def test_a_tensor_may_stand_for_a_var():
    v = fl.Var(X)
    assert_close(fl.jvp(lambda x: x * x, (v,), (fl.ones(3),))[1], 2 * X)
    assert isinstance(fl.vjp(lambda x: x, v)[1](fl.ones(3))[0], fl.Var)
    assert isinstance(fl.hvp(lambda x: (x * x).sum(), (v,), (fl.ones(3),))[0], fl.Var)


def test_jax_numpy_code_is_differentiated_too():
    gradient = fl.grad(lambda x: jnp.sin(x).sum())(jnp.asarray(X))
    assert isinstance(gradient, jax.Array)
    assert_close(gradient, np.cos(X))
    assert_close(fl.jacfwd(lambda x: jnp.sin(x.array))(X), np.diag(np.cos(X)))


def test_detach_stops_gradients_at_every_order_and_clone_does_not():
    x = fl.tensor(2.0)
    assert fl.hessian(lambda x: x.detach() * x * x)(x).item() == 4
    assert fl.hessian(lambda x: x.clone() * x * x)(x).item() == 12


def test_python_control_flow_works_under_grad():
    assert fl.grad(lambda x: x * x if x > 0 else -x)(fl.tensor(3.0)).item() == 6


def test_apply_updates_leaves_frozen_vars_alone():
    params = {"w": fl.Var(X), "frozen": fl.Var(X, False), "half": fl.ones(1, dtype=fl.bfloat16)}
    optimizer = optax.adamw(0.1, weight_decay=0.5)
    grads = fl.grad(lambda p: (p["w"] * p["frozen"]).sum())(params)
    updates, _ = optimizer.update(grads, optimizer.init(params), params)
    new = fl.apply_updates(params, updates)
    assert np.asarray(updates["frozen"]).all()
    assert list(new) == list(params)
    assert jax.tree.structure(new) == jax.tree.structure(params)
    assert (new["frozen"].tolist(), new["half"].dtype) == (X.tolist(), fl.bfloat16)
    assert_close(new["w"], X - 0.1 * (np.sign(X) + 0.5 * X))


x = fl.tensor(X)


@pytest.mark.parametrize(
    ("call", "error", "mention"),
    [
        (lambda: fl.grad(fl.exp)(x), fl.ShapeError, r"scalar.*\[3\]"),
        (lambda: fl.grad(lambda x: (x.sum(), x))(x), fl.TransformError, "has_aux=True"),
        (lambda: fl.grad(fl.sum, has_aux=True)(x), fl.TransformError, "pair"),
        (lambda: fl.grad(lambda x: (x > 0).sum())(x), fl.DTypeError, "real float"),
        (lambda: fl.grad(lambda x: x * 1.5)(fl.tensor(2)), fl.DTypeError, "no floating"),
        (lambda: fl.grad(fl.sum, 1)(x), fl.ArgumentError, "1 positional"),
        (lambda: fl.grad(fl.sum, (0, -1))(x), fl.ArgumentError, "twice"),
        (lambda: fl.grad(x.sum()), fl.ArgumentError, "not its result"),
        (lambda: fl.jvp(fl.exp, x, x), fl.TransformError, "tuples"),
        (lambda: fl.jvp(fl.exp, (x,), (fl.ones(2),)), fl.ShapeError, r"tangents\[0\].*\[2\]"),
        (lambda: fl.jvp(fl.exp, (x,), (x, x)), fl.TransformError, "structure"),
        (lambda: fl.jvp(lambda y: x, (x,), (x,), strict=True), fl.TransformError, "strict"),
        (lambda: fl.vjp(fl.exp, x)[1](fl.ones(1)), fl.ShapeError, "cotangent"),
        (lambda: fl.jacrev(fl.exp)(fl.tensor([1j])), fl.DTypeError, "real"),
        (lambda: fl.apply_updates({"w": x}, {"w": fl.ones(1)}), fl.ShapeError, r"\['w'\]"),
        (lambda: fl.apply_updates({"w": x}, {"v": x}), fl.TransformError, "structure"),
    ],
)
def test_mistakes(call, error, mention):
    with pytest.raises(error, match=mention):
        call()
