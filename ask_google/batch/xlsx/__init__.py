"""Reads and edits .xlsx files in place, so that whatever else they hold stays as it is."""
