"""Shape inference against PyTorch. Every hint that is met on the way is followed."""

import re

import pytest
import torch
import torch.nn.functional as F
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from functorch_lite import shapes
from functorch_lite.errors import Error

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
SIZES = st.sampled_from([2, 3, 1, 2, 3, 1, 4, 0])
DIMS = st.integers(-4, 3)


def shapes_of(sizes=SIZES, most=4):
    return st.lists(sizes, max_size=most).map(tuple)


def code_in(hint):
    """The code that a hint says to use."""
    return re.search(r"use (.*?)(, or .*)?\.$", hint)[1]


def follow(hint, **names):
    return eval(code_in(hint), {"F": F, "fl": torch}, names)


def agree(infer, oracle):
    """Both give one shape, or both refuse. Returns the hint, if there is one."""
    try:
        expected = oracle().shape
    except (RuntimeError, IndexError, ValueError):
        with pytest.raises(Error) as caught:
            infer()
        return caught.value.hint
    result = infer()
    assert (type(result), result) == (shapes.Shape, expected)
    return None


@seeded
@given(shapes_of(), shapes_of())
def test_broadcast(left, right):
    a, b = torch.empty(left), torch.empty(right)
    if hint := agree(lambda: shapes.infer_broadcast(left, right), lambda: a + b):
        other = b if code_in(hint).startswith("a") else a
        assert (follow(hint, a=a, b=b) + other).ndim == max(a.ndim, b.ndim)


@seeded
@given(st.lists(shapes_of(most=2), min_size=1, max_size=4))
def test_broadcast_of_many(dims):
    tensors = [torch.empty(shape) for shape in dims]
    agree(lambda: shapes.infer_broadcast(*dims), lambda: torch.broadcast_tensors(*tensors)[0])


@seeded
@given(
    st.sampled_from(["sum", "amax"]),
    shapes_of(),
    st.none() | DIMS | st.lists(DIMS, min_size=1, max_size=2),
    st.booleans(),
)
def test_reduction(op, shape, dim, keepdim):
    agree(
        lambda: shapes.infer_reduction(shape, dim, keepdim, op=op),
        lambda: getattr(torch, op)(torch.zeros(shape), dim, keepdim),
    )


@seeded
@given(shapes_of(), shapes_of())
def test_matmul(left, right):
    a, b = torch.zeros(left), torch.zeros(right)
    if hint := agree(lambda: shapes.infer_matmul(left, right), lambda: a @ b):
        result, code = follow(hint, a=a, b=b), code_in(hint)
        if code.startswith(("a.", "b.")):
            result = result @ b if code.startswith("a") else a @ result
        assert not result.any()


@seeded
@given(shapes_of(), shapes_of(st.sampled_from([-1, 2, 3, 1, 6, 4, -1, 0, -2]), 3))
def test_reshape(shape, target):
    x = torch.empty(shape)
    if hint := agree(lambda: shapes.infer_reshape(shape, target), lambda: x.reshape(target)):
        assert follow(hint, x=x).ndim == len(target)


@seeded
@given(shapes_of(most=3), shapes_of(SIZES | st.just(-1)))
def test_expand(shape, target):
    x = torch.empty(shape)
    if not shape and -1 in target:
        return  # PyTorch lets a scalar expand to a negative size
    if hint := agree(lambda: shapes.infer_expand(shape, target), lambda: x.expand(target)):
        assert follow(hint, x=x).expand(target).ndim == len(target)


@seeded
@given(st.lists(shapes_of(st.sampled_from([2, 2, 2, 3, 0]), 3), max_size=3), st.integers(-2, 2))
def test_cat(dims, dim):
    tensors = [torch.empty(shape) for shape in dims]
    hint = agree(lambda: shapes.infer_cat(dims, dim), lambda: torch.cat(tensors, dim))
    if not hint:
        return
    if "stack" in hint:
        joined = follow(hint, tensors=tensors)
    elif "dim=" in hint:
        joined = eval(f"torch.cat(tensors, {code_in(hint)})")
    else:
        lacking = [f"shape {list(x.shape)} " in hint for x in tensors]
        joined = torch.cat([follow(hint, x=x) if m else x for x, m in zip(tensors, lacking)], dim)
    assert joined.numel() == sum(x.numel() for x in tensors)


@st.composite
def windows(draw):
    """The number of spatial dimensions, an input shape, and a way to draw per-axis arguments."""
    n = draw(st.integers(1, 3))
    batch = draw(st.sampled_from([(2,), (), (2,), (), (0,), (2, 1)]))
    spatial = [draw(st.sampled_from([6, 5, 7, 4, 2, 1])) for _ in range(n)]

    def per_axis(*values):
        one = st.sampled_from(values)
        return draw(one | st.tuples(*[one] * n))

    return n, (*batch, draw(st.sampled_from([4, 4, 4, 2])), *spatial), per_axis


def agree_on_window(infer, function, shape, *weights, **options):
    x, tensors = torch.zeros(shape), [torch.zeros(weight) for weight in weights]
    hint = agree(
        lambda: infer(shape, *weights, **options), lambda: function(x, *tensors, **options)
    )
    if not hint:
        return
    if "padding=" in hint:
        options |= eval(f"dict({code_in(hint)})")
    else:
        x = follow(hint, x=x)
    if "give the amounts" not in hint:  # that one mends the padding, whatever else is wrong
        assert function(x, *tensors, **options).shape == infer(x.shape, *weights, **options)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@seeded
