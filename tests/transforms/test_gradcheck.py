import jax
import jax.numpy as jnp
import numpy as np
import pytest

import functorch_lite as fl

X = fl.tensor([0.3, -1.2, 0.8])


def sine(first=1.0, second=1.0, size=1.0):
    """`size * sin`, with its first or its second derivative planted wrong by a factor."""
    sin = fl.define_op(lambda x: size * jnp.sin(x))
    cos = fl.define_op(lambda x: jnp.cos(x))
    sin.defvjp(lambda g, out, x: g * cos(x) * (first * size))
    cos.defvjp(lambda g, out, x: -g * sin(x) * (second / size))
    return sin


@pytest.mark.parametrize("size", [1.0, 1e-9, 1e9])
def test_catches_a_rule_a_thousandth_wrong_at_either_order(size):
    assert fl.gradcheck(sine(size=size), (X,), order=2) is True
    with pytest.raises(fl.GradcheckError, match=r"inputs\[0\], in reverse mode at order 1"):
        fl.gradcheck(sine(first=1.001, size=size), (X,))
    assert fl.gradcheck(sine(second=1.001, size=size), (X,))
    with pytest.raises(fl.GradcheckError, match="reverse over reverse mode at order 2"):
        fl.gradcheck(sine(second=1.001, size=size), (X,), order=2)
    assert not jax.config.jax_enable_x64


def test_names_the_input_and_the_mode():
    wrong = sine(first=1.001)
    with pytest.raises(fl.GradcheckError, match=r"inputs\[2\]\['b'\]"):
        fl.gradcheck(lambda a, n, p: a * n + wrong(p["b"]), (X, 3, {"b": X}))
    sin = sine()
    sin.defjvp(lambda t, out, x: 1.001 * t * jnp.cos(x.array))
    with pytest.raises(fl.GradcheckError, match="forward mode"):
        fl.gradcheck(sin, X)


def test_catches_one_wrong_element_of_a_large_input():
    factors = 1 + 0.001 * (np.arange(500) == 77)
    with pytest.raises(fl.GradcheckError):
        fl.gradcheck(sine(first=factors), (np.linspace(-1, 1, 500),))


def test_catches_an_unused_hidden_cotangent():
    @fl.define_op(hidden=1)
    def square_of_exp(x):
        return jnp.exp(2 * x), jnp.exp(x)

    square_of_exp.defvjp(lambda g, out, x: 2 * g[0] * out[1] * out[1])
    assert fl.gradcheck(square_of_exp, (X,))
    with pytest.raises(fl.GradcheckError, match="cotangent"):
        fl.gradcheck(square_of_exp, (X,), order=2)


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (fl.log, [1e-9, 1e9]),
        (lambda x: x * x * x, [0.0]),
        (lambda x: (x - x.mean()).sum(), [0.1, 0.7, 1.9]),
        (lambda x: fl.where(x > 0, x.exp(), -np.inf), [1.0, -1.0]),
        (lambda z: z * z.conj().exp(), [1 + 2j]),
    ],
)
def test_passes_right_derivatives_at_awkward_points(f, x):
    assert fl.gradcheck(f, (fl.tensor(x),))


@pytest.mark.parametrize(
    ("f", "x", "mention"),
    [
        (fl.sqrt, [-1.0], "NaN"),
        (fl.floor, [1.0], "noisy"),
        (fl.exp, [1], "no floating"),
        (lambda x: x > 0, [1.0], "no floating"),
    ],
)
def test_never_passes_without_checking(f, x, mention):
    with pytest.raises(fl.Error, match=mention):
        fl.gradcheck(f, (fl.tensor(x),))
