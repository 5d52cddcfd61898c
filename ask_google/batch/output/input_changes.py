"""Finds which rows the input has kept, gained and lost since a run last wrote the table."""

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import NamedTuple

from ask_google.batch.grid import Cell, Cells
from ask_google.batch.input.rows import Batch, Row
from ask_google.batch.output.json_records import identity_of
from ask_google.batch.output.merge import cell_digest
from ask_google.batch.output.row_keys import issued_keys
from ask_google.batch.output.spellings import exact_text


class InputRow(NamedTuple):
    """A row of the input, with its cells."""

    row: Row
    cells: Cells
    identity: str
    digest: str  # of all its cells


class InputChanges(NamedTuple):
    """How the input differs from the one that the last run read."""

    remaining: dict[str, InputRow]  # by key, the rows that still have their id and question
    gained: list[InputRow]
    lost_keys: set[str]


def input_rows(batch: Batch) -> list[InputRow]:
    rows = []
    for row, cells in zip(batch.rows, batch.table.rows, strict=True):
        all_text = "\t".join(exact_text(cell) for cell in cells)
        rows.append(InputRow(row, cells, identity_of(row), cell_digest("", Cell(all_text))))
    return rows


def input_changes(rows: list[InputRow], earlier_digests: Mapping[str, str], known_keys: Container[str]) -> InputChanges:
    """Compare the input with `earlier_digests`, which has the digest of each row that it had, by key.

    Batch table 2 stores several digests for a row in one string, so a row's digest is looked for within it.
    """
    rows_by_identity = defaultdict(list)
    for input_row in rows:
        rows_by_identity[input_row.identity].append(input_row)

    remaining: dict[str, InputRow] = {}
    gained = []
    for identity, alike_rows in rows_by_identity.items():
        # Rows that ask the same, such as two contacts at one company, are told apart by their other cells.
        free_keys = [key for key in issued_keys(identity, known_keys) if key in earlier_digests]
        other_rows = []
        for input_row in alike_rows:
            key = next((key for key in free_keys if input_row.digest in earlier_digests[key]), None)
            if key:
                remaining[key] = input_row
                free_keys.remove(key)
            else:
                other_rows.append(input_row)
        # The rows whose other cells have changed take the keys that are left, and any beyond those are new.
        remaining.update(zip(free_keys, other_rows, strict=False))
        gained += other_rows[len(free_keys) :]

    gained.sort(key=lambda input_row: input_row.row.number)
    return InputChanges(remaining, gained, earlier_digests.keys() - remaining.keys())
