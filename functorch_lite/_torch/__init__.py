"""Running PyTorch's modules with our ops. Only this folder imports PyTorch, and only on a call."""
