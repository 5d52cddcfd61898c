"""Rows of cells, whichever kind of file they came from: their limits, and finding the header among them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ask_google.errors import InputError

MAX_BATCH_BYTES = 20 << 20
MAX_CELLS = 20_000_000
HEADER_WITHIN_ROWS = 20
SPLIT_HINT = "Split it into smaller batches."

Cells = list[str]


class Table(NamedTuple):
    columns: Cells
    rows: list[Cells]  # a row may end early, where its last cells are empty
    sheet_rows: Sequence[int] = ()  # the number that a spreadsheet or an editor shows for each row
    separator: str | None = None  # None unless the file is CSV or TSV
    title_rows: int = 0  # above the header, and left out


def cell_at(cells: Cells, index: int) -> str:
    return cells[index] if index < len(cells) else ""


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def folded(name: str) -> str:
    """A column's name without its case and spacing."""
    return "".join(name.casefold().split())


def header_index(head: Sequence[Cells], names: Iterable[str]) -> int | None:
    """The first row that has any of the names. A title such as "Package" gives way to a wider row just below it."""
    wanted = set(map(folded, names))
    found = [index for index, cells in enumerate(head) if not wanted.isdisjoint(map(folded, cells))]
    if len(found) > 1 and sum(map(filled, head[found[0] : found[1]])) == 1 < filled(head[found[1]]):
        return found[1]
    return found[0] if found else None


def listed(columns: Cells) -> str:
    return ", ".join(f"`{column.strip()}`" for column in columns if column.strip()) or "none"


def too_many_cells(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_CELLS:,} cells, counting the empty ones.", SPLIT_HINT)
