"""`fl.from_torch` against PyTorch, on tiny random models of transformers and timm.

Run it with `python -m tools.architectures`.
"""
