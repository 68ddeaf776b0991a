"""Choosing one box for each label, and training a detector on the chosen boxes."""
