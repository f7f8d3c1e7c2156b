import jax
import numpy as np
import pytest

import functorch_lite as fl
from tests.oracle import assert_close

XS = fl.tensor([1.0, 2.0, 3.0])


def test_scan_in_both_directions():
    step = lambda carry, x: (carry + x["a"], {"z": carry, "a": None})
    total, ys = fl.scan(step, 0.0, {"a": XS})
    assert (total.item(), ys["z"].tolist(), list(ys)) == (6, [0, 1, 3], ["z", "a"])
    assert fl.scan(step, 0.0, {"a": XS}, reverse=True)[1]["z"].tolist() == [5, 3, 0]


def test_a_tensor_may_stand_for_a_var_in_a_carry():
    product = lambda w: fl.scan(lambda c, x: (c * x, None), w, XS)[0]
    assert isinstance(product(fl.Var(1.0)), fl.Var)
    assert fl.grad(product)(fl.Var(1.0)).item() == 6


def test_cond_runs_one_branch_or_selects():
    f = lambda x: fl.cond(x > 0, fl.sqrt, fl.neg, (x,))
    assert [f(fl.tensor(4.0)).item(), fl.jit(f)(fl.tensor(-4.0)).item()] == [2, 4]
    assert fl.vmap(fl.grad(f))(fl.tensor([4.0, -4.0])).tolist() == [0.25, -1]
    assert fl.grad(lambda x: fl.vmap(f)(x).sum())(fl.tensor([4.0, -4.0])).tolist() == [0.25, -1]


def doubled_past_ten(x):
    return fl.while_loop(lambda x, n: x < 10, lambda x, n: (2 * x, n + 1), (x, 0))


def test_while_loop_has_forward_mode_and_vmap():
    assert [y.tolist() for y in fl.vmap(doubled_past_ten)(XS)] == [[16, 16, 12], [4, 3, 2]]
    assert fl.jacfwd(lambda x: doubled_past_ten(x)[0])(fl.tensor(3.0)).item() == 4


@pytest.mark.parametrize("wrap", [lambda f: f, fl.jit])
def test_reverse_mode_through_while_loop_names_scan(wrap):
    with pytest.raises(fl.TransformError, match="scan"):
        fl.grad(wrap(lambda x: doubled_past_ten(x)[0]))(fl.tensor(3.0))


def test_checkpoint_recomputes_with_the_same_draws():
    f = lambda x: (x * fl.rand(3)).tanh().exp().sum()
    with fl.rng(0):
        want = fl.grad(f)(XS)
    with fl.rng(0):
        assert_close(fl.grad(fl.checkpoint(f))(XS), want)
    g = lambda x: x.tanh().exp().sum()
    barriers = lambda g: (
        fl.jit(fl.value_and_grad(g)).lower(XS).as_text().count("optimization_barrier")
    )
    assert barriers(g) < barriers(fl.checkpoint(g))


@pytest.mark.parametrize(
    "loop",
    [
        lambda: fl.jit(lambda: fl.rand(1))(),
        lambda: fl.jit(fl.grad(lambda x: x * fl.rand(())))(1.0),
        lambda: fl.scan(lambda c, x: (c, fl.rand(1)), 0, XS),
        lambda: fl.while_loop(lambda x: x < 1, lambda x: (x + fl.rand(()),), (0.0,)),
    ],
)
def test_a_draw_that_would_freeze_raises(loop):
    with fl.rng(0), pytest.raises(fl.RandomnessError, match="outside"):
        loop()


BAD_READS = {
    "jit": lambda read: fl.jit(lambda i: read(i).sum()),
    "vmap": lambda read: lambda i: fl.vmap(read)(i).sum(),
    "scan": lambda read: lambda i: fl.scan(lambda c, j: (c + read(j), None), 0.0, i)[0],
    "grad": lambda read: fl.jit(lambda i: fl.grad(lambda w: (w * w * read(i)).sum())(0.5)),
}


@pytest.mark.parametrize("name", BAD_READS)
def test_checked_turns_nan_back_into_the_eager_error(name):
    f = BAD_READS[name](lambda i: XS[i])
    assert np.isnan(f(fl.tensor([0, 7])).item())
    assert fl.checked(f)(fl.tensor([0, 2])).item() == 4
    with pytest.raises(fl.OutOfRangeError) as eager:
        XS[fl.tensor([0, 7])]
    with pytest.raises(fl.OutOfRangeError) as deferred:
        fl.checked(f)(fl.tensor([0, 7]))
    assert str(deferred.value) == str(eager.value)


