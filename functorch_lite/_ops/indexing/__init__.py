"""Reading and writing at positions that tensors or subscripts give."""
