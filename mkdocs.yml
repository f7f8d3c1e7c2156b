site_name: functorch_lite
site_description: PyTorch's meaning, JAX's compiler, and a backward pass you can read.
strict: true
theme: readthedocs
hooks:
  - tools/reference.py
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - getting-started.md
  - coming-from-pytorch.md
  - from-torch.md
  - converted-models.md
  - functionalize.md
  - with-jax.md
  - solvers.md
  - shapes-and-dtypes.md
  - floating-point.md
  - transforms.md
  - derivatives.md
  - implicit-derivatives.md
  - per-example-gradients.md
  - curvature.md
  - writing-a-rule.md
  - editing.md
  - graphs.md
  - training.md
  - optimizers.md
  - performance.md
  - cpu-kernels.md
  - accelerators.md
  - ops.md
  - layers.md
  - distributions.md
  - conformance.md
  - architecture.md
  - testing.md
  - glossary.md
