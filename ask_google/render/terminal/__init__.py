"""Lays an answer out for a terminal, with Rich. Start with answers.py."""
