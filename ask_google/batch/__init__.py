"""Asks a question for each row of a file, and keeps the results so that a rerun pays for nothing twice.

Start with run.py. `input` makes the rows, `output` says which of them are answered and keeps the new results, and
`xlsx` reads and edits workbooks for both.
"""
