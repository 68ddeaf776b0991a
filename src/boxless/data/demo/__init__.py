"""This package draws a synthetic dataset, which needs no download."""
