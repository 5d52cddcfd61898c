"""Keeps a batch's results as JSON Lines, CSV or a workbook.

Every result goes into a journal first, so start with lines_output.py. table_output.py makes a table from the journal:
planner.py decides what each row asks, saved_table.py works out the cells to change, and a writer sets them.
"""
