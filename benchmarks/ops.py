"""Race the gradients of single ops against plain JAX and PyTorch: `python -m benchmarks.ops`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch

import functorch_lite as fl
from benchmarks.race import check_agreement, time_interleaved
from benchmarks.report import markdown_table


class Race(NamedTuple):
    name: str
    torch_style: Callable[[Any], Any]  # runs on both functorch_lite's tensors and PyTorch's
    jax_style: Callable[[Any], Any]
    x: np.ndarray


def races(rng: np.random.Generator) -> list[Race]:
    near_one = rng.uniform(0.95, 1.05, (256, 1024)).astype("float32")
    with_zeros = near_one.copy()
    with_zeros[::2, 7] = 0
    prod = lambda x: x.prod(1), lambda x: x.prod(1)
    sort = lambda x: x.sort(1).values, lambda x: jnp.sort(x, 1)
    shuffled = rng.permutation(near_one.size).astype("float32")  # no ties, so one right gradient
    return [
        Race("prod", *prod, near_one),
        Race("prod with zeros", *prod, with_zeros),
        Race("cumprod", lambda x: x.cumprod(1), lambda x: x.cumprod(1), near_one),
        *(Race("sort", *sort, shuffled.reshape(-1, n)) for n in (16, 1024, shuffled.size)),
    ]


def contestants(race: Race, rng: np.random.Generator) -> dict[str, Callable[[], Any]]:
    """For each library, a function that gives the op's value and its gradient."""
    x, torch_x = jnp.asarray(race.x), torch.tensor(race.x, requires_grad=True)
    cotangent = rng.normal(size=race.torch_style(torch_x).shape).astype("float32")
    g, torch_g = jnp.asarray(cotangent), torch.tensor(cotangent)

    def compiled(op: Callable[[jax.Array], jax.Array]) -> Callable[[], Any]:
        @jax.jit
        def step(x: jax.Array, g: jax.Array) -> tuple[jax.Array, ...]:
            y, pullback = jax.vjp(op, x)
            return y, *pullback(g)

        return lambda: jax.block_until_ready(step(x, g))

    def eager() -> tuple[torch.Tensor, ...]:
        y = race.torch_style(torch_x)
        return y.detach(), *torch.autograd.grad(y, torch_x, torch_g)

    return {
        "fl": compiled(lambda x: race.torch_style(fl.Tensor(x)).array),
        "jax": compiled(race.jax_style),
        "torch": eager,
    }


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for race in races(rng):
        runs = contestants(race, rng)
        check_agreement({name: [np.asarray(x) for x in run()] for name, run in runs.items()})
        seconds = time_interleaved(runs, rounds=5, turn_seconds=0.02)
        times = [f"{value * 1e3:.2f}" for value in seconds.values()]
        speeds = [f"{seconds[rival] / seconds['fl']:.1f}x" for rival in ("jax", "torch")]
        rows.append([f"{race.name} {list(race.x.shape)}", *times, *speeds])
    header = ["value and gradient", "fl ms", "jax ms", "torch ms", "against jax", "against torch"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
