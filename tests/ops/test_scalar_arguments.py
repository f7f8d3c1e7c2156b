"""An eager elementwise op or normalisation takes a new number without compiling again."""

import jax
import pytest
import torch

import functorch_lite as fl
from tests.oracle import assert_close

CALLS = [
    "x ** c",
    "x ** -int(10 * c)",
    "x.int() ** int(5 * c)",
    "x.bfloat16().pow(exponent=c)",
    "c ** x",
    "F.hardtanh(x, -c, c)",
    "F.celu(-x, c)",
    "T.logit(x, 1 / (2 * c))",
    "T.isclose(x, x * 3, rtol=c / 4, atol=c / 9)",
    "F.layer_norm(x, (2,), eps=c)",
    "F.rms_norm(x, (2,), eps=c)",
    "F.group_norm(x, 1, eps=c)",
    "F.batch_norm(x, None, None, training=True, eps=c)",
    "F.instance_norm(x[None], eps=c)",
]


@pytest.mark.parametrize("call", CALLS)
def test_a_new_number_compiles_nothing(call, caplog):
    def run(T, c):
        x = T.tensor([[0.25, 1.5], [2.0, 3.0]])
        return eval(call, {"T": T, "F": T.nn.functional, "x": x, "c": c})

    run(fl, 1.9)
    with jax.log_compiles():
        results = {c: run(fl, c) for c in (2.3, 2.7)}
    assert "Compiling" not in caplog.text
    for c, result in results.items():
        assert_close(result, run(torch, c))


def test_a_new_exponent_compiles_nothing_under_grad(caplog):
    slope = lambda p: fl.grad(lambda x: x**p)(fl.tensor(2.0)).item()
    with jax.log_compiles():
        slope(1.5)
        assert "Compiling" in caplog.text
        caplog.clear()
        assert slope(2.5) == pytest.approx(2.5 * 2**1.5)
    assert "Compiling" not in caplog.text


def test_an_exponent_that_does_not_fit_the_integers_does_not_wrap_round():
    assert (fl.tensor([2, 1], dtype=fl.uint8) ** 256).tolist() == [0, 1]
    with pytest.raises(fl.DomainError, match="negative power"):
        fl.tensor([2]) ** -20
