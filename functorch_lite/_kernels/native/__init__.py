"""The Python side of the C++ kernels in `native/`. Each declines what it does not suit."""
