"""Per-example gradients, held as factors where that is cheaper."""

from functorch_lite._transforms.per_example.clipping import clipped_grad, grad_norms
from functorch_lite._transforms.per_example.statistics import grad_gram, grad_moments

__all__ = ["clipped_grad", "grad_gram", "grad_moments", "grad_norms"]
