"""Reads a batch's questions from lines, CSV, TSV, JSON Lines or a workbook."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import webencodings

from ask_google.batch.grid import (
    HEADER_WITHIN_ROWS,
    MAX_CELLS,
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
from ask_google.errors import InputError
from ask_google.safety.scrubbing import tidy
from ask_google.system.encodings import encoding_named

IS_EMPTY = "is empty"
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


class Batch(NamedTuple):
    table: Table
    rows: list[Row]  # one for each row of the table
    key_columns: list[int]  # those of the id and the question, which tell the rows apart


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


def _batch(table: Table, name: str, template: str | None, ids: list[Any] | None = None) -> Batch:
    if len(table.rows) * len(table.columns) > MAX_CELLS:
        raise too_many_cells(name)
    names = [column.strip().lower() for column in table.columns]
    filler = None if template is None else Template(template, table.columns, name)
    if not table.rows:
        raise _no_questions(name)
    question_indexes = [index for index, column in enumerate(names) if column in QUESTION_NAMES]
    if ids is None:
        if not filler and (len(question_indexes) > 1 or names.count("id") > 1):
            raise InputError(f"{name} has more than one `question` or `id` column.", "Rename all but one.")
        id_index = names.index("id") if "id" in names else None
        ids = [None if id_index is None else cell_at(cells, id_index).strip() for cells in table.rows]
    elif not filler:
        question_indexes = [names.index("question")]
    needed = list(filler.indexes.values()) if filler else question_indexes[:1]

    def question(cells: Cells) -> str:
        return tidy(filler.fill(cells) if filler else cell_at(cells, needed[0]))

    rows = []
    for number, (sheet_row, row_id, cells) in enumerate(zip(table.sheet_rows, ids, table.rows, strict=True), 1):
        is_required = bool(filler) or (bool(table.worksheet) and not filled(cells))
        reasons = (_skip_reason(table.columns[each], cell_at(cells, each), is_required=is_required) for each in needed)
        text = question(cells)
        linked = question(list(map(linked_text, cells))) if table.worksheet else text
        reason = next(filter(None, reasons), None)
        rows.append(Row(number, sheet_row, row_id, linked, reason, None if text == linked else text))
    return Batch(table, rows, needed + [index for index, column in enumerate(names) if column == "id"])


def _skip_reason(column: str, cell: str, *, is_required: bool) -> str | None:
    if _is_uncalculated(cell):
        return f"`{column.strip()}` is a formula with no saved value, which saving the workbook in Excel would give it"
    if _ERROR_VALUE.fullmatch(cell.strip()):
        return f"`{column.strip()}` is {cell.strip()}"
    return f"`{column.strip()}` {IS_EMPTY}" if is_required and not cell.strip() else None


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
        return _batch(_sheet_table(found, Worksheet(data, chosen, 0, found.merged), label, template), label, template)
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
    return Table(header + unnamed, list(rows.values()), list(rows), None, index, repeated, origin)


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
