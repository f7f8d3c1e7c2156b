"""Shapes and shape inference. Nothing here touches an array."""

from functorch_lite.shapes._hints import suggest_fix
from functorch_lite.shapes._infer import (
    infer_broadcast,
    infer_cat,
    infer_expand,
    infer_matmul,
    infer_reduction,
    infer_reshape,
)
from functorch_lite.shapes._shape import Shape
from functorch_lite.shapes._windows import infer_conv, infer_conv_transpose, infer_pool

__all__ = [
    "Shape",
    "infer_broadcast",
    "infer_cat",
    "infer_conv",
    "infer_conv_transpose",
    "infer_expand",
    "infer_matmul",
    "infer_pool",
    "infer_reduction",
    "infer_reshape",
    "suggest_fix",
]
