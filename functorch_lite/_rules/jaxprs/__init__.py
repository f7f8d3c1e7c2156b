"""Reading and rewriting jaxprs. Each file is a use of the one interpreter."""
