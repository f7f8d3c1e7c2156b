"""Normalised weights, flat parameters and packed sequences, as in `torch.nn.utils`."""

from typing import TYPE_CHECKING

from functorch_lite._tensor.absent import with_hints
from functorch_lite.nn.utils import parametrizations, rnn
from functorch_lite.nn.utils._norms import (
    remove_spectral_norm,
    remove_weight_norm,
    spectral_norm,
    weight_norm,
)
from functorch_lite.nn.utils._vectors import parameters_to_vector, vector_to_parameters

__all__ = [
    "parameters_to_vector",
    "parametrizations",
    "remove_spectral_norm",
    "remove_weight_norm",
    "rnn",
    "spectral_norm",
    "vector_to_parameters",
    "weight_norm",
]

if not TYPE_CHECKING:
    __getattr__ = with_hints(__name__)
