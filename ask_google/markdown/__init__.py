"""Finds where a Markdown text has prose, code, tables, formulas and links. Start with outline.py."""
