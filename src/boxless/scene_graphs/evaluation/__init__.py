"""Predictions, pseudo-labels and proposals against the truth."""
