"""What a run decides about a table's rows before it asks or writes anything. planner.py makes the decisions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ask_google.batch.grid import Cells
from ask_google.batch.input.rows import Row
from ask_google.batch.output.json_records import JournalEntry


class SavedRow(NamedTuple):
    """A row as it stands in the table that the user has saved."""

    number: int  # in the file as it was read
    cells: Cells  # its copies of the input's columns, in the input's order
    row_from_cells: Row  # the question that those cells make
    key: str  # empty if it has none
    identity: str | None  # the id and question that the key was issued for, if they are known
    stamp: str  # names the answer that we wrote in it, and is empty if we wrote none
    answer: JournalEntry | None  # that answer, if the journal still has it


class PlannedRow(NamedTuple):
    """A row of the batch, and where its results go."""

    row: Row
    key: str
    saved: SavedRow | None = None  # None if the row is new to the table
    input_cells: Cells | None = None  # what is copied into a new row


class OutOfDateRow(NamedTuple):
    """A saved row that has our values, although its cells now make another question."""

    saved: SavedRow
    answered_question: str | None  # None if the journal no longer has it


class RowPlan(NamedTuple):
    """Every row of a table that a run may ask or write."""

    rows: list[PlannedRow]
    input_digests: Mapping[str, str]  # of each input row's cells, by its key, for the next run to compare with
    out_of_date: Sequence[OutOfDateRow] = ()
    insert_after: int | None = None  # the row that new ones follow, if they cannot go at the end
    has_totals: bool = False
    deleted: Sequence[Row] = ()  # the input's rows that the user has deleted from the table
    left_input: Sequence[int] = ()  # the saved rows that the input has lost since the last run
    not_copied: Sequence[int] = ()  # the saved rows whose other cells have changed in the input since then
    new_footnotes: Sequence[int] = ()  # the input's sheet rows that are not added, as they stand below its Excel table
