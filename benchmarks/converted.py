"""Time BERT and ViT from `fl.from_torch` against PyTorch, and `clipped_grad` against Opacus.

The models have the sizes of bert-base-uncased and vit-base-patch16-224, with random weights.
The clipping table needs `pip install --no-deps opacus`.
"""

import copy
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import jax
import numpy as np
import torch
import transformers

import functorch_lite as fl
import functorch_lite.nn.functional as F
from benchmarks._compare import chosen_rows, compile_for
from benchmarks.race import check_agreement, time_interleaved
from benchmarks.report import markdown_table
from functorch_lite import Tensor

ROUNDS, MAX_NORM = 5, 1.0
Batch = dict[str, Any]
Runs = dict[str, Callable[[], list[Any]]]  # each gives gradients, in the order of the parameters


def bert(count: int, length: int, is_padded: bool = True, **sizes: int) -> tuple[Any, Batch]:
    model = transformers.BertForSequenceClassification(transformers.BertConfig(**sizes))
    ids = torch.randint(1, model.config.vocab_size, (count, length))
    batch = {"input_ids": ids, "labels": torch.randint(2, (count,))}
    if is_padded:
        lengths = torch.linspace(length / 2, length, count)
        batch["attention_mask"] = (torch.arange(length) < lengths[:, None]).long()
    return model.eval(), batch


def vit(count: int, **sizes: int) -> tuple[Any, Batch]:
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**sizes))
    images = torch.randn(count, 3, model.config.image_size, model.config.image_size)
    return model.eval(), {"pixel_values": images, "labels": torch.randint(2, (count,))}


def own_loss(model: Any, batch: Batch) -> Any:
    return model(**batch).loss


def example_loss(model: Any, example: Batch) -> Any:
    return own_loss(model, {name: x[None] for name, x in example.items()})


# The same models written here. They read a converted model's weights, and never call it.


def linear(layer: Any, x: Tensor) -> Tensor:
    return F.linear(x, layer.weight, layer.bias)


def norm(layer: Any, x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], layer.weight, layer.bias, layer.eps)


def attend(projections: list[Any], heads: int, x: Tensor, **options: Any) -> Tensor:
    qkv = (linear(each, x).unflatten(-1, (heads, -1)).transpose(1, 2) for each in projections)
    return F.scaled_dot_product_attention(*qkv, **options).transpose(1, 2).flatten(2)


def bert_written_here(model: Any, batch: Batch) -> Tensor:
    rate = model.dropout.p * model.training
    tables, ids = model.bert.embeddings, batch["input_ids"]
    options = {"attn_mask": batch["attention_mask"].bool()[:, None, None], "dropout_p": rate}

    def added(output: Any, hidden: Tensor, x: Tensor) -> Tensor:
        return norm(output.LayerNorm, F.dropout(linear(output.dense, hidden), rate) + x)

    x = F.embedding(ids, tables.word_embeddings.weight) + tables.token_type_embeddings.weight[0]
    x = x + tables.position_embeddings.weight[: ids.shape[1]]
    x = F.dropout(norm(tables.LayerNorm, x), rate)
    for layer in model.bert.encoder.layer:
        own = layer.attention.self
        mixed = attend([own.query, own.key, own.value], own.num_attention_heads, x, **options)
        x = added(layer.attention.output, mixed, x)
        x = added(layer.output, F.gelu(linear(layer.intermediate.dense, x)), x)
    pooled = F.dropout(linear(model.bert.pooler.dense, x[:, 0]).tanh(), rate)
    return F.cross_entropy(linear(model.classifier, pooled), batch["labels"])


def vit_written_here(model: Any, batch: Batch) -> Tensor:
    tables = model.vit.embeddings
    patch = tables.patch_embeddings.projection
    x = F.conv2d(batch["pixel_values"], patch.weight, patch.bias, patch.stride).flatten(2).mT
    x = fl.cat([tables.cls_token.expand(len(x), -1, -1), x], 1) + tables.position_embeddings
    for layer in model.vit.layers:
        own, hidden = layer.attention, norm(layer.layernorm_before, x)
        mixed = attend([own.q_proj, own.k_proj, own.v_proj], own.num_attention_heads, hidden)
        x = x + linear(own.o_proj, mixed)
        hidden = linear(layer.mlp.fc1, norm(layer.layernorm_after, x))
        x = x + linear(layer.mlp.fc2, F.gelu(hidden))
    logits = linear(model.classifier, norm(model.vit.layernorm, x)[:, 0])
    return F.cross_entropy(logits, batch["labels"])


# The contestants


def compiled(gradients: Mapping[str, Callable[..., Any]], theirs: Any, batch: Batch) -> Runs:
    arguments = fl.from_torch(theirs), jax.tree.map(fl.tensor, batch), fl.tensor(0)

    def step(gradient: Callable[..., Any], model: Any, batch: Batch, seed: Tensor) -> list[Any]:
        with fl.rng(seed):
            return [x.array for x in gradient(model, batch).parameters()]

    def ready(gradient: Callable[..., Any]) -> Callable[[], list[Any]]:
        program = compile_for(partial(step, gradient), *arguments)
        return lambda: jax.block_until_ready(program(*arguments))

    return {name: ready(gradient) for name, gradient in gradients.items()}


