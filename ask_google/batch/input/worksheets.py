"""Picks the sheet of a workbook that a batch reads, and finds the table on it."""

from typing import NamedTuple

from ask_google.batch.grid import (
    HEADER_WITHIN_ROWS,
    Cells,
    InputTable,
    Sheet,
    Worksheet,
    filled_count,
    header_index,
    is_uncalculated,
    listed,
)
from ask_google.batch.input.delimited import QUESTION_NAMES
from ask_google.batch.input.templates import named_columns
from ask_google.errors import InputError


class ChosenSheet(NamedTuple):
    """The sheet that was read, in which the table is still to be found."""

    workbook: bytes
    name: str
    sheet: Sheet
    other_names: list[str]  # of the sheets that the user could pick instead


def choose_sheet(data: bytes, file_name: str, wanted_name: str | None) -> ChosenSheet:
    """Read the sheet with this name, in any case, or the first visible sheet if no name is given."""
    # These load lxml and openpyxl, which no other input needs.
    from ask_google.batch.xlsx.package import Package, reporting_damage
    from ask_google.batch.xlsx.reading import SheetReader

    with reporting_damage(file_name):
        package = Package(data, file_name, is_input=True)
        parts = package.sheets(visible_only=wanted_name is None)
        candidates = list(parts)
        if wanted_name is not None:
            candidates = [name for name in parts if name.strip().lower() == wanted_name.strip().lower()]
        if not candidates:
            hint = f"Its sheets are {listed(list(parts))}."
            raise InputError(f"{file_name} has no sheet `{wanted_name or ''}`.", hint)
        chosen_name = candidates[0]
        sheet = SheetReader(package).read(parts[chosen_name])
    return ChosenSheet(data, chosen_name, sheet, other_names=[name for name in parts if name != chosen_name])


def sheet_table(chosen: ChosenSheet, label: str, template: str | None) -> InputTable:
    """Return the table under the header that has the template's columns, or else a `question` column.

    If no row has the template's columns, return the likeliest header alone, so that the error can list its columns.
    """
    sheet = chosen.sheet
    first_numbers = [number for number, cells in sheet.rows.items() if filled_count(cells)][:HEADER_WITHIN_ROWS]
    first_rows = [sheet.rows[number] for number in first_numbers]
    if not first_rows:
        raise InputError(f"{label} is empty.", "Put the rows under a header.")
    index = header_index(first_rows, QUESTION_NAMES if template is None else named_columns(template))
    if index is not None:
        worksheet = Worksheet(chosen.workbook, chosen.name, first_numbers[index], sheet)
        return _table_below_header(worksheet, title_rows=index)
    likeliest_header = max(first_rows, key=filled_count)
    if template is not None:
        return InputTable(likeliest_header, rows=[])
    raise InputError(
        f"{label} has no `question` column. Its columns are {listed(likeliest_header)}.",
        'Name a column in the question, as in "Is {Package} maintained?".',
    )


def _table_below_header(worksheet: Worksheet, title_rows: int) -> InputTable:
    sheet = worksheet.sheet
    header = sheet.rows[worksheet.header_row]
    width = len(header)
    rows: dict[int, Cells] = {}
    repeated_headers = []
    for number, cells in sheet.rows_below(worksheet.header_row).items():
        width = max(width, len(cells))
        if cells == header:
            repeated_headers.append(number)
        elif filled_count(cells) or any(is_uncalculated(cell) for cell in cells):
            rows[number] = cells
    unnamed_columns = [""] * (width - len(header))
    return InputTable(
        columns=header + unnamed_columns,
        rows=list(rows.values()),
        sheet_rows=list(rows),
        title_rows=title_rows,
        repeated_headers=repeated_headers,
        worksheet=worksheet,
        hidden_rows=[number for number in sheet.hidden_rows if number in rows],
    )
