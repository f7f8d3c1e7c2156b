"""Realistic faults, each hidden among harmless infinities. They run on PyTorch too.

Each takes the library `t`, and `x`: six numbers that the gradient is for. The comment `# here`
marks the line to blame.
"""

import inspect
from typing import NamedTuple

X = [0.5, -1.0, 0.0, 2.0, 0.25, 1.0]
INF = float("inf")


class Fault(NamedTuple):
    function: object
    op: str
    phase: str

    @property
    def lineno(self):
        lines, first = inspect.getsourcelines(self.function)
        return first + next(i for i, line in enumerate(lines) if line.rstrip().endswith("# here"))

    def loss(self, t):
        return lambda x: harmless(t, x) + self.function(t, x) + harmless(t, x * 2)


FAULTS = {}


def fault(op, phase):
    def add(function):
        FAULTS[function.__name__] = Fault(function, op, phase)
        return function

    return add


def harmless(t, x):
    """A causal mask of -inf, and an inf and a NaN in branches that `where` drops."""
    scores = (x[:, None] * x).masked_fill(t.ones(6, 6).triu(1).bool(), -INF)
    counts = t.tensor([3.0, 0.0, 1.0, 0.0, 2.0, 5.0])
    weights = t.where(counts > 0, counts.log() + counts / counts, 0.0)
    return (scores.softmax(-1) @ x * weights).sum()


@fault("log", "forward")
def log_of_softmax(t, x):
    probabilities = (x * 100).softmax(0)
    return -probabilities.log()[1]  # here


@fault("log", "forward")
def entropy_with_a_zero(t, x):
    p = x.relu() / x.relu().sum()
    logs = p.log()  # here
    return -(p * logs).sum()


@fault("exp", "forward")
def softmax_by_hand(t, x):
    weights = (x * 60).exp()  # here
    return (weights / weights.sum() * x).sum()


@fault("div", "forward")
def normalising_a_zero_vector(t, x):
    rows = x.reshape(3, 2) * t.tensor([[1.0], [0.0], [1.0]])
    return (rows / rows.norm(dim=1, keepdim=True)).sum()  # here


@fault("softmax", "forward")
def attention_row_all_masked(t, x):
    padding = t.tensor([[False] * 3, [True] * 3])
    scores = x.reshape(2, 3).masked_fill(padding, -INF)
    return (scores.softmax(-1) * x[:3]).sum()  # here


@fault("mul", "forward")
def mask_times_infinity(t, x):
    bias = (x < 0).float() * -INF  # here
    return ((x + bias).softmax(0) * x).sum()


@fault("std", "forward")
def std_of_one_sample(t, x):
    spread = x.reshape(1, 6).std(0)  # here
    return (x / (spread + 1e-5)).sum()


@fault("acos", "forward")
def cosine_past_one(t, x):
    return (x[5] * 1.000001).acos()  # here


@fault("pow", "forward")
def fractional_power_of_a_negative(t, x):
    return (x**1.5).sum()  # here


@fault("half", "forward")
def float16_overflow(t, x):
    logits = (x * 40000).half()  # here
    return logits.float().logsumexp(0)


@fault("cross_entropy", "forward")
def every_label_ignored(t, x):
    return t.nn.functional.cross_entropy(x.reshape(2, 3), t.tensor([-100, -100]))  # here


@fault("div", "forward")
def masked_row_in_a_product(t, x):
    counts = t.tensor([[1.0, 2.0, 1.0], [0.0, 0.0, 0.0]])
    features = counts / counts.sum(1, keepdim=True)  # here
    return t.where(counts.sum(1) > 0, features @ x[:3], 0.0).sum()


@fault("sqrt", "backward")
def sqrt_of_a_clamp(t, x):
    variance = x.clamp(min=0)
    return variance.sqrt().sum()  # here


@fault("float", "backward")
def loss_scale_too_large(t, x):
    activations = x.half().tanh()
    total = activations.float()  # here
    return total.sum() * 2.0**17


@fault("acos", "backward")
def angle_of_parallel_vectors(t, x):
    return (x[5] * x[5]).acos()  # here


@fault("pow", "backward")
def focal_weight_at_one(t, x):
    return ((1 - x[4:]) ** 0.5).sum()  # here


@fault("linalg.eigh", "backward")
def repeated_eigenvalues(t, x):
    vectors = t.linalg.eigh(t.eye(3) * x[3]).eigenvectors  # here
    return (vectors * t.arange(9.0).reshape(3, 3)).sum()
