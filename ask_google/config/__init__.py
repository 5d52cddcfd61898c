"""The table of settings, and its loader."""
