"""Keeping `torch.vmap`, with which transformers builds some attention masks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch._functorch import apis, vmap
from torch.utils._pytree import tree_unflatten

from functorch_lite._torch.program import Block, Map
from functorch_lite._torch.recorder import Recorder, memory_of
from functorch_lite._torch.structures import items_in, mapped


@contextmanager
def recording_maps(recorder: Recorder) -> Iterator[None]:
    """Every function that `torch.vmap` has made, even an earlier one, calls `vmap_impl`."""
    thread, outer = threading.get_ident(), apis.vmap_impl

    def vmap_impl(*args: Any, **kwargs: Any) -> Any:
        if threading.get_ident() != thread or recorder.is_busy:
            return outer(*args, **kwargs)
        return _record(recorder, kwargs, *args)

    apis.vmap_impl = vmap_impl
    try:
        yield
    finally:
        apis.vmap_impl = outer


def _record(
    recorder: Recorder,
    kwargs: dict[str, Any],
    function: Any,
    in_dims: Any,
    out_dim: Any,
    randomness: str,
    chunk_size: int | None,
    *args: Any,
) -> Any:
    """Trace the function on one example."""
    if not isinstance(out_dim, int):
        recorder.refuse("torch.vmap", "out_dims is not one number.", "use movedim afterwards.")
    with recorder.paused():
        size, dims, flat, tree = vmap._process_batched_inputs(in_dims, args, function)
    batches = {i: flat[i] for i, dim in enumerate(dims) if dim is not None}
    step = Map(recorder.line(), randomness=randomness, out_dim=out_dim)
    step.in_dims = tuple(dims[i] for i in batches)
    step.arguments = recorder.use(list(batches.values()), step, "torch.vmap")
    with recorder.paused():
        examples = {i: x.sum(dims[i], dtype=x.dtype) for i, x in batches.items()}
    step.block = Block(recorder.define(list(examples.values())))
    outer = recorder.body, recorder.read_only
    with recorder.paused():
        older = dict.fromkeys(map(memory_of, recorder.tensors), "a tensor from outside torch.vmap")
    recorder.body, recorder.read_only = step.block.body, older
    try:
        given = tree_unflatten([examples.get(i, x) for i, x in enumerate(flat)], tree)
        result = function(*given, **kwargs)
        step.block.returned = recorder.use(items_in(result), step, "torch.vmap")
    finally:
        recorder.body, recorder.read_only = outer
    with recorder.paused():
        result = mapped(lambda x: x.expand(size, *x.shape).movedim(0, out_dim).clone(), result)
    step.result = recorder.define(result)
    recorder.body.append(step)
    return result
