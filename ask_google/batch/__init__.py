"""Asks a question for each row of a file, and keeps the results so that a rerun pays for nothing twice.

Start with run.py. `input` makes the rows, `output` says which of them are answered and keeps the new results, and
`xlsx` reads and edits workbooks for both. grid.py has the types of cells and sheets that all three share.

A row has two numbers: `Row.number` counts the batch's rows from 1, and `Row.sheet_row` is what a spreadsheet shows.
"""
