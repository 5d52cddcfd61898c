"""Keeps searches within the daily and monthly limits. Start with search_limiter.py."""
