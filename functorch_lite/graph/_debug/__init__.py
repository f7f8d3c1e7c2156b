"""Reports on one call of a function: `explain` and `gradient_flow`."""
