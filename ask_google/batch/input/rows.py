"""Reads a batch's questions from lines, CSV, TSV, JSON Lines or a workbook."""

import json
import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import webencodings

from ask_google.batch.grid import (
    HEADER_WITHIN_ROWS,
    MAX_BATCH_BYTES,
    MAX_CELLS,
    SPLIT_HINT,
    Cells,
    Sheet,
    SheetCell,
    Table,
    Worksheet,
    cell_at,
    filled,
    folded,
    header_index,
    linked_text,
    listed,
    too_many_cells,
)
from ask_google.batch.input.delimited import QUESTION_NAMES, question_table, table_with
from ask_google.batch.input.templates import Template, named_columns
from ask_google.batch.input.totals import last_row_adds_up, totals_rows
from ask_google.errors import InputError
from ask_google.safety.scrubbing import tidy
from ask_google.system.encodings import encoding_named

IS_EMPTY = "is empty"
IS_TOTALS = "a row of totals is not a question"
_MAX_WORKBOOK_BYTES = 100 << 20  # A workbook holds much besides its rows, such as our own sheet of evidence.
_ZIP_START = b"PK\x03\x04"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
_ERROR_VALUE = re.compile(r"#(?:N/A|NAME\?|DIV/0!|[A-Z]+!)")
_JSON_HINT = 'Write one object on each line, such as {"id": 1, "question": "…"}.'


class Row(NamedTuple):
    number: int  # from 1, without the header, titles and empty rows: the `row` of a JSON line
    sheet_row: int  # as a spreadsheet shows it, for messages
    id: Any  # as written; None if the file has no ids
    question: str
    skip_reason: str | None = None
    question_without_links: str | None = None  # where that differs; it is what 0.2.0 asked
    subject: str = ""  # the cells that the template put into the question, such as a vendor's name

    @property
    def is_totals(self) -> bool:
        return self.skip_reason == IS_TOTALS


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
            self.question_indexes = _indexes_named(columns, ["question"])[:1] or _indexes_named(columns, ["questions"])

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
        looks_empty = self._is_workbook and not filled(cells)
        skips_empty_cell = self._template is not None or looks_empty
        for index in self.question_indexes:
            column = f"`{self._columns[index].strip()}`"
            cell = cell_at(cells, index)
            if _is_uncalculated(cell):
                return f"{column} is a formula with no saved value, which saving the workbook in Excel would give it"
            if _ERROR_VALUE.fullmatch(cell.strip()):
                return f"{column} is {cell.strip()}"
            if skips_empty_cell and not cell.strip():
                return f"{column} {IS_EMPTY}"
        return None


class Batch(NamedTuple):
    table: Table
    rows: list[Row]  # one for each row of the table
    key_columns: list[int]  # those of the id and the question, which tell the rows apart
    row_maker: RowMaker  # for rows that the user has changed or added in a saved table


def check_input_size(data: bytes | bytearray, name: str) -> None:
    """Refuse an input that is too large. Call it as the bytes arrive, so that the rest need not be read."""
    most_bytes = _MAX_WORKBOOK_BYTES if data.startswith(_ZIP_START) else MAX_BATCH_BYTES
    if len(data) > most_bytes:
        raise InputError(f"{name} is larger than {most_bytes >> 20} MB.", SPLIT_HINT)


def read_batch(
    data: bytes, name: str, encoding: str | None = None, template: str | None = None, sheet: str | None = None
) -> Batch:
    wanted = None if template is None else named_columns(template)
    if data.startswith(_OLD_OFFICE_START):
        raise InputError(
            f"{name} is an Excel 97-2003 workbook (.xls), or one with a password, which cannot be read.",
            "Save it as .xlsx with no password, or as CSV UTF-8.",
        )
    if data.startswith(_ZIP_START):
        return _workbook_batch(data, name, template, sheet)
    if sheet is not None:
        raise InputError(f"--sheet is only for a workbook, and {name} is not one.", "Leave it out.")
    text, suffix = _read_text(data, name, encoding), name.lower().rpartition(".")[2]
    if not text.strip():
        raise _no_questions(name)
    if suffix in ("jsonl", "ndjson", "json") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        table, ids = _json_table(text, name, needs_question=template is None)
        return _batch(table, name, template, ids)
    if wanted is None:
        return _batch(question_table(text, name, suffix) or _lines_table(text, "question"), name, template)
    table = table_with(wanted, text, name, suffix)
    if not table.rows and set(map(folded, wanted)) == {"line"}:
        table = _lines_table(text, "line")
    return _batch(table, name, template)


