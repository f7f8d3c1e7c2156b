"""Small problems, and their curvature matrices built whole."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

import functorch_lite as fl
import functorch_lite.nn.functional as F


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 0.7, shape)


def draw(**shapes):
    return {name: fl.tensor(normal(*s, seed=i + 10)) for i, (name, s) in enumerate(shapes.items())}


def labels(classes, *shape):
    return np.random.default_rng(1).integers(classes, size=shape)


def call(model, x):
    return model(x)


def mlp(p, x):
    return F.linear(F.linear(x, p["w"], p["b"]).tanh(), p["v"])


def mlp_problem(sizes=(4, 2)):
    x, y, ends = normal(sum(sizes), 3), labels(3, sum(sizes)), np.cumsum(sizes)[:-1]
    batches = list(zip(np.split(x, ends), np.split(y, ends)))
    return mlp, F.cross_entropy, draw(w=(4, 3), b=(4,), v=(3, 4)), batches


def flat(tree, leading=()):
    leaves = [np.asarray(x).reshape(*leading, -1) for x in jax.tree.leaves(tree)]
    return np.concatenate(leaves, -1)


def whole(name, f, loss, params, batches):
    """By its definition, with all the examples in one batch."""
    x, y = (fl.tensor(np.concatenate(part)) for part in zip(*batches))
    vector, as_params = ravel_pytree(params)
    outputs = lambda vector: f(as_params(vector), x).array
    mean = lambda outputs, y=y: loss(fl.Tensor(outputs), y).array

    def build(vector):
        if name == "hessian":
            return jax.hessian(lambda vector: mean(outputs(vector)))(vector)
        if name == "empirical_fisher":
            each = lambda v: jax.vmap(lambda out, y: mean(out[None], y[None]))(outputs(v), y)
            rows = jax.jacrev(each)(vector)
            return rows.T @ rows / len(rows)
        jacobian = jax.jacrev(outputs)(vector).reshape(-1, len(vector))
        middle = jax.hessian(mean)(outputs(vector)).reshape(len(jacobian), -1)
        return jacobian.T @ middle @ jacobian

    return np.asarray(jax.jit(build)(vector))


def diagonal_blocks(matrix, params):
    """The matrix with zeros between different leaves."""
    owner = flat([jnp.full(x.shape, i) for i, x in enumerate(jax.tree.leaves(params))])
    return matrix * (owner[:, None] == owner)
