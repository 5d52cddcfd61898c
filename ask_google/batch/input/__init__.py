"""Reads a batch's input, and makes a question of each row.

Start with rows.py, which tells the kinds of file apart. delimited.py, json_lines.py and worksheets.py each find the
table in one kind. templates.py fills in a question from a row. totals.py and footnotes.py find the rows that are not
questions.
"""
