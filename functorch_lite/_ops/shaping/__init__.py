"""Ops that move, repeat or drop elements by static positions."""