def _batch(
    table: Table, name: str, template: str | None, ids: list[Any] | None = None, sheet: Sheet | None = None
) -> Batch:
    """Make a row of the batch from each row of a table.

    JSON Lines gives its `ids` apart from the cells. A workbook gives the `sheet` that the table was found in.
    """
    if len(table.rows) * len(table.columns) > MAX_CELLS:
        raise too_many_cells(name)
    row_maker = RowMaker(table.columns, name, template, is_workbook=sheet is not None)
    if not table.rows:
        raise _no_questions(name)
    has_rival_columns = len(_indexes_named(table.columns, QUESTION_NAMES)) > 1 or len(row_maker.id_indexes) > 1
    if has_rival_columns and ids is None and template is None:
        raise InputError(f"{name} has more than one `question` or `id` column.", "Rename all but one.")
    totals = _totals_rows(table, sheet, row_maker.question_indexes[0])
    rows = []
    for index, cells in enumerate(table.rows):
        row = row_maker.row(index + 1, table.sheet_rows[index], cells)
        if ids is not None:
            row = row._replace(id=ids[index])
        if row.sheet_row in totals:
            row = row._replace(skip_reason=IS_TOTALS)
        rows.append(row)
    return Batch(table, rows, row_maker.question_indexes + row_maker.id_indexes, row_maker)


def _totals_rows(table: Table, sheet: Sheet | None, question_column: int) -> set[int]:
    if sheet and table.worksheet:
        return set(totals_rows(sheet, table.worksheet.header_row, question_column))
    # Only a table that came from a spreadsheet has totals. A plain list and JSON Lines have none.
    if table.separator and last_row_adds_up(table.rows):
        return {table.sheet_rows[-1]}
    return set()


def _indexes_named(columns: Cells, names: Container[str]) -> list[int]:
    return [index for index, column in enumerate(columns) if column.strip().lower() in names]


def _is_uncalculated(cell: str) -> bool:
    return isinstance(cell, SheetCell) and cell.value == SheetCell.UNCALCULATED


def _no_questions(name: str) -> InputError:
    return InputError(f"{name} has no questions.", "Put one on each line, or in the rows under the header.")


def _read_text(data: bytes, name: str, encoding: str | None) -> str:
    text = _decode(data, name, encoding)
    if "\0" in text:
        raise InputError(
            f"{name} is not text, or is UTF-16 without a BOM.",
            "Save it as CSV UTF-8; for UTF-16, pass --encoding utf-16le.",
        )
    text = re.sub(r"\r\n?", "\n", text)
    fenced = re.fullmatch(r"```\w*\n(.*\n)```", text.strip(), re.DOTALL)  # as copied from a chat
    return fenced[1] if fenced else text


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    try:
        text: str = webencodings.decode(data, encoding_named(encoding or "utf-8"), errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text (line {line}).",
            "Save it as CSV UTF-8, or name its code page, such as --encoding windows-1252.",
        ) from None
    return text


