"""PyTorch's device names, on JAX's devices."""

import functools
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import jax
from jax.sharding import NamedSharding, PartitionSpec, Sharding

from functorch_lite._jax import Tracer, primal
from functorch_lite._tracing import concrete
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError

_NAME = re.compile(r"(cpu|cuda|tpu)(?::(\d+))?")
_BY_NAME = object()


@dataclass(frozen=True, init=False, repr=False)
class device:
    """A device by name: `device("cpu")`, `device("cuda:1")` or `device("cuda", 1)`."""

    type: str
    index: int | None
    # A sharded tensor's device stands for its whole mesh, and a traced one's (None) for wherever
    # the computation runs.
    _target: Any = field(compare=False)

    def __init__(self, type: Any, index: int | None = None) -> None:
        if isinstance(type, jax.Device):
            type = _name_of(type)
        name = f"cuda:{type}" if isinstance(type, int) else str(type)
        name = name if index is None else f"{name}:{index}"
        if not (match := _NAME.fullmatch(name)):
            hint = 'use "cpu", "cuda", "cuda:1" or "tpu".'
            raise ArgumentError(f"{name!r} is not a device.", hint, op="device")
        target = type._target if isinstance(type, device) and index is None else _BY_NAME
        vars(self).update(type=match[1], index=match[2] and int(match[2]), _target=target)

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (str(self),)

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type={self.type!r}{'' if self.index is None else f', index={self.index}'})"


def _name_of(found: Any) -> str:
    kind = "cuda" if found.platform == "gpu" else found.platform
    index = jax.local_devices(backend=found.platform).index(found)
    return "cpu" if (kind, index) == ("cpu", 0) else f"{kind}:{index}"


def device_of(array: Any) -> device:
    """Where the array lives. Under `jit` that is not yet known, and the default's name is used."""
    value = concrete(array)
    if not isinstance(value, jax.Array):
        found, target = device(jax.local_devices()[0]), None
    else:
        sharding = value.sharding
        found = device(min(sharding.addressable_devices, key=attrgetter("id")))
        if sharding.num_devices == 1:
            return found
        target = None
        if isinstance(sharding, NamedSharding):
            target = NamedSharding(sharding.mesh, PartitionSpec())
    vars(found)["_target"] = target
    return found


def local_devices(platform: str) -> list[Any]:
    try:
        return jax.local_devices(backend=platform)
    except RuntimeError:  # JAX has no such backend here
        return []


def _find(where: Any) -> Any:
    """What `jax.device_put` takes for a device, its name or its number; None for anywhere."""
    if where is None or isinstance(where, jax.Device | Sharding):
        return where
    named = device(where)
    if named._target is not _BY_NAME:
        return named._target
    devices, index = local_devices(named.type), named.index or 0
    if index >= len(devices):
        raise ArgumentError(
            f"there is no device '{named}': JAX sees {len(devices)} of that kind here.",
            'use device="cpu", or install JAX with support for the accelerator.',
        )
    return devices[index]


def place(tree: Any, where: Any) -> Any:
    """The tree on a device; where it is if that is None."""
    target = _find(where)
    return tree if target is None else jax.device_put(tree, target)


@functools.cache
def has_several() -> bool:
    """Whether two arrays could be on different devices. It starts JAX's backend."""
    return jax.default_backend() != "cpu" or jax.device_count() > 1


def together(arrays: list[Any], is_index: Callable[[int], bool], op: str) -> list[Any]:
    """The arrays of one call, on one device.

    As in PyTorch, a 0-d tensor on the CPU follows the others, and so does an array of indices or
    lengths, which `is_index` tells by its position. Any other mix gets a warning.
    """
    known = {i: x for i, x in enumerate(map(primal, arrays)) if _has_a_place(x)}
    places = {i: x.sharding.device_set for i, x in known.items()}
    if all(one == other for one, other in itertools.pairwise(places.values())):
        return arrays
    host = {local_devices("cpu")[0]}
    staying = [
        x
        for i, x in known.items()
        if places[i] != host or not (x.ndim == 0 or (x.dtype.kind in "biu" and is_index(i)))
    ]
    if any(x.sharding.num_devices > 1 for x in staying):  # JAX spreads what nobody placed
        staying = [x for x in staying if x.committed]
    home = max(staying, key=lambda x: (x.committed, x.sharding.device_set != host))
    target = device_of(home)
    if strays := [x for x in staying if x.sharding.device_set != home.sharding.device_set]:
        if any(x.sharding.num_devices > 1 for x in (home, *strays)):
            return arrays  # JAX's error names the meshes
        warn(
            f"{op} got tensors on {device_of(strays[0])} and on {target}, which PyTorch refuses. "
            f"It runs on {target}, and copies at every call. Move them first, with .to(device)."
        )
    away = {i for i in known if places[i] != home.sharding.device_set}
    return [place(x, target) if i in away else x for i, x in enumerate(arrays)]


def _has_a_place(array: Any) -> bool:
    """A number or a random key that nobody placed has none, and neither has a traced array."""
    is_known = isinstance(array, jax.Array) and not isinstance(array, Tracer)
    return is_known and (array.committed or array.ndim > 0)
