"""Finds where a Markdown text has prose, code, tables, formulas and links.

Start with outline.py, whose `Outline` answers questions such as "is this position in code?". It gets the text's blocks
from blocks.py, and the code spans and links inside them from inline.py. Both use the parsers in parsers.py.

fences.py, tables.py and emphasis.py extend markdown-it-py where a model's Markdown departs from CommonMark, and
formulas.py tells a formula from a price. Read block_state.py before the first two, since it says how a block rule is
called. The terminal's parser shares these files, so it finds the same code, tables and formulas as the code that places
citations does. It is stricter about emphasis.
"""
