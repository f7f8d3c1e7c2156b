"""Every ordered pair of transforms, against the same pair spelt in plain JAX."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import functorch_lite as fl
from tests.oracle import assert_close

X = np.array([0.3, -0.7], "float32")
V = jnp.array([1.0, 0.5])


def pullback(T, f, x):
    return T.vjp(f, x)[1](x)[0]


def while_once(f, x):
    return fl.while_loop(lambda y, done: ~done, lambda y, done: (f(y), ~done), (x, False))[0]


# Each turns a function from 2-vectors to 2-vectors into another. A second entry is JAX's spelling.
TRANSFORMS = {
    "grad": [lambda T, f, x: T.grad(lambda x: (f(x) * x).sum())(x)],
    "value_and_grad": [lambda T, f, x: T.value_and_grad(lambda x: f(x).sum())(x)[1]],
    "vjp": [pullback],
    "jvp": [lambda T, f, x: T.jvp(f, (x,), (x,))[1]],
    "linearize": [lambda T, f, x: T.linearize(f, x)[1](x)],
    "jacrev": [lambda T, f, x: T.jacrev(f)(x) @ V],
    "jacfwd": [lambda T, f, x: T.jacfwd(f)(x) @ V],
    "hessian": [lambda T, f, x: T.hessian(lambda x: f(x).sum())(x) @ V],
    "hvp": [
        lambda T, f, x: T.hvp(lambda x: f(x).sum(), (x,), (x,))[0],
        lambda T, f, x: T.hessian(lambda x: f(x).sum())(x) @ x,
    ],
    "vmap": [lambda T, f, x: T.vmap(f)(x * V[:, None]).sum(0)],
    "jit": [lambda T, f, x: T.jit(f)(x)],
    "checkpoint": [lambda T, f, x: T.checkpoint(f)(x)],
    "scan": [
        lambda T, f, x: T.scan(lambda c, v: (f(c) * v, None), x, V)[0],
        lambda T, f, x: f(f(x) * V[0]) * V[1],
    ],
    "cond": [lambda T, f, x: T.cond(x.sum() < 9, f, fl.neg, (x,)), lambda T, f, x: f(x)],
    "while_loop": [lambda T, f, x: while_once(f, x), lambda T, f, x: f(x)],
}
REVERSE = {"grad", "value_and_grad", "vjp", "jacrev", "hessian", "hvp"}
QUICK = {"grad", "jvp", "vmap", "scan"}


def pairs():
    for pair in itertools.product(TRANSFORMS, repeat=2):
        is_quick = pair[0] in QUICK or pair[1] == "grad"
        yield pytest.param(*pair, marks=[] if is_quick else [pytest.mark.exhaustive])


@pytest.mark.parametrize(("outer", "inner"), list(pairs()))
def test_pair(outer, inner):
    def composed(T, tanh, spelling):
        def curved(z):
            return tanh(z * z.sum() / 2)  # gentle, so that a second pass does not saturate

        first, second = TRANSFORMS[inner][spelling], TRANSFORMS[outer][spelling]
        return lambda x: second(T, lambda y: first(T, curved, y), x)

    ours = fl.jit(composed(fl, fl.tanh, 0))
    if outer in REVERSE and inner == "while_loop":
        with pytest.raises(fl.TransformError, match="scan"):
            ours(X)
    else:
        assert_close(ours(X), jax.jit(composed(jax, jnp.tanh, -1))(X))
