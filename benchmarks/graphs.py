"""Time recording against the number of nodes, and a Plan against `fl.jit` of the same function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax

import functorch_lite as fl
import functorch_lite.nn.functional as F
from benchmarks._compare import random_arrays
from benchmarks.race import check_agreement, time_interleaved

MLPS = {"small": (8, 16), "medium": (128, 256), "large": (512, 1024)}  # batch and width


def record_and_describe(nodes: int) -> str:
    def chain(params: Any, x: Any) -> Any:
        for _ in range(nodes // 2 - 1):
            x = (x @ params["w"]).tanh()
        return x

    net = fl.record(chain, {"w": fl.eye(4)}, inputs={"x": fl.ones(4)})
    assert len(net) == nodes
    return net.describe()


def mlp_loss(params: Any, x: Any) -> Any:
    for weight, bias in params:
        x = F.gelu(F.linear(x, weight, bias)) / 8
    return x.square().mean()


def wait_for(function: Callable[..., Any], params: Any, x: Any) -> object:
    return jax.block_until_ready(function(params, x=x))


def compare_plan(label: str, batch: int, width: int) -> None:
    x, *weights = map(fl.Tensor, random_arrays((batch, width), *[(width, width), (width,)] * 3))
    params = list(zip(weights[::2], weights[1::2]))
    net = fl.record(mlp_loss, params, inputs={"x": x})
    cases = {"loss": (net, mlp_loss), "gradient": (net.differentiate(), fl.grad(mlp_loss))}
    for kind, (network, function) in cases.items():
        runs = {
            "plan": partial(wait_for, network.plan(), net.parameters(), x),
            "jit": partial(wait_for, fl.jit(function), params, x),
        }
        check_agreement({name: jax.tree.leaves(run()) for name, run in runs.items()})
        seconds = time_interleaved(runs, rounds=15, turn_seconds=0.1)
        times = "  ".join(f"{name} {time * 1e6:9.1f} us" for name, time in seconds.items())
        print(f"{label:7}{kind:9} {times}  {seconds['plan'] / seconds['jit']:.2f}x the time")


def main() -> None:
    runs = {str(nodes): partial(record_and_describe, nodes) for nodes in (1_000, 10_000)}
    few, many = time_interleaved(runs, rounds=3, turn_seconds=1).values()
    print(f"1,000 nodes {few:.2f} s  10,000 nodes {many:.2f} s  {many / few:.1f}x the time")
    for label, (batch, width) in MLPS.items():
        compare_plan(label, batch, width)


if __name__ == "__main__":
    main()
