"""From videos to pictures."""