def _lines_table(text: str, column: str) -> Table:
    rows = {number: [line] for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    return Table([column], list(rows.values()), list(rows))


def _workbook_batch(data: bytes, name: str, template: str | None, sheet: str | None) -> Batch:
    from ask_google.batch.xlsx.package import Package, reporting_damage
    from ask_google.batch.xlsx.reading import SheetReader

    with reporting_damage(name):
        package = Package(data, name, is_input=True)
        parts = package.sheets(visible_only=sheet is None)
        chosen = next((each for each in parts if sheet is None or each.strip().lower() == sheet.strip().lower()), None)
        if chosen is None:
            raise InputError(f"{name} has no sheet `{sheet or ''}`.", f"Its sheets are {listed(list(parts))}.")
        found = SheetReader(package).read(parts.pop(chosen))
    label = f"Sheet `{chosen}` of {name}"
    try:
        table = _sheet_table(found, Worksheet(data, chosen, 0, found), label, template)
        return _batch(table, label, template, sheet=found)
    except InputError as error:
        others = f" Or pick another sheet with --sheet: {listed(list(parts))}." if parts else ""
        raise InputError(error.message, error.hint + others) from None


def _sheet_table(sheet: Sheet, origin: Worksheet, label: str, template: str | None) -> Table:
    numbers = [number for number, cells in sheet.rows.items() if filled(cells)][:HEADER_WITHIN_ROWS]
    if not (head := [sheet.rows[number] for number in numbers]):
        raise InputError(f"{label} is empty.", "Put the rows under a header.")
    index = header_index(head, QUESTION_NAMES if template is None else named_columns(template))
    if index is None:
        likeliest = max(head, key=filled)
        if template is not None:
            return Table(likeliest, [])  # for the template's error to list
        raise InputError(
            f"{label} has no `question` column. Its columns are {listed(likeliest)}.",
            'Name a column in the question, as in "Is {Package} maintained?".',
        )
    header, below = head[index], sheet.rows_below(numbers[index])
    unnamed = [""] * (max(map(len, below.values()), default=0) - len(header))
    rows = {
        number: cells
        for number, cells in below.items()
        if cells != header and (filled(cells) or any(map(_is_uncalculated, cells)))
    }
    repeated = [number for number, cells in below.items() if cells == header]
    origin = origin._replace(header_row=numbers[index])
    hidden = [number for number in sheet.hidden_rows if number in rows]
    return Table(header + unnamed, list(rows.values()), list(rows), None, index, repeated, origin, hidden)


def _json_table(text: str, name: str, *, needs_question: bool) -> tuple[Table, list[Any]]:
    """Each field is a column. The ids come apart from the cells, since they keep their JSON types."""
    indexes: dict[str, int] = {}
    rows: dict[int, Cells] = {}
    ids = []
    for number, line, record in _json_objects(text, name):
        fields = {key.strip().lower(): value for key, value in record.items()}
        if needs_question and not isinstance(fields.get("question"), str):
            raise InputError(f"Line {number} of {name} is not an object with a `question` string.", _JSON_HINT)
        cells = {}
        for key, value in _json_cells(record, line).items():
            column = "question" if needs_question and key.strip().lower() == "question" else key
            cells[indexes.setdefault(column, len(indexes))] = value
        if (len(rows) + 1) * len(indexes) > MAX_CELLS:
            raise too_many_cells(name)
        rows[number] = [cells.get(index, "") for index in range(len(indexes))]
        ids.append(fields.get("id"))
    return Table(list(indexes), list(rows.values()), list(rows)), ids


def _json_cells(record: dict[str, Any], line: str) -> dict[str, str]:
    # Inside a list or an object, a number must not gain the quotes that it was read with.
    typed = json.loads(line) if any(isinstance(value, list | dict) for value in record.values()) else record
    return {
        key: value if isinstance(value, str) else "" if value is None else json.dumps(typed[key], ensure_ascii=False)
        for key, value in record.items()
    }


def _json_objects(text: str, name: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    if text.lstrip().startswith("["):
        raise InputError(f"{name} is a JSON array, not JSON Lines.", f'{_JSON_HINT} `jq -c ".[]"` converts it.')
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            # As a float, the id or version 1.10 would come back as 1.1.
            record = json.loads(line, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"Line {number} of {name} is not a whole JSON object.", _JSON_HINT)
        yield number, line, record
