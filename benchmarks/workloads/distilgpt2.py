"""A training step of `examples/gpt2.py` with distilgpt2's weights, up to the gradients."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
from benchmarks.workloads import _images
from benchmarks.workloads._images import Params
from examples import gpt2

NAME = "distilbert/distilgpt2"
BATCH, LENGTH, HEADS, BLOCKS = 2, 128, 12, 6


def make_inputs(rng: np.random.Generator) -> tuple[Any, ...]:
    params = {name: value.numpy() for name, value in gpt2.from_pretrained(NAME).named_parameters()}
    return params, rng.integers(len(params["transformer.wte.weight"]), size=(BATCH, LENGTH + 1))


def fl_step(params: Params, tokens: Any) -> Params:
    model = gpt2.skeleton(NAME).with_state_dict(params)
    return dict(fl.grad(gpt2.loss)(model, tokens).named_parameters())


def jax_loss(params: Params, tokens: jax.Array) -> jax.Array:
    params = {name.removeprefix("transformer."): value for name, value in params.items()}

    def norm(name: str, x: jax.Array) -> jax.Array:
        standard = (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
        return standard * params[f"{name}.weight"] + params[f"{name}.bias"]

    def project(name: str, x: jax.Array) -> jax.Array:
        return x @ params[f"{name}.weight"] + params[f"{name}.bias"]

    x = params["wte.weight"][tokens[:, :-1]] + params["wpe.weight"][:LENGTH]
    for block in (f"h.{i}" for i in range(BLOCKS)):
        qkv = project(f"{block}.attn.c_attn", norm(f"{block}.ln_1", x))
        heads = (part.reshape(BATCH, LENGTH, HEADS, -1) for part in jnp.split(qkv, 3, -1))
        mixed = jax.nn.dot_product_attention(*heads, is_causal=True)
        x = x + project(f"{block}.attn.c_proj", mixed.reshape(x.shape))
        hidden = jax.nn.gelu(project(f"{block}.mlp.c_fc", norm(f"{block}.ln_2", x)))
        x = x + project(f"{block}.mlp.c_proj", hidden)
    logits = norm("ln_f", x).reshape(BATCH * LENGTH, -1) @ params["wte.weight"].T
    return _images.jax_cross_entropy(logits, tokens[:, 1:].ravel())


jax_step = jax.grad(jax_loss)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch
    import transformers

    with torch.device("meta"):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config.from_pretrained(NAME)).eval()

    def loss(params: Params, tokens: Any) -> Any:
        output = torch.func.functional_call(model, params, tokens[:, :-1], {"use_cache": False})
        return torch.nn.functional.cross_entropy(output.logits.flatten(0, 1), tokens[:, 1:].ravel())

    return _images.torch_gradient(optimise(loss))
