"""Finds where a Markdown text has prose, code, tables, formulas and links.

Start with outline.py, whose `Outline` answers questions such as "is this position in code?". It gets the text's blocks
from blocks.py, and the code spans and links inside them from inline.py. Both use the parsers in parsers.py.

The other files hold rules for markdown-it-py, for the places where a model's Markdown departs from CommonMark. The
terminal's parser uses those rules too, so that it reads a text as the code that places citations does.
"""
