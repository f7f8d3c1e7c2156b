"""Run by test_parallel.py in a process with four CPU devices. It prints what it finds as JSON."""

import json
import re
import sys

import jax
import numpy as np
import pytest
from jax.sharding import NamedSharding, PartitionSpec

import functorch_lite as fl
import functorch_lite.nn.functional as F
from examples import parallel
from functorch_lite import nn

SHARDED = "sharded parameters"


def collectives(lowered):
    pattern = r" (all-gather|all-reduce|all-to-all|collective-permute)(?:-start)?\("
    return sorted(set(re.findall(pattern, lowered.compile().as_text())))


def as_bytes(state):
    return [np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(state)]


def kernel_collectives(function, batch_shape, *weight_shapes):
    """What the gradient communicates, at sizes for which one device would use a tuned kernel."""
    mesh = parallel.mesh_for("data-parallel")

    def placed(shape, *axes):
        return jax.device_put(np.ones(shape, "float32"), NamedSharding(mesh, PartitionSpec(*axes)))

    gradient = fl.jit(fl.grad(lambda arrays: fl.sum(function(*arrays) ** 2)))
    return collectives(
        gradient.lower([placed(batch_shape, "devices"), *map(placed, weight_shapes)])
    )


KERNELS = {
    "conv": (F.conv2d, (16, 32, 32, 32), (32, 32, 3, 3)),
    "depthwise": (lambda x, w: F.conv2d(x, w, groups=32), (16, 32, 32, 32), (32, 1, 3, 3)),
    "max_pool": (lambda x: F.max_pool2d(x, 3, 2, 1), (16, 32, 32, 32)),
    "batch_norm": (lambda x, w: F.batch_norm(x, None, None, w, w, True), (16, 32, 32, 32), (32,)),
    "layer_norm": (lambda x, w: F.layer_norm(x, [256], w, w), (8, 512, 256), (256,)),
    "attention": (
        lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
        (4, 4, 512, 64),
    ),
}


def gaps_on_explicit_axes():
    """`jax.make_mesh` makes shardings a part of types. Each gradient against one device's."""
    mesh = jax.make_mesh((4,), ("devices",))
    models = {
        "cnn": (
            lambda model, x, y: F.cross_entropy(model(x), y),
            parallel.initial_state().model.with_mode(False),
            (fl.randn(8, 1, 8, 8), fl.randint(10, (8,))),
        ),
        "tagger": (
            lambda layers, x, y: F.mse_loss(layers[1](layers[0](x))[0], y),
            (nn.Embedding(5, 4), nn.LSTM(4, 3, batch_first=True)),
            (fl.randint(5, (8, 2)), fl.randn(8, 2, 3)),
        ),
    }
    gaps = {}
    for name, (loss, model, batch) in models.items():
        gradient = fl.jit(fl.grad(loss))
        with jax.set_mesh(mesh):
            got = gradient(jax.device_put(model, jax.P()), *jax.device_put(batch, jax.P("devices")))
        pairs = zip(*map(jax.tree.leaves, [got, gradient(model, *batch)]))
        gaps[name] = max(np.abs(np.subtract(*pair)).max().item() for pair in pairs)
    with jax.set_mesh(mesh), pytest.raises(fl.TransformError, match=r"AxisType\.Auto"):
        x = jax.device_put(np.ones((4, 4), "float32"), jax.P("devices"))
        fl.matmul(x.T, x)
    return gaps


def main(checkpoint):
    fl.manual_seed(0)
    start = parallel.initial_state()
    runs = {layout: parallel.train(start, layout, 10) for layout in parallel.LAYOUTS}
    fl.save(parallel.train(start, SHARDED, 5)[0], checkpoint)
    loaded = fl.load(checkpoint, like=parallel.place_state(start, SHARDED))
    resumed, _ = parallel.train(loaded, SHARDED, 5)
    batch = next(parallel.batches("data-parallel", 0))
    step = parallel.train_step.lower(parallel.place_state(start, "data-parallel"), *batch)
    findings = {
        "losses": {layout: losses for layout, (_, losses) in runs.items()},
        "loaded_shard": loaded.model[3].weight.array.addressable_shards[0].data.shape,
        "resumed_exactly": as_bytes(resumed) == as_bytes(runs[SHARDED][0]),
        "collectives": {name: kernel_collectives(*kernel) for name, kernel in KERNELS.items()},
        "explicit_gaps": gaps_on_explicit_axes(),
        "step_collectives": collectives(step),
    }
    print(json.dumps(findings))


if __name__ == "__main__":
    main(sys.argv[1])
