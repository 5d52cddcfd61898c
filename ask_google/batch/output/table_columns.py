"""The columns that a table adds to the input's: naming them, and finding them again in a saved table."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ask_google.batch.grid import HEADER_WITHIN_ROWS, Cells, Sheet, filled_count, folded
from ask_google.batch.job import Job

# The one field of a schema without properties. It is the JSON Pointer to all of the data.
ALL_DATA = ""


class Columns(NamedTuple):
    """The names of the columns that a format adds to the input's."""

    values: dict[str, str]  # by field
    sources: dict[str, str]  # by field
    status: str  # it has text wherever a row is not answered
    date: str
    key: str
    order: Cells  # all of them
    all_sources: str | None = None  # the column with the sources of the whole answer, if the format has one


def fields_of(job: Job) -> list[str]:
    """Return the names of the values that each row gets."""
    if job.schema is None:
        return ["answer"]
    return list(job.schema.get("properties") or [ALL_DATA])


def field_of(pointer: str, fields: Iterable[str]) -> str:
    """Return the field that a JSON Pointer leads into, such as `sites` for `/sites/0`."""
    first_step = pointer[1:].partition("/")[0]
    field = first_step.replace("~1", "/").replace("~0", "~")
    return field if field in fields else ALL_DATA


def free_name(name: str, taken: set[str], separator: str = "_") -> str:
    """Return the name, with a number after it if it is taken, and add it to the folded names in `taken`."""
    candidate = name
    number = 1
    while folded(candidate) in taken:
        number += 1
        candidate = f"{name}{separator}{number}"
    taken.add(folded(candidate))
    return candidate


def header_row(sheet: Sheet, names: Iterable[str]) -> int | None:
    """Return the number of the row near the top that has the most of these names, or None if no row has any."""
    wanted = {folded(name) for name in names}
    filled_rows = (number for number, cells in sheet.rows.items() if filled_count(cells))
    best_row = None
    best_count = 0
    for number in islice(filled_rows, 2 * HEADER_WITHIN_ROWS):
        count = len(wanted.intersection(folded(cell) for cell in sheet.rows[number]))
        if count > best_count:
            best_row = number
            best_count = count
    return best_row
