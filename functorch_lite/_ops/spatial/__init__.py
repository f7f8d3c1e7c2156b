"""Ops on the spatial dimensions of signals, images and volumes."""
