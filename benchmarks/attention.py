"""Time attention's gradient against the plain formulation, shape by shape.

The switch in `_kernels/attention/blocked.py` is set so that no row is much below 1x.
Where it picks the plain formulation, both sides run the same program.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

import functorch_lite.nn.functional as F
from benchmarks._compare import chosen_rows, random_arrays, tuned_against_plain


class Layer(NamedTuple):
    batch: int
    heads: int
    queries: int
    keys: int
    features: int = 64
    causal: bool = False
    padded: bool = False
    key_heads: int | None = None


LAYERS = {
    "gpt": Layer(2, 4, 768, 768, causal=True),
    "odd length": Layer(3, 5, 501, 501, 32, causal=True),
    "one long head": Layer(1, 1, 4001, 4001, causal=True),
    "grouped heads": Layer(1, 8, 1024, 1024, causal=True, key_heads=2),
    "padded": Layer(4, 4, 512, 512, padded=True),
    "wide heads": Layer(2, 4, 600, 600, 128),
    "edge: causal": Layer(1, 3, 640, 640, causal=True),
    "edge: causal, one head": Layer(1, 1, 1024, 1024, causal=True),
    "edge: causal, wide": Layer(4, 4, 512, 512, 128, causal=True),
    "edge: full": Layer(32, 4, 256, 256),
    "edge: full, one head": Layer(1, 1, 2048, 2048),
    "edge: vision": Layer(19, 12, 197, 197),
    "edge: short": Layer(64, 8, 128, 128, 32, causal=True),
    "edge: shortest": Layer(256, 8, 64, 64, 32),
    "edge: few keys": Layer(4, 8, 4096, 77),
    "edge: few queries": Layer(4, 8, 64, 4096),
}


def gradient(layer: Layer, query: jax.Array, key: jax.Array, value: jax.Array) -> object:
    lengths = jnp.linspace(layer.keys // 2, layer.keys, layer.batch).reshape(-1, 1, 1, 1)
    mask = jnp.arange(layer.keys) < lengths if layer.padded else None
    options = {"attn_mask": mask, "is_causal": layer.causal, "enable_gqa": True}
    out, pullback = jax.vjp(partial(F.scaled_dot_product_attention, **options), query, key, value)
    return pullback(out)


def operands(layer: Layer) -> list[jax.Array]:
    keys = layer.batch, layer.key_heads or layer.heads, layer.keys, layer.features
    return random_arrays((layer.batch, layer.heads, layer.queries, layer.features), keys, keys)


def main() -> None:
    for label, layer in chosen_rows(LAYERS, __doc__):
        tuned_against_plain(label, partial(gradient, layer), *operands(layer))


if __name__ == "__main__":
    main()
