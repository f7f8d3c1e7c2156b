"""Time `clipped_grad` and `grad_norms` against `vmap(grad)` and against a plain gradient."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
import functorch_lite.nn.functional as F
from benchmarks._compare import check_programs, chosen_rows, compile_for, time_programs
from benchmarks.report import markdown_table
from benchmarks.workloads import _images, gpt, mlp, per_sample

MAX_NORM = 1.0


def short_gpt(batch: int, length: int, rng: np.random.Generator) -> tuple[Any, ...]:
    params = gpt.make_inputs(rng)[0]
    params["positions"] = params["positions"][:length]
    return params, *rng.integers(gpt.VOCABULARY, size=(2, batch, length))


MODELS = {
    "mlp": (mlp.loss, mlp.make_inputs),
    "cnn": (_images.small_cnn_loss, per_sample.make_inputs),
    "gpt, length 32": (gpt.loss, partial(short_gpt, 16, 32)),
    "gpt, length 128": (gpt.loss, partial(short_gpt, 8, 128)),
    "gpt, length 512": (gpt.loss, partial(short_gpt, 4, 512)),
}


def clip_and_sum(gradients: Any) -> Any:
    leaves = jax.tree.leaves(gradients)
    norms = jnp.sqrt(sum((g.reshape(len(g), -1) ** 2).sum(1) for g in leaves))
    weights = jnp.minimum(1, MAX_NORM / norms)
    return jax.tree.map(lambda g: jnp.tensordot(weights, g, 1), gradients)


def contestants(batch_loss: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    loss = partial(per_sample.example_loss, batch_loss)
    each = fl.vmap(fl.grad(loss), (None, 0, 0))
    return {
        "clipped_grad": fl.clipped_grad(loss, MAX_NORM),
        "vmap(grad), clipped": lambda *arguments: clip_and_sum(each(*arguments)),
        "vmap(grad) alone": each,
        "grad_norms": fl.grad_norms(loss),
        "plain gradient": fl.grad(batch_loss),
    }


def main() -> None:
    rows = []
    for label, (loss, make_inputs) in chosen_rows(MODELS, __doc__):
        arguments = jax.tree.map(fl.tensor, make_inputs(np.random.default_rng(0)))
        functions = contestants(partial(loss, F))
        programs = {name: compile_for(f, *arguments) for name, f in functions.items()}
        check_programs(dict(list(programs.items())[:2]), *arguments)
        seconds = time_programs(programs, *arguments)
        own = seconds.pop("clipped_grad")
        rows.append([label, f"{own * 1e3:.1f}", *(f"{x / own:.2f}x" for x in seconds.values())])
    if rows:
        print(markdown_table(["model", "clipped_grad (ms)", *seconds], rows))


if __name__ == "__main__":
    main()
