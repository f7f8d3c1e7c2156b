"""Small Plans that hold every kind of node, and every spelling of a static value."""

import lzma
import pickle
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite.nn import functional as F
from tests.frozen import Pair, arrays
from tests.graph import models


def arguments(p: Any, x: Any) -> Any:
    h = x @ p["w"]
    with jax.default_matmul_precision("bfloat16"):
        coarse = x.round() @ x.round().T
    return [
        coarse,
        h[..., None, 1::2],
        h[[0, 2]],
        h.permute(range(1, -1, -1)),
        h.to(fl.float16),
        h.to(fl.device("cpu")),
        h.sum(dtype=bool),
        fl.full((2,), 1 + 2j) * h[0, 0],
        F.pad(h, (1, 0), value=float("-inf")),
        F.leaky_relu(h, 0.2) * 3 + 0.5,
        h * fl.Var([1.0, 2.0, 3.0], requires_grad=False),
        fl.sin(h.array),
        fl.tag(h, "hidden").max(dim=1),
        fl.einsum("ij,ik->jk", h, x),
        h.at[0].add(1),
    ]


def outputs(p: Any, x: Any) -> Any:
    frozen = fl.Var(x, requires_grad=False)
    return {"pair": Pair(x.sin(), None), "rest": ["text", 1.5, (x.array, frozen, fl.Var(p["w"]))]}


def backwards_scan(p: Any, x: Any) -> Any:
    return fl.scan(lambda h, row: ((h @ p["w"] + row).tanh(), h), x[0], x, reverse=True)


def while_loop(p: Any, x: Any) -> Any:
    limit = p["w"].abs().sum() * 9

    def grow(row: Any) -> Any:
        step = lambda v, n: (v * 2 + p["w"][0].abs(), n + 1)  # noqa: E731
        return fl.while_loop(lambda v, n: v.sum() < limit, step, (row.abs(), fl.tensor(0)))

    return grow(x[0]), fl.vmap(grow)(x)


def forward_mode(p: Any, x: Any) -> Any:
    def f(w: Any) -> Any:
        return (x @ w).sin().max(dim=1).values.sum()

    return fl.jvp(f, (p["w"],), (x[:3],)), fl.hessian(f)(p["w"])


def group(p: Any, x: Any) -> Any:
    return jnp.stack([x.array, x.array]), jnp.sum(x.array, 0), jnp.add(x.array, p["w"].array[0])


def plumbing(p: Any, x: Any) -> Any:
    a, b, n = x.array, (x @ p["w"]).array, (x * 9).int().array
    key = jax.random.fold_in(jax.random.key(n[0, 0]), n[0, 1].astype("uint32"))
    keys = jax.random.wrap_key_data(jax.random.key_data(jax.random.split(key)))
    return [
        [lax.add(a, b), lax.neg(a), lax.eq(a, b), lax.ne(a, b), lax.select(lax.lt(a, b), a, b)],
        [lax.shift_right_arithmetic(n, np.int32(1)), lax.conj(a.astype("complex64") + 1j)],
        [jnp.copy(a), lax.stop_gradient(b), lax.broadcasted_iota("int32", (2, 3), 1)],
        [lax.broadcast_in_dim(a, (4, 2, 3), (0, 2)), lax.reshape(a, (2, 6), (1, 0)), a.T],
        [lax.squeeze(lax.slice(a, (1, 0), (2, 3), (1, 2)), [0]), lax.reduce_sum(b, [0])],
        [lax.pad(a, np.float32(7), [(1, 0, 0), (0, 1, 1)]), lax.concatenate([a, b], 1)],
        [lax.split(a, (1, 2), 1), lax.stack([a, b], 1), lax.unstack(b, 1)],
        jax.random.key_data(keys),
    ]


def normalized(p: Any, x: Any) -> Any:
    layers = nn.Sequential(nn.BatchNorm1d(3), nn.InstanceNorm1d(4, track_running_stats=True))
    return nn.stateful_call(layers, x @ p["w"])


def with_settings(p: Any, batch: Any, key: Any, rate: float, mode: str) -> Any:
    return batch["x"] @ p["w"] * batch["count"] * rate + fl.rand(3, key=key), mode


def networks() -> Iterator[tuple[str, Any]]:
    p, x = models.arguments()
    direct = [arguments, outputs, backwards_scan, while_loop, forward_mode, group, plumbing]
    for f in [*direct, normalized, models.with_jax, models.with_own_op]:
        yield f.__name__, fl.record(f, p, {"x": x})
    losses = [models.scanned, models.branching, models.mapped, models.jitted, models.barriers]
    for f in [*losses, models.random]:
        yield f"{f.__name__}_gradient", fl.record(f, p, {"x": x}).differentiate()
    inputs = {"batch": {"x": x, "count": 2}, "key": jax.random.key(1), "rate": 0.5, "mode": "on"}
    yield "inputs", fl.record(with_settings, p, inputs)
    tied = fl.record(models.tied_loss, models.tied(), {"tokens": fl.tensor([0, 3, 1])})
    yield "tied_gradient", tied.differentiate()
    with jax.enable_x64():
        yield "x64", fl.record(lambda w: ((w / 3).exp(), w.argmax()), p["w"].double())


def write(folder: Path) -> None:
    """Each Plan's file; and in one more, its output and the pickles that hold it."""
    kept = {}
    for name, network in networks():
        plan, path = network.plan(), folder / f"{name}.plan"
        plan.save(path, platforms=["cpu"])
        loaded = fl.load_plan(path)
        kept[name] = {"output": arrays(loaded()), "pickles": {}}
        forms = {"loaded": loaded, "recorded": plan, "network": network}
        for form, value in forms.items():
            with suppress(pickle.PicklingError, AttributeError, TypeError):  # it holds JAX's code
                output = arrays(value.run().output if value is network else value())
                kept[name]["pickles"][form] = pickle.dumps(value), output
    (folder / "plans.xz").write_bytes(lzma.compress(pickle.dumps(kept)))
