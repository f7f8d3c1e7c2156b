"""Writes under `functionalize`: PyTorch's meaning, or an error."""

import copy
import gc
import re
import threading
import weakref

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._registry import PUBLIC
from functorch_lite._tensor.writes import state, views
from tests.writes.sides import VALUES, check, names

X = fl.tensor([1.0, -2.0, 3.0])

SOURCES = {
    "items": "x[0] = 1; x[:, 1, ::2] = x[:, 0, 1:3] * 2; x[x > 1] = 0; x[[1], 2] = 5; x[1] += 2",
    "aliases": "y = x; y += 1; z = y.relu_().mul_(2); assert z is x; F.elu(x.neg_(), 1.0, True)",
    "rows": "for row in x: row *= 2\na, b = x.chunk(2, 2); x -= 1; b.zero_()",
    "functions": "torch.clamp_(x, -1, 3); F.leaky_relu_(x, 0.5); nn.ReLU6(True)(x[0])",
    "out": "o = torch.empty(0); torch.sum(x, 0, out=o); torch.mul(o, 2, out=x[1]); "
    "v, i = torch.zeros(3, 4), torch.zeros(3, 4).long(); torch.max(x, 0, out=(v, i))",
    "copies": "y = x.mT.reshape(-1); y += 1; z = x.mT.contiguous(); z += 1; w = x[[0]]; w += 1; "
    "u = x.mT * 2; v = u.flatten(); v += 1; t = u.mT.flatten(); t += 1",
    "same": "x.float().add_(1); x.contiguous().add_(1); F.dropout(x, 0.5, False).add_(1); "
    "x.to(x, copy=True).add_(1); torch.as_tensor(x).add_(1); torch.tensor(1.0).add_(1)",
    "shapes": "v = x[0]; x.transpose_(0, 1).unsqueeze_(0); x[0, 0] = 9; v.t_()[1] = 7",
    "data": "v = x[0]; y = torch.ones(2); x.data *= 2; x.data = y; x.add_(1); y.mul_(3)",
    "itself": "y = x[0] * 2; a, b = torch.broadcast_tensors(y, y[0]); assert a is y; "
    "assert y.flatten(-1) is torch.atleast_2d(y, x)[0] is y.sum_to_size(3, 4) is y; "
    "a += b.clone(); v = x.flatten(-1); v.data = x * 2; x[0] = 1",
    "by tensor": "i = torch.tensor(1); v = x[i]; i -= 1; v += 1; x *= 2; x.narrow(2, i, 2).zero_()",
    "repeats": "e = x[:, :1].expand(2, 3, 4); "
    "g = torch.meshgrid(x[0, 0], x[1, 1], indexing='xy')[0]; "
    "x += 1; c = e.reshape(-1); c += 1; g.flatten().zero_()",
    "complex": "z = torch.view_as_complex(x.view(12, 2)); z.mul_(1j); z.real.neg_(); z.imag[0] = 4",
    "others": "x[0].fill_diagonal_(7); x[1].copy_(torch.arange(4)); nn.init.eye_(x[:, 0]); "
    "x.view(torch.int32)[1, 1].zero_(); y = x.clone().resize_(5); x[1, 2].apply_(lambda v: v * v)",
    "strided": "y = x.mT * 2; v = y.as_strided((2, 3), (y.stride(0), 5), 1); v += 1; y *= 2; "
    "w = torch.as_strided(x[1], (3, 4), (2, 1)); x += 1; s = torch.tensor(x.mT[:, ::2].stride())",
    "numpy": "a = x.numpy().copy(); x.numpy().sum(); x += 1; y = torch.tensor(a)",
    "rare": "x.new(x[0]).add_(1); x.new(2).zero_(); torch.from_dlpack(x[1]).mul_(2); "
    "torch.cartesian_prod(x[0, 0]).zero_(); x.to_sparse().mul_(2)",
    "joined": "y = F.pad(x.mT, (1, 1)); z = torch.cat([x.mT, x.mT]); y.flatten().zero_(); "
    "s = torch.tensor(y.stride() + z.stride())",
    "statistics": "m, v = torch.zeros(3), torch.ones(3); y = F.batch_norm(x, m, v, training=True); "
    "e = F.embedding(torch.tensor([2]), x[1], max_norm=1.0)",
}
GRADIENTS = {
    "overwritten": "y = x * x; y[0] = given[1] * 3; y.mT[1, 2].mul_(2)",
    "straight through": "y = x * 2; y.data.sign_(); z = x * 3; z.data = z.data.round()",
    "no_grad": "y = x * 2\nwith torch.no_grad(): y[0].clamp_(0, 1).add_(given[1])\ny[1] *= 2",
    "reshaped": "with torch.no_grad(): x.unsqueeze_(0)\nx[0, 1] *= 2",
    "strided": "y = x.as_strided((5, 4), (2, 1)) * 2; y.as_strided_((2, 2), (1, 8)).mul_(3)",
    "detached": "y = x * 2; d = y.detach(); d += given * 5; y *= 3",
}


@pytest.mark.parametrize("name", SOURCES)
def test_writes_have_pytorchs_meaning(name):
    check(SOURCES[name])


