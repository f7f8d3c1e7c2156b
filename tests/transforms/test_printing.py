"""`fl.print` under each transform, and `scan` with no sequence."""

import jax
import pytest

import functorch_lite as fl

X = fl.tensor([1.0, 2.0])
WHOLE, EACH = ["tensor([1., 2.])"], ["tensor(1.)", "tensor(2.)"]


def f(x):
    fl.print("x", {"is": x}, sep=": ")
    return x.sin().sum()


def scanned(x):
    return fl.scan(lambda total, x: (total + f(x), None), 0.0, x)[0]


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        (f, WHOLE),
        (fl.jit(f), WHOLE),
        (fl.grad(f), WHOLE),
        (fl.jit(fl.hessian(f)), WHOLE),
        (fl.checkpoint(f), WHOLE),
        (fl.checked(fl.jit(f)), WHOLE),
        (fl.to_jax(f), WHOLE),
        (fl.capture(lambda x: fl.tag(f(x), "y"), "y"), WHOLE),
        (lambda x: fl.explain(f, x), WHOLE),
        (fl.jit(lambda x: fl.cond(x[0] > 0, f, lambda x: f(-x), (x,))), WHOLE),
        (lambda x: fl.while_loop(lambda x: x[0] < 2, lambda x: (x + f(x),), (x,)), WHOLE),
        (fl.vmap(f), EACH),
        (fl.jit(fl.vmap(fl.grad(f))), EACH),
        (fl.grad(scanned), EACH),
    ],
)
def test_print(call, shown, capsys):
    for _ in range(2):
        call(X)
        jax.effects_barrier()
        assert capsys.readouterr().out.splitlines() == [f"x: {{'is': {text}}}" for text in shown]


def test_text_alone_is_printed_at_each_step(capsys):
    fl.scan(lambda x, _: (x, fl.print("step", 1, end=" ")), 0.0, length=2)
    jax.effects_barrier()
    assert capsys.readouterr().out == "step 1 step 1 "


def test_the_length_of_a_scan():
    def power(x, length=3):
        return fl.scan(lambda y, nothing: (y * x, nothing), fl.ones(()), length=length)[0]

    assert fl.vmap(fl.grad(power))(X).tolist() == [3, 12]
    assert power(X[1], 0) == 1
    assert fl.record(power, X[1]).run().output == 8
    assert fl.explain(power, X[1]).ok
    assert fl.scan(lambda c, x: (c + x, None), 0.0, X, length=2)[0] == 3
    with pytest.raises(fl.ShapeError, match="length is 3"):
        fl.scan(lambda c, x: (c, None), 0.0, X, length=3)
    with pytest.raises(fl.ShapeError, match="length=steps"):
        power(X[0], None)
    for length in (-1, 2.0, fl.tensor(2)):
        with pytest.raises(fl.ArgumentError, match="length must be an int"):
            power(X[0], length)
