"""The gradient of a small GPT: embeddings, three causal pre-norm blocks and cross entropy."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
from benchmarks.peak import multiply_adds_in
from benchmarks.workloads import _dense, _images
from benchmarks.workloads._dense import jax_linear, linear, linear_params
from benchmarks.workloads._images import Params
from benchmarks.workloads._sizes import Size, standard

to_jax_layout = _dense.to_jax_layout
from_jax_layout = _dense.transpose_weights

BATCH, LENGTH, WIDTH, HEAD_SIZE, BLOCKS, VOCABULARY = 2, 768, 256, 64, 3, 1000


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    """The positions' embedding is [length, heads, head size], which tells the steps the heads."""
    batch, length = size("batch", BATCH), size("length", LENGTH)
    head_size, vocabulary = size("head size", HEAD_SIZE), size("vocabulary", VOCABULARY)
    width = size("width", WIDTH, multiple_of=head_size)

    def norm_params(name: str) -> Params:
        return {
            f"{name}.scale": _images.random_vector(rng, width, mean=1.0),
            f"{name}.shift": _images.random_vector(rng, width),
        }

    params = {
        "tokens": rng.standard_normal((vocabulary, width), np.float32),
        "positions": rng.standard_normal((length, width // head_size, head_size), np.float32),
        **norm_params("norm"),
        **linear_params(rng, "head", width, vocabulary),
    }
    for block in range(BLOCKS):
        params |= norm_params(f"{block}.norm1") | norm_params(f"{block}.norm2")
        params |= linear_params(rng, f"{block}.qkv", width, 3 * width)
        params |= linear_params(rng, f"{block}.mix", width, width)
        params |= linear_params(rng, f"{block}.up", width, 4 * width)
        params |= linear_params(rng, f"{block}.down", 4 * width, width)
    text = rng.integers(vocabulary, size=(batch, length + 1))
    return params, text[:, :-1].copy(), text[:, 1:].copy()


def loss(F: ModuleType, params: Params, tokens: Any, targets: Any) -> Any:
    def norm(name: str, x: Any) -> Any:
        return F.layer_norm(x, x.shape[-1:], params[f"{name}.scale"], params[f"{name}.shift"])

    split = params["positions"].shape[1:]
    x = F.embedding(tokens, params["tokens"]) + params["positions"].flatten(1)
    for block in range(BLOCKS):
        qkv = linear(F, params, f"{block}.qkv", norm(f"{block}.norm1", x))
        heads = (part.unflatten(-1, split).transpose(1, 2) for part in qkv.chunk(3, -1))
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

    length, *split = params["positions"].shape
    x = params["tokens"][tokens] + params["positions"].reshape(length, -1)
    for block in range(BLOCKS):
        qkv = jax_linear(params, f"{block}.qkv", norm(f"{block}.norm1", x))
        heads = (part.reshape(*tokens.shape, *split) for part in jnp.split(qkv, 3, -1))
        mixed = jax.nn.dot_product_attention(*heads, is_causal=True)
        x = x + jax_linear(params, f"{block}.mix", mixed.reshape(x.shape))
        hidden = jax_linear(params, f"{block}.up", norm(f"{block}.norm2", x))
        x = x + jax_linear(params, f"{block}.down", jax.nn.gelu(hidden, approximate=False))
    logits = jax_linear(params, "head", norm("norm", x))
    return _images.jax_cross_entropy(logits.reshape(targets.size, -1), targets.ravel())


def fl_step(params: Params, tokens: Any, targets: Any) -> Params:
    return fl.grad(partial(loss, fl.nn.functional))(params, tokens, targets)


jax_step = jax.grad(jax_loss)


def multiply_adds(params: Params, tokens: Any, targets: Any) -> int:
    """The masked scores do not count, in any of the six products of a block's attention."""
    (batch, length), width = tokens.shape, params["tokens"].shape[1]
    masked = batch * length * (length - 1) // 2
    return multiply_adds_in(jax_step, params, tokens, targets) - 6 * BLOCKS * masked * width


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    return _images.torch_gradient(optimise(partial(loss, torch.nn.functional)))
