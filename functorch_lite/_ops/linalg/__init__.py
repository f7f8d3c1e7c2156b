"""Products, norms, distances, solves and decompositions."""
