"""Keeps searches within the daily and monthly limits. Start with reservations.py."""
