"""The lesser names that PyTorch's model files use."""

import importlib
import tomllib
from pathlib import Path

import einops
import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close, dtype_name

X = np.random.default_rng(0).normal(size=(2, 3, 4)).astype("float32")


def test_einops_takes_tensors():
    def use(x):
        packed, shapes = einops.pack([x, x[:, 0]], "a * c")
        return [
            einops.rearrange([x, x], "n a b (c d) -> (a n) d b c", d=2),
            einops.repeat(x, "a b c -> r a (b s) c", r=2, s=3),
            einops.einsum(x, x, "a i c, a j c -> i j"),
            *(einops.reduce(x, "a b c -> b", how) for how in ["min", "max", "sum", "mean", "prod"]),
            *(einops.reduce(x > 0, "a b c -> b", how) for how in ["any", "all"]),
            *einops.unpack(packed, shapes, "a * c"),
        ]

    for got, want in zip(fl.jit(use)(fl.Var(X)), use(X), strict=True):
        assert type(got) is fl.Tensor
        assert_close(got, want)
    assert einops.parse_shape(fl.tensor(X), "a _ c") == {"a": 2, "c": 4}
    assert_close(einops.asnumpy(fl.tensor(X)), X)


def test_einops_layers():
    model = nn.Sequential(
        nn.Rearrange("a b (c d) -> a d b c", d=2), nn.Reduce("a d ... -> d", "sum")
    )
    assert_close(fl.jit(model)(fl.tensor(X)), X.reshape(-1, 2).sum(0))
    assert repr(model[0]) == "Rearrange('a b (c d) -> a d b c', d=2)"


