"""Many questions at once: reading them, and keeping their results."""
