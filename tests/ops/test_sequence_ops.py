"""Softmax, the class losses, embedding and attention where PyTorch is no guide, or under jit."""

import jax
import numpy as np
import pytest
from numpy import inf

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close


def assert_is(got, want):
    assert_close(got, np.float32(want))


def test_logsumexp_of_an_impossible_row_has_zero_gradient():
    nested = lambda x: x.logsumexp(1).logsumexp(0)
    assert_is(fl.grad(nested)(fl.tensor([[-inf, -inf], [1.0, 1.0]])), [[0, 0], [0.5, 0.5]])


def test_large_logits_keep_their_gradient():
    x = fl.tensor([1e9, 1e9])
    assert_is(fl.grad(lambda x: x.logsumexp(0))(x), [0.5, 0.5])
    assert_is(fl.grad(F.cross_entropy)(x, fl.tensor(0)), [-0.5, 0.5])


@pytest.mark.parametrize("function", [fl.softmax, fl.log_softmax])
def test_a_dropped_row_of_nan_does_not_spoil_the_gradient(function):
    x, kept = fl.tensor([[-inf, -inf], [0.0, 1.0]]), fl.tensor([[False], [True]])
    assert np.isnan(np.asarray(function(x, 1))[0]).all()
    gradient = np.asarray(fl.grad(lambda x: function(x, 1).where(kept, 0).exp().sum())(x))
    assert not gradient[0].any() and np.isfinite(gradient).all()


def test_softmax_with_no_dim_warns():
    with pytest.warns(UserWarning, match="dim=1"):
        assert_is(F.softmax(fl.zeros(3, 2)), np.full((3, 2), 0.5))


@pytest.mark.parametrize("smoothing", [0.0, 0.2])
def test_an_ignored_row_adds_nothing_even_if_it_is_nan(smoothing):
    x, labels = fl.tensor([[0.0, 0.0], [np.nan, inf]]), fl.tensor([0, -100])
    value, gradient = fl.value_and_grad(F.cross_entropy)(x, labels, label_smoothing=smoothing)
    assert_is(value, np.log(2))
    assert_is(gradient, [[smoothing / 2 - 0.5, 0.5 - smoothing / 2], [0, 0]])


@pytest.mark.parametrize("label", [3, -1])
@pytest.mark.parametrize("loss", [F.cross_entropy, F.nll_loss])
def test_a_bad_label_under_jit_gives_nan_or_raises_when_checked(loss, label):
    args = fl.zeros(2, 3), fl.tensor([0, label])
    value, gradient = fl.jit(fl.value_and_grad(loss))(*args)
    assert np.isnan(value.item()) and np.isnan(np.asarray(gradient)[1]).any()
    with pytest.raises(fl.OutOfRangeError, match=f"label {label}"):
        fl.checked(fl.jit(loss))(*args)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint32"])
def test_labels_of_any_integer_dtype(dtype):
    logits = np.linspace(0, 1, 600, dtype="float32").reshape(2, 300)
    labels = np.array([156 if dtype == "uint8" else 100, 3])  # 156 is -100 as a byte
    assert_close(F.cross_entropy(logits, labels.astype(dtype)), F.cross_entropy(logits, labels))


def test_a_bad_index_under_jit_reads_nan():
    rows = fl.jit(F.embedding)(fl.tensor([1, 2, -1]), fl.tensor([[5.0], [7.0]]))
    assert_close(rows, np.float32([[7], [np.nan], [np.nan]]), nan=True)


def test_sparse_embeddings_are_refused():
    with pytest.raises(fl.ArgumentError, match="sparse=False"):
        F.embedding(fl.tensor([0]), fl.ones(2, 2), sparse=True)


def test_a_shared_table_gets_one_gradient_under_vmap():
    loss = lambda table, tokens: fl.vmap(F.embedding, (0, None))(tokens, table).sum()
    args = fl.zeros(1000, 32), fl.zeros(64, 2, dtype=fl.long)
    program = jax.jit(fl.grad(loss)).lower(*args).compile()
    assert program.memory_analysis().temp_size_in_bytes < 2 * 1000 * 32 * 4


def test_traced_floats_give_the_same_results():
    x, labels = fl.tensor([[0.0, 1.0], [3.0, 1.0]]), fl.tensor([0, 1])

    def run(number):
        attended = F.scaled_dot_product_attention(x, x, x, scale=number)
        return attended, F.cross_entropy(x, labels, label_smoothing=number)

    jax.tree.map(assert_close, fl.jit(run)(0.25), run(0.25))


def test_attention_has_forward_mode():
    """At a zero query, the derivative is the covariance of keys and values."""
    q, k, v = fl.zeros(2, 1), fl.tensor([[0.0], [1.0]]), fl.tensor([[2.0], [8.0]])
    attend = lambda q: F.scaled_dot_product_attention(q, k, v)
    assert_is(fl.jvp(attend, (q,), (fl.ones(2, 1),))[1], [[1.5], [1.5]])


def test_attention_dropout_drops_weights_and_needs_a_key():
    q, identity = fl.zeros(40, 2), fl.tensor(np.eye(40, dtype="float32"))
    attend = lambda **key: F.scaled_dot_product_attention(q, q, identity, dropout_p=0.25, **key)
    with fl.rng(0):
        weights = np.asarray(attend())
    assert_is(np.unique(weights), [0, 1 / 40 / 0.75])
    assert (weights == 0).mean() == pytest.approx(0.25, abs=0.05)
    assert_close(attend(dropout_key=1), attend(dropout_key=1))
    with pytest.raises(fl.RandomnessError):
        attend()


def test_multi_head_dropout_is_the_same_with_and_without_weights():
    x, packed, out = (np.random.default_rng(0).random((n, 4), "float32") for n in (5, 12, 4))
    args = x, x, x, 4, 2, packed, None, None, None, False, 0.5, out, None
    with_weights, weights = F.multi_head_attention_forward(*args, dropout_key=0)
    without, _ = F.multi_head_attention_forward(*args, need_weights=False, dropout_key=0)
    assert (np.asarray(weights) == 0).any()
    assert_close(with_weights, without)


def test_symbolic_sizes():
    def model(x, w, labels):
        x = F.scaled_dot_product_attention(x, x, F.gelu(x), is_causal=True)
        return F.cross_entropy(fl.einsum("btd,cd->bct", x, w), labels)

    b, t = jax.export.symbolic_shape("b, t")
    specs = map(jax.ShapeDtypeStruct, [(b, t, 4), (5, 4), (b, t)], ["float32"] * 2 + ["int32"])
    exported = jax.export.export(jax.jit(jax.grad(model)))(*specs)
    rng = np.random.default_rng(0)
    args = rng.random((2, 3, 4), "float32"), rng.random((5, 4), "float32"), np.ones((2, 3), "int32")
    assert_close(exported.call(*args), jax.grad(model)(*jax.device_put(args)))
