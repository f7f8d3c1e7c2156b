"""The `solve` primitive, behind `fixed_point`, `root` and `implicit`."""
