"""Tensor and Var as Python objects, and beside other libraries' arrays."""

import collections
import copy
import operator
import pickle
import traceback

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import functorch_lite as fl


def kinds():
    values = [1.0, 2.0]
    return [fl.tensor(values, dtype=fl.bfloat16), fl.Var(values), fl.Var(values, False)]


def identity(x):
    return type(x), x.dtype, x.requires_grad, x.tolist()


@pytest.mark.parametrize(
    "trip",
    [
        lambda x: pickle.loads(pickle.dumps(x)),
        copy.copy,
        copy.deepcopy,
        lambda x: jax.tree.map(lambda array: array, x),
        jax.jit(lambda x: x),
    ],
)
def test_round_trips_keep_the_kind(trip):
    for x in kinds():
        assert identity(trip(x)) == identity(x)


def test_a_tensor_is_a_tree_of_one_array():
    for x in kinds():
        ((path, leaf),) = jax.tree.leaves_with_path(x)
        assert (jax.tree_util.keystr(path), leaf is x.array) == (".array", True)
    assert "'label'" in repr(jax.tree.map(lambda _: "label", fl.ones(1)))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, fl.tensor, fl.clone])
def test_a_copy_outlives_the_donation_of_its_source(duplicate):
    x = fl.tensor([1.0, 2.0])
    kept = duplicate(x)
    jax.jit(lambda x: x + 1, donate_argnums=0)(x)
    assert x.array.is_deleted()
    assert kept.tolist() == [1, 2]


def test_nothing_handed_out_can_change_the_tensor():
    x = fl.tensor([1.0, 2.0])
    for handed in (x.numpy(), np.array(x), torch.from_dlpack(x)):
        assert handed.tolist() == [1, 2]
        handed[0] = 9
    assert np.from_dlpack(x).tolist() == jnp.from_dlpack(x).tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x)[0] = 9
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize("op", [operator.sub, operator.truediv, operator.matmul, operator.lt])
@pytest.mark.parametrize("make", [np.array, jnp.array, list])
def test_foreign_operands_on_either_side(op, make):
    a, b = [1.0, 4.0], [2.0, 3.0]
    for got in (op(fl.tensor(a), make(b)), op(make(a), fl.tensor(b))):
        assert type(got) is fl.Tensor
        np.testing.assert_allclose(got, op(np.array(a), np.array(b)), 1e-6)


def test_promotion_is_pytorchs_whoever_is_on_the_left():
    half = fl.ones(2, dtype=fl.bfloat16)
    for left in (jnp.ones((), "float32"), np.float32(1), np.ones(()), 1.0):
        assert (left + half).dtype == fl.bfloat16
    assert not hasattr(half, "__jax_array__")


def test_which_kind_of_array_an_op_returns():
    array = jnp.ones(2)
    for result in (fl.add(array, array), fl.add(array, 1), fl.cat([array, array])):
        assert isinstance(result, jax.Array)
    others = (fl.ones(2), fl.Var(array), np.ones(2), [1.0, 1.0])
    for result in (*(fl.add(array, x) for x in others), fl.add(1, 2), fl.zeros_like(array)):
        assert type(result) is fl.Tensor


def test_python_protocols():
    x = fl.tensor([[1, 2], [3, 4]])
    assert (len(x), x.size(), x.size(-1), x.dim(), x.numel()) == (2, (2, 2), 2, 2, 4)
    assert [row.tolist() for row in x] == [[1, 2], [3, 4]]
    assert [row.tolist() for row in reversed(x)] == [[3, 4], [1, 2]]
    assert (3 in x, 5 in x) == (True, False)
    two = fl.tensor([2])
    assert (bool(two), int(two), float(two), complex(two), "abc"[two]) == (True, 2, 2.0, 2, "c")
    assert f"{fl.tensor(0.25):.1%}" == "25.0%"
    assert (x == None, x != "mean") == (False, True)  # noqa: E711
    assert {x: 1}[x] == 1


