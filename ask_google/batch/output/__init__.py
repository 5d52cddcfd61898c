"""Keeps a batch's results as JSON Lines, CSV or a workbook.

Every result goes into a journal first, so start with lines_output.py. table_output.py then makes a table from the
journal in four steps: planner.py decides what each row asks, result_merge.py finds the user's edits, row_updates.py
chooses the cells to change, and csv_writer.py or workbook_writer.py sets them.

These terms are used throughout:

- The *journal* is the JSON Lines file of results. A *record* is one of its lines, parsed.
- A row's *identity* is its id and its question. A rerun finds the row's result by it.
- A row's *key* is a digest of its identity. It stands in a column of the table, so it follows the row through a sort.
- A *stamp* is a digest of an answer. It stands after the key, and says which answer we wrote in that row.
- A table is *new* while each run makes it from the input, and *saved* once the user has saved it in another program.
- A cell is *ours* if it still has a text that we wrote there.
- "Batch output 2" and "Batch table 1" are versions of the stored formats, which docs/formats.md lists.
"""
