"""Random short programs: compiled against eager, and both against PyTorch and float64."""

import numpy as np
import pytest

import functorch_lite as fl
from tests.oracle import to_numpy
from tests.properties.programs import draw, truth_and_tolerance

BATCH = 8  # programs to a test


def faults(program):
    x, cotangent = (fl.tensor(to_numpy(a)) for a in (program.x, program.cotangent))

    def value_and_gradient(x, cotangent):
        result, pull = fl.vjp(lambda x: program.run(fl, x), x)
        return result, *pull(cotangent)

    results = {
        mode: np.stack([y.numpy().astype("float64") for y in f(x, cotangent)])
        for mode, f in [("eager", value_and_gradient), ("jit", fl.jit(value_and_gradient))]
    }
    for runs in 8, 200:  # it takes many to meet the one rounding that makes or breaks a tie
        truth, tolerance = truth_and_tolerance(program, runs)
        with np.errstate(all="ignore"):
            is_close = {mode: abs(got - truth) <= tolerance for mode, got in results.items()}
        wrong = {mode: np.argwhere(~ok & np.isfinite(tolerance)) for mode, ok in is_close.items()}
        if not any(map(len, wrong.values())):
            break
    for mode, got in results.items():
        for at in map(tuple, wrong[mode][:1]):
            what, x = ["value", "gradient"][at[0]], program.x[at[1:]].item()
            yield (
                f"{program}: the {mode} {what} at {x} is {got[at]}, "
                f"not {truth[at]} +- {tolerance[at]:.2g}"
            )
    is_exact = all(line.kind == "exact" for line in program.lines)
    if is_exact and not np.array_equal(results["eager"][0], results["jit"][0], equal_nan=True):
        yield f"{program}: jit changes the value"


def batches(dtype, quick, long):
    marks = lambda batch: pytest.mark.exhaustive if batch >= quick else ()
    return [pytest.param(dtype, batch, marks=marks(batch)) for batch in range(long)]


@pytest.mark.parametrize(
    ("dtype", "batch"),
    [
        *batches("float32", 2, 40),
        *batches("bfloat16", 1, 20),
        *batches("float16", 0, 15),
    ],
)
def test_no_further_from_float64_than_pytorch(dtype, batch):
    seeds = range(batch * BATCH, (batch + 1) * BATCH)
    found = [f"seed {seed}: {fault}" for seed in seeds for fault in faults(draw(seed, dtype))]
    assert not found, "\n".join(found)
