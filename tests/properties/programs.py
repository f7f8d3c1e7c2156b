"""Random short programs that run on this library and on PyTorch, and how far they may be off.

A program is a few lines such as `b = a.sigmoid()`, so a failure prints code that can be run.
Its error is measured from PyTorch's result in float64. What rounding explains is measured too:
PyTorch runs the program several times in the working dtype, and each time the results that IEEE
754 does not fix are moved by a rounding or two. Sums, products and quotients are never moved, nor
is a result that has reached its limit, so a lost epsilon or an exploding slope stands out.
"""

from typing import NamedTuple

import numpy as np
import torch

SHAPE = (6, 16)
MARGIN = 6  # times the largest error of those runs

# `{c}` is a constant of any size, `{e}` an epsilon, and `{y}` an earlier result.
EXACT = [
    *["{x} + {c}", "{c} - {x}", "{x} * {c}", "{x} / {c}", "{x} + {e}", "1 - {x}", "{x} - 1"],
    *["{x} + {y}", "{x} - {y}", "{x} * {y}", "{x} / {y}", "-{x}", "{x}.abs()", "{x}.square()"],
    *["1 - {x} + {e}", "{x} - {x}.amin(-1, keepdim=True)", "{x}.amax(-1, keepdim=True) - {x}"],
    *["{x}.clamp(min={e})", "{x}.clamp(-1, 1)", "F.relu({x})", "T.maximum({x}, {y})"],
]
# These reach a limit, and their slope is known only to a rounding of 1.
SATURATING = [
    *["{x}.sigmoid()", "{x}.tanh()", "{x}.erf()", "{x}.expm1()", "F.elu({x})", "F.silu({x})"],
    *["{x}.erfc()", "F.hardsigmoid({x})", "F.softsign({x})", "F.mish({x})"],
]
ROUNDED = [
    *["{x}.exp()", "{x}.log()", "({x} + {e}).log()", "{x}.log1p()", "{x}.log2()", "{x}.sqrt()"],
    *["{x}.rsqrt()", "T.div({c}, {x})", "{x} ** 3", "{x} ** 1.7", "{x}.sin()", "{x}.atan()"],
    *["{x}.acos()", "{x}.atanh()", "{x}.asinh()", "{x}.sinh()", "{x}.logit()", "F.softplus({x})"],
    *["F.logsigmoid({x})", "F.leaky_relu({x})", "T.hypot({x}, {y})", "T.atan2({x}, {y})"],
]
# These are known only to a rounding of their operand.
CANCELLING = ["F.gelu({x})", "F.gelu({x}, approximate='tanh')", "T.logaddexp({x}, {y})"]
# These mix a row, so its largest element sets the size of a rounding.
MIXING = ["{x}.log_softmax(-1)"]
STANDARDISING = ["F.layer_norm({x}, (16,))"]
SUMMING = ["{x} - {x}.mean(-1, keepdim=True)", "{x}.cumsum(-1)"]
# These divide a row by a sum of positive terms.
SHARING = ["{x}.softmax(-1)"]
SCALING = ["F.normalize({x}, dim=-1)", "F.rms_norm({x}, (16,), eps=1e-6)"]
KINDS = {
    "exact": EXACT,
    "saturating": SATURATING,
    "rounded": ROUNDED,
    "cancelling": CANCELLING,
    "mixing": MIXING,
    "standardising": STANDARDISING,
    "summing": SUMMING,
    "sharing": SHARING,
    "scaling": SCALING,
}
# At these limits our slope is 0 on purpose, and PyTorch's is below a rounding. Either may stand.
FLAT = {".erf(": [-1, 1], ".erfc(": [2], "F.elu(": [-1], ".softmax(": [1]}
BY_ROW = "mixing", "standardising", "summing", "sharing", "scaling"
ODDS = [0.46, 0.18, 0.21, 0.03, 0.02, 0.02, 0.02, 0.03, 0.03]
CONSTANTS = [0.1, 0.3, 0.37, 0.5, 1, 2, 3, -1.7, 10, 41, 255, 1e-3, 1e4]
EXTREME_CONSTANTS = [1e-20, 1e-10, 1e10, 1e20]  # beyond float16
EPSILONS = [1e-12, 1e-8, 1e-6, 1e-3]


class Line(NamedTuple):
    result: str
    template: str  # with its constants filled in
    kind: str
    operands: dict[str, str]  # the names that stand for `{x}` and `{y}`

    @property
    def expression(self):
        return self.template.format(**self.operands)


class Program(NamedTuple):
    lines: list[Line]
    dtype: str
    x: torch.Tensor
    cotangent: torch.Tensor

    def __str__(self):
        return "; ".join(f"{line.result} = {line.expression}" for line in self.lines)

    def run(self, T, x, evaluate=lambda line, names: eval(line.expression, names)):
        names = {"T": T, "F": T.nn.functional, "x": x}
        for line in self.lines:
            names[line.result] = evaluate(line, names)
        return names[self.lines[-1].result]


