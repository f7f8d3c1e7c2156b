"""Functions of single elements, whose operands broadcast."""
