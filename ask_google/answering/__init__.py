"""From what a caller asked to an Answer."""
