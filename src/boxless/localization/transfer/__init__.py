"""From the source's knowledge to a score for each window of a target's picture."""
