"""The model that is given only words: no labels, and no training."""
