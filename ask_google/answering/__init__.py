"""From what a caller asked to a CitedAnswer."""
