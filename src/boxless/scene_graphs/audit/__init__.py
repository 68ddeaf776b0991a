"""Pseudo-labels under the glass: across thresholds, by kind, and one at a time."""
