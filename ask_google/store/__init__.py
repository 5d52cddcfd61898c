"""The SQLite file, and what is kept in it."""
