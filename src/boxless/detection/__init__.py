"""Detectors, and the cache of their proposals."""