def read_in_a_loop(w, indices):
    return fl.scan(lambda total, i: (total + w[i], None), 0.0, indices)[0]


@pytest.mark.default_flags
@pytest.mark.parametrize(
    "f",
    [
        read_in_a_loop,
        lambda w, indices: fl.checkpoint(read_in_a_loop)(w, indices),
        lambda w, indices: fl.vmap(lambda i: w[i], chunk_size=1)(indices).sum(),
        lambda w, indices: fl.cond(w[0] > 0, read_in_a_loop, lambda w, _: w[0], (w, indices)),
    ],
)
def test_checked_sees_inside_a_differentiated_loop(f):
    gradient = fl.checked(fl.jit(fl.grad(f)))
    assert gradient(XS, fl.tensor([0, 2])).tolist() == [1, 0, 1]
    with pytest.raises(fl.OutOfRangeError, match="7"):
        gradient(XS, fl.tensor([0, 7]))


@pytest.mark.default_flags
@pytest.mark.parametrize("wrap", [lambda f: f, fl.jit])
def test_checked_ignores_examples_whose_loop_has_ended(wrap):
    def total(start, end):
        step = lambda i, total: (i + 1, total + XS[i])
        return fl.while_loop(lambda i, _: i < end, step, (start, 0.0))[1]

    totals = fl.checked(wrap(fl.vmap(total)))
    assert totals(fl.tensor([0, 2, 9]), fl.tensor([3, 3, 0])).tolist() == [6, 3, 0]
    with pytest.raises(fl.OutOfRangeError, match="index 3"):
        totals(fl.tensor([0, 2, 9]), fl.tensor([3, 4, 0]))


@pytest.mark.default_flags
def test_checked_ignores_a_branch_that_an_example_does_not_take():
    read = fl.checked(fl.vmap(lambda i: fl.cond(i < 3, lambda: XS[i], lambda: XS[0] * 0)))
    assert read(fl.tensor([1, 7])).tolist() == [2, 0]
    with pytest.raises(fl.OutOfRangeError, match="-9"):
        read(fl.tensor([7, -9]))


def test_loops_run_in_python_when_jit_is_disabled():
    with jax.disable_jit():
        assert fl.scan(lambda c, x: (c + x.item(), None), 0.0, XS)[0].item() == 6
        assert fl.while_loop(lambda x: x.item() < 3, lambda x: x + 1, (0.0,))[0].item() == 3


def test_checked_works_inside_grad_and_itself():
    f = fl.checked(lambda x, i: fl.checked(fl.jit(lambda: x[i]))())
    assert fl.grad(f)(XS, fl.tensor(1)).tolist() == [0, 1, 0]
    with pytest.raises(fl.OutOfRangeError):
        fl.grad(f)(XS, fl.tensor(3))


@pytest.mark.parametrize(
    ("call", "mention"),
    [
        (lambda: fl.scan(lambda c, x: (c + x, x), 0, XS), r"new carry is float32.*init is int32"),
        (lambda: fl.scan(lambda c, x: (XS, x), 0.0, XS), r"\[3\], but init"),
        (lambda: fl.scan(lambda c, x: ((c, c), x), [0.0], XS), "structure"),
        (lambda: fl.scan(lambda c, x: c, 0.0, XS), "pair"),
        (lambda: fl.scan(lambda c, x: (c, x), 0.0, (XS, fl.ones(2))), "first dimensions"),
        (lambda: fl.cond(XS > 1, fl.exp, fl.exp, (XS,)), "one value"),
        (lambda: fl.cond(True, fl.exp, fl.exp, XS), "tuple"),
        (
            lambda: fl.jit(lambda p: fl.cond(p, fl.exp, fl.sum, (XS,)))(np.array(True)),
            "other branch",
        ),
        (lambda: fl.while_loop(lambda x: x < 1, lambda x: (x / 2,), (0,)), "body_fn"),
        (lambda: fl.jit(fl.checked(lambda i: XS[i]))(fl.tensor(1)), "outermost"),
        (
            lambda: fl.checked(fl.vmap(lambda x: jax.lax.while_loop(lambda y: y < 2, abs, x)))(
                XS.array + 5
            ),
            "fl.while_loop",
        ),
    ],
)
def test_mistakes(call, mention):
    with pytest.raises(fl.Error, match=mention):
        call()
