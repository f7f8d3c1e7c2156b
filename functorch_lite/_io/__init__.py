"""Reading and writing safetensors files."""
