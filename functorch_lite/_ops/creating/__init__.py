"""Making tensors, converting them, and asking what they are."""
