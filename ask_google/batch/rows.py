"""Reads a batch's questions from lines, CSV, TSV, JSON Lines or a workbook."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import webencodings

from ask_google.batch.delimited import QUESTION_NAMES, question_table, table_with
from ask_google.batch.grid import (
    HEADER_WITHIN_ROWS,
    MAX_CELLS,
    Cells,
    Table,
    cell_at,
    filled,
    folded,
    header_index,
    listed,
    too_many_cells,
)
from ask_google.batch.templates import Template, named_columns
from ask_google.errors import InputError
from ask_google.safety.scrubbing import tidy
from ask_google.system.encodings import encoding_named

_ZIP_START = b"PK\x03\x04"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
_JSON_HINT = 'Write one object on each line, such as {"id": 1, "question": "…"}.'


class Row(NamedTuple):
    number: int  # from 1, without the header, titles and empty rows: the `row` of a JSON line
    sheet_row: int  # as a spreadsheet shows it, for messages
    id: Any  # as written; None if the file has no ids
    question: str
    empty_column: str | None = None  # one that the template needs, so the row is skipped


class Batch(NamedTuple):
    table: Table
    rows: list[Row]  # one for each row of the table


def read_batch(data: bytes, name: str, encoding: str | None = None, template: str | None = None) -> Batch:
    wanted = None if template is None else named_columns(template)
    if data.startswith(_OLD_OFFICE_START):
        raise InputError(
            f"{name} is an Excel 97-2003 workbook (.xls), or one with a password, which cannot be read.",
            "Save it as .xlsx with no password, or as CSV UTF-8.",
        )
    if data.startswith(_ZIP_START):
        return _batch(_sheet_table(data, name, wanted), f"The first sheet of {name}", template)
    text, suffix = _text(data, name, encoding), name.lower().rpartition(".")[2]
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
    rows = [
        Row(number, sheet_row, row_id, tidy(filler.fill(cells)), filler.empty_column(cells))
        if filler
        else Row(number, sheet_row, row_id, tidy(cell_at(cells, question_indexes[0])))
        for number, (sheet_row, row_id, cells) in enumerate(zip(table.sheet_rows, ids, table.rows, strict=True), 1)
    ]
    return Batch(table, rows)


def _no_questions(name: str) -> InputError:
    return InputError(f"{name} has no questions.", "Put one on each line, or in the rows under the header.")


def _text(data: bytes, name: str, encoding: str | None) -> str:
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


def _sheet_table(data: bytes, name: str, wanted: list[str] | None) -> Table:
    from ask_google.batch.workbook import read_sheet

    by_number = {number: cells for number, cells in enumerate(read_sheet(data, name), 1) if filled(cells)}
    rows = list(by_number.values())
    if not rows:
        raise InputError(f"The first sheet of {name} is empty.", "Move the sheet with the rows to the front.")
    index = header_index(rows[:HEADER_WITHIN_ROWS], QUESTION_NAMES if wanted is None else wanted)
    if index is None:
        likeliest = max(rows[:HEADER_WITHIN_ROWS], key=filled)
        if wanted is not None:
            return Table(likeliest, [])  # for the template's error to list
        raise InputError(
            f"The first sheet of {name} has no `question` column. Its columns are {listed(likeliest)}.",
            'Name a column in the question, as in "Is {Package} maintained?".',
        )
    header = rows[index]
    below = {number: cells for number, cells in list(by_number.items())[index:] if cells != header}
    unnamed = [""] * (max(map(len, rows[index:])) - len(header))
    return Table(header + unnamed, list(below.values()), list(below), title_rows=index)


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
        raise InputError(f"{name} is a JSON array, not JSON Lines.", f"{_JSON_HINT} `jq -c '.[]'` converts it.")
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
