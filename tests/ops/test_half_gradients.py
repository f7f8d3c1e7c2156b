"""The gradient of an entry that is read many times is their sum, in half precision too."""

import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F

N = 4096  # adding ones stops at 256 in bfloat16, and at 2048 in float16


def zeros(*shape):
    return fl.zeros(shape, dtype=fl.long)


READS = {
    "gather": lambda x: x.gather(0, zeros(N)),
    "take": lambda x: x.take(zeros(N)),
    "take_along_dim": lambda x: x[None].take_along_dim(zeros(N, 1), 1),
    "index_select": lambda x: x.index_select(0, zeros(N)),
    "subscript": lambda x: x[zeros(N)],
    "masked_select": lambda x: x.masked_select(zeros(N) == 0),
    "expand": lambda x: x.expand(N),
    "broadcast_tensors": lambda x: fl.broadcast_tensors(x, zeros(N))[0],
    "repeat": lambda x: x.repeat(N),
    "tile": lambda x: x.tile(64, 64),
    "repeat_interleave": lambda x: x.repeat_interleave(N),
    "repeat_interleave by a tensor": lambda x: x.repeat_interleave(zeros(1) + N, output_size=N),
    "meshgrid": lambda x: fl.meshgrid(x, x.new_ones(N))[0],
    "replicate": lambda x: F.pad(x, (N - 1, 0), "replicate"),
    "full": lambda x: fl.full((N,), x[0]),
    "index_fill": lambda x: x.new_zeros(N).index_fill(0, fl.arange(N), x[0]),
    "masked_fill": lambda x: x.new_zeros(N).masked_fill(zeros(N) == 0, x[0]),
    "at.add": lambda x: x.new_zeros(2).at[zeros(N)].add(x),
    "vmap over indices": lambda x: fl.vmap(lambda i: x[i])(zeros(N)),
    "vmap over starts": lambda x: fl.vmap(lambda i: x.narrow(0, i, 1))(zeros(N)),
    "vmap over shifts": lambda x: fl.vmap(lambda i: x.roll(i, 0))(zeros(N)),
}


@pytest.mark.default_flags
@pytest.mark.parametrize(
    "dtype", [fl.bfloat16, pytest.param(fl.half, marks=pytest.mark.exhaustive)]
)
@pytest.mark.parametrize("name", READS)
def test_repeated_reads_add_up(name, dtype):
    gradient = fl.grad(lambda x: READS[name](x).float().sum())
    got = (gradient if name == "masked_select" else fl.jit(gradient))(fl.ones(1, dtype=dtype))
    assert (got.dtype, got.item()) == (dtype, N)


@pytest.mark.default_flags
def test_overlapping_windows_add_up():
    gradient = fl.grad(lambda x: x.unfold(0, 512, 1).float().sum())
    assert gradient(fl.ones(1024, dtype=fl.bfloat16))[512].item() == 512
