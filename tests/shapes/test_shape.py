"""`Shape`, and the readers of dimension and size arguments."""

import copy
import pickle

import jax
import numpy as np
import pytest
import torch

from functorch_lite.errors import ArgumentError, DimError, ShapeError
from functorch_lite.shapes import Shape
from functorch_lite.shapes._dims import normalize_dim, normalize_dims, per_axis, sizes


def test_a_shape_is_the_plain_tuple():
    shape = Shape([2, 3])
    assert shape == (2, 3) == torch.Size([2, 3])
    assert {(2, 3): "found"}[shape] == "found"
    assert (str(shape), f"{shape}", repr(shape)) == ("[2, 3]", "[2, 3]", "Shape([2, 3])")
    assert str(Shape.scalar()) == "[]"
    assert np.zeros(shape).shape == shape
    with pytest.raises(AttributeError):
        shape.label = "x"


@pytest.mark.parametrize("dims", [np.array([2, 3]), torch.Size([2, 3]), range(2, 4), iter([2, 3])])
def test_sizes_become_python_ints(dims):
    assert [(type(size), size) for size in Shape(dims)] == [(int, 2), (int, 3)]


@pytest.mark.parametrize("dims", [[2, -1], [2.5], [2.0], [True], ["2"], [None], [[2]]])
def test_bad_sizes_are_refused(dims):
    with pytest.raises(ShapeError, match="is not a shape"):
        Shape(dims)


@pytest.mark.parametrize("dims", [3, "23", None])
def test_a_shape_needs_a_sequence(dims):
    with pytest.raises(ArgumentError, match="sequence of sizes"):
        Shape(dims)


def test_only_nonempty_refuses_a_zero():
    assert Shape([2, 0]).is_empty
    assert Shape.nonempty([2, 1]) == (2, 1)
    with pytest.raises(ShapeError, match=r"dimension 1 of \[2, 0\]"):
        Shape.nonempty([2, 0])


@pytest.mark.parametrize("dims", [(), (5,), (2, 3), (2, 3, 4), (2, 0, 4), (0,), (3, 1, 0)])
def test_members_match_pytorch(dims):
    shape, tensor = Shape(dims), torch.empty(dims)
    assert (shape.ndim, shape.numel()) == (tensor.ndim, tensor.numel())
    assert shape.strides == tensor.stride()
    assert [shape.is_scalar, shape.is_vector, shape.is_matrix] == [len(dims) == n for n in range(3)]
    assert shape.is_empty == (tensor.numel() == 0)
    assert shape.is_contiguous
    assert shape.squeeze() == tensor.squeeze().shape
    assert shape.squeeze(()) == tensor.squeeze(()).shape
    for dim in range(-len(dims), len(dims)):
        assert shape.size(dim) == tensor.size(dim)
        assert shape.squeeze(dim) == tensor.squeeze(dim).shape
    for dim in range(-len(dims) - 1, len(dims) + 1):
        assert shape.unsqueeze(dim) == tensor.unsqueeze(dim).shape


def test_broadcasting_members():
    assert Shape([0]).broadcast_with([1]) == (0,)
    assert Shape([3, 1]).is_broadcastable_with([4])
    assert not Shape([3, 2]).is_broadcastable_with([4])
    with pytest.raises(ShapeError, match="sizes 2 and 4"):
        Shape([3, 2]).broadcast_with([4])


def test_slices_joins_and_copies_stay_shapes():
    shape = Shape([2, 3, 4])
    front, back = (1,), (-1,)
    for result, expected in [
        (shape[1:], (3, 4)),
        (shape[:1] + back, (2, -1)),
        (front + shape, (1, 2, 3, 4)),
        (shape[:1] * 2, (2, 2)),
        (copy.deepcopy(shape), shape),
        (pickle.loads(pickle.dumps(shape)), shape),
    ]:
        assert (type(result), result) == (Shape, expected)


def test_a_bad_dimension_shows_the_value_and_the_range():
    for call in (Shape([2, 3]).size, Shape([2, 3]).__getitem__, lambda dim: normalize_dim(dim, 2)):
        with pytest.raises(DimError, match=r"dimension -3 .* \[-2, 1\]"):
            call(-3)
    with pytest.raises(DimError, match="scalar"):
        Shape.scalar().size(0)


def test_normalize_dim():
    assert [normalize_dim(dim, 0) for dim in (0, -1)] == [0, 0]
    assert normalize_dim(np.int64(-1), 3) == 2
    for dim in (1.0, True, None, "0", (0,)):
        with pytest.raises(ArgumentError, match="must be an integer"):
            normalize_dim(dim, 3)
    with pytest.raises(ArgumentError, match="traced"):
        jax.make_jaxpr(lambda dim: normalize_dim(dim, 3))(0)


def test_normalize_dims():
    assert normalize_dims(None, 2) == normalize_dims([], 2) == (0, 1)
    assert normalize_dims([-1, 0], 3) == (2, 0)
    assert normalize_dims(-1, 0) == ()
    with pytest.raises(DimError, match=r"dimension 2 appears more than once in \[2, -1\]"):
        normalize_dims((2, -1), 3)


def test_sizes_reads_both_call_forms():
    assert sizes((2, np.int32(-1))) == sizes(([2, -1],)) == sizes((np.array([2, -1]),)) == (2, -1)
    assert sizes(((),)) == sizes(()) == ()
    with pytest.raises(ArgumentError, match=r"2\.0"):
        sizes((2.0, 3))


def test_per_axis():
    assert per_axis(2, 2, "stride") == per_axis([2], 2, "stride") == (2, 2)
    with pytest.raises(ArgumentError, match=r"stride .* \[1, 2, 3\]"):
        per_axis((1, 2, 3), 2, "stride")