@pytest.mark.parametrize("name", GRADIENTS)
def test_gradients_have_pytorchs_meaning(name):
    check(GRADIENTS[name], gradient=True)


def test_no_grad_hides_a_write_from_reverse_mode_alone():
    @fl.functionalize
    def f(x):
        y = x * 2
        with fl.no_grad():
            y.mul_(5)
        return y

    x = fl.tensor(float("inf"))
    assert (f(x).item(), fl.grad(f)(x).item(), fl.jacfwd(f)(x).item()) == (np.inf, 2, 10)


def test_every_op_that_aliases_in_pytorch_has_a_rule():
    aliasing = {
        schema.name.removeprefix("aten::")
        for schema in torch._C._jit_get_all_schemas()
        if any(x.alias_info and not x.alias_info.is_write for x in schema.returns)
    }
    ours = {op.name for path, op in PUBLIC.items() if path.partition(".")[2] in aliasing}
    assert len(ours) > 40 and not ours - views.RULES.keys()


def test_every_in_place_method_of_pytorch_is_there():
    wanted = {name for name in dir(torch.Tensor) if re.fullmatch("[a-z].*_", name)}
    missing = fl.functionalize(lambda: {name for name in wanted if not hasattr(X, name)})()
    assert {name for name in missing if "sparse" not in name} == {"map_", "map2_"}


@pytest.mark.parametrize(
    ("method", "args", "mean", "std"),
    [
        ("normal_", (1, 2), 1, 2),
        ("uniform_", (1, 4), 2.5, 0.75**0.5),
        ("random_", (2, 4), 2.5, 0.5),
        ("bernoulli_", (0.2,), 0.2, 0.4),
        ("exponential_", (2,), 0.5, 0.5),
        ("log_normal_", (0, 0.5), 1.1331, 0.6039),
        ("geometric_", (0.25,), 4, 12**0.5),
    ],
)
def test_random_fills(method, args, mean, std):
    x = fl.functionalize(lambda: getattr(fl.empty(20_000), method)(*args, key=0))().numpy()
    np.testing.assert_allclose([x.mean(), x.std()], [mean, std], atol=0.04 * std)


def double_the_first(x):
    y = x.clone()
    head = y[:1]
    head *= 2
    return y


def pure(x):
    return x.at[:1].set(x[:1] * 2)


