"""Per-example gradients, held as factors where that is cheaper."""

from functorch_lite._transforms.per_example.clipping import clipped_grad, grad_norms

__all__ = ["clipped_grad", "grad_norms"]
