"""What the sample records cannot say about indexing, scattering and reshaping."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jax import export

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close

X = np.random.default_rng(0).normal(size=(3, 4, 3)).astype("float32")
ROWS = np.array([True, False, True])
ix = np.s_


def for_torch(index):
    items = index if isinstance(index, tuple) else (index,)
    return tuple(torch.tensor(x) if isinstance(x, np.ndarray) else x for x in items)


FORMS = [
    ix[-1, 1:, ::2],
    ix[..., None, 5:1],
    ix[0, :, [1, 2]],  # NumPy would put the list's dimension first
    ix[np.array(0), :, [1, 2]],
    ix[[0, 1], 2, [2, 0]],
    ix[[0, 1], None, [3, 1]],
    ix[:, [[0], [-1]], [2, 1]],
    ix[ROWS],
    ix[1:, X[0] > 0],
    ix[ROWS, 1::2, [0, 2]],
    ix[True, :, [0, 1]],
    ix[False],
    ix[[]],
    ix[np.int64(1), range(2)],
]


@pytest.mark.parametrize("index", FORMS, ids=str)
def test_reads_and_writes_match_pytorch(index):
    want = torch.tensor(X)
    picked = want[for_torch(index)]
    assert_close(fl.tensor(X)[index], picked)
    values = torch.arange(float(picked.numel())).reshape(picked.shape)
    want[for_torch(index)] = values
    assert_close(fl.tensor(X).at[index].set(values), want)


BOUNDS = st.none() | st.integers(-5, 5)
SUBSCRIPTS = st.one_of(
    st.integers(-4, 3),
    st.builds(slice, BOUNDS, BOUNDS, st.none() | st.integers(1, 3)),
    st.sampled_from([None, True, [2, 0], [[1], [0]], [-1], np.array(1), ROWS, X[0] > 0]),
)


@pytest.mark.exhaustive
@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(SUBSCRIPTS, max_size=4), st.none() | st.integers(0, 4))
def test_random_subscripts_match_pytorch(items, gap):
    index = tuple(items if gap is None else [*items[:gap], ..., *items[gap:]])
    want = torch.tensor(X)
    try:
        picked = want[for_torch(index)]
    except IndexError:
        with pytest.raises(IndexError):
            fl.tensor(X)[index]
        return
    assert_close(fl.tensor(X)[index], picked)
    want[for_torch(index)] = 7.0
    assert_close(fl.tensor(X).at[index].set(7), want)


def test_pytorchs_older_spellings_work_and_warn_at_the_users_line():
    x = fl.tensor(X)
    with pytest.warns(UserWarning, match="several dimensions") as caught:
        assert_close(x[[[0, 1], [1, 0]]], X[[0, 1], [1, 0]])
    with pytest.warns(UserWarning, match="uint8 index is a mask") as more:
        assert_close(x[ROWS.astype("uint8")], X[ROWS])
    assert {warning.filename for warning in [*caught, *more]} == {__file__}


def test_a_narrow_index_dtype_reaches_a_long_dimension():
    assert fl.arange(300)[np.array([-1, 100], "int8")].tolist() == [299, 100]


def test_a_loop_over_rows_or_batches_compiles_once(caplog):
    x = fl.arange(60.0).reshape(20, 3)
    x[1], x[1:3], x.at[1].set(0.0), x[[0, 1]]
    with jax.log_compiles():
        for i in range(2, 6):
            assert np.array_equal(x[i], np.asarray(x)[i])
            assert np.array_equal(x[i : i + 2], np.asarray(x)[i : i + 2])
            assert not np.asarray(x.at[i].set(0.0))[i].any()
            assert np.array_equal(x[[i, 0]], np.asarray(x)[[i, 0]])
    assert "Compiling" not in caplog.text


@pytest.mark.parametrize(
    ("mode", "want"),
    [("set", 5.0), ("add", 10.0), ("multiply", 30.0), ("min", 2.0), ("max", 5.0)],
)
def test_updates_at_a_repeated_index(mode, want):
    place = fl.tensor([3.0, 1.0]).at[[0, 0]]
    assert getattr(place, mode)([2.0, 5.0]).tolist() == [want, 1.0]
    assert place.get().tolist() == [3.0, 3.0]


@pytest.mark.parametrize("mode", ["set", "add", "multiply", "min", "max"])
@pytest.mark.parametrize(
    "index",
    [
        ix[1:, ::2],
        pytest.param(ix[[0, 2, 0], 1:3], marks=pytest.mark.exhaustive),
        pytest.param(ix[ROWS, 2:], marks=pytest.mark.exhaustive),
    ],
    ids=str,
)
def test_updates_have_true_derivatives(mode, index):
    update = lambda x, v: getattr(x.at[index], mode)(v) ** 2
    assert fl.gradcheck(update, (fl.tensor(X[..., 0]), fl.tensor([0.3, -0.4])))


def test_a_mask_with_one_value_works_under_jit_and_vmap():
    clear = lambda x: x.at[x < 0].set(0)
    shift = lambda x: x.at[:, x[0, :, 0] > 0].add(fl.tensor([1.0, 2.0, 3.0]))
    assert_close(fl.jit(fl.vmap(clear))(X), np.maximum(X, 0))
    assert_close(fl.jit(shift)(X), X + (X[0, :, :1] > 0) * np.float32([1, 2, 3]))


def test_an_update_keeps_the_dtype():
    counts = fl.tensor([1, 2])
    assert counts.at[0].set(7.9).tolist() == [7, 2]
    with pytest.raises(fl.DTypeError, match="cannot add"):
        counts.at[0].add(0.5)
    with pytest.raises(fl.DomainError, match="does not fit"):
        counts.at[0].set(math.nan)


def test_only_the_value_that_stays_gets_a_gradient():
    for put in (
        lambda v: fl.zeros(2).at[[1, 1, 0]].set(v),
        lambda v: fl.zeros(2).scatter(0, fl.tensor([1, 1, 0]), v),
    ):
        values = fl.tensor([1.0, 2.0, 3.0])
        assert put(values).tolist() == [3.0, 2.0]
        assert fl.grad(lambda v, put=put: put(v).sum())(values).tolist() == [0.0, 1.0, 1.0]


def test_a_scattered_product_is_exact_at_zeros():
    index = fl.tensor([0, 1, 0, 0])
    product = lambda v: fl.ones(2).scatter_reduce(0, index, v, "prod")[0]
    point = fl.tensor([0.0, 9.0, 0.0, 5.0])
    want = np.zeros((4, 4), "float32")
    want[0, 2] = want[2, 0] = 5
    assert_close(fl.jit(fl.hessian(product))(point), want)


def test_an_excluded_input_gets_no_share_of_a_tied_maximum():
    top = lambda x, v: x.scatter_reduce(0, fl.tensor([0]), v, "amax", include_self=False).sum()
    assert [g.item() for g in fl.grad(top, (0, 1))(fl.ones(1), fl.ones(1))] == [0.0, 1.0]


READS = {
    "__getitem__": lambda x, i: x[i],
    "gather": lambda x, i: x.gather(0, i),
    "index_select": lambda x, i: x.index_select(0, i),
    "take": lambda x, i: x.take(i),
    "take_along_dim": lambda x, i: x.take_along_dim(i, 0),
}
WRITES = {
    "at_update": lambda x, i: x.at[i].set(1.0),
    "scatter_add": lambda x, i: x.scatter_add(0, i, fl.ones(3)),
    "index_fill": lambda x, i: x.index_fill(0, i, 1.0),
}


@pytest.mark.parametrize("op", [*READS, *WRITES])
def test_an_index_out_of_range_is_never_silent(op):
    f, x, index = (READS | WRITES)[op], fl.tensor([10.0, 20.0, 30.0]), fl.tensor([3, 2, -4])
    for loud in (f, fl.checked(fl.jit(f))):
        with pytest.raises(fl.OutOfRangeError, match=f"{op}: index 3 .* 3"):
            loud(x, index)
    result = np.asarray(fl.jit(f)(x, index))
    assert np.isnan(result).tolist() == [True, False, True]
    assert result[1] == (30 if op in READS else 20)


def test_a_constant_index_out_of_range_raises_under_jit_too():
    for f in (lambda x: x[[0, 7]], lambda x: x.at[np.array([7])].add(1), lambda x: x[7]):
        with pytest.raises(IndexError, match=r"index 7 .* size 3"):
            fl.jit(f)(fl.ones(3))


def test_a_traced_start_reads_nan_past_the_end():
    windows = fl.vmap(lambda start: fl.arange(4.0).narrow(0, start, 2))(fl.tensor([1, 3]))
    assert_close(windows, np.float32([[1, 2], [3, np.nan]]), nan=True)


@pytest.mark.parametrize(
    ("f", "hint"),
    [
        (lambda x: x[x > 0], "nonzero_static"),
        (lambda x: x.masked_select(x > 0), "fl.where"),
        (lambda x: x.nonzero(), "nonzero_static"),
        (lambda x: fl.where(x > 0)[0], "nonzero_static"),
        (lambda x: x.at[x > 0].set(fl.ones(2)), "nonzero_static"),
        (lambda x: x[x.long()[0] :], "narrow"),
        (lambda x: x.repeat_interleave(x.long()), "output_size"),
        (lambda x: F.one_hot(x.long()), "num_classes"),
    ],
)
def test_a_size_that_depends_on_values_works_eagerly_and_explains_itself_under_jit(f, hint):
    x = fl.tensor([1.0, 0.0, 2.0])
    assert f(x).numel()
    with pytest.raises(fl.TransformError, match=hint):
        fl.jit(f)(x)


def test_a_mask_under_grad():
    gradient = fl.grad(lambda x: (x[x > 0] ** 2).sum())(fl.tensor([1.0, -1.0, 2.0]))
    assert gradient.tolist() == [2.0, 0.0, 4.0]


def test_repeats_from_a_tensor():
    assert fl.repeat_interleave(fl.tensor([0, 2, 1, 0])).tolist() == [1, 1, 2]
    assert fl.tensor([1, 2]).repeat_interleave(fl.tensor([2])).tolist() == [1, 1, 2, 2]


def largest_array(jaxpr):
    sizes = [v.aval.size for eqn in jaxpr.eqns for v in eqn.outvars]
    return max([0, *sizes, *map(largest_array, jax.extend.core.subjaxprs(jaxpr))])


@pytest.mark.parametrize("op", READS)
def test_a_shared_table_is_not_copied_for_each_example(op):
    def loss(table, index):
        each = fl.vmap(fl.vmap(READS[op], (None, 0)), (None, 0))
        return each(fl.Tensor(table), fl.Tensor(index)).sum().array

    traced = jax.make_jaxpr(jax.grad(loss))(jnp.zeros(1000), jnp.zeros((4, 4, 2), int))
    assert largest_array(traced.jaxpr) == 1000


def test_a_half_precision_table_adds_its_gradient_in_float32():
    table, index = fl.zeros(2, dtype=fl.bfloat16), fl.zeros(1024, dtype=fl.long)
    assert fl.grad(lambda table: table[index].sum())(table).tolist() == [1024.0, 0.0]


def test_symbolic_sizes():
    def f(x):
        x = fl.Tensor(x)
        shifted = F.pad(x[:, :-1], (1, 0)).at[:, -1].set(0.0)
        joined = fl.cat([shifted, x.tril()[:, ::2], x[:, [0]]], 1)
        return joined.flip(0).flatten().array

    spec = jax.ShapeDtypeStruct(export.symbolic_shape("b, t"), "float32")
    assert_close(export.export(jax.jit(f))(spec).call(X[0]), f(X[0]))


def test_split_takes_a_size():
    assert [piece.tolist() for piece in fl.arange(6).split(2)] == [[0, 1], [2, 3], [4, 5]]


def test_pad_starts_at_the_last_dimension():
    assert F.pad(fl.tensor([[1.0, 2.0]]), (1, 0)).tolist() == [[0.0, 1.0, 2.0]]


def test_broadcast_shapes():
    assert fl.broadcast_shapes(2, (3, 1)) == (3, 2)
    with pytest.raises(fl.ShapeError, match="broadcast_shapes"):
        fl.broadcast_shapes(2, 3)


def test_rearrange():
    merged = fl.func.rearrange(fl.tensor(X), "a (x out) c -> c out (a x)", x=2)
    assert_close(merged, X.reshape(3, 2, 2, 3).transpose(3, 2, 0, 1).reshape(3, 2, 6))
    assert_close(
        fl.rearrange(list(fl.tensor(X)), "n ... -> ... 1 n"), np.moveaxis(X, 0, -1)[:, :, None]
    )
    steps = jax.make_jaxpr(lambda x: fl.rearrange(x, "a b c -> (c a) b"))(X).eqns
    assert [step.params["name"] for step in steps] == ["rearrange"]
    with pytest.raises(fl.ShapeError, match=r"rearrange: .* \[3, 4, 3\]: .*expected 2 dims"):
        fl.rearrange(X, "a b -> b a")
