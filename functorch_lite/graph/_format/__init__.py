"""The file format of a Plan."""
