"""Graphs as text, tables and drawings."""