def training_runs(theirs: Any, batch: Batch) -> Runs:
    written = bert_written_here if "input_ids" in batch else vit_written_here
    gradients = {"converted": fl.grad(own_loss), "written here": fl.grad(written)}
    return compiled(gradients, theirs, batch) | {
        "PyTorch eager": lambda: [*torch.autograd.grad(own_loss(theirs, batch), weights(theirs))]
    }


def weights(theirs: Any) -> list[Any]:
    return list(theirs.parameters())


def by_torch_func(theirs: Any, batch: Batch) -> Callable[[], list[Any]]:
    theirs = copy.deepcopy(theirs)
    theirs.set_attn_implementation("eager")  # `vmap` has no rule for the fused kernel
    state = {name: x.detach() for name, x in theirs.named_parameters()}

    def loss(state: Batch, example: Batch) -> Any:
        return example_loss(lambda **x: torch.func.functional_call(theirs, state, (), x), example)

    def run() -> list[Any]:
        each = torch.func.vmap(torch.func.grad(loss), (None, 0))(state, batch).values()
        norms = torch.stack([x.flatten(1).norm(dim=1) for x in each]).norm(dim=0)
        return [torch.tensordot((MAX_NORM / norms).clamp(max=1), x, 1) for x in each]

    return run


def by_opacus(theirs: Any, batch: Batch, is_ghost: bool) -> Callable[[], list[Any]]:
    """The clipped sum, with no noise and no update."""
    from opacus import grad_sample, optimizers
    from opacus.utils.fast_gradient_clipping_utils import DPTensorFastGradientClipping

    theirs, ids = copy.deepcopy(theirs).train(), batch["input_ids"]  # its hooks need that mode
    for layer in theirs.modules():
        if isinstance(layer, torch.nn.Dropout):
            layer.p = 0.0
    positions = torch.arange(ids.shape[1]).repeat(len(ids), 1)  # each layer must see every example
    kinds = [
        (grad_sample.GradSampleModule, optimizers.DPOptimizer),
        (
            partial(grad_sample.GradSampleModuleFastGradientClipping, max_grad_norm=MAX_NORM),
            optimizers.DPOptimizerFastGradientClipping,
        ),
    ]
    wrap, optimise = kinds[is_ghost]
    module = wrap(theirs, loss_reduction="sum", strict=False)
    settings = {"noise_multiplier": 0, "max_grad_norm": MAX_NORM, "expected_batch_size": len(ids)}
    optimizer = optimise(torch.optim.SGD(weights(theirs)), loss_reduction="sum", **settings)

    def run() -> list[Any]:
        logits = module(ids, position_ids=positions, token_type_ids=0 * ids).logits
        losses = torch.nn.functional.cross_entropy(logits, batch["labels"], reduction="none")
        if is_ghost:
            DPTensorFastGradientClipping(module, optimizer, losses, "sum").backward()
        else:
            losses.sum().backward()
            optimizer.clip_and_accumulate()
        result = [x.grad if is_ghost else x.summed_grad for x in weights(theirs)]
        optimizer.zero_grad(set_to_none=True)
        theirs.zero_grad()
        return result

    return run


def clipping_runs(theirs: Any, batch: Batch) -> Runs:
    return compiled({"clipped_grad": fl.clipped_grad(example_loss, MAX_NORM)}, theirs, batch) | {
        "Opacus": by_opacus(theirs, batch, is_ghost=False),
        "Opacus, ghost clipping": by_opacus(theirs, batch, is_ghost=True),
        "torch.func": by_torch_func(theirs, batch),
    }


def check(runs: Runs) -> None:
    def arrays(name: str) -> list[np.ndarray]:
        return [np.asarray(x.detach() if torch.is_tensor(x) else x) for x in runs[name]()]

    first, *others = runs
    expected = arrays(first)
    for name in others:
        check_agreement({first: expected, name: arrays(name)})


ROWS = {  # the contestants, the model with its batch, and whether dropout is on
    "BERT, 4 x 128 tokens": (training_runs, partial(bert, 4, 128), False),
    "BERT, the same with dropout": (training_runs, partial(bert, 4, 128), True),
    "ViT, 2 images": (training_runs, partial(vit, 2), False),
    "BERT, clipped, 4 x 64 tokens": (clipping_runs, partial(bert, 4, 64, is_padded=False), False),
}


def main() -> None:
    tables: dict[tuple[str, ...], list[list[str]]] = {}
    for label, (contestants, build, has_dropout) in chosen_rows(ROWS, __doc__):
        torch.manual_seed(0)
        theirs, batch = build()
        runs = contestants(theirs.train(has_dropout), batch)
        if not has_dropout:  # each library draws its own masks
            check(runs)
        (name, own), *others = time_interleaved(runs, rounds=ROUNDS, turn_seconds=0.03).items()
        header = "model", f"{name} (ms)", *(f"against {rival}" for rival, _ in others)
        row = [label, f"{own * 1e3:.0f}", *(f"{x / own:.2f}x" for _, x in others)]
        print(*row, sep="  ", file=sys.stderr)  # a row takes about a minute
        tables.setdefault(header, []).append(row)
        del runs
    versions = (f"{x}: {version(x).partition('+')[0]}" for x in ("jax", "torch", "transformers"))
    print(", ".join(versions), f"rounds: {ROUNDS}", sep=", ")
    for header, rows in tables.items():
        print(f"\n{markdown_table(header, rows)}")


if __name__ == "__main__":
    main()
