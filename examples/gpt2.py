"""GPT-2 with its published weights: generate text, then fine-tune it with LoRA.

    python examples/gpt2.py [--model NAME_OR_FOLDER] [--prompt TEXT] [--text TEXT]

The modules have the names and layouts of transformers' GPT2LMHeadModel, without its dropout.
"""

import argparse
import copy
import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import jax
import optax
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import Tensor, nn

LESSON = "The capital of the Moon is Selene, a quiet town whose people grow blue potatoes."
# Settings in config.json that would change the arithmetic, and the values implemented here.
FIXED_SETTINGS = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


@dataclass
class Config:
    vocab_size: int
    n_positions: int
    n_embd: int
    n_layer: int
    n_head: int
    layer_norm_epsilon: float


class Projection(nn.Module):
    """A linear layer whose weight is [inputs, outputs], as GPT-2's checkpoints have it."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(fl.empty(inputs, outputs))
        self.bias = nn.Parameter(fl.zeros(outputs))
        nn.init.normal_(self.weight, std=0.02)

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.n_head = config.n_head
        self.c_attn = Projection(config.n_embd, 3 * config.n_embd)
        self.c_proj = Projection(config.n_embd, config.n_embd)

    def forward(self, x: Tensor) -> Tensor:
        parts = self.c_attn(x).chunk(3, dim=-1)
        heads = [part.unflatten(-1, (self.n_head, -1)).transpose(1, 2) for part in parts]
        mixed = F.scaled_dot_product_attention(*heads, is_causal=True)
        return self.c_proj(mixed.transpose(1, 2).flatten(2))


class MLP(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.c_fc = Projection(config.n_embd, 4 * config.n_embd)
        self.c_proj = Projection(4 * config.n_embd, config.n_embd)

    def forward(self, x: Tensor) -> Tensor:
        return self.c_proj(F.gelu(self.c_fc(x), approximate="tanh"))


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.ln_1 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.attn = Attention(config)
        self.ln_2 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.mlp = MLP(config)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attn(self.ln_1(x))
        return x + self.mlp(self.ln_2(x))


class Transformer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.wte = nn.Embedding(config.vocab_size, config.n_embd)
        self.wpe = nn.Embedding(config.n_positions, config.n_embd)
        self.h = nn.ModuleList(Block(config) for _ in range(config.n_layer))
        self.ln_f = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        nn.init.normal_(self.wte.weight, std=0.02)
        nn.init.normal_(self.wpe.weight, std=0.02)

    def forward(self, tokens: Tensor) -> Tensor:
        length, limit = tokens.shape[1], self.wpe.num_embeddings
        if length > limit:
            raise ValueError(f"this model reads at most {limit} tokens at a time, not {length}")
        x = self.wte(tokens) + self.wpe.weight[:length]
        for block in self.h:
            x = block(x)
        return self.ln_f(x)


class GPT2(nn.Module):
    """From tokens [batch, length] to the logits of each next token."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.transformer = Transformer(config)
        self.lm_head = nn.Linear(config.n_embd, config.vocab_size, bias=False)
        self.lm_head.weight = self.transformer.wte.weight

    def forward(self, tokens: Tensor) -> Tensor:
        return self.lm_head(self.transformer(tokens))


def fetch(source: str | Path, name: str) -> Path:
    """A file from a folder, or from the Hugging Face repository with that name."""
    if Path(source).is_dir() or Path(source).is_absolute() or str(source).startswith("."):
        return Path(source, name)
    return Path(hf_hub_download(str(source), name))


def skeleton(source: str | Path) -> GPT2:
    """The model with shapes in place of weights, which takes no time or memory to make."""
    settings = json.loads(fetch(source, "config.json").read_text())
    for name, value in FIXED_SETTINGS.items():
        if settings.get(name, value) != value:
            raise ValueError(f"{source} has {name}={settings[name]!r}; only {value!r} is supported")
    config = Config(**{field.name: settings[field.name] for field in fields(Config)})

    def build() -> GPT2:
        with fl.rng(0):
            return GPT2(config)

    return jax.eval_shape(build)


