"""The Quarry API, which lists Google's results."""
