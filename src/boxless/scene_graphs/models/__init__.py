"""Relation models over pairs of proposals."""
