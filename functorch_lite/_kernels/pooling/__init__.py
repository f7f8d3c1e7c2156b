"""Formulations of pooling and its transposes."""
