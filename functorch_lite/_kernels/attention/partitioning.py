"""Running a kernel that XLA cannot see into on each device's share of the batch and the heads."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.experimental.custom_partitioning import custom_partitioning


def applies() -> bool:
    """JAX cannot partition a kernel inside a `shard_map` over only some of the mesh's axes."""
    mesh = jax.sharding.get_abstract_mesh()
    return len(mesh.manual_axes) in (0, len(mesh.axis_names))


def on_each_device(function: Callable[..., list[Array]], *operands: Array) -> list[Array]:
    """`function(*operands)`, for a function that treats each matrix of a batch by itself.

    The first operand and the results have the whole batch; the others may broadcast to it. They
    are all split as the first one's batch is. Matrices are never split, so a sharded length is
    gathered.
    """
    batch = operands[0].shape[:-2]

    def axes(x: Any) -> list[str | None]:
        return [f"batch{i}" if size == batch[i] else None for i, size in enumerate(x.shape[:-2])]

    def factors(arrays: Any, role: str) -> str:
        return ", ".join(
            " ".join(axis or f"{role}{n}_{i}" for i, axis in enumerate([*axes(x), None, None]))
            for n, x in enumerate(arrays)
        )

    def partition(_: Any, arguments: Any, results: Any) -> Any:
        # The program's own mesh is hidden from a kernel, but any with as many parts will do.
        sharding = arguments[0].sharding
        parts = np.floor_divide(arguments[0].shape, sharding.shard_shape(arguments[0].shape))[:-2]
        devices = np.reshape(sorted(sharding.device_set, key=lambda x: x.id), (*parts, -1))
        mesh = jax.sharding.Mesh(devices, (*axes(arguments[0]), "copies"))
        split = jax.tree.map(
            lambda x: jax.NamedSharding(mesh, jax.P(*axes(x))), (results, arguments)
        )
        return mesh, function, *split

    split = custom_partitioning(lambda *arrays: function(*arrays))
    results = jax.eval_shape(function, *operands)
    rule = f"{factors(operands, 'operand')} -> {factors(results, 'result')}"
    split.def_partition(partition, sharding_rule=rule)
    return split(*operands)
