"""Outside `functionalize` tensors do not change, and where PyTorch's would, there is a warning."""

import pickle
import warnings

import jax
import pytest

import functorch_lite as fl
from tests.writes.sides import names


def messages(source):
    scope = names(fl) | {"x": fl.tensor([[-1.0, 2.0]]), "model": fl.nn.BatchNorm1d(2)}
    with warnings.catch_warnings(record=True) as caught, fl.rng(0):
        warnings.simplefilter("always")
        exec(compile(source, "program.py", "exec"), scope | {"jax": jax, "pickle": pickle})
    assert all(warning.filename == "program.py" for warning in caught)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("source", "mention"),
    [
        ("x + nn.ReLU(True)(x)", "relu with inplace=True at program.py:1"),
        ("F.silu(x, inplace=True)\nx.tolist()", "silu with inplace=True at program.py:1"),
        ("F.dropout(input=x, inplace=True); pickle.dumps(x)", "dropout"),
        ("torch.jit(lambda x: x + F.relu(x, True))(x)", "relu"),
        ("torch.grad(lambda x: (x + F.relu(x, True)).sum())(x)", "relu"),
        ("torch.record(lambda x: x + F.relu(x, True), x)", "relu"),
        ("y = x; y += 1; jax.tree.map(abs, x)", "x = x + y"),
        ("for row in x: row *= 2\nx.sum()", "*= at program.py:1"),
        ("flat = x.view(-1); x -= 1; flat.sum()", "-="),
        ("y = x.float(); y /= 2; x.type_as(y)", "/="),
        ("for _ in range(3): y = x.clone(); y + F.relu(y, True)", "relu"),
        ("for v in model.state_dict().values(): v *= 1", "with_state_dict"),
        ("state = model.state_dict(); state['bias'] += 1", "with_state_dict"),
        ("w = model.weight.data; w -= 1", "apply_updates"),
        ("for b in model.buffers(): b *= 1", "buffers"),
    ],
)
def test_a_lost_write_warns_once(source, mention):
    (message,) = messages(source)
    assert mention in message and "functionalize" in message


@pytest.mark.parametrize(
    "source",
    [
        "nn.Sequential(nn.Linear(2, 2), nn.ReLU(inplace=True), nn.Dropout(inplace=True))(x) + x",
        "y = x * 2; y += x; y = F.relu(y, inplace=True); y + x",
        "y = F.relu(x, True); y.view(x.size(0), x.shape[1], x.dim() - 1).to(x.device, x.dtype)",
        "y = F.relu(x, True); torch.zeros_like(x) + x.new_ones(1) + y.view_as(x).type_as(x).to(x)",
        "x + F.dropout(x, training=False, inplace=True)",
        "a, b = x.chunk(2, 1); a *= 2; a + b",
        "y = x[[0]]; y += 1; z = x.half(); z += 1; x + 1",
        "t = x.expand(2, 2); y = t.reshape(-1); y += 1; t + 1",
        "total = 0; total += model.weight.data; total += 1",
        "def step(c, x):\n c += x\n return c, c\ntorch.scan(step, x[0] * 1, x)",
        "def f(x):\n x *= 2\n return x.sum()\ntorch.grad(f)(x), torch.vmap(f)(x), torch.jit(f)(x)",
    ],
)
def test_harmless_code_does_not_warn(source):
    assert not messages(source)
