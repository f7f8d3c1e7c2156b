"""One VJP rule must serve every composition of transforms, with JAX's own derivative poisoned."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.core import jaxprs_in_params

import functorch_lite as fl
from tests.oracle import assert_close


@jax.custom_jvp
def poisoned(x):
    return x


poisoned.defjvp(lambda xs, ts: (xs[0], ts[0] * jnp.nan))


@fl.define_op(promote="float", hidden=1)
def log_softmax(x, *, dim):
    lse = jax.nn.logsumexp(poisoned(x), dim, keepdims=True)
    return poisoned(x) - lse, lse


@log_softmax.defvjp
def _(g, out, x, *, dim):
    p = fl.exp(x - out[1])
    return g[0] + p * (g[1] - g[0].sum(dim, keepdims=True))


X = np.array([[0.3, -1.2, 0.8], [1.5, 0.1, -0.4]], "float32")
V = X[::-1] + 1


def scanned(f):
    return lambda x: jax.lax.scan(lambda c, _: (c * f(c) / 9, None), x, length=2)[0].sum()


def exported(f):
    (n,) = jax.export.symbolic_shape("n")
    return jax.export.export(jax.jit(f))(jax.ShapeDtypeStruct((n, 3), "float32")).call


COMPOSITIONS = {
    "grad": jax.grad,
    "jvp": lambda f: lambda x: jax.jvp(f, (x,), (V,))[1],
    "forward over reverse": jax.hessian,
    "reverse over reverse": lambda f: jax.jacrev(jax.jacrev(f)),
    "reverse over forward": lambda f: jax.jacrev(jax.jacfwd(f)),
    "forward over forward": lambda f: jax.jacfwd(jax.jacfwd(f)),
    "third order": lambda f: jax.jacrev(jax.hessian(f)),
    "vmap": jax.vmap,
    "vmap of grad": lambda f: jax.vmap(jax.grad(f), 1),
    "grad of vmap": lambda f: jax.grad(lambda x: jax.vmap(f, 1)(x).sum()),
    "vmap of vmap": lambda f: lambda x: jax.vmap(jax.vmap(jax.grad(f)))(jnp.stack([x, x * 2])),
    "scan": lambda f: jax.grad(scanned(f)),
    "hessian through scan": lambda f: jax.hessian(scanned(f)),
    "cond": lambda f: jax.grad(lambda x: jax.lax.cond(x[0, 0] > 0, f, jnp.sum, x)),
    "while": lambda f: jax.jacfwd(
        lambda x: jax.lax.while_loop(lambda c: c < 5, lambda c: c + f(x * (1 + c)) ** 2, 0.0)
    ),
    "remat": lambda f: jax.hessian(jax.checkpoint(f)),
    "linearize": lambda f: lambda x: jax.linearize(f, x)[1](V),
    "export": lambda f: exported(jax.grad(f)),
}


@pytest.mark.parametrize("name", COMPOSITIONS)
def test_the_rule_serves_every_composition(name):
    def run(op):
        return jax.jit(COMPOSITIONS[name](lambda x: (op(x) * x).sum()))(X)

    assert_close(run(lambda x: log_softmax(x, dim=-1)), run(jax.nn.log_softmax))


def test_the_poison_works():
    assert np.isnan(jax.grad(lambda x: log_softmax.__wrapped__(x, dim=0)[0].sum())(X)).all()


def test_array_kinds_and_promotion():
    assert isinstance(log_softmax(jnp.asarray(X), dim=0), jax.Array)
    assert isinstance(log_softmax(X, dim=0), fl.Tensor)
    assert log_softmax(fl.tensor([1, 2]), dim=0).dtype == fl.float32
    assert log_softmax(fl.tensor(X, dtype=fl.bfloat16), dim=0).dtype == fl.bfloat16


def product_op(rule):
    @fl.define_op
    def product(a, b=None):
        return a * (2 if b is None else b)

    product.defvjp(rule)
    return product


def test_the_engine_undoes_broadcasting_and_casts_back():
    product = product_op(lambda g, out, a, b: (g * b, (g * a).array))
    a, b = fl.ones(3, dtype=fl.float16), fl.tensor(X)
    grad_a, grad_b = fl.grad(lambda a, b: product(a, b).sum(), (0, 1))(a, b)
    assert grad_a.dtype == fl.float16
    assert_close(grad_a, X.sum(0).astype("float16"))
    assert_close(grad_b, np.ones_like(X))


def test_an_optional_input_reaches_the_rule_as_none():
    product = product_op(lambda g, out, a, b: (g * (2 if b is None else b), None))
    assert fl.grad(product)(fl.tensor(1.0)).item() == 2


def test_only_what_the_rule_reads_is_saved():
    product = product_op(lambda g, out, a, b: (g * b, g * a))
    b = jnp.ones(7)
    _, pullback = jax.vjp(lambda a: product(a, b), jnp.ones((5, 7)))
    assert [x.shape for x in jax.tree.leaves(pullback)] == [(7,)]


@pytest.mark.parametrize(
    ("rule", "mention"),
    [
        (lambda g, out, a, b: g, "1 gradients for 2 inputs"),
        (lambda g, out, a, b: (g.sum(), g), r"gave shape \[\] for input 0"),
        (lambda g, out, a, b: (NotImplemented, g), "no derivative"),
    ],
)
def test_a_faulty_rule_is_named(rule, mention):
    with pytest.raises(fl.Error, match=f"product: .*{mention}"):
        fl.grad(lambda a: product_op(rule)(a, a).sum())(fl.ones(3))


def test_an_op_without_a_rule_runs_but_refuses_to_be_differentiated():
    double = fl.define_op(lambda x: 2 * x)
    assert double(fl.tensor(2.0)).item() == 4
    with pytest.raises(fl.TransformError, match="defvjp"):
        fl.grad(double)(fl.tensor(2.0))
    step = fl.define_op(nondifferentiable="it is piecewise constant")(jax.lax.floor)
    assert fl.grad(step)(fl.tensor(2.5)).item() == 0


def test_a_rule_attached_again_replaces_the_old_one():
    product = product_op(lambda g, out, a, b: (g, None))
    assert fl.grad(product)(fl.tensor(1.0)).item() == 1
    product.defvjp(lambda g, out, a, b: (2 * g, None))
    assert fl.grad(product)(fl.tensor(1.0)).item() == 2


def test_defjvp_and_defbatch_are_used():
    product = product_op(lambda g, out, a, b: (g * b, g * a))
    product.defjvp(lambda t, out, a, b: 100 * (t[0] * b + a * t[1]))
    x = fl.tensor([1.0, 2.0])
    assert fl.jvp(lambda a: product(a, 3.0), (x,), (x,))[1].tolist() == [300, 600]
    assert fl.jvp(fl.vmap(lambda a: product(a, 3.0)), (x,), (x,))[1].tolist() == [300, 600]
    product.defbatch(lambda mapped, a, b: -product(a, b) if mapped == (True, False) else a)
    assert fl.vmap(product, (0, None))(x, fl.tensor(3.0)).tolist() == [-3, -6]


def test_closing_over_a_traced_value_is_refused():
    with pytest.raises(fl.TransformError, match="closes over"):
        fl.grad(lambda w: fl.define_op(lambda x: x * w.array)(fl.tensor(1.0)))(fl.tensor(1.0))


def test_scale_lets_zero_win():
    got = fl.scale(fl.tensor([0, np.inf, np.nan, 2]), fl.tensor([np.nan, 0, 0, 3]))
    assert got.tolist() == [0, 0, 0, 6]
    assert fl.gradcheck(fl.scale, (fl.tensor([0.0, 2.0]), fl.tensor([3.0, 0.0])), order=2)


@pytest.mark.parametrize("outer", [fl.jacfwd, fl.jacrev])
@pytest.mark.parametrize("inner", [fl.jacfwd, fl.jacrev])
def test_a_zero_cotangent_stays_zero_at_every_order(outer, inner):
    f = lambda x: fl.where(x > 0, x.sqrt(), 0).sum()
    got = fl.jit(outer(inner(f)))(fl.tensor([-1.0, 0.0, 4.0]))
    assert_close(got, np.diag([0, 0, -1 / 32]))


def shapes_in(jaxpr):
    for eqn in jaxpr.eqns:
        yield from (v.aval.shape for v in eqn.outvars)
        for inner in jaxprs_in_params(eqn.params):
            yield from shapes_in(inner)


def test_grad_of_vmap_builds_no_per_example_weight_gradient():
    loss = lambda w, x: fl.vmap(lambda row: (w @ row).tanh().sum())(x).sum()
    jaxpr = jax.make_jaxpr(fl.grad(loss))(fl.ones(5, 7), fl.ones(11, 7)).jaxpr
    assert max(map(len, shapes_in(jaxpr))) == 2


def test_steps_carry_their_name_and_the_users_line():
    (eqn,) = jax.make_jaxpr(lambda x: x.mean())(fl.ones(3)).eqns
    assert eqn.params["name"] == "mean"
    assert __file__ in jax.extend.source_info_util.summarize(eqn.source_info)


def test_a_repeated_call_compiles_nothing(caplog):
    x = fl.ones(3)
    run = lambda value: ((x * value).sum(0) + fl.add(x, x, alpha=value)).tolist()
    run(2.5)
    with jax.log_compiles():
        assert run(0.5) == [3, 3, 3]
    assert not caplog.records


def test_equal_static_values_of_different_types_are_told_apart():
    fill = fl.define_op(nondifferentiable="constant")(lambda *, value: jnp.asarray(value))
    assert [fill(value=v).dtype for v in (1, 1.0, True)] == [fl.int32, fl.float32, fl.bool]
    assert [np.signbit(fill(value=v).item()) for v in (0.0, -0.0)] == [False, True]


def test_half_precision_keeps_a_scalars_digits():
    assert (fl.tensor([0.5], dtype=fl.float16) * 1e5).item() == np.float16(5e4)
    assert fl.ones(3000, dtype=fl.bfloat16).sum().item() == 3008


def test_call_mistakes_are_explained():
    with pytest.raises(fl.ArgumentError, match=r"sum: .*'dims'.*\n.*sum\(input, dim=None"):
        fl.ones(2).sum(dims=0)
    with pytest.raises(fl.MutationError, match="out"):
        fl.add(fl.ones(2), 1, out=fl.ones(2))
    with pytest.raises(fl.Error, match="traced"):
        fl.jit(lambda x, dim: x.sum(dim))(fl.ones(2), fl.tensor(0))
