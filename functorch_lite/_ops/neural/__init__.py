"""The layers of neural networks that do not slide over an image."""
