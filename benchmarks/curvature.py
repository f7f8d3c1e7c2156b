"""Time `fl.curvature` against curvlinops, on a small CNN."""

from collections.abc import Callable
from itertools import pairwise
from types import ModuleType
from typing import Any

import curvlinops
import jax
import numpy as np
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from benchmarks._compare import chosen_rows
from benchmarks.race import check_agreement, time_interleaved
from benchmarks.report import markdown_table
from benchmarks.workloads import _images

BATCH, BATCHES = 64, 2

Run = Callable[[], Any]


def cnn(nn: ModuleType) -> Any:
    layers = []
    for inputs, outputs in pairwise([3, *_images.SMALL_CNN_CHANNELS]):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 4 * 4, _images.CLASSES))


class Contest:
    """One model and one set of batches, in both libraries. The vector is the model's weights."""

    def __init__(self) -> None:
        torch.manual_seed(0)
        theirs, rng = cnn(torch.nn), np.random.default_rng(0)
        with fl.rng(0):
            self.model = cnn(fl.nn).with_state_dict(theirs.state_dict())
        batches = [_images.random_batch(rng, BATCH, 3, 32, 32) for _ in range(BATCHES)]
        data = [(torch.tensor(x), torch.tensor(y).long()) for x, y in batches]
        self.vector = [weight.detach() for weight in theirs.parameters()]
        self.ours = lambda m, x: m(x), F.cross_entropy, self.model, jax.tree.map(fl.tensor, batches)
        self.theirs = theirs, torch.nn.CrossEntropyLoss(), list(theirs.parameters()), data

    def check(self, ours: Any, theirs: Any) -> None:
        check_agreement(
            {
                "curvlinops": [x.detach().numpy() for x in theirs @ self.vector],
                "fl": list(map(np.asarray, jax.tree.leaves(ours @ self.model))),
            }
        )

    def products(self, make: Callable[..., Any], their_class: Any) -> tuple[Run, Run]:
        ours = make(*self.ours, progress=False)
        theirs = their_class(*self.theirs, check_deterministic=False)
        self.check(ours, theirs)
        return lambda: jax.block_until_ready(ours @ self.model), lambda: theirs @ self.vector

    def factors(self, kind: str, their_kind: str) -> tuple[Run, Run]:
        """Each run makes a new operator. curvlinops is told what it would take a pass to count."""
        known = {"num_data": BATCH * BATCHES, "num_per_example_loss_terms": 1}

        def ours() -> Any:
            operator = fl.curvature.kfac(*self.ours, kind=kind, progress=False)
            jax.block_until_ready(operator.diagonal())
            return operator

        def theirs() -> Any:
            operator = curvlinops.KFACLinearOperator(
                *self.theirs, check_deterministic=False, fisher_type=their_kind, **known
            )
            operator.compute_kronecker_factors()
            return operator

        self.check(ours(), theirs())
        return ours, theirs


ROWS: dict[str, Callable[[Contest], tuple[Run, Run]]] = {
    "GGN product": lambda c: c.products(fl.curvature.ggn, curvlinops.GGNLinearOperator),
    "Hessian product": lambda c: c.products(fl.curvature.hessian, curvlinops.HessianLinearOperator),
    "exact KFAC's factors": lambda c: c.factors("exact", "type-2"),
    "empirical KFAC's factors": lambda c: c.factors("empirical", "empirical"),
}


def main() -> None:
    rows, contest = [], Contest()
    for label, prepare in chosen_rows(ROWS, __doc__):
        runs = dict(zip(("fl", "curvlinops"), prepare(contest)))
        ours, theirs = time_interleaved(runs, rounds=7, turn_seconds=0.1).values()
        rows.append([label, f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / ours:.2f}x"])
    if rows:
        print(markdown_table(["work", "fl (ms)", "curvlinops (ms)", "speed-up"], rows))


if __name__ == "__main__":
    main()
