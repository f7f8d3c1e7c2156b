"""Sizes from `jax.export` pass through inference."""

import pytest
from jax.export import symbolic_shape

from functorch_lite import shapes
from functorch_lite.errors import ShapeError

B, T = symbolic_shape("b, t")


def test_shape_members():
    shape = shapes.Shape.nonempty([B, 1, T])
    assert (str(shape), shape.numel(), shape.strides) == ("[b, 1, t]", B * T, (T, T, 1))
    assert shape.squeeze() == (B, T)


def test_inference():
    assert shapes.infer_broadcast((B, 1), (T,)) == (B, T)
    assert shapes.infer_reduction((B, T), 1, op="max") == (B,)
    assert shapes.infer_matmul((B, T, 3), (3, 4)) == (B, T, 4)
    assert shapes.infer_reshape((B, T, 6), (B, -1, 2)) == (B, 3 * T, 2)
    assert shapes.infer_cat([(B, T), (B, 2)], 1) == (B, T + 2)
    assert shapes.infer_expand((1, T), (B, -1)) == (B, T)
    assert shapes.infer_conv((B, 3, T), (4, 3, 5)) == (B, 4, T - 4)
    assert shapes.infer_conv_transpose((B, 3, T), (3, 4, 2), stride=2) == (B, 4, 2 * T)
    assert shapes.infer_pool((B, 3, 2 * T), 2, ceil_mode=True) == (B, 3, T)


def test_different_symbols_do_not_match():
    with pytest.raises(ShapeError, match="inner sizes t and b differ"):
        shapes.infer_matmul((B, T), (B, T))
    with pytest.raises(ShapeError, match="cannot reshape"):
        shapes.infer_reshape((B, 3), (-1, 2))
