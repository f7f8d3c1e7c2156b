"""PyTorch's promotion rules, as functions on dtypes."""

from functorch_lite.dtypes._kinds import operation_type, reduction_type
from functorch_lite.dtypes._promotion import (
    can_cast,
    can_promote,
    is_lossless,
    promote_types,
    result_type,
)
from functorch_lite.dtypes._types import Category, category, precision

__all__ = [
    "Category",
    "can_cast",
    "can_promote",
    "category",
    "is_lossless",
    "operation_type",
    "precision",
    "promote_types",
    "reduction_type",
    "result_type",
]
