"""Reads a batch's rows and makes a question of each. Start with rows.py."""
