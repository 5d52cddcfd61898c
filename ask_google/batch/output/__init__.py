"""Keeps a batch's results as JSON Lines, CSV or a workbook. Start with destinations.py."""
