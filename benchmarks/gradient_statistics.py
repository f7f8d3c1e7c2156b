"""Time `grad_gram` and `grad_moments` against the same results from `vmap(grad)`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
import functorch_lite.nn.functional as F
from benchmarks._compare import check_programs, chosen_rows, compile_for, time_programs
from benchmarks.clipping import MODELS
from benchmarks.report import markdown_table
from benchmarks.workloads import per_sample


def gram_of(gradients: Any) -> jax.Array:
    rows = (g.reshape(len(g), -1) for g in jax.tree.leaves(gradients))
    return sum(jnp.matmul(x, x.T, precision="highest") for x in rows)


def moments_of(gradients: Any) -> tuple[Any, Any]:
    return (
        jax.tree.map(lambda g: g.mean(0), gradients),
        jax.tree.map(lambda g: (g * g).mean(0), gradients),
    )


TRANSFORMS = {"grad_gram": (fl.grad_gram, gram_of), "grad_moments": (fl.grad_moments, moments_of)}


def contestants(name: str, batch_loss: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    transform, summarise = TRANSFORMS[name]
    loss = partial(per_sample.example_loss, batch_loss)
    each = fl.vmap(fl.grad(loss), (None, 0, 0))
    return {name: transform(loss), "vmap(grad)": lambda *arguments: summarise(each(*arguments))}


def main() -> None:
    rows = []
    for label, (loss, make_inputs) in chosen_rows(MODELS, __doc__):
        arguments = jax.tree.map(fl.tensor, make_inputs(np.random.default_rng(0)))
        rows.append([label])
        for name in TRANSFORMS:
            functions = contestants(name, partial(loss, F))
            programs = {key: compile_for(f, *arguments) for key, f in functions.items()}
            check_programs(programs, *arguments)
            own, other = time_programs(programs, *arguments).values()
            rows[-1] += [f"{own * 1e3:.1f}", f"{other / own:.2f}x"]
    if rows:
        header = [title for name in TRANSFORMS for title in (f"{name} (ms)", "by vmap(grad)")]
        print(markdown_table(["model", *header], rows))


if __name__ == "__main__":
    main()
