"""Time a contraction and its gradients against the plain formulation, shape by shape.

The switch in `functorch_lite/_kernels/contraction.py` is set so that no row is much below 1x.
"""

from functools import partial

import jax

import functorch_lite as fl
from benchmarks._compare import chosen_rows, random_arrays, tuned_against_plain

LINEAR = "bi,oi->bo"
PRODUCTS = {
    "linear: small": (LINEAR, (128, 128), (128, 128)),
    "linear: mlp": (LINEAR, (300, 600), (600, 600)),
    "linear: edge": (LINEAR, (512, 128), (128, 128)),
    "linear: edge, wide": (LINEAR, (512, 1024), (1024, 1024)),
    "linear: tall": (LINEAR, (8192, 128), (128, 128)),
    "linear: classifier": (LINEAR, (4096, 256), (10, 256)),
    "linear: one example": (LINEAR, (1, 1024), (1024, 1024)),
    "sequence: up": ("bti,oi->bto", (2, 768, 256), (1024, 256)),
    "sequence: down": ("bti,oi->bto", (3, 501, 1024), (256, 1024)),
    "stacked weights": ("pbi,poi->pbo", (32, 20, 64), (32, 64, 64)),
    "stacked weights, one input": ("bi,poi->pbo", (256, 24), (64, 24, 24)),
    "heads": ("bthd,bshd->bhts", (4, 128, 8, 32), (4, 128, 8, 32)),
    "outer": ("bi,bo->boi", (64, 256), (64, 256)),
}


def gradient(equation: str, a: jax.Array, b: jax.Array) -> object:
    out, pullback = jax.vjp(partial(fl.einsum, equation), a, b)
    return pullback(out)


def main() -> None:
    for label, (equation, *shapes) in chosen_rows(PRODUCTS, __doc__):
        tuned_against_plain(label, partial(gradient, equation), *random_arrays(*shapes))


if __name__ == "__main__":
    main()
