"""One training step, unchanged, on one device, data-parallel, and with sharded parameters.

    JAX_NUM_CPU_DEVICES=4 python examples/parallel.py

For several processes, start each with `--coordinator HOST:PORT --processes N --process I`.
Only where the arrays are put differs: the compiler derives all communication from that.
"""

import argparse
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from sklearn.datasets import load_digits

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import Tensor, nn

LAYOUTS = ("one device", "data-parallel", "sharded parameters")
BATCH = 96
OPTIMIZER = fl.optimizer(optax.sgd(0.05, momentum=0.9))


class State(NamedTuple):
    """All that a run needs in order to go on."""

    model: nn.Module
    optimizer: Any
    key: jax.Array
    step: Tensor


@fl.jit
def initial_state() -> State:
    with fl.rng(0):
        model = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1, bias=False),
            nn.BatchNorm2d(16),
            nn.GELU(),
            nn.Conv2d(16, 32, 3, padding=1),
            nn.AvgPool2d(2),  # smooth, so rounding cannot make two layouts pick different maxima
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(32 * 4 * 4, 10),
        )
    key = jax.random.PRNGKey(1)  # raw, since device_put cannot spread a typed key over processes
    return State(model, OPTIMIZER.init(model), key, fl.tensor(0))


@fl.jit
def train_step(state: State, images: Tensor, labels: Tensor) -> tuple[State, Tensor]:
    def loss(model: nn.Module) -> tuple[Tensor, nn.Module]:
        logits, model = nn.stateful_call(model, images)
        return F.cross_entropy(logits, labels), model

    key, dropout_key = jax.random.split(state.key)
    with fl.rng(dropout_key):
        (value, model), grads = fl.value_and_grad(loss, has_aux=True)(state.model)
    updates, optimizer = OPTIMIZER.update(grads, state.optimizer, model)
    return State(fl.apply_updates(model, updates), optimizer, key, state.step + 1), value


def mesh_for(layout: str) -> Mesh:
    return Mesh(jax.local_devices()[:1] if layout == "one device" else jax.devices(), "devices")


def place_state(state: State, layout: str) -> State:
    """A copy of each array on every device; for sharded parameters, a slice where it divides."""
    mesh = mesh_for(layout)

    def sharding(array: jax.Array) -> NamedSharding:
        divides = [axis for axis, size in enumerate(array.shape) if size % mesh.size == 0]
        axes = (
            [None] * divides[0] + ["devices"] if divides and layout == "sharded parameters" else []
        )
        return NamedSharding(mesh, PartitionSpec(*axes))

    return jax.device_put(state, jax.tree.map(sharding, state))


def batches(layout: str, first_step: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Scikit-learn's digits, with each batch split among the devices."""
    digits, split = load_digits(), NamedSharding(mesh_for(layout), PartitionSpec("devices"))
    images, labels = (digits.images[:, None] / 16).astype("float32"), digits.target.astype("int32")
    for step in itertools.count(first_step):
        chosen = np.random.default_rng(step).choice(len(labels), BATCH, replace=False)
        yield (
            Tensor(jax.device_put(images[chosen], split)),
            Tensor(jax.device_put(labels[chosen], split)),
        )


def train(state: State, layout: str, steps: int) -> tuple[State, list[float]]:
    losses = []
    for images, labels in itertools.islice(batches(layout, int(state.step)), steps):
        # The compiler may return arrays laid out otherwise. If it has not, placing them is free.
        state, value = train_step(place_state(state, layout), images, labels)
        losses.append(value.item())
    return state, losses


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Run one training step in three layouts.")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--resume", help="a checkpoint to start from, saved on any devices")
    parser.add_argument("--save", help="where to write a checkpoint of the last run")
    parser.add_argument("--coordinator", help="HOST:PORT at which process 0 listens")
    parser.add_argument("--processes", type=int)
    parser.add_argument("--process", type=int, help="the number of this one")
    options = parser.parse_args(arguments)
    if address := options.coordinator:
        jax.distributed.initialize(
            address, options.processes, options.process, coordinator_bind_address=address
        )

    start = fl.load(options.resume, like=initial_state()) if options.resume else initial_state()
    print(f"{jax.device_count()} devices in {jax.process_count()} processes")
    runs = {layout: train(start, layout, options.steps) for layout in LAYOUTS}
    for layout, (_, losses) in runs.items():
        gap = np.abs(np.subtract(losses, runs["one device"][1])).max()
        print(f"{layout}: loss {losses[0]:.6f} to {losses[-1]:.6f}, within {gap:.1e} of one device")
    if options.save:
        fl.save(runs["sharded parameters"][0], options.save)


if __name__ == "__main__":
    main()
