"""The names of values while a function runs: modules' paths, tags and the parts of attention."""