@given(windows(), st.sampled_from([1, 2, 1, 2, 3]), st.data())
def test_conv(window, groups, data):
    n, shape, per_axis = window
    weight = (6, 4 // groups, *data.draw(st.tuples(*[st.integers(1, 3)] * n)))
    padding = data.draw(st.sampled_from([None, None, "same", "valid"])) or per_axis(0, 1, 2)
    agree_on_window(
        shapes.infer_conv,
        getattr(F, f"conv{n}d"),
        shape,
        weight,
        data.draw(st.sampled_from([(6,)] * 7 + [(5,)])),
        stride=per_axis(1, 1, 2, 3),
        padding=padding,
        dilation=per_axis(1, 2),
        groups=groups,
    )


@seeded
@given(windows(), st.sampled_from([1, 2, 1, 2, 3]), st.data())
def test_conv_transpose(window, groups, data):
    n, shape, per_axis = window
    if shape[0] == 0:
        return  # PyTorch skips its checks for an empty batch
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):  # oneDNN skips some too
        agree_on_window(
            shapes.infer_conv_transpose,
            getattr(F, f"conv_transpose{n}d"),
            shape,
            (4, 3, *data.draw(st.tuples(*[st.integers(1, 3)] * n))),
            stride=per_axis(2, 3, 1),
            padding=per_axis(0, 1, 2),
            output_padding=per_axis(0, 0, 1),
            dilation=per_axis(1, 2),
            groups=groups,
        )


@seeded
@given(windows(), st.booleans(), st.booleans())
def test_pool(window, ceil_mode, strided):
    n, shape, per_axis = window
    agree_on_window(
        lambda shape, **options: shapes.infer_pool(shape, spatial=n, **options),
        lambda x, **options: getattr(F, f"max_pool{n}d_with_indices")(x, **options)[0],
        shape,
        kernel_size=per_axis(2, 3, 4, 1),
        stride=per_axis(1, 2, 3) if strided else None,
        padding=per_axis(0, 0, 1, 2),
        dilation=per_axis(1, 1, 2),
        ceil_mode=ceil_mode,
    )


@seeded
@given(shapes_of(), st.data())
def test_suggest_fix_reaches_the_expected_shape(actual, data):
    expected = [size for size in data.draw(st.permutations(actual)) if size != 1]
    if data.draw(st.booleans()):
        expected = [size for size in actual if size != 1]
    for _ in range(data.draw(st.integers(0, 2))):
        expected.insert(data.draw(st.integers(0, len(expected))), 1)
    hint = shapes.suggest_fix(actual, expected)
    if tuple(expected) == actual:
        assert "nothing to change" in hint
    else:
        assert follow(hint, x=torch.empty(actual)).shape == tuple(expected)


@seeded
@given(shapes_of(), st.data())
def test_suggest_fix_adds_and_removes_dimensions_of_any_size(full, data):
    part = tuple(size for size in full if data.draw(st.booleans()))
    thin = tuple(data.draw(st.sampled_from([size, 1])) for size in part)
    for actual, expected in [(part, full), (thin, full), (full, part)]:
        if actual != expected:
            hint = shapes.suggest_fix(actual, expected)
            assert follow(hint, x=torch.zeros(actual)).shape == expected


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ((3, 8), (1, 3, 8), "x.unsqueeze(0)"),
        ((8, 1), (8,), "x.squeeze(1)"),
        ((5, 3), (3, 5), "x.mT"),
        ((2, 8, 8, 3), (2, 3, 8, 8), "channels come last, not first: use x.permute(0, 3, 1, 2)"),
        ((8, 8, 3), (3, 8, 8), "x.permute(2, 0, 1)"),
        ((2, 5), (2, 6), "dimension 1 has size 5 but should have size 6"),
        ((2, 5), (7,), "is 2-D but should be 1-D"),
    ],
)
def test_suggest_fix_names_the_slip(actual, expected, words):
    assert words in shapes.suggest_fix(actual, expected)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: shapes.infer_broadcast((8, 3), (8,)), "b[..., None]"),
        (lambda: shapes.infer_matmul((8, 2, 3), (6, 5)), "a.flatten(1)"),
        (lambda: shapes.infer_reshape((4, 6), (5, 3)), "x.reshape(-1, 3)"),
        (lambda: shapes.infer_cat([(2, 3), (2, 4)]), "dim=1"),
        (lambda: shapes.infer_cat([(2, 3), (3,)]), "x.unsqueeze(0)"),
        (lambda: shapes.infer_expand((3,), (3, 4)), "x.unsqueeze(1)"),
        (lambda: shapes.infer_expand((3, 4), (1, 4)), "size 3 cannot become 1"),
        (lambda: shapes.infer_conv((2, 8, 8, 3), (4, 3, 3, 3)), "x.permute(0, 3, 1, 2)"),
        (lambda: shapes.infer_conv((5, 8, 8), (4, 1, 3, 3)), "x.unsqueeze(1)"),
        (lambda: shapes.infer_conv((1, 8, 8), (4, 1, 3, 3), None, 2, "same"), "padding=(1, 1)"),
        (lambda: shapes.infer_conv((1, 8), (4, 1, 3), stride=0), "stride must be at least 1"),
        (lambda: shapes.infer_conv((1, 8), (4, 1, 3), spatial=2), "must have 4 dimensions"),
        (lambda: shapes.infer_reduction((2, 0), 1, op="max"), "max: dimension 1 of [2, 0]"),
    ],
)
def test_common_slips_are_named(call, words):
    with pytest.raises(Error, match=re.escape(words)):
        call()


def test_the_whole_message():
    with pytest.raises(RuntimeError) as caught:
        shapes.infer_matmul((32, 128), (64, 128))
    assert str(caught.value) == (
        "matmul: cannot multiply [32, 128] by [64, 128]: inner sizes 128 and 64 differ.\n"
        "Hint: the right operand fits when transposed: use b.mT, or F.linear(a, b)."
    )
