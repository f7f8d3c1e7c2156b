"""Writes to tensors: carried out while a value is being made, and loud where they would be lost."""