def draw(seed, dtype):
    rng, names, lines = np.random.default_rng(seed), ["x"], []
    pick = lambda options: options[rng.integers(len(options))]
    constants = CONSTANTS + EXTREME_CONSTANTS * (dtype != "float16")
    for result in "abcde"[: rng.integers(2, 6)]:
        kind = rng.choice(list(KINDS), p=ODDS)
        template, x, y = pick(KINDS[kind]), names[-1], pick(names)
        template = template.format(x="{x}", y="{y}", c=pick(constants), e=pick(EPSILONS))
        operands = {"x": x, "y": y} if "{y}" in template else {"x": x}
        lines.append(Line(result, template, kind, operands))
        names.append(result)
    signs, size = rng.choice([-1, 1], (2, 16)), 4 if dtype == "float16" else 15
    rows = [
        rng.normal(size=16),
        rng.uniform(0, 1, 16),
        signs[0] * rng.uniform(2, 20, 16),  # near saturation
        signs[1] * 10 ** rng.uniform(-size, size, 16),
        1 - 10 ** rng.uniform(-9, -1, 16),
        rng.permutation([0, 1, -1, 7, 8, 17, -17, *(1 / c for c in CONSTANTS[:9])]),
    ]
    x, cotangent = np.stack(rows), rng.normal(size=SHAPE)
    return Program(
        lines, dtype, *(torch.tensor(a).to(getattr(torch, dtype)) for a in (x, cotangent))
    )


class Nudged(torch.autograd.Function):
    """The result of a line, with noise added to it and to the gradients of its operands."""

    @staticmethod
    def forward(ctx, kind, noise, result, *operands):
        size, row = result.abs(), lambda x: x.abs().amax(-1, keepdim=True)
        moves = kind in ("mixing", "standardising", "summing") or (size != 1) & (result != 2)
        slope = torch.zeros_like(size)
        if kind == "cancelling":
            size, slope = size + operands[0].abs().clamp(max=8), slope + 1
        elif kind == "saturating":
            slope = slope + moves
        elif kind == "mixing":
            size, slope = row(result) + size, slope + 1
        elif kind == "standardising":  # the mean is rounded, in float32 at the least
            x = operands[0].double()
            is_half = result.dtype in (torch.float16, torch.bfloat16)
            size = row(result) + (
                0 if is_half else row(x) / (x.var(-1, keepdim=True) + 1e-5).sqrt()
            )
        elif kind == "summing":
            size = row(result) + row(operands[0])
        elif kind == "sharing":
            slope = size * moves
        elif kind == "scaling":
            slope = slope + row(result) / row(operands[0])
        ctx.noise, ctx.slope, ctx.count = noise, slope, len(operands)
        return (result + (size * moves * noise()).nan_to_num(0, 0, 0)).to(result.dtype)

    @staticmethod
    def backward(ctx, g):
        extra = [(g * ctx.slope * ctx.noise()).nan_to_num(0, 0, 0) for _ in range(ctx.count)]
        return None, None, g, *extra


def nudged_evaluation(rng, dtype):
    eps, is_flat = torch.finfo(dtype).eps, rng.random() < 0.5
    noise = lambda: torch.tensor(rng.uniform(-1.5, 1.5, SHAPE) * eps)

    def evaluate(line, names):
        def nudge_gradient(g):
            size = g.abs().amax(-1, keepdim=True) if line.kind in BY_ROW else g
            return (g + (size * noise()).nan_to_num(0, 0, 0)).to(g.dtype)

        operands = {role: names[name].clone() for role, name in line.operands.items()}
        for operand in operands.values():
            operand.register_hook(nudge_gradient)
        result = eval(line.template.format(x="x", y="y"), names | operands)
        if line.kind == "exact":
            return result
        result.register_hook(lambda g: (g * (1 + noise())).to(g.dtype))
        result = Nudged.apply(line.kind, noise, result, *operands.values())
        limits = [limits for name, limits in FLAT.items() if name in line.expression]
        if limits and is_flat:
            return result.where(~torch.isin(result, torch.tensor(limits[0])), result.detach())
        return result

    return evaluate


def in_pytorch(program, dtype, **options):
    """The result and the gradient, stacked in float64."""
    x = program.x.to(dtype).clone().requires_grad_()
    result = program.run(torch, x, **options)
    (gradient,) = torch.autograd.grad(result, x, program.cotangent.to(dtype))
    return torch.stack([result.detach(), gradient]).double().numpy()


def truth_and_tolerance(program, count):
    """Where PyTorch's own result is not finite, the tolerance is infinite."""
    dtype, rng = program.x.dtype, np.random.default_rng(0)
    truth, runs = in_pytorch(program, torch.float64), [in_pytorch(program, dtype)]
    torch.set_flush_denormal(True)  # as XLA does
    try:
        for _ in range(count):
            runs.append(in_pytorch(program, dtype, evaluate=nudged_evaluation(rng, dtype)))
    finally:
        torch.set_flush_denormal(False)
    info = torch.finfo(dtype)
    with np.errstate(all="ignore"):
        error = abs(np.stack(runs) - truth).max(0) + info.eps * abs(truth) + info.tiny
        error[1, np.isnan(truth[0])] = np.inf  # NaN has no slope
        return truth, np.nan_to_num(MARGIN * error, nan=np.inf, posinf=np.inf)