@pytest.mark.parametrize(
    ("call", "error", "mention"),
    [
        (lambda: bool(fl.ones(2)), fl.ShapeError, "one element"),
        (lambda: list(fl.ones(())), fl.ArgumentError, "0-d"),
        (lambda: range(fl.ones(())), fl.DTypeError, "integer"),
        (lambda: fl.ones(2) + "a", fl.DTypeError, "string"),
        (lambda: fl.Tensor(3.0), fl.ArgumentError, "fl.tensor"),
        (lambda: fl.Var([1, 2]), fl.DTypeError, "requires_grad=False"),
        (lambda: fl.jit(lambda x: x.item())(fl.ones(())), fl.TransformError, "jit"),
        (lambda: fl.grad(np.asarray)(fl.ones(())), fl.TransformError, "drop the gradient"),
        (lambda: f"{fl.ones(1):.2f}", fl.ArgumentError, "0-d"),
        (lambda: fl.jit(lambda x: f"{x:.2f}")(fl.ones(())), fl.TransformError, "print it outside"),
        (lambda: fl.grad(np.sum)(fl.ones(2)), fl.TransformError, "drop the gradient"),
        (lambda: fl.zeros(2**40, 2**40), fl.ShapeError, "too large"),
        (lambda: fl.ones(1).expand(2**40, 2**40), fl.ShapeError, "too large"),
        (lambda: fl.ones(1).repeat(2**40, 2**40), fl.ShapeError, "too large"),
        (lambda: fl.ones(2).no_such_method, AttributeError, "no_such_method"),
    ],
)
def test_misuse(call, error, mention):
    with pytest.raises(error, match=mention):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.max(x, axis=0),
        lambda x: np.median(a=x, axis=1),
        lambda x: np.concatenate([x, x]),
        lambda x: np.stack(collections.deque([x, x])),
        lambda x: np.repeat(x, 2),
        np.std,
        np.nonzero,
        np.cumsum,
        np.size,
    ],
)
def test_numpys_functions_keep_numpys_meaning(call):
    values = np.array([[0, 5, 2], [3, 1, 0]], "float32")
    got, want = call(fl.tensor(values)), call(values)
    assert type(got) is type(want)
    np.testing.assert_array_equal(got, want, strict=True)


def test_numpy_reads_the_shape_of_a_traced_tensor():
    assert fl.jit(lambda x: (np.shape(x), np.ndim(x)))(fl.ones(2, 3)) == ((2, 3), 2)


def test_a_frozen_var_has_no_gradient():
    trainable = fl.Var([3.0])
    frozen = trainable.with_requires_grad(False)
    assert (trainable.requires_grad, frozen.requires_grad) == (True, False)
    gradients = jax.grad(lambda pair: (pair[0] * pair[1]).sum().array)((trainable, frozen))
    assert [identity(g) for g in gradients] == [
        (fl.Var, fl.float32, True, [3]),
        (fl.Var, fl.float32, False, [0]),
    ]


def test_detach_stops_gradients_and_clone_does_not():
    for keep, first, second in [(fl.clone, 6, 2), (fl.detach, 3, 0), (lambda x: x.data, 3, 0)]:
        slope = fl.grad(lambda x, keep=keep: x * keep(x))
        assert [y.item() for y in fl.value_and_grad(slope)(fl.tensor(3.0))] == [first, second]


@pytest.mark.parametrize("transform", [lambda f: f, fl.grad, fl.jit, fl.vmap])
@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x @ fl.ones(5, 5),
        lambda x: x.sum(7),
        lambda x: fl.tensor([[1], []]),
        lambda x: x.add_(1),
    ],
)
def test_a_traceback_ends_near_the_users_line(transform, mistake):
    with pytest.raises(fl.Error) as caught:
        transform(mistake)(fl.ones(2, 3))
    frames = traceback.extract_tb(caught.value.__traceback__)
    last_of_users = max(i for i, frame in enumerate(frames) if frame.filename == __file__)
    assert frames[last_of_users].lineno == mistake.__code__.co_firstlineno
    assert len(frames) - 1 - last_of_users <= 2
