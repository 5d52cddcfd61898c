"""Everything that ask-google keeps on disk between commands, in SQLite files in the state folder.

Start with `database.py`, which opens those files and defines `Store`, the main one. `schema.py` has its tables.
`history.py` keeps conversations, `runs.py` and `run_history.py` keep research runs, and `budget/` counts searches
against the daily and monthly limits.
"""
