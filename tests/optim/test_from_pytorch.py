"""The tables of docs/optimizers.md: each row's own text runs on both libraries, step by step."""

import re
from collections import OrderedDict
from pathlib import Path

import jax
import numpy as np
import optax
import pytest
import torch

import functorch_lite as fl
from tests.optim.models import Net, define

PAGE = (Path(__file__).parents[2] / "docs/optimizers.md").read_text()
LR, STEPS = 0.01, 20
BATCHES = np.random.default_rng(0).standard_normal((STEPS, 2, 6, 3))

pytestmark = pytest.mark.usefixtures("x64")


def tables():
    """By heading, each row as its PyTorch cell's code spans and its optax cell's first one."""
    found = {}
    for section in re.split(r"^#+ ", PAGE, flags=re.MULTILINE):
        for row in re.findall(r"^\| (`.*) \| (`.*) \|$", section, re.MULTILINE):
            theirs, ours = (re.findall("`(.*?)`", cell) for cell in row)
            found.setdefault(section.partition("\n")[0], []).append((theirs, ours[0]))
    return found


TABLES = tables()
HEADINGS = ["Algorithms", "Parameter groups", "Schedules", "Clipping, accumulation and plateaus"]


def rows(heading):
    cases = [pytest.param(*row, id=row[0][0][:50]) for row in TABLES[heading]]
    return pytest.mark.parametrize(("theirs", "ours"), cases)


def test_every_row_is_read():
    assert list(TABLES) == [*HEADINGS, "L-BFGS"]
    lines = re.findall(r"^\|(?!-| PyTorch)", PAGE, re.MULTILINE)
    assert len(lines) == sum(map(len, TABLES.values()))


def network(nn):
    body = Net() if nn is fl.nn else define(nn)()  # one class here, so that `gradient` is reused
    return nn.Sequential(OrderedDict(body=body, head=nn.Linear(3, 3)))


def pair(build=network, trained=lambda weight: True):
    """The same model in PyTorch and here, and the names that the rows' PyTorch code may use."""
    with torch.random.fork_rng(), fl.rng(0):
        torch.manual_seed(0)
        theirs, ours = build(torch.nn).double(), build(fl.nn).double()
    ours = ours.with_state_dict(theirs.state_dict())
    for name, weight in theirs.named_parameters():
        if not trained(weight):
            weight.requires_grad_(False)
            ours = ours.replace({name: fl.Var(ours.get_parameter(name), requires_grad=False)})
    names = vars(torch.optim) | vars(torch.optim.lr_scheduler) | vars(torch.nn.utils)
    params = [weight for weight in theirs.parameters() if weight.requires_grad]
    return ours, names | {"model": theirs, "params": params, "lr": LR}


def loss_of(out, y):
    return (out - y).square().mean()


@fl.jit
def gradient(model, x, y):
    def loss(model):
        out, model = fl.nn.stateful_call(model, x)
        return loss_of(out, y), model

    return fl.value_and_grad(loss, has_aux=True)(model)


def compare(model, names, tx, their_step, tolerance=1e-5, batches=BATCHES, search=False):
    """Each step moves each tensor as it does in PyTorch, relative to the size of that move."""
    optimizer = fl.optimizer(tx)

    @fl.jit
    def update(model, state, value, grads, x, y):
        closure = {"grad": grads, "value_fn": lambda model: loss_of(model(x), y)} if search else {}
        updates, state = optimizer.update(grads, state, model, value=value, **closure)
        return fl.apply_updates(model, updates), state

    def values():
        pairs = model.state_dict(), names["model"].state_dict()
        return [{name: np.array(x.numpy()) for name, x in side.items()} for side in pairs]

    state, start = optimizer.init(model), values()
    for i, (x, y) in enumerate(batches):
        before = values()
        (value, model), grads = gradient(model, x, y)
        model, state = update(model, state, value, grads, x, y)
        their_step(i, lambda x=x, y=y: loss_of(names["model"](torch.tensor(x)), torch.tensor(y)))
        after = values()
        for name in start[0]:
            got, want = (new[name] - old[name] for new, old in zip(after, before))
            limit = tolerance * abs(want).max()
            np.testing.assert_allclose(got, want, rtol=0, atol=limit, err_msg=f"step {i}: {name}")
    assert any((start[0][name] != x).any() for name, x in values()[0].items() if "weight" in name)


