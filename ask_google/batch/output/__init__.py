"""Keeps a batch's results as JSON Lines, CSV or a workbook.

Every result goes into a journal first, so start with lines_output.py. table_output.py then makes a table from the
journal in three steps: planner.py decides what each row asks, result_merge.py works out which cells are ours to change,
and csv_writer.py or workbook_writer.py sets them.
"""
