"""Detectors, backbones, and the cache of proposals."""
