"""Comparing tensors in tests, as with `torch.testing`."""

from functorch_lite._tensor.closeness import assert_close

__all__ = ["assert_close"]
