"""Finds what stands in the way of the columns that we add to a worksheet, and says it in words."""

from typing import NamedTuple

from ask_google.batch.grid import MAX_SHEET_COLUMNS, Area, ExcelTable, Sheet, SheetCell
from ask_google.batch.xlsx.references import cell_name

_CSV_HINT = "Or end --output in .csv."
_SORTING_WARNING = "Do not sort with it, as that would part the rows from their answers."


class Obstacle(NamedTuple):
    """Why our columns cannot join an Excel table, and what the user can do about it."""

    table_name: str
    reason: str  # a clause
    remedy: str


def obstacle_to_joining(sheet: Sheet, header_row: int, question_column: int) -> Obstacle | None:
    """Return what keeps columns that are added at the right of a sheet out of the Excel table that holds its rows."""
    convert_hint = f"In Excel, choose Table Design > Convert to Range. {_CSV_HINT}"
    move_hint = f"Move what is at the right of the table to another sheet, or make it part of the table. {_CSV_HINT}"
    for table in _tables_of_rows(sheet, header_row, question_column):
        if table.is_connected:
            return Obstacle(table.name, "its columns come from a data connection", convert_hint)
        if table.area.top != header_row:
            return Obstacle(table.name, f"it does not begin at the header in row {header_row}", convert_hint)
        if blocking_cell := _first_cell_beyond(table.area.right, sheet, header_row):
            return Obstacle(table.name, f"cell {blocking_cell} is in the way", move_hint)
    return None


def layout_notices(sheet: Sheet, question_column: int, answers: Area, *, will_join_table: bool) -> list[str]:
    """Return a sentence for each thing on a sheet that hides the answers, or would sort the rows without them.

    `answers` is the area of our columns, from the header down. With `will_join_table`, they are still to be added.
    """
    notices = []
    for table in _tables_of_rows(sheet, answers.top, question_column):
        if table.area.right < answers.left and not will_join_table:
            notices.append(f"The answers stand outside the Excel table `{table.name}`. {_SORTING_WARNING}")
    if neighbour := table_that_stops_filter(sheet, question_column, answers):
        notices.append(
            f"The sheet's filter cannot reach the answers, because the table `{neighbour.name}` stands in between. "
            + _SORTING_WARNING
        )
    for drawing in sheet.drawings:
        if drawing.area.overlaps(answers):
            corner = cell_name(drawing.area.left, drawing.area.top)
            notices.append(
                f"The {drawing.kind} at {corner} covers some of the columns for the answers, which begin at "
                f"{cell_name(answers.left, answers.top)}. Move it to see them."
            )
    return list(dict.fromkeys(notices))  # A workbook can hold a drawing twice, for old and new versions of Excel.


def _tables_of_rows(sheet: Sheet, header_row: int, question_column: int) -> list[ExcelTable]:
    """Return the Excel tables that hold rows of the batch, and not those that only stand above or beside them."""
    return [
        table for table in sheet.tables if table.area.has_column(question_column) and table.area.bottom > header_row
    ]


def table_that_stops_filter(sheet: Sheet, question_column: int, answers: Area) -> ExcelTable | None:
    """Return the Excel table that the sheet's filter would run into if it were widened to cover the answers."""
    if not sheet.filter_area or not sheet.filter_area.has_column(question_column):
        return None
    widened_filter = sheet.filter_area._replace(right=answers.right)
    for table in sheet.tables:
        if table.area.overlaps(widened_filter):
            return table
    return None


def _first_cell_beyond(last_column: int, sheet: Sheet, header_row: int) -> str | None:
    """Return the name of the first cell that is used at the right of a column, from the header down."""
    for number, cells in sheet.rows.items():
        if number < header_row:
            continue
        for index in range(last_column, len(cells)):
            if cells[index] or isinstance(cells[index], SheetCell):  # A formula may show nothing.
                return cell_name(index + 1, number)
    for area in sheet.merged:
        if area.bottom >= header_row and last_column < area.right < MAX_SHEET_COLUMNS:
            return cell_name(area.left, area.top)
    return None
