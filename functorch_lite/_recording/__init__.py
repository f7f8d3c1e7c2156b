"""Turning calls of ops into equations of their own, while a function is recorded."""
