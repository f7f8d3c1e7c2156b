"""How arguments and results cross a transform's boundary."""
