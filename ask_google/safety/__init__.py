"""Scrubbing what comes in, and masking what goes out."""
