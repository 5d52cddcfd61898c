"""Finds the rows that stand below an Excel table and are no part of it, such as footnotes."""

from ask_google.batch.grid import Sheet, filled_count, is_uncalculated


def footnote_rows(sheet: Sheet, header_row: int, question_column: int) -> set[int]:
    """Return the numbers of the rows that an empty row parts from the Excel table above them.

    A row directly below the table is not among them, because a table does not always grow when a row is typed there.
    `question_column` is the index of a column that the question uses, which tells our table from one beside it.
    """
    areas = [table.area for table in sheet.tables if table.area.has_column(question_column)]
    if not any(area.top <= header_row < area.bottom for area in areas):
        return set()
    # A list may go on in further tables below the first.
    lowest_area = max(areas, key=lambda area: area.bottom)

    def is_used(number: int) -> bool:
        cells = sheet.rows.get(number, [])[lowest_area.left - 1 : lowest_area.right]
        return filled_count(cells) > 0 or any(is_uncalculated(cell) for cell in cells)

    first_empty_row = lowest_area.bottom + 1
    while is_used(first_empty_row):
        first_empty_row += 1
    return {number for number in sheet.rows if number > first_empty_row}
