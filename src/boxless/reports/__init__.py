"""Results laid out for people: summaries, the paper's tables and plots."""
