"""Reads a batch's questions from lines, CSV, TSV, JSON Lines or a workbook."""

import re
from collections.abc import Container
from typing import Any, NamedTuple

import webencodings

from ask_google.batch.grid import (
    MAX_BATCH_BYTES,
    MAX_CELLS,
    SPLIT_HINT,
    Cells,
    InputTable,
    SheetCell,
    cell_at,
    filled_count,
    folded,
    is_uncalculated,
    linked_text,
    listed,
    too_many_cells,
)
from ask_google.batch.input.delimited import QUESTION_NAMES, question_table, table_with
from ask_google.batch.input.footnotes import footnote_rows
from ask_google.batch.input.json_lines import is_json, json_table
from ask_google.batch.input.templates import Template, named_columns
from ask_google.batch.input.totals import last_row_adds_up, totals_rows
from ask_google.batch.input.worksheets import choose_sheet, sheet_table
from ask_google.errors import InputError
from ask_google.safety.scrubbing import tidy
from ask_google.system.encodings import encoding_named

# These are reasons for skipping a row. The first follows the name of a column.
IS_EMPTY = "is empty"
IS_TOTALS = "a row of totals is not a question"
IS_FOOTNOTE = "what stands apart below an Excel table is not one of its rows"

_MAX_WORKBOOK_BYTES = 100 << 20  # A workbook holds much besides its rows, such as our own sheet of evidence.
_ZIP_START = b"PK\x03\x04"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
# Matches what a spreadsheet shows for a formula that failed, such as "#N/A" or "#REF!".
_ERROR_VALUE = re.compile(r"#(?:N/A|NAME\?|DIV/0!|[A-Z]+!)")
# Matches a text that is one Markdown code block, as a table is when it was copied from a chat.
_CODE_BLOCK = re.compile(r"```\w*\n(?P<content>.*\n)```", re.DOTALL)


class Row(NamedTuple):
    """One question of a batch, and where it stands in the input."""

    number: int  # from 1, without the header, titles and empty rows: the `row` of a JSON line
    sheet_row: int  # as a spreadsheet shows it, for messages
    id: Any  # as written; None if the file has no ids
    question: str
    skip_reason: str | None = None  # a clause that says why the row is not asked
    question_without_links: str | None = None  # what release 0.2.0 asked, if that differs
    subject: str = ""  # the cells that the template put into the question, such as a vendor's name

    @property
    def is_totals(self) -> bool:
        return self.skip_reason == IS_TOTALS

    @property
    def is_footnote(self) -> bool:
        return self.skip_reason == IS_FOOTNOTE


class RowMaker:
    """Makes the question of a row from its cells, with a template or from a `question` column."""

    def __init__(self, columns: Cells, name: str, template: str | None, *, is_workbook: bool) -> None:
        self._columns = columns
        self._is_workbook = is_workbook
        self._template = None if template is None else Template(template, columns, name)
        self.id_indexes = _indexes_named(columns, ["id"])
        if self._template:
            self.question_indexes = list(self._template.indexes.values())
        else:
            self.question_indexes = _indexes_named(columns, ["question"]) or _indexes_named(columns, ["questions"])

    def row(self, number: int, sheet_row: int, cells: Cells) -> Row:
        """Return the row that these cells make. They are in the order of the input's columns."""
        question = self._question(cells)
        question_without_links = None
        if any(isinstance(cell, SheetCell) and cell.url for cell in cells):
            linked_question = self._question([linked_text(cell) for cell in cells])
            if linked_question != question:
                question_without_links = question
                question = linked_question
        row_id = cell_at(cells, self.id_indexes[0]).strip() if self.id_indexes else None
        skip_reason = self._skip_reason(cells)
        return Row(number, sheet_row, row_id, question, skip_reason, question_without_links, self._subject(cells))

    def _question(self, cells: Cells) -> str:
        if self._template:
            return tidy(self._template.fill(cells))
        return tidy(cell_at(cells, self.question_indexes[0]))

    def _subject(self, cells: Cells) -> str:
        if not self._template:
            return ""
        return " ".join(cell_at(cells, index).strip() for index in self.question_indexes)

    def _skip_reason(self, cells: Cells) -> str | None:
        # Without a template, an empty question is a mistake, which fails. But a workbook's row that has only
        # uncalculated formulas looks empty to its user.
        looks_empty = self._is_workbook and not filled_count(cells)
        skips_empty_cell = self._template is not None or looks_empty
        for index in self.question_indexes:
            column = f"`{self._columns[index].strip()}`"
            cell = cell_at(cells, index)
            if is_uncalculated(cell):
                return f"{column} is a formula with no saved value, which saving the workbook in Excel would give it"
            if _ERROR_VALUE.fullmatch(cell.strip()):
                return f"{column} is {cell.strip()}"
            if skips_empty_cell and not cell.strip():
                return f"{column} {IS_EMPTY}"
        return None


class Batch(NamedTuple):
    """An input that has been read."""

    table: InputTable
    rows: list[Row]  # one for each row of the table
    row_maker: RowMaker  # for rows that the user has changed or added in a saved table


def check_input_size(data: bytes | bytearray, name: str) -> None:
    """Refuse an input that is too large. Call it as the bytes arrive, so that the rest need not be read."""
    most_bytes = _MAX_WORKBOOK_BYTES if data.startswith(_ZIP_START) else MAX_BATCH_BYTES
    if len(data) > most_bytes:
        raise InputError(f"{name} is larger than {most_bytes >> 20} MB.", SPLIT_HINT)


