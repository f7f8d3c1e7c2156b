"""Print what `explain`, `jax_debug_nans` and `detect_anomaly` say about the faults in the tests."""

import re
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout

import jax
import torch

import functorch_lite as fl
from tests.graph.faults import FAULTS, Fault, X

QUIET = "nothing"


def by_explain(fault: Fault) -> str:
    report = fl.explain(fault.loss(fl), fl.tensor(X))
    return QUIET if report.ok else f"`{report.op}`, {report.phase}"


def by_jax(fault: Fault, *, alone: bool) -> str:
    loss = (lambda x: fault.function(fl, x)) if alone else fault.loss(fl)
    jax.clear_caches()  # JAX does not check a call that it has already cached without the flag
    with jax.debug_nans(True), redirect_stdout(None):
        return blamed(
            lambda: fl.grad_and_value(loss)(fl.tensor(X)), r"(?:countered in |'jit\()([\w.]+)"
        )


def by_pytorch(fault: Fault) -> str:
    x = torch.tensor(X, requires_grad=True)
    with torch.autograd.detect_anomaly():
        return blamed(lambda: fault.loss(torch)(x).backward(), r"Function '(\w+)' returned nan")


def blamed(run: Callable[[], object], pattern: str) -> str:
    try:
        run()
    except (FloatingPointError, RuntimeError) as error:
        if found := re.search(pattern, str(error)):
            return f"`{found[1]}`"
        raise
    return QUIET


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Fault | `explain` | `jax_debug_nans` | the same, fault alone | `detect_anomaly` |")
    print("|---|---|---|---|---|")
    for name, fault in FAULTS.items():
        by_flag = by_jax(fault, alone=False), by_jax(fault, alone=True)
        cells = name.replace("_", " "), by_explain(fault), *by_flag, by_pytorch(fault)
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
