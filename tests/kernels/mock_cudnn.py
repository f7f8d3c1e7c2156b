"""Attention's cuDNN kernel on a machine with no GPU. As a script, it checks four CPU devices.

`pretend` replaces the probe for a GPU and JAX's check of cuDNN's version, which is enough to lower
for CUDA. `emulate` also lets a CPU run JAX's two cuDNN primitives, so that everything around them
is checked by value.
"""

import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax._src.cudnn import fused_attention_stablehlo as fused
from jax.interpreters import mlir

import functorch_lite.nn.functional as F
from functorch_lite._kernels.attention import cudnn
from functorch_lite._ops.neural import attention


def pretend(monkeypatch):
    monkeypatch.setattr(cudnn, "_has_recent_gpu", lambda: True)
    monkeypatch.setattr(fused, "check_cudnn_version", lambda: 91000)


def _scores(query, key, bias, lengths, *, scale, mask_type, **_):
    scores = jnp.einsum("btnh,bsnh->bnts", query.astype("float32"), key.astype("float32")) * scale
    scores += bias.astype("float32") if bias.size else 0
    if "CAUSAL" in mask_type.name:
        scores = jnp.where(jnp.tri(*scores.shape[-2:], dtype=bool), scores, -jnp.inf)
    if "PADDING" in mask_type.name:
        scores = jnp.where(
            jnp.arange(key.shape[1]) < lengths[:, None, None, None], scores, -jnp.inf
        )
    return scores


def _forward(query, key, value, bias, _, lengths, *unused, **options):
    scores = _scores(query, key, bias, lengths, **options)
    out = jnp.einsum("bnts,bsnh->btnh", jax.nn.softmax(scores), value.astype("float32"))
    return out.astype(value.dtype), jax.nn.logsumexp(scores, -1)


def _backward(query, key, value, bias, _, lengths, *rest, **options):
    """Reads the saved statistics and output, and leaves NaN in the padding's gradient."""
    log_totals, out, g, q, k, v = (x.astype("float32") for x in (*rest[-3:], query, key, value))
    scores = _scores(q, k, bias, lengths, **options)
    probs = jnp.exp(scores - log_totals.reshape(*scores.shape[:-1], 1))
    offset = jnp.einsum("btnh,btnh->bnt", g, out)[..., None]
    slopes = probs * (jnp.einsum("btnh,bsnh->bnts", g, v) - offset) * options["scale"]
    written = jnp.arange(k.shape[1]) < lengths[:, None] if lengths.size else jnp.ones((1, 1), bool)
    by_key = (jnp.einsum("bnts,btnh->bsnh", *pair) for pair in [(slopes, q), (probs, g)])
    grads = [jnp.einsum("bnts,bsnh->btnh", slopes, k)]
    grads += [jnp.where(written[..., None, None], grad, jnp.nan) for grad in by_key]
    return [x.astype(value.dtype) for x in grads] + [bias] * bool(bias.size)


def emulate():
    mlir.register_lowering(fused._dot_product_attention_fwd_p, mlir.lower_fun(_forward), "cpu")
    mlir.register_lowering(fused._dot_product_attention_bwd_p, mlir.lower_fun(_backward), "cpu")


def draw(*shapes):
    rng = np.random.default_rng(0)
    return [jnp.asarray(rng.normal(size=shape), "bfloat16") for shape in shapes]


def value_and_gradients(query, key, value, g, mask=None, **options):
    attend = partial(F.scaled_dot_product_attention, attn_mask=mask, **options)
    out, pullback = jax.vjp(attend, query, key, value)
    return out, *pullback(g)


def assert_matches_float32(got, query, key, value, g, mask=None, **options):
    single = [np.asarray(x, "float32") for x in (query, key, value, g)]
    mask = None if mask is None else np.asarray(mask)
    want = jax.jit(partial(value_and_gradients, **options))(*single, mask)
    for ours, exact in zip(got, want, strict=True):
        np.testing.assert_allclose(np.float32(ours), exact, atol=0.02 * np.abs(exact).max())


def check_four_devices():
    # Over several devices a CPU has no kernel of its own, so these are the ones that it takes.
    attention._attend.defkernel("cpu", sharded=True)(attention._attend_on_cuda)
    attention._attend_backward.defkernel("cpu", sharded=True)(attention._attend_backward_on_cuda)
    auto, explicit = (
        jax.make_mesh((2, 2), ("data", "model"), (kind, kind))
        for kind in (jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit)
    )
    operands = draw((4, 2, 6, 8), (4, 2, 10, 8), (4, 2, 10, 8), (4, 2, 6, 8))
    padding = np.random.default_rng(0).random((4, 1, 1, 10)) < 0.6
    heads, examples, lengths = jax.P("data", "model"), jax.P("data"), jax.P("data", None, "model")

    def check(function, mesh, spec, mask, mask_spec, *, fused=True, stays=True):
        args = [jax.device_put(x, jax.NamedSharding(mesh, spec)) for x in operands]
        args.append(
            None if mask is None else jax.device_put(mask, jax.NamedSharding(mesh, mask_spec))
        )
        traced = jax.jit(function).trace(*args)
        text = traced.lower(lowering_platforms=("cuda",)).as_text()
        assert bool(re.search(r"x6x10xf32", text)) != fused, (mesh, spec)
        program = traced.lower().compile()
        moves = re.search("all-gather|all-to-all|collective-permute", program.as_text())
        assert not (stays and moves), (mesh, spec, moves)
        assert_matches_float32(program(*args), *operands, mask)

    check(value_and_gradients, auto, heads, padding, examples)
    check(value_and_gradients, auto, examples, draw((1, 2, 6, 10))[0], jax.P())
    check(value_and_gradients, auto, lengths, None, None, stays=False)
    check(value_and_gradients, auto, jax.P("model", "data"), padding, jax.P(), stays=False)
    check(value_and_gradients, explicit, heads, padding, examples)
    manual = partial(jax.shard_map, value_and_gradients, mesh=auto)
    each = manual(in_specs=(*[heads] * 4, examples), out_specs=heads)
    check(each, auto, heads, padding, examples)
    partly = manual(in_specs=examples, out_specs=examples, axis_names={"data"})
    check(partly, auto, heads, padding, examples, fused=False)


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 4)
    pretend(pytest.MonkeyPatch())
    emulate()
    check_four_devices()
