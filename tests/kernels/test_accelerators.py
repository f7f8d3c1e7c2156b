"""No CPU formulation reaches a GPU or a TPU: every tuned op and its gradient, lowered for both."""

import gc
import re

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._kernels.native import library
from functorch_lite._rules.definition import Definition
from functorch_lite._tracing import plain
from tests.compiling import FENCE
from tests.kernels.test_image_kernels import batch_norm, conv, gradient_of, pool
from tests.kernels.test_sequence_kernels import attend

# Each is a function and the shapes of its arguments, large enough for a CPU to take its own way.
CASES = {
    "attention": attend(*[(2, 1024, 16)] * 3, is_causal=True),
    "linear": (F.linear, (1024, 128), (256, 128)),
    "convolution": conv((2, 3, 9, 9), (3, 1, 3, 3), groups=3),
    "bias": (F.conv1d, (2, 3, 9), (4, 3, 3), (4,)),
    "max pool": pool("max", (2, 3, 8, 7), 2),
    "average pool": pool("avg", (2, 3, 8, 7), 2),
    "batch norm": (batch_norm, (16, 8, 16, 16), (8,), (8,)),
    "sort": (lambda x: fl.sort(x)[0], (3, 100)),
    "topk": (lambda x: fl.topk(x, 50)[0], (3, 100)),
    "cumprod": (lambda x: fl.cumprod(x, 1), (3, 10)),
    "prod": (lambda x: fl.prod(x, 1), (3, 10)),
    "cumsum": (lambda x: fl.cumsum(x, 1), (3, 100)),
    "norm": (lambda x: fl.norm(x, dim=1), (3, 10)),
    "std": (lambda x: fl.std(x, 1), (3, 10)),
}
CPU_ONLY = "stablehlo.while", "stablehlo.case", "@functorch_lite", FENCE, r"xi64>\) ->"


def program(name):
    layer, *shapes = CASES[name]
    return jax.jit(gradient_of(layer)), [jax.ShapeDtypeStruct(s, np.float32) for s in shapes]


def lowered(name, platform):
    """The program's lines, without the numbers that tell copies of one helper function apart."""
    function, args = program(name)
    text = function.trace(*args).lower(lowering_platforms=(platform,)).as_text()
    return set(re.sub(r"(@\w+?)_\d+\(", r"\1(", text).splitlines())


@pytest.mark.parametrize("name", CASES)
def test_only_a_cpu_gets_the_tuned_formulation(name):
    for platform in "cpu", "cuda", "tpu":
        lines = lowered(name, platform)
        with plain(True):
            assert (lines == lowered(name, platform)) == (platform != "cpu")


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize("name", CASES)
def test_exported_programs_have_no_loops_fences_or_packed_keys(name, platform):
    function, args = program(name)

    def counts(function):
        text = jax.export.export(function, platforms=(platform,))(*args).mlir_module()
        return {word: len(re.findall(word, text)) for word in CPU_ONLY}

    # JAX 0.12 exports its own cumsum for a GPU as a loop.
    wanted = counts(jax.jit(jax.lax.cumsum)) if name == "cumsum" else dict.fromkeys(CPU_ONLY, 0)
    assert counts(function) == wanted


def test_the_cases_reach_every_cpu_kernel(monkeypatch):
    unused = set()

    def watched(name, kernel):
        def run(*args, **static):
            result = kernel.run(*args, **static)
            if result is not NotImplemented:
                unused.discard((name, kernel))
            return result

        unused.add((name, kernel))
        return kernel._replace(run=run)

    for op in [x for x in gc.get_objects() if type(x) is Definition]:
        shared = {k.run for k in op.kernels if k.platform != "cpu"}
        own = [k for k in op.kernels if k.run not in shared]
        kernels = [watched(op.name, kernel) for kernel in own]
        monkeypatch.setattr(op, "kernels", kernels)
    assert unused
    for loaded in library.load(), library.Library("off"):
        monkeypatch.setattr(library, "load", lambda loaded=loaded: loaded)
        for name in CASES:
            lowered(name, "cpu")
    assert not unused
