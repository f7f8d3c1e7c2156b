"""The manual's page tests Linen and Equinox. NNX imports JAX's internals, so it lags new JAX."""

import jax
import jax.numpy as jnp
import optax
import pytest

import functorch_lite.nn.functional as F

nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)


def test_an_nnx_module_trains_with_these_ops():
    images, labels = jax.random.normal(jax.random.key(0), (8, 1, 6, 6)), jnp.arange(8) % 3

    class Net(nnx.Module):
        def __init__(self, rngs):
            self.filters = nnx.Param(jax.random.normal(rngs.params(), (4, 1, 3, 3)))
            self.head = nnx.Linear(4, 3, rngs=rngs)

        def loss(self):
            features = F.gelu(F.conv2d(images, self.filters[...])).mean((2, 3))
            return F.cross_entropy(self.head(features), labels)

    model = Net(nnx.Rngs(0))
    before, grads = nnx.jit(nnx.value_and_grad(Net.loss))(model)
    assert grads.filters[...].any()
    nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param).update(model, grads)
    assert model.loss() < before
