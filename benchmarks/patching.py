"""Race an activation-patching sweep of distilgpt2, in one `vmap`, against PyTorch's hooks.

Each run of the sweep reads a corrupted prompt, with one block's input at one position taken from
the clean prompt. Every contestant computes the logits of the last position alone.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from tokenizers import Tokenizer

import functorch_lite as fl
from benchmarks.race import check_agreement, time_interleaved
from benchmarks.report import markdown_table
from examples import gpt2

NAME = "distilbert/distilgpt2"
CLEAN = "When the old queen came back from the war, everyone could see that"
CORRUPTED = "When the old king came back from the war, everyone could see that"
ANSWERS = " she he"
Sweep = Callable[[], np.ndarray]


def our_sweep(clean: list[int], corrupted: list[int], answers: list[int]) -> Sweep:
    def preference(model: gpt2.GPT2, tokens: fl.Tensor) -> fl.Tensor:
        logits = model.lm_head(model.transformer(tokens)[0, -1])
        return logits[answers[0]] - logits[answers[1]]

    @fl.jit
    def sweep(model: gpt2.GPT2, clean: fl.Tensor, corrupted: fl.Tensor) -> fl.Tensor:
        _, saved = fl.capture(preference, "transformer.h.*:input")(model, clean)

        def restored(where: fl.Tensor) -> fl.Tensor:
            changes = {
                name: lambda x, mask=mask, value=value: fl.where(mask[:, None], value, x)
                for (name, value), mask in zip(saved.items(), where)
            }
            return fl.patch(preference, changes)(model, corrupted)

        shape = len(saved), clean.shape[1]
        return fl.vmap(restored)(fl.eye(shape[0] * shape[1]).bool().view(-1, *shape)).view(shape)

    arguments = gpt2.from_pretrained(NAME), fl.tensor([clean]), fl.tensor([corrupted])
    return lambda: sweep(*arguments).numpy()


def pytorch_sweeps(clean: list[int], corrupted: list[int], answers: list[int]) -> dict[str, Sweep]:
    import torch
    import transformers

    model = transformers.GPT2LMHeadModel.from_pretrained(NAME).eval()
    blocks, length = model.transformer.h, len(clean)

    @torch.no_grad()
    def preference(tokens: list[list[int]], hook: Callable[[int, Any], Any]) -> Any:
        handles = [
            block.register_forward_pre_hook(lambda _, args, i=i: (hook(i, args[0]), *args[1:]))
            for i, block in enumerate(blocks)
        ]
        logits = model(torch.tensor(tokens), use_cache=False, logits_to_keep=1).logits[:, -1]
        for handle in handles:
            handle.remove()
        return logits[:, answers[0]] - logits[:, answers[1]]

    def sweep(runs_at_once: int) -> np.ndarray:
        saved: dict[int, Any] = {}
        preference([clean], saved.setdefault)
        masks = torch.eye(len(blocks) * length).bool().view(-1, len(blocks), length, 1)
        results = [
            preference([corrupted] * len(m), lambda i, x, m=m: torch.where(m[:, i], saved[i], x))
            for m in masks.split(runs_at_once)
        ]
        return torch.cat(results).view(len(blocks), length).numpy()

    return {
        "PyTorch, a loop with hooks": lambda: sweep(1),
        "PyTorch, hooks on one batch": lambda: sweep(len(blocks) * length),
    }


def contestants() -> dict[str, Sweep]:
    tokenizer = Tokenizer.from_file(str(gpt2.fetch(NAME, "tokenizer.json")))
    tokens = [tokenizer.encode(text).ids for text in (CLEAN, CORRUPTED, ANSWERS)]
    return {"fl.patch in one vmap": our_sweep(*tokens), **pytorch_sweeps(*tokens)}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    sweeps = contestants()
    check_agreement({name: [sweep()] for name, sweep in sweeps.items()})
    seconds = time_interleaved(sweeps, rounds=5, turn_seconds=0)
    ours = next(iter(seconds.values()))
    rows = [[name, f"{time:.2f}", f"{time / ours:.2f}x"] for name, time in seconds.items()]
    print(markdown_table(["sweep", "seconds", "against ours"], rows))


if __name__ == "__main__":
    main()
