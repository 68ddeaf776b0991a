"""This package has the built-in dataset formats."""
