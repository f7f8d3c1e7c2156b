"""Time eager ops on small tensors against the same calls in `jax.numpy`, and count compiles."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

import functorch_lite as fl
import functorch_lite.nn.functional as F
from benchmarks._compare import chosen_rows, random_arrays
from benchmarks.race import check_agreement, time_interleaved
from benchmarks.report import markdown_table

CALLS = 200  # at a time, so that reading the clock does not count

# Each takes two [8, 8] matrices and eight labels.
OPS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "add": (lambda a, b, _: a + b,) * 2,
    "multiply by a number": (lambda a, b, _: a * 2.5,) * 2,
    "exp": (lambda a, b, _: fl.exp(a), lambda a, b, _: jnp.exp(a)),
    "matmul": (lambda a, b, _: a @ b,) * 2,
    "sum": (lambda a, b, _: a.sum(dim=1), lambda a, b, _: a.sum(axis=1)),
    "reshape": (lambda a, b, _: a.reshape(4, 16),) * 2,
    "index": (lambda a, b, _: a[1:5, 2],) * 2,
    "cat": (lambda a, b, _: fl.cat([a, b]), lambda a, b, _: jnp.concatenate([a, b])),
    "softmax": (lambda a, b, _: a.softmax(1), lambda a, b, _: jax.nn.softmax(a, 1)),
    "einsum": (
        lambda a, b, _: fl.einsum("ij,kj->ik", a, b),
        lambda a, b, _: jnp.einsum("ij,kj->ik", a, b),
    ),
    "embedding": (lambda a, b, i: F.embedding(i, a), lambda a, b, i: jnp.take(a, i, 0)),
}


def repeat(op: Callable[..., Any], arguments: list[Any]) -> object:
    for _ in range(CALLS):
        result = op(*arguments)
    return jax.block_until_ready(result)


def main() -> None:
    compiles: list[str] = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, duration, **_: compiles.append(event) if "compile" in event else None
    )
    arrays, rows = [*random_arrays((8, 8), (8, 8)), jnp.arange(8)], []
    for label, (ours, theirs) in chosen_rows(OPS, __doc__):
        runs = {
            "fl": partial(repeat, ours, [fl.Tensor(x) for x in arrays]),
            "jax": partial(repeat, theirs, arrays),
        }
        check_agreement({name: jax.tree.leaves(run()) for name, run in runs.items()})
        compiles.clear()
        runs["fl"]()
        recompiles = len(compiles)
        seconds = time_interleaved(runs, rounds=25, turn_seconds=0.02)
        own, ratio = seconds["fl"] / CALLS * 1e6, seconds["fl"] / seconds["jax"]
        rows.append([label, f"{own:.1f}", f"{ratio:.2f}x", str(recompiles)])
    print(markdown_table(["op", "fl (µs)", "time against jax.numpy", "recompilations"], rows))


if __name__ == "__main__":
    main()
