"""Finds where a Markdown text has prose, code, tables, formulas and links.

Start with outline.py, whose `Outline` answers questions such as "is this position in code?". It gets the text's blocks
from blocks.py, and the code spans and links inside them from inline.py. Both use the parsers in parsers.py.

The other files hold rules for markdown-it-py, for the places where a model's Markdown departs from CommonMark. Read
block_state.py before those, since it says how a rule is called. The terminal's parser uses the same rules, so that it
reads a text as the code that places citations does.
"""
