"""Evidence of which candidate pair each weak label means."""
