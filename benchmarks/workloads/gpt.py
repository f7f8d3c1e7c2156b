"""The gradient of a small GPT: embeddings, three causal pre-norm blocks and cross entropy."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
from benchmarks.workloads import _dense, _images
from benchmarks.workloads._dense import jax_linear, linear, linear_params
from benchmarks.workloads._images import Params

to_jax_layout = _dense.to_jax_layout
from_jax_layout = _dense.transpose_weights

BATCH, LENGTH, WIDTH, HEADS, BLOCKS, VOCABULARY = 2, 768, 256, 4, 3, 1000


def _norm_params(rng: np.random.Generator, name: str) -> Params:
    return {
        f"{name}.scale": _images.random_vector(rng, WIDTH, mean=1.0),
        f"{name}.shift": _images.random_vector(rng, WIDTH),
    }


def make_inputs(rng: np.random.Generator) -> tuple[Any, ...]:
    params = {
        "tokens": rng.standard_normal((VOCABULARY, WIDTH), np.float32),
        "positions": rng.standard_normal((LENGTH, WIDTH), np.float32),
        **_norm_params(rng, "norm"),
        **linear_params(rng, "head", WIDTH, VOCABULARY),
    }
    for block in range(BLOCKS):
        params |= _norm_params(rng, f"{block}.norm1") | _norm_params(rng, f"{block}.norm2")
        params |= linear_params(rng, f"{block}.qkv", WIDTH, 3 * WIDTH)
        params |= linear_params(rng, f"{block}.mix", WIDTH, WIDTH)
        params |= linear_params(rng, f"{block}.up", WIDTH, 4 * WIDTH)
        params |= linear_params(rng, f"{block}.down", 4 * WIDTH, WIDTH)
    text = rng.integers(VOCABULARY, size=(BATCH, LENGTH + 1))
    return params, text[:, :-1].copy(), text[:, 1:].copy()


def loss(F: ModuleType, params: Params, tokens: Any, targets: Any) -> Any:
    def norm(name: str, x: Any) -> Any:
        return F.layer_norm(x, (WIDTH,), params[f"{name}.scale"], params[f"{name}.shift"])

    x = F.embedding(tokens, params["tokens"]) + params["positions"]
    for block in range(BLOCKS):
        qkv = linear(F, params, f"{block}.qkv", norm(f"{block}.norm1", x))
        heads = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in qkv.chunk(3, -1))
        mixed = F.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + linear(F, params, f"{block}.mix", mixed.transpose(1, 2).flatten(2))
        hidden = F.gelu(linear(F, params, f"{block}.up", norm(f"{block}.norm2", x)))
        x = x + linear(F, params, f"{block}.down", hidden)
    logits = linear(F, params, "head", norm("norm", x))
    return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


def jax_loss(params: Params, tokens: jax.Array, targets: jax.Array) -> jax.Array:
    def norm(name: str, x: jax.Array) -> jax.Array:
        standard = (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
        return standard * params[f"{name}.scale"] + params[f"{name}.shift"]

    x = params["tokens"][tokens] + params["positions"]
    for block in range(BLOCKS):
        qkv = jax_linear(params, f"{block}.qkv", norm(f"{block}.norm1", x))
        heads = (part.reshape(*tokens.shape, HEADS, -1) for part in jnp.split(qkv, 3, -1))
        mixed = jax.nn.dot_product_attention(*heads, is_causal=True)
        x = x + jax_linear(params, f"{block}.mix", mixed.reshape(x.shape))
        hidden = jax_linear(params, f"{block}.up", norm(f"{block}.norm2", x))
        x = x + jax_linear(params, f"{block}.down", jax.nn.gelu(hidden, approximate=False))
    logits = jax_linear(params, "head", norm("norm", x))
    return _images.jax_cross_entropy(logits.reshape(-1, VOCABULARY), targets.ravel())


def fl_step(params: Params, tokens: Any, targets: Any) -> Params:
    return fl.grad(partial(loss, fl.nn.functional))(params, tokens, targets)


jax_step = jax.grad(jax_loss)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    return _images.torch_gradient(optimise(partial(loss, torch.nn.functional)))
