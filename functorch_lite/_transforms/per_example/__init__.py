"""Per-example gradients, held as factors where that is cheaper."""
