"""Fourier transforms, as in `torch.fft`."""

from functorch_lite._ops import publish as _publish

__all__ = _publish("fft", globals())
