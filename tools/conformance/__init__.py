"""Measure the library against PyTorch, on the samples of PyTorch's own operator database.

docs/conformance.md describes the method.
"""
