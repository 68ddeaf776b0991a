"""From evidence to pseudo-labels."""
