"""Whole programs. This file keeps an installed package named `examples` from hiding them."""
