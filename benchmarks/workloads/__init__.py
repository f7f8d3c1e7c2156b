"""The workloads, one module each. A module whose name starts with `_` is a shared helper.

To add a workload, list it below and add a module that defines:

- `make_inputs(rng, size)`: a tuple of arguments, each a tree of NumPy arrays in PyTorch's layout.
  Each size goes through `size(name, value)`, so that a seed can vary it, and the steps read
  their sizes from these arrays. A real model has fixed sizes, and takes only `rng`;
- `fl_step(*arguments)`: the computation in functorch_lite, which the harness compiles;
- `jax_step(*arguments)`: the same in plain JAX, which the harness compiles;
- `make_torch_step(optimise)`: gives the same in PyTorch, with `optimise` (the identity, or
  `torch.compile`) applied to the part that a PyTorch user would compile. It imports PyTorch
  itself, so that a race against JAX alone runs without it.

Every step returns the same tree of arrays. If JAX wants another layout, also define
`to_jax_layout(*arguments)` and `from_jax_layout(result)`; neither is timed.

A workload's multiply-adds are those of the products and convolutions in `jax_step`. If that spends
many on values that are known to be zero, define `multiply_adds(*arguments)`, in JAX's layout.
"""

SYNTHETIC = ["mlp", "cnn", "depthwise", "gpt", "per_sample", "ensemble", "hessian", "maml"]
REAL_MODELS = ["resnet18", "distilgpt2"]
