"""A synthetic dataset that needs no download."""
