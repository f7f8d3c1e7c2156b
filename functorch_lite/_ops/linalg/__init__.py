"""Norms, distances, solves and decompositions."""
