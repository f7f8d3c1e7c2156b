"""Compare `fl.from_torch` with PyTorch on tiny, random models of transformers' architectures.

    python -m tools.architectures             # all that AutoModel knows, which takes hours
    python -m tools.architectures bert t5     # these
    python -m tools.architectures --every 10  # each tenth, in alphabetical order

Outputs and gradients are compared under `jit`, at two input shapes. It fails if any is wrong.
"""

import argparse
import collections
import contextlib
import inspect
import sys
import warnings
from typing import Any

import jax
import numpy as np
import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES

import functorch_lite as fl

TOLERANCE = 1e-3
LARGEST = 5_000_000  # parameters
_SIZES = {
    32: "hidden_size d_model n_embd dim emb_dim embed_dim embedding_size word_embed_proj_dim "
    "intermediate_size d_ff ffn_dim encoder_ffn_dim decoder_ffn_dim hidden_dim d_inner "
    "moe_intermediate_size shared_expert_intermediate_size pooler_hidden_size image_size",
    2: "num_hidden_layers num_layers n_layer n_layers encoder_layers decoder_layers "
    "num_decoder_layers num_attention_heads n_head n_heads num_heads num_key_value_heads "
    "encoder_attention_heads decoder_attention_heads num_experts_per_tok",
    4: "num_experts num_local_experts n_routed_experts",
    8: "patch_size rotary_dim",
    16: "head_dim d_kv max_source_positions",
    99: "vocab_size",
}
SMALL = {name: size for size, names in _SIZES.items() for name in names.split()}


def tiny_config(kind: str, **changes: Any) -> Any:
    default = transformers.AutoConfig.for_model(kind)
    settings = default.to_dict()
    small = {k: x for k, x in SMALL.items() if type(settings.get(k)) is int}
    small |= {k: 1 for k, x in settings.items() if k.endswith("_token_id") and type(x) is int}
    if "hidden_sizes" in settings and "depths" in settings:
        stages = len(settings["depths"])
        small |= {"hidden_sizes": [16] * stages, "depths": [1] * stages}
        small.pop("patch_size", None)
    if "conv_dim" in settings:
        small["conv_dim"] = [16] * len(settings["conv_dim"])
    for name in ("layer_types", "mlp_layer_types"):
        if settings.get(name):
            small[name] = settings[name][-2:]
    return type(default)(**small | changes)


def tiny_model(kind: str, auto: Any = transformers.AutoModel, **changes: Any) -> Any:
    config = tiny_config(kind, **changes)
    with torch.device("meta"):
        if (count := auto.from_config(config).num_parameters()) > LARGEST:
            raise ValueError(f"it still has {count} parameters")
    torch.manual_seed(0)
    model = auto.from_config(config).float().eval()
    with torch.no_grad():  # zeros and ones would hide a mistake
        for weight in model.parameters():
            weight.add_(0.05 * torch.randn_like(weight))
    return model


def inputs_for(model: Any, batch: int, length: int) -> dict[str, Any]:
    config, name = model.config, model.main_input_name
    torch.manual_seed(length)
    if name == "input_ids":
        inputs = {name: torch.randint(3, 20, (batch, length))}
        if "attention_mask" in inspect.signature(model.forward).parameters:
            inputs["attention_mask"] = torch.ones(batch, length, dtype=torch.long)
            inputs["attention_mask"][0, -2:] = 0
    elif name == "pixel_values":
        inputs = {name: torch.randn(batch, getattr(config, "num_channels", 3), 32, 32)}
    elif name == "input_values":
        inputs = {name: torch.randn(batch, 200 * length)}
    else:
        inputs = {name: torch.randn(batch, config.num_mel_bins, 32)}
    if getattr(config, "is_encoder_decoder", False) and name != "pixel_values":
        inputs["decoder_input_ids"] = torch.randint(3, 20, (batch, length - 1))
    return inputs


def _floats(output: Any) -> dict[str, Any]:
    tensors = {k: x for k, x in output.items() if isinstance(x, torch.Tensor | fl.Tensor)}
    return {key: x for key, x in tensors.items() if x.is_floating_point()}


def _distance(ours: dict[str, Any], theirs: dict[str, Any]) -> float:
    """The relative norm of the difference, over all the tensors together."""
    assert {k: tuple(x.shape) for k, x in ours.items()} == {k: x.shape for k, x in theirs.items()}
    found = np.concatenate([np.asarray(ours[key].detach()).ravel() for key in theirs])
    wanted = np.concatenate([x.detach().numpy().ravel() for x in theirs.values()])
    return float(np.linalg.norm(found - wanted) / np.linalg.norm(wanted))


def reference(model: Any, inputs: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    """PyTorch's outputs, random cotangents for them, and its gradients."""
    outputs = _floats(model(**inputs))
    cotangents = {key: torch.randn_like(x) for key, x in outputs.items()}
    model.zero_grad()
    sum((x * cotangents[key]).sum() for key, x in outputs.items()).backward()
    weights = model.named_parameters()
    grads = {key: torch.zeros_like(x) if x.grad is None else x.grad for key, x in weights}
    if not all(x.isfinite().all() for x in (*outputs.values(), *grads.values())):
        raise ValueError("PyTorch's own results are not finite")
    return outputs, cotangents, grads


def error_of(converted: Any, inputs: dict[str, Any], expected: tuple[Any, ...]) -> float:
    """The larger of the errors in the outputs and in the gradients."""
    outputs, cotangents, grads = expected

    def loss(model: Any, inputs: dict[str, Any], cotangents: dict[str, Any]) -> Any:
        found = _floats(fl.nn.stateful_call(model, **inputs)[0])
        return sum((x * cotangents[key]).sum() for key, x in found.items()), found

    arrays = jax.tree.map(fl.tensor, (inputs, cotangents))
    ours, found = fl.jit(fl.grad(loss, has_aux=True))(converted, *arrays)
    errors = _distance(found, outputs), _distance(dict(ours.named_parameters()), grads)
    return float(np.max(errors))


def can_export(model: Any, inputs: dict[str, Any]) -> bool:
    model.config.use_cache = False
    with contextlib.suppress(Exception), contextlib.redirect_stderr(None):
        return bool(torch.export.export(model, (), inputs))
    return False


def verdict(kind: str) -> tuple[str, str]:
    def summary(error: Exception) -> str:
        return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"

    try:
        model = tiny_model(kind)
        batches = [inputs_for(model, 2, 8), inputs_for(model, 3, 5)]
        expected = [reference(model, inputs) for inputs in batches]
    except Exception as error:
        return "not built", summary(error)
    try:
        converted = fl.from_torch(model)
        worst = np.max([error_of(converted, *pair) for pair in zip(batches, expected)])
    except Exception as error:
        return "raises" if can_export(model, batches[0]) else "raises, as export does", summary(
            error
        )
    return "matches" if worst <= TOLERANCE else "WRONG", f"{worst:.1e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help="model types, such as bert")
    parser.add_argument("--every", type=int, default=1, help="take only each nth")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    counts: collections.Counter[str] = collections.Counter()
    for kind in (options.kinds or sorted(MODEL_MAPPING_NAMES))[:: options.every]:
        result, details = verdict(kind)
        counts[result] += 1
        print(f"{kind}: {result} ({details})", flush=True)
        jax.clear_caches()
    print(dict(counts))
    sys.exit(bool(counts["WRONG"]))


if __name__ == "__main__":
    main()