TRANSFORMS = {
    "jit": fl.jit,
    "jax.jit": jax.jit,
    "checkpoint": fl.checkpoint,
    "checked": fl.checked,
    "to_jax": fl.to_jax,
    "jacrev": fl.jacrev,
    "hessian": lambda f: fl.hessian(lambda x: f(x).pow(3).sum()),
    "vmap": lambda f: lambda x: fl.vmap(f)(fl.stack([x, -x])),
    "scan": lambda f: lambda x: fl.scan(lambda c, _: (f(c), None), x, x)[0],
    "cond": lambda f: fl.jit(lambda x: fl.cond(x[0] > 0, f, fl.neg, (x,))),
    "while": lambda f: lambda x: fl.while_loop(lambda c: c[0] < 5, f, (x,))[0],
    "record": lambda f: lambda x: fl.record(lambda _, x: f(x), {}, inputs={"x": x}).run().output,
    "functionalize": fl.functionalize,
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_it_composes_in_either_order(name):
    transform = TRANSFORMS[name]
    want = transform(pure)(X).tolist()
    assert transform(fl.functionalize(double_the_first))(X).tolist() == want
    assert fl.functionalize(transform(double_the_first))(X).tolist() == want


def test_a_transforms_result_can_be_written_to():
    def f(x):
        y = fl.checkpoint(fl.sin)(x)
        y *= 2
        return y.sum()

    np.testing.assert_allclose(fl.functionalize(fl.grad(f))(X), 2 * X.cos(), 1e-6)


def test_a_jitted_function_keeps_the_two_meanings_apart():
    @fl.jit
    def f(x):
        y = alias = x * 1
        y += 1
        return alias

    assert fl.functionalize(f)(X).tolist() == [2, -1, 4]
    with pytest.warns(UserWarning, match="overwritten"):
        assert f(X).tolist() == X.tolist()


def test_a_stale_view_can_be_read_inside_a_loop():
    @fl.functionalize
    def f(x):
        y = x.clone()
        head = y[0]
        y += 1
        return fl.scan(lambda c, _: (c + head, None), 0.0, x)[0] + head

    assert (fl.jit(f)(X).item(), fl.grad(f)(X).tolist()) == (8, [4, 0, 0])


def test_the_program_is_that_of_the_pure_spelling():
    def writes(x):
        y = x.exp()
        unused = y[1:], y.view(1, 3)  # noqa: F841
        y[:1] *= 2
        return y.add_(1)

    def spelled(x):
        y = x.exp()
        y[1:], y.view(1, 3)
        return pure(y) + 1

    assert str(jax.make_jaxpr(fl.functionalize(writes))(X)) == str(jax.make_jaxpr(spelled)(X))


def test_symbolic_sizes():
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 2"), np.float32)

    @fl.functionalize
    def f(x):
        y = fl.Tensor(x) * 2
        y.reshape(-1)[:1].zero_()
        return y.T.contiguous().add_(1).array

    got = jax.export.export(jax.jit(f))(spec).call(np.ones((2, 2), np.float32))
    assert got.tolist() == [[1, 3], [3, 3]]


@pytest.mark.parametrize(
    ("source", "error", "mention"),
    [
        ("given[0] = 1", fl.MutationError, "x.clone()"),
        ("given += 1", fl.MutationError, "x.clone()"),
        ("given.view(-1)[1:].zero_()", fl.MutationError, "x.clone()"),
        ("given.contiguous().data.zero_()", fl.MutationError, "x.clone()"),
        ("given.unsqueeze_(0)", fl.MutationError, "x.clone()"),
        ("F.relu(given, inplace=True)", fl.MutationError, "x.clone()"),
        ("torch.neg(x, out=given)", fl.MutationError, "x.clone()"),
        ("nn.Parameter(given).zero_()", fl.MutationError, "x.clone()"),
        ("x.data = given; x.zero_()", fl.MutationError, "x.clone()"),
        ("F.batch_norm(x, given[0, :, 0], x[0, :, 0], training=True)", fl.MutationError, "clone"),
        ("torch.cond(True, x.zero_, x.neg)", fl.MutationError, "given to cond"),
        ("torch.scan(lambda c, _: (c, x.zero_()), 0, x)", fl.MutationError, "given to scan"),
        ("torch.scan(lambda c, _: (c.add_(1), None), x, x)", fl.MutationError, "given to scan"),
        ("torch.vmap(lambda row: row.zero_())(x)", fl.MutationError, "given to vmap"),
        ("jax.vmap(lambda row: row.zero_())(x)", fl.MutationError, "JAX is tracing"),
        ("jax.jit(lambda: x.zero_())()", fl.MutationError, "JAX is tracing"),
        ("torch.jit(lambda: x + 1)(); x.zero_()", fl.MutationError, "captured"),
        ("a = np.ones(2, 'f'); torch.from_numpy(a)[1:].zero_()", fl.MutationError, "NumPy"),
        ("a = x[0].numpy()[1:]; x += 1", fl.MutationError, "x.numpy().copy()"),
        ("a = np.asarray(x); x += 1", fl.MutationError, "x.numpy().copy()"),
        ("x.numpy()[0] = 1", ValueError, "read-only"),
        ("i = x.long(); i.int().zero_(); i + 1", fl.TransformError, "integer width"),
        ("x[:1].expand(2, 3, 4).add_(1)", fl.MutationError, "expand"),
        ("x[0].add_(x)", fl.ShapeError, "add_"),
        ("x.long().div_(2)", fl.DTypeError, "float32"),
        ("x[0].as_strided((13,), (1,))", fl.TransformError, "outside"),
        ("x[1].as_strided((2,), (1,), 0)", fl.TransformError, "outside"),
        ("given[1].as_strided((2,), (1,), 0)", fl.TransformError, "outside"),
        ("x[..., ::2].as_strided((2,), (1,))", fl.TransformError, "outside"),
        ("x.as_strided((2, 2), (1, 1)).zero_()", fl.MutationError, "clone"),
        ("torch.einsum('abc->cb', x).stride()", fl.TransformError, "contiguous"),
        ("x.resize_(25)", fl.MutationError, "beyond"),
        ("y = torch.einsum('abc->cb', x); y.flatten().zero_(); y + 1", fl.TransformError, "clone"),
        ("y = torch.einsum('ii->i', x[0, :, :3]); y += 1; x + 1", fl.TransformError, "einsum"),
    ],
)
def test_a_write_that_cannot_be_kept_raises(source, error, mention):
    def run(given):
        exec(source, names(fl) | {"given": given, "x": given.clone(), "jax": jax, "np": np})

    given = fl.tensor(VALUES)
    with pytest.raises(error, match=re.escape(mention)):
        fl.functionalize(run)(given)
    assert given.tolist() == VALUES.tolist() and not state.OPEN


def test_everything_freezes_and_nothing_is_kept_alive():
    kept = []

    @fl.functionalize
    def f():
        base = fl.zeros(3)
        kept.extend([weakref.ref(base), base.add_])
        view = base[1:]
        base += 1
        return view

    view = f()
    for write in [lambda: view.add_(1), lambda: kept[1](1), lambda: F.relu_(view)]:
        with pytest.raises(fl.MutationError, match="functionalize"):
            write()
    with pytest.raises(fl.MutationError):
        fl.functionalize(lambda: view.add_(1))()
    kept.pop()
    gc.collect()
    assert view.tolist() == [1, 1] and kept[0]() is None
    assert copy.deepcopy(view).tolist() == [1, 1]


def test_another_thread_cannot_write():
    errors = []

    def write(x):
        try:
            x[0] = 1
        except fl.MutationError as error:
            errors.append(error)

    @fl.functionalize
    def f():
        thread = threading.Thread(target=write, args=(fl.zeros(2),))
        thread.start()
        thread.join()

    f()
    assert len(errors) == 1
