"""Readers that convert each dataset's format, once, into the project's tables."""
