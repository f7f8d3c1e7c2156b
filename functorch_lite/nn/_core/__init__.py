"""What a module is: its construction, its frozen form and its state."""
