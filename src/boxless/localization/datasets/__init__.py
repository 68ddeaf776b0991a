"""Readers of targets, which have image-level labels, and of sources, which have masks."""