@pytest.mark.parametrize(
    "line",
    [
        "t.Tensor(2, 3).new(4, 1) * 0 > 1",
        "t.Tensor()",
        "t.FloatTensor(np.ones(2))",
        "t.LongTensor([[1, 2]])",
        "t.BoolTensor([1, 0])",
        "t.ByteTensor(range(3))",
        "t.HalfTensor(0, 2)",
        "x.int().new([1, 2])",
        "x.new(x.shape[:1] + (0,))",
        "x.new()",
        "x.type(t.ShortTensor)",
        "x.type(x.long().type())",
        "x.long().type(t.Tensor)",
        "x.long().type(x.type())",
        "x.pin_memory() if t is fl else x",
        "x[None].contiguous(memory_format=t.channels_last).clone(memory_format=t.preserve_format)",
        "x.to(t.float16, memory_format=t.contiguous_format).float(memory_format=t.preserve_format)",
        "t.ones_like(x, memory_format=t.contiguous_format, layout=x.layout, pin_memory=False)",
        "t.tensor([x.is_xpu, x.is_mps, x.is_sparse, x.is_nested], pin_memory=False)",
        "t.tensor([x[None].is_contiguous(memory_format=t.channels_last), x.is_contiguous()])",
        "t.tensor([isinstance(y, t.FloatTensor) for y in (x, x.half(), 1.0)])",
        "t.spmm(x[0], x[1].T)",
        "t.autograd.Variable(x)",
        "t.spmm(x[0].to_sparse(), x[1].T) + x.to_sparse().to_dense().sum()",
        "t.tensor(t.nn.modules.utils._pair(2) + t.nn.modules.utils._triple([1, 2, 3]))",
        "t.tensor(isinstance(t.nn.BatchNorm1d(2), t.nn.modules.batchnorm._BatchNorm))",
        "t.tensor([len(m._modules) for m in t.nn.Sequential(t.nn.ReLU(), t.nn.Tanh()).modules()])",
        "t.cat([*(m := t.nn.BatchNorm1d(2))._parameters.values(), m._buffers['running_var']])",
        "t._assert(not t.compiler.is_compiling(), '') or t.compiler.disable(lambda: x)()",
    ],
)
def test_a_line_gives_what_pytorch_gives(line):
    got, want = (eval(line, {"t": t, "x": t.tensor(X), "np": np, "fl": fl}) for t in (fl, torch))
    assert dtype_name(got) == dtype_name(want).replace("int64", "int32")
    assert_close(got, want)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fl.FloatTensor(1.5)", "fl.tensor"),
        ("fl.Tensor([1], 2)", "sizes"),
        ("fl.zeros(2, layout='sparse_coo')", "fl.strided"),
        ("fl.ones(2).sin(memory_format=fl.channels_last)", "memory_format"),
        ("fl.autocast('cpu')", "bfloat16"),
        ("fl.cuda.amp.autocast()", "bfloat16"),
        ("fl.nn.attention.sdpa_kernel('math')", "SDPBackend"),
        ("fl.set_printoptions(precision=-1)", "precision"),
        ("fl.set_printoptions(profile='long')", "profile"),
        ("fl.pca_lowrank(fl.ones(2, 3), 3, key=0)", "rank 2"),
        ("fl.utils.checkpoint.checkpoint(fl.sin, fl.ones(1), context_fn=list)", "save="),
        ("fl.autograd.functional.vjp(fl.sin, fl.ones(2))", "one element"),
        ("fl.autograd.functional.jacobian(fl.sin, [fl.ones(2)])", "tuple of tensors"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(fl.ArgumentError, match=message):
        eval(line)


def test_marks_and_blocks_leave_code_as_it_is():
    from functorch_lite.jit import Final
    from functorch_lite.nn.modules.module import Module

    from functorch_lite.cuda.amp import autocast
    from functorch_lite.nn.attention import SDPBackend, sdpa_kernel

    class Marked(Module):
        factor: Final[int] = 2

        @fl.jit.ignore
        @fl.jit.ignore(drop=False)
        @fl.jit.export
        @fl.fx.wrap
        @fl.compiler.disable(recursive=False)
        @autocast(enabled=False)
        def forward(self, x):
            assert not (fl.jit.is_scripting() or fl.jit.is_tracing() or fl.is_autocast_enabled())
            with fl.autocast(x.device.type, enabled=False), sdpa_kernel([SDPBackend.MATH]):
                return fl.jit.annotate(fl.Tensor, x) * self.factor

    model = fl.jit.script(Marked()).to(memory_format=fl.channels_last)
    assert_close(fl.jit(model)(fl.tensor(X)), 2 * X)


def test_the_older_constructors_can_be_written_to_while_they_are_made():
    @fl.functionalize
    def make(x):
        layer = nn.utils.weight_norm(nn.Linear(2, 1))
        nn.utils.vector_to_parameters(fl.tensor([1.0, 10, 3, 4]), layer.parameters())
        own = nn.Parameter(fl.Tensor(2))
        nn.init.ones_(own)
        return layer.weight[0] + own + x.new(2).fill_(1) + fl.LongTensor(2).fill_(1).type(x.type())

    with fl.rng(0):
        assert_close(make(fl.ones(1)), np.float32([9, 11]))


def test_a_write_after_a_change_of_memory_format_is_not_guessed():
    @fl.functionalize
    def write():
        x = fl.ones(1, 2, 2, 2)
        x.contiguous(memory_format=fl.channels_last).zero_()  # a copy in PyTorch
        return x + 0

    with pytest.raises(fl.TransformError, match="memory_format"):
        write()


def test_the_version_is_the_packages():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert fl.__version__ == project["version"]


@pytest.mark.parametrize(
    "options",
    [
        {"precision": 2, "linewidth": 30},
        {"threshold": 5, "edgeitems": 1},
        {"sci_mode": True},
        {"profile": "short"},
    ],
)
def test_print_options(options):
    try:
        fl.set_printoptions(**options), torch.set_printoptions(**options)
        assert repr(fl.tensor(X)) == repr(torch.tensor(X))
    finally:
        fl.set_printoptions(profile="default"), torch.set_printoptions(profile="default")


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("import functorch_lite.optim as optim", "optax"),
        ("from functorch_lite import optim", "optax"),
        ("from functorch_lite.optim.lr_scheduler import StepLR", "optax"),
        ("from functorch_lite.utils.data import DataLoader", "any loader"),
        ("from functorch_lite.nn.utils import clip_grad_norm_", "clip_by_global_norm"),
        ("from functorch_lite.autograd import gradcheck", "fl.gradcheck"),
        ("from functorch_lite.jit import trace", "fl.record"),
    ],
)
def test_importing_an_absent_name_gives_the_hint(line, hint):
    with pytest.raises(ImportError, match=hint):
        exec(line, {})


