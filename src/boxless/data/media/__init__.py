"""This package turns videos into pictures."""