def read_batch(
    data: bytes, name: str, encoding: str | None = None, template: str | None = None, sheet: str | None = None
) -> Batch:
    """Read the rows of a file, whose kind is told by its content and by the ending of its name.

    Without a `template`, the file must hold the questions themselves.
    """
    if data.startswith(_OLD_OFFICE_START):
        raise InputError(
            f"{name} is an Excel 97-2003 workbook (.xls), or one with a password, which cannot be read.",
            "Save it as .xlsx with no password, or as CSV UTF-8.",
        )
    if data.startswith(_ZIP_START):
        return _workbook_batch(data, name, template, sheet)
    if sheet is not None:
        raise InputError(f"--sheet is only for a workbook, and {name} is not one.", "Leave it out.")
    text = _read_text(data, name, encoding)
    if not text.strip():
        raise _no_questions(name)
    suffix = name.lower().rpartition(".")[2]
    if is_json(text, suffix):
        table, ids = json_table(text, name, needs_question=template is None)
        return _batch(table, name, template, json_ids=ids)
    return _batch(_text_table(text, name, suffix, template), name, template)


def _workbook_batch(data: bytes, name: str, template: str | None, sheet_name: str | None) -> Batch:
    chosen = choose_sheet(data, name, sheet_name)
    label = f"Sheet `{chosen.name}` of {name}"
    try:
        return _batch(sheet_table(chosen, label, template), label, template)
    except InputError as error:
        hint = error.hint
        if chosen.other_names:
            hint += f" Or pick another sheet with --sheet: {listed(chosen.other_names)}."
        raise InputError(error.message, hint) from None


def _text_table(text: str, name: str, suffix: str, template: str | None) -> InputTable:
    """Return the table of a CSV or TSV file, or one with a single column for a plain list."""
    if template is None:
        return question_table(text, name, suffix) or _lines_table(text, "question")
    columns = named_columns(template)
    table = table_with(columns, text, name, suffix)
    asks_for_lines = {folded(column) for column in columns} == {"line"}
    if asks_for_lines and not table.rows:
        return _lines_table(text, "line")
    return table


def _lines_table(text: str, column: str) -> InputTable:
    rows = {number: [line] for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    return InputTable([column], list(rows.values()), sheet_rows=list(rows))


def _batch(table: InputTable, name: str, template: str | None, json_ids: list[Any] | None = None) -> Batch:
    """Make a row of the batch from each row of a table."""
    if len(table.rows) * len(table.columns) > MAX_CELLS:
        raise too_many_cells(name)
    row_maker = RowMaker(table.columns, name, template, is_workbook=table.worksheet is not None)
    if not table.rows:
        raise _no_questions(name)
    has_rival_columns = len(_indexes_named(table.columns, QUESTION_NAMES)) > 1 or len(row_maker.id_indexes) > 1
    if has_rival_columns and json_ids is None and template is None:
        raise InputError(f"{name} has more than one `question` or `id` column.", "Rename all but one.")
    totals = _totals_rows(table, row_maker.question_indexes[0])
    footnotes = _footnote_rows(table, row_maker.question_indexes[0])
    rows = []
    for index, cells in enumerate(table.rows):
        row = row_maker.row(index + 1, table.sheet_rows[index], cells)
        if json_ids is not None:
            row = row._replace(id=json_ids[index])
        if row.sheet_row in totals:
            row = row._replace(skip_reason=IS_TOTALS)
        elif row.sheet_row in footnotes and not row.skip_reason:
            row = row._replace(skip_reason=IS_FOOTNOTE)
        rows.append(row)
    return Batch(table, rows, row_maker)


def _totals_rows(table: InputTable, question_column: int) -> set[int]:
    if table.worksheet:
        return set(totals_rows(table.worksheet.sheet, table.worksheet.header_row, question_column))
    # Only a table that came from a spreadsheet has totals. A plain list and JSON Lines have none.
    if table.separator and last_row_adds_up(table.rows):
        return {table.sheet_rows[-1]}
    return set()


def _footnote_rows(table: InputTable, question_column: int) -> set[int]:
    if table.worksheet is None:
        return set()
    return footnote_rows(table.worksheet.sheet, table.worksheet.header_row, question_column)


def _indexes_named(columns: Cells, names: Container[str]) -> list[int]:
    return [index for index, column in enumerate(columns) if column.strip().lower() in names]


def _no_questions(name: str) -> InputError:
    return InputError(f"{name} has no questions.", "Put one on each line, or in the rows under the header.")


def _read_text(data: bytes, name: str, encoding: str | None) -> str:
    """Return a file's text, with plain line feeds. A byte order mark overrides the `encoding`."""
    text: str
    try:
        text, _ = webencodings.decode(data, encoding_named(encoding or "utf-8"), errors="strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text (line {line}).",
            "Save it as CSV UTF-8, or name its code page, such as --encoding windows-1252.",
        ) from None
    if "\0" in text:
        raise InputError(
            f"{name} is not text, or is UTF-16 without a BOM.",
            "Save it as CSV UTF-8; for UTF-16, pass --encoding utf-16le.",
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    code_block = _CODE_BLOCK.fullmatch(text.strip())
    return code_block["content"] if code_block else text