def test_a_pytorch_layer_is_named_as_one():
    class Mixed(nn.Module):
        def __init__(self, layer):
            super().__init__()
            self.layers = [layer]

    theirs = torch.nn.LayerNorm(2)
    for make in (Mixed, nn.Sequential):
        with pytest.raises(fl.ArgumentError, match=r"is a PyTorch layer, torch\..*LayerNorm"):
            make(theirs)
    assert nn.LayerNorm(2).with_state_dict(theirs.state_dict()).weight.tolist() == [1, 1]
    with pytest.raises(fl.ArgumentError, match=r"fl\.nn\.Rearrange"):
        nn.Sequential(importlib.import_module("einops.layers.torch").Rearrange("a -> a"))


def test_checkpoint_keeps_gradients_and_recomputes():
    from functorch_lite.utils.checkpoint import checkpoint, checkpoint_sequential

    with fl.rng(0):
        model, x = nn.Sequential(nn.Linear(4, 2), nn.Tanh(), nn.Tanh()), fl.tensor(X)
    want = fl.jit(fl.grad(lambda model: model(x).sum()))(model)
    for run in (
        lambda model: checkpoint(model, x, use_reentrant=False).sum(),
        lambda model: checkpoint_sequential(model, 2, x).sum(),
    ):
        assert_close(fl.jit(fl.grad(run))(model)[0].weight, want[0].weight)
        assert "remat" in str(jax.make_jaxpr(run)(model)).replace("checkpoint", "remat")


def test_low_rank_factors_recover_a_matrix_of_low_rank():
    tall = X.reshape(6, 4)[:, :2] @ X[:, 0]
    U, S, V = fl.svd_lowrank(fl.tensor(tall.T + 1), 2, 1, M=fl.ones(1), key=0)
    assert_close(U * S @ V.T, tall.T)
    U, S, V = fl.pca_lowrank(fl.tensor(tall), 2, niter=0, key=0)
    assert_close(U * S @ V.T, tall - tall.mean(0))
    assert_close(S, np.linalg.svd(tall - tall.mean(0))[1][:2])


def test_autograd_functional():
    def use(t, x, y):
        A = t.autograd.functional
        pair, scalar = lambda x, y: (x * y, x.sin()), lambda x, y: (x * x * y).sum(0, keepdim=True)
        return [
            A.vjp(pair, (x, y), (y, x)),
            A.vjp(t.sum, x),
            A.jvp(pair, (x, y), (y, x)),
            A.jacobian(pair, (x, y)),
            A.jacobian(t.sin, x, vectorize=True, strategy="forward-mode"),
            A.hessian(scalar, (x, y)),
            A.hvp(scalar, (x, y), (y, x)),
            A.vhp(lambda x: scalar(x, y), x, y),
        ]

    got = fl.jit(lambda *xs: use(fl, *xs))(fl.Var(X[0, 0], False), fl.tensor(X[0, 1]))
    want = use(torch, torch.tensor(X[0, 0]), torch.tensor(X[0, 1]))
    assert jax.tree.structure(got, is_leaf=fl.is_tensor) == jax.tree.structure(want)
    for mine, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want)):
        assert_close(mine, theirs)
    for keep, slope in [(False, 0), (True, 2)]:
        inner = lambda x: fl.autograd.functional.jacobian(fl.square, x, keep)  # noqa: B023
        assert fl.jit(fl.grad(inner))(fl.tensor(3.0)).item() == slope