def plain_step(optimizer, scheduler=None):
    def step(i, loss):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        if scheduler:
            scheduler.step()

    return step


@rows("Algorithms")
def test_algorithms_under_a_changing_rate(theirs, ours, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "bfloat16", torch.Tensor.clone)  # Muon, without its rounding
    model, names = pair(trained=lambda weight: "Muon" not in theirs[0] or weight.ndim == 2)
    optimizer = eval(theirs[0], names)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    tx = eval(ours, {"optax": optax, "lr": lambda step: LR * 0.9 ** step.astype(float)})
    compare(model, names, tx, plain_step(optimizer, scheduler))


def test_muon_without_the_layout_is_wrong_by_the_root_of_the_aspect_ratio():
    (row,) = [ours for _, ours in TABLES["Algorithms"] if "muon" in ours]
    grads = {"tall": fl.tensor(np.eye(8, 2))}
    steps = []
    for text in row, row.replace("(1, 0)", "(0, 1)"):
        optimizer = fl.optimizer(eval(text, {"optax": optax, "lr": LR}))
        zeros = jax.tree.map(fl.zeros_like, grads)
        steps.append(optimizer.update(grads, optimizer.init(zeros), zeros)[0]["tall"][0, 0].item())
    assert steps[0] / steps[1] == pytest.approx(2)


@rows("Parameter groups")
def test_parameter_groups(theirs, ours):
    model, names = pair()
    tx = eval(ours, {"optax": optax, "lr": LR})
    compare(model, names, tx, plain_step(eval(theirs[0], names)))


@rows("Schedules")
def test_schedules(theirs, ours):
    model, names = pair()
    names["optimizer"] = optimizer = torch.optim.SGD(names["params"], LR)
    tx = optax.sgd(eval(ours, {"optax": optax, "lr": LR}))
    compare(model, names, tx, plain_step(optimizer, eval(theirs[0], names)))


@rows("Clipping, accumulation and plateaus")
@pytest.mark.filterwarnings("ignore:Converting a tensor with requires_grad")
def test_lines_before_the_step(theirs, ours):
    line, *others = theirs
    when = next((span for span in others if "==" in span), "True")

    def run(tx):
        model, names = pair()
        names["optimizer"] = optimizer = torch.optim.SGD(names["params"], LR, momentum=0.9)
        exec("\n".join(span for span in others if span != when), names)

        def step(i, loss):
            names.update(i=i, loss=loss())
            if "backward" not in line:
                names["loss"].backward()
            exec(line, names)
            if eval(when, names):
                optimizer.step()
                optimizer.zero_grad()

        compare(model, names, tx, step)

    tx = optax.sgd(LR, momentum=0.9)
    run(eval(ours, {"optax": optax, "tx": tx}))
    with pytest.raises(AssertionError, match=r"step \d"):  # so the line does matter here
        run(tx)


def closure_step(optimizer):
    def step(i, loss):
        def closure():
            optimizer.zero_grad()
            (value := loss()).backward()
            return value

        optimizer.step(closure)

    return step


def regression(size):
    """A linear model's batches, for a convex loss whose first gradient grows with `size`."""
    x = np.random.default_rng(1).standard_normal((40, 3)) * [1, 1.3, 0.7]
    model, names = pair(lambda nn: nn.Linear(3, 3))
    return model, names, [(x, model(x).numpy() + size * np.sin(x @ BATCHES[0, 0, :3]))]


@rows("L-BFGS")
def test_lbfgs(theirs, ours):
    model, names, batches = regression(0.2)
    tx = eval(ours, {"optax": optax, "lr": 0.5})
    step = closure_step(eval(theirs[0], names | {"lr": 0.5}))
    compare(model, names, tx, step, batches=7 * batches, search="wolfe" in theirs[0])


def test_lbfgs_scales_a_large_first_gradient_by_another_norm():
    (theirs, ours), (model, names, batches) = TABLES["L-BFGS"][0], regression(20)
    grads = np.concatenate([g.ravel() for g in jax.tree.leaves(gradient(model, *batches[0])[1])])
    ratio = np.linalg.norm(grads, 2) / np.linalg.norm(grads, 1)
    tx = optax.chain(eval(ours, {"optax": optax, "lr": LR}), optax.scale(ratio))
    compare(model, names, tx, closure_step(eval(theirs[0], names)), batches=batches)
