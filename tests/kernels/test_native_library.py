"""How the native library is chosen, and how it treats threads and memory."""

import os
import subprocess
import sys
import textwrap

import jax
import pytest

import functorch_lite as fl
from functorch_lite._kernels.native import library
from tests.kernels.test_native_kernels import BUILDS, BY_KERNEL, CASES, with_cotangent


@pytest.fixture
def switch(monkeypatch):
    def set_to(value):
        monkeypatch.setenv(library.SWITCH, value)
        library.load.cache_clear()

    yield set_to
    library.load.cache_clear()


def program_text():
    run, args = with_cotangent(*CASES["convolution: depthwise"])
    return jax.jit(run).lower(*args).as_text()


@pytest.mark.parametrize(("value", "build"), [("", BUILDS[-1:]), ("baseline", BUILDS[:1])])
def test_the_fastest_build_is_used_unless_one_is_named(value, build, switch, capsys):
    switch(value)
    fl.show_config()
    assert f"native kernels: {build[0]}\n" in capsys.readouterr().out
    assert f"functorch_lite_{build[0]}_convolution_output" in program_text()


def test_turning_them_off(switch, capsys):
    switch("0")
    fl.show_config()
    assert "native kernels: off, by FUNCTORCH_LITE_NATIVE=0" in capsys.readouterr().out
    assert "custom_call" not in program_text()


def test_an_unknown_build_is_refused(switch):
    switch("sse9")
    with pytest.raises(fl.ArgumentError, match="'sse9', but here it must be one of 0, 1, baseline"):
        program_text()


@pytest.mark.parametrize("name", BY_KERNEL)
def test_exported_programs_have_no_native_code(name):
    run, args = with_cotangent(*CASES[name])
    assert "custom_call" in jax.jit(run).lower(*args).as_text()
    assert "custom_call" not in jax.export.export(jax.jit(run))(*args).mlir_module()


def output_of(script, request, **environment):
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=request.config.rootpath,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


DIGESTS = """
    import hashlib, os, jax, numpy as np, functorch_lite.nn.functional as F

    attend = lambda x, w: F.scaled_dot_product_attention(x, w, w, is_causal=True)
    for layer, *shapes in [
        (attend, (700, 24), (700, 24)),
        (F.linear, (5000, 40), (30, 40)),
        (F.conv2d, (5, 64, 30, 30), (64, 64, 3, 3)),
        (F.conv2d, (9, 5, 40, 40), (24, 5, 3, 3)),
    ]:
        args = [np.random.default_rng(0).standard_normal(shape, "float32") for shape in shapes]
        run = jax.jit(lambda *xs: jax.vjp(layer, *xs)[1](layer(*xs)))
        runs = (b"".join(x.tobytes() for x in run(*args)) for _ in range(3))
        print({hashlib.sha256(result).hexdigest() for result in runs})
    print(len(os.listdir("/proc/self/task")))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@on_linux
def test_the_bits_depend_on_neither_the_run_nor_the_threads(request):
    (*few, few_threads), (*many, many_threads) = (
        output_of(DIGESTS, request, NPROC=count).splitlines() for count in "17"
    )
    assert int(few_threads) < int(many_threads)
    assert few == many and not any("," in line for line in few)


OUT_OF_MEMORY = """
    import resource, jax, jax.numpy as jnp, functorch_lite.nn.functional as F

    attend = jax.jit(lambda query, key: F.scaled_dot_product_attention(query, key, key))
    query, key = jnp.ones((100, 1)), jnp.ones((2**24, 1))
    attend(query, query).block_until_ready()
    huge = attend.lower(query, key).compile()
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + 2**30, -1))
    try:
        huge(query, key).block_until_ready()
    except jax.errors.JaxRuntimeError as error:
        print(error, attend(query, query).sum())
"""


@on_linux
def test_a_failed_allocation_is_an_error_that_leaves_the_kernels_working(request):
    output = output_of(OUT_OF_MEMORY, request)
    assert "RESOURCE_EXHAUSTED" in output and "working memory" in output
    assert output.split()[-1] == "100.0"
