"""`explain` and `gradient_flow`."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite.nn import functional as F
from tests.graph import models
from tests.graph.faults import FAULTS, INF, X, harmless
from tests.graph.models import draw

EACH = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
pytestmark = pytest.mark.filterwarnings("ignore:.*degrees of freedom")


@EACH
def test_it_blames_the_line_of_the_fault(fault):
    for loss in (fault.loss(fl), fl.jit(fault.loss(fl))):
        report = fl.explain(loss, fl.tensor(X))
        assert not report.ok
        assert (report.op, report.phase, report.lineno) == (fault.op, fault.phase, fault.lineno)
        assert report.filename == inspect.getsourcefile(fault.function)


@EACH
def test_each_fault_is_one_in_pytorch_too(fault):
    gradient, value = torch.func.grad_and_value(fault.loss(torch))(torch.tensor(X))
    assert not (value.isfinite() and gradient.isfinite().all())


def test_jaxs_own_checks_name_the_op():
    x = fl.tensor([-1.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0])
    with jax.debug_nans(True), pytest.raises(FloatingPointError, match=r"\(nan\) .* in sqrt$"):
        x.sqrt()
    with jax.debug_infs(True), pytest.raises(FloatingPointError, match=r"\(inf\) .* in div$"):
        fl.div(1, x)


def test_it_is_quiet_about_what_reaches_nothing():
    report = fl.explain(lambda x: harmless(fl, x), fl.tensor(X))
    assert (report.ok, report.op, report.phase) == (True, None, None)
    assert fl.explain(lambda x: fl.where(x > 0, x.sqrt(), 0).sum(), fl.tensor(X)).ok
    assert fl.explain(models.scanned, *models.arguments()).ok


def test_the_text_has_the_index_the_operands_and_advice():
    report = fl.explain(
        lambda a, b: (a / b).sum(), fl.full((2, 3), 7.0), fl.tensor([1.0, 2.0, 0.0])
    )
    assert report.index == (0, 2)
    for part in ["div made inf", "(a / b).sum()", "7 at [0, 2]", "0 at [2]", "epsilon"]:
        assert part in str(report)


@pytest.mark.default_flags
@pytest.mark.parametrize(
    "later",
    [
        lambda y: y.square(),
        lambda y: y.square().sum(),
        lambda y: (y * 1e10 + 1).square().mean(),
        lambda y: y.square() - y.square(),
        lambda y: y @ fl.full((3, 2), 1e10),
        lambda y: (fl.full((3,), 1e30).square() + y)[2],
    ],
)
def test_it_blames_the_first_of_two_overflows(later):
    report = fl.explain(lambda x: later(x.exp()), fl.tensor([40.0, 80.0, 100.0]))
    assert (report.op, report.index) == ("exp", (2,))


def test_an_earlier_overflow_that_reaches_nothing_is_not_blamed():
    x = fl.tensor([40.0, 80.0, 100.0])
    assert fl.explain(lambda x: x.exp().square()[:2].sum(), x).op == "square"


def test_it_blames_the_first_step_of_a_loop_that_overflows():
    f = lambda x: fl.scan(lambda h, _: (h * h, None), x, fl.arange(8))[0].sum()
    report = fl.explain(f, fl.tensor([2.0, 1e3, 1e12]))
    assert (report.steps, report.index) == ((1,), (2,))


def test_the_text_has_plain_arguments_and_true_dtypes():
    assert "  other  0" in str(fl.explain(lambda x: x / 0, fl.ones(2)))
    assert "(float16[2], from 300" in str(fl.explain(fl.square, fl.full((2,), 300.0).half()))


def test_the_first_result_of_a_dict_is_the_first_written():
    report = fl.explain(lambda x: {"loss": x.sqrt(), "accuracy": x.detach()}, 0.0)
    assert (report.op, report.phase) == ("sqrt", "backward")


@pytest.mark.parametrize("inspector", [fl.explain, fl.gradient_flow])
@pytest.mark.parametrize("finish", [float, lambda y: (y.item(), y.isnan().float()), lambda y: None])
def test_a_result_that_hides_its_nan_is_refused(inspector, finish):
    with pytest.raises(fl.TransformError, match="floating tensor"):
        inspector(lambda x: finish(x.log()), fl.tensor(-1.0))


def test_it_follows_the_element_and_not_the_tensor():
    def f(x):
        logs = (x - 1).log()
        roots = (-x).sqrt()
        return fl.stack([logs, roots, logs]).T.cumsum(0)[0, 1] + logs[1]

    report = fl.explain(f, fl.tensor([0.5, 2.0]))
    assert (report.op, report.index) == ("sqrt", (0,))


def test_it_names_an_input_that_was_bad_already():
    def f(params, batch):
        return (batch["x"] @ params["w"] + batch["mask"]).softmax(-1)[:, 0].sum()

    mask, x = fl.tensor([0.0, -INF]), np.ones((4, 3))
    assert fl.explain(f, {"w": draw(3, 2)}, {"x": x, "mask": mask}).ok
    report = fl.explain(f, {"w": draw(3, 2)}, batch={"x": x, "mask": fl.full((2,), -INF)})
    assert report.op == "softmax"
    x[2, 1] = np.nan
    report = fl.explain(f, {"w": draw(3, 2)}, {"x": x, "mask": mask})
    assert (report.op, report.name, report.index) == ("input", "batch.x", (2, 1))
    assert "batch.x already holds nan" in str(report)


@pytest.mark.parametrize(("op", "phase"), [("log", "forward"), ("sqrt", "backward")])
def test_it_gives_the_step_and_the_example(op, phase):
    def run(h, rows):
        return fl.scan(lambda h, row: (h + getattr(fl, op)(row), h), h, rows)[0]

    rows = np.ones((2, 5, 3), "float32")
    rows[1, 3, 2] = 0
    report = fl.explain(fl.jit(lambda rows: fl.vmap(run)(fl.zeros(2, 3), rows).sum()), rows)
    assert (report.op, report.phase, report.steps, report.index) == (op, phase, (3,), (1, 2))
    assert "step 3" in str(report)


def test_it_sees_inside_loops_and_branches():
    def f(x):
        def grow(i, h):
            return i + 1, fl.cond(i > 0, fl.checkpoint(fl.exp), fl.sin, (h,))

        return fl.while_loop(lambda i, h: i < 6, grow, (fl.tensor(0), x))[1]

    report = fl.explain(f, fl.tensor(1.0))
    assert (report.op, report.steps) == ("exp", (4,))


@pytest.mark.parametrize(
    ("f", "op"),
    [
        (lambda x: fl.linalg.cholesky(x[:4].diag()).sum(), "linalg.cholesky"),
        (lambda x: F.embedding(x.long().abs() * 5, x[:, None]).sum(), "embedding"),
        (lambda x: fl.linalg.cholesky((x[3:] * 50).exp().diag()).sum(), "exp"),
    ],
)
def test_it_explains_what_is_nan_only_under_jit(f, op):
    assert fl.jit(f)(fl.tensor(X)).isfinite().logical_not()
    assert fl.explain(f, fl.tensor(X)).op == op


def test_it_reads_jax_code():
    report = fl.explain(lambda x: jnp.where(x > 0, jnp.sqrt(x), 0).sum(), jnp.array(X))
    assert (report.op, report.phase, report.index) == ("sqrt", "backward", (1,))
    assert "no gradient arrives" in str(report)


def test_it_takes_code_that_runs_only_eagerly():
    def f(x, scale):
        kept = x[x >= 0]
        if fl.tag(kept.sum(), "total") > 1 and scale > 1:
            kept = kept.log()
        return F.dropout(kept, 0.01).sum()

    with fl.rng(0):
        assert fl.explain(f, fl.tensor(X), 0.5).ok
        assert fl.explain(f, fl.tensor(X), 2.0).op == "log"


def test_it_takes_modules_and_half_precision():
    model, tokens = models.tied().bfloat16(), fl.tensor([0, 3, 1])
    model = model.replace({"shift": model.shift.bfloat16()})
    assert fl.explain(models.tied_loss, model, tokens).ok
    state = model.state_dict() | {"norm.running_var": -fl.ones(4)}
    assert fl.explain(models.tied_loss, model.with_state_dict(state), tokens).op == "batch_norm"


def test_gradient_flow_matches_pytorch():
    def f(t, w, x, keep=lambda value: value):
        hidden = keep(keep(x @ w).relu())
        return keep(keep(hidden * hidden.detach()).sum())

    kept, w = [], torch.tensor(draw(3, 2).numpy(), requires_grad=True)
    f(
        torch,
        w,
        torch.tensor(draw(4, 3).numpy()),
        lambda v: (v.retain_grad(), kept.append(v), v)[2],
    ).backward()
    flow = fl.gradient_flow(lambda w, x: f(fl, w, x), draw(3, 2), draw(4, 3))
    assert [row.op for row in flow if row.gradient_norm is None] == ["input", "detach"]
    rows = [row for row in flow if row.gradient_norm is not None]
    for row, value in zip(rows, [w, *kept], strict=True):
        want = value.norm().item(), value.grad.norm().item(), (value == 0).float().mean().item()
        assert (row.activation_norm, row.gradient_norm, row.zero_share) == pytest.approx(want, 1e-5)
    assert len(str(flow).splitlines()) == len(flow) + 1


def test_gradient_flow_shows_a_gradient_vanish_over_steps():
    def f(h):
        return fl.scan(lambda h, _: (fl.tag(h * 0.5, "$h_"), h), h, fl.zeros(4))[0]

    flow = fl.gradient_flow(f, fl.tensor(1.0))
    found = [(row.steps, row.gradient_norm) for row in flow if row.name == "$h_"]
    assert found == [((0,), 0.125), ((1,), 0.25), ((2,), 0.5), ((3,), 1)]
    figure = flow.plot()
    figure.draw_without_rendering()
    lines = {line.get_label(): list(line.get_ydata()) for line in figure.axes[0].lines}
    assert lines["gradient"][1:] == [0.125, 0.25, 0.5, 1]