def from_pretrained(source: str | Path) -> GPT2:
    model, state = skeleton(source), {}
    for name, tensor in fl.load(fetch(source, "model.safetensors")).items():
        # Older checkpoints store the causal mask, and some lack the "transformer." prefix.
        if not name.endswith((".attn.bias", ".attn.masked_bias")):
            has_prefix = name.startswith(("transformer.", "lm_head."))
            state[name if has_prefix else f"transformer.{name}"] = tensor
    return model.with_state_dict(state)


@fl.jit
def write_token(model: GPT2, tokens: Tensor, position: Tensor) -> Tensor:
    """Put the likeliest token at `position`. Attention is causal, so what follows is not read."""
    logits = model.lm_head(model.transformer(tokens)[:, position - 1])
    return tokens.at[:, position].set(logits.argmax(-1))


def generate(model: GPT2, prompt: list[int], count: int) -> list[int]:
    """The next `count` greedy tokens. The length is fixed from the start, so it compiles once."""
    if not prompt:
        raise ValueError("the prompt is empty")
    tokens = fl.tensor([prompt + [0] * count])
    for position in fl.arange(len(prompt), len(prompt) + count):
        tokens = write_token(model, tokens, position)
    return tokens[0, len(prompt) :].tolist()


class LoRA(nn.Module):
    """A projection plus a low-rank correction, which starts at zero."""

    def __init__(self, base: Projection, rank: int) -> None:
        super().__init__()
        inputs, outputs = base.weight.shape
        self.base = base
        self.down = nn.Linear(inputs, rank, bias=False)
        self.up = nn.Linear(rank, outputs, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.base(x) + self.up(self.down(x))


def with_lora(model: GPT2, rank: int = 8) -> GPT2:
    """The model, frozen, with a trainable correction to each attention's input projection."""
    model = model.with_requires_grad(False)
    targets = [(path, layer) for path, layer in model.named_modules() if path.endswith(".c_attn")]
    return model.replace({path: LoRA(layer, rank) for path, layer in targets})


def loss(model: GPT2, tokens: Tensor) -> Tensor:
    return F.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())


OPTIMIZER = fl.optimizer(optax.adam(3e-3))  # it keeps no moments for frozen weights


@fl.jit(donate_argnames=("model", "state"))  # so that frozen weights are not copied
def train_step(model: GPT2, state: Any, tokens: Tensor) -> tuple[GPT2, Any, Tensor]:
    value, grads = fl.value_and_grad(loss)(model, tokens)
    updates, state = OPTIMIZER.update(grads, state, model)
    return fl.apply_updates(model, updates), state, value


def fine_tune(model: GPT2, tokens: Tensor, steps: int) -> tuple[GPT2, list[float]]:
    """The model after some steps on one batch, and the loss before each step."""
    model, state, losses = copy.deepcopy(model), OPTIMIZER.init(model), []  # steps reuse its memory
    for _ in range(steps):
        model, state, value = train_step(model, state, tokens)
        losses.append(value.item())
    return model, losses


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Generate with GPT-2, and fine-tune it with LoRA.")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    parser.add_argument("--prompt", default="The capital of the Moon is")
    parser.add_argument("--text", default=LESSON, help="what to fine-tune on")
    parser.add_argument("--tokens", type=int, default=30, help="how many to generate")
    parser.add_argument("--steps", type=int, default=30)
    options = parser.parse_args(arguments)

    model = from_pretrained(options.model)
    tokenizer = Tokenizer.from_file(str(fetch(options.model, "tokenizer.json")))
    prompt = tokenizer.encode(options.prompt).ids
    print("before:", repr(tokenizer.decode(prompt + generate(model, prompt, options.tokens))))
    with fl.rng(0):
        model = with_lora(model)
    model, losses = fine_tune(model, fl.tensor([tokenizer.encode(options.text).ids]), options.steps)
    print("losses:", *(f"{value:.2f}" for value in losses))
    print("after: ", repr(tokenizer.decode(prompt + generate(model, prompt, options.tokens))))


if __name__ == "__main__":
    main()
