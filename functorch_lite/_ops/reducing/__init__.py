"""Ops that combine, rank or count the elements along a dimension."""
