"""The chunks that `hessian` chooses by itself on a CPU."""

import jax
import numpy as np

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close

RNG = np.random.default_rng(0)
PARAMS = {"w": fl.tensor(RNG.random((13, 7), "float32")), "b": fl.tensor(RNG.random(13, "float32"))}
X = fl.tensor(RNG.normal(size=(2000, 7)).astype("float32"))


def loss(params, x):
    # `detach` makes the second derivatives asymmetric.
    return (F.linear(x, params["w"], params["b"]).tanh().mean(0) * params["b"].detach()).sum() ** 2


def lowered(platform, x):
    return jax.jit(fl.hessian(loss)).trace(PARAMS, x).lower(lowering_platforms=(platform,))


def test_chunks_give_the_same_hessian_in_less_memory():
    chunked = lowered("cpu", X).compile()
    whole = jax.jit(fl.jacfwd(fl.jacrev(loss))).lower(PARAMS, X).compile()
    jax.tree.map(assert_close, chunked(PARAMS, X), whole(PARAMS, X))
    less, more = (program.memory_analysis().temp_size_in_bytes for program in (chunked, whole))
    assert 3 * less < more


def test_only_a_large_problem_on_a_cpu_is_chunked():
    assert "stablehlo.while" in lowered("cpu", X).as_text()
    for platform, x in ("cuda", X), ("tpu", X), ("cpu", fl.ones(10, 7)):
        assert "stablehlo.while" not in lowered(platform, x).as_text()
