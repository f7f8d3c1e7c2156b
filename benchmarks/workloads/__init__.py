"""The workloads, one module each. A module whose name starts with `_` is a shared helper.

To add a workload, list it below and add a module that defines:

- `make_inputs(rng)`: a tuple of arguments, each a tree of NumPy arrays in PyTorch's layout;
- `fl_step(*arguments)`: the computation in functorch_lite, which the harness compiles;
- `jax_step(*arguments)`: the same in plain JAX, which the harness compiles;
- `make_torch_step(optimise)`: gives the same in PyTorch, with `optimise` (the identity, or
  `torch.compile`) applied to the part that a PyTorch user would compile. It imports PyTorch
  itself, so that a race against JAX alone runs without it.

Every step returns the same tree of arrays. If JAX wants another layout, also define
`to_jax_layout(*arguments)` and `from_jax_layout(result)`; neither is timed.
"""

SYNTHETIC = ["mlp", "cnn", "depthwise", "gpt", "per_sample", "ensemble", "hessian", "maml"]
REAL_MODELS = ["resnet18", "distilgpt2"]
