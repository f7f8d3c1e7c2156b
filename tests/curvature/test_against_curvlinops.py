"""The four matrices of a small CNN, against those of curvlinops."""

import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn
from tests.curvature.problems import call, flat, labels, normal
from tests.oracle import assert_close

curvlinops = pytest.importorskip("curvlinops", reason="`make test` installs it")
slow = pytest.mark.exhaustive


def cnn(nn):
    conv = nn.Conv2d(2, 3, (3, 2), stride=(2, 1), padding=1)
    return nn.Sequential(conv, nn.Tanh(), nn.Flatten(), nn.Linear(24, 3))


@pytest.mark.parametrize(
    ("name", "kind", "their_name", "their_kind"),
    [
        ("kfac", "exact", "KFAC", "type-2"),
        pytest.param("kfac", "empirical", "KFAC", "empirical", marks=slow),
        pytest.param("hessian", None, "Hessian", None, marks=slow),
        ("ggn", None, "GGN", None),
        pytest.param("empirical_fisher", None, "EF", None, marks=slow),
    ],
)
def test_product(name, kind, their_name, their_kind, exhaustive):
    torch.manual_seed(0)
    theirs = cnn(torch.nn)
    with fl.rng(0):
        model = cnn(nn).with_state_dict(theirs.state_dict())
    data = torch.tensor(normal(8, 2, 4, 3), dtype=torch.float32), torch.tensor(labels(3, 8))
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*data), 4 + exhaustive)

    ours = getattr(fl.curvature, name)(
        call, F.cross_entropy, model, loader, **({"kind": kind} if kind else {})
    )
    options = {"check_deterministic": False} | ({"fisher_type": their_kind} if kind else {})
    operator = getattr(curvlinops, f"{their_name}LinearOperator")(
        theirs, torch.nn.CrossEntropyLoss(), list(theirs.parameters()), loader, **options
    )
    want = operator @ [weight.detach() for weight in theirs.parameters()]
    assert_close(flat(ours @ model), np.concatenate([x.detach().numpy().ravel() for x in want]))
