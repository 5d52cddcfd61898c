"""Reads JSON Lines as a table, in which each field is a column."""

import json
import re
from typing import Any

from ask_google.batch.grid import MAX_CELLS, Cells, InputTable, put_cell, too_many_cells
from ask_google.errors import InputError

_HINT = 'Write one object on each line, such as {"id": 1, "question": "…"}.'
# Matches the start of a JSON object or of an array of them, such as `{"` or `[ { "`.
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


def is_json(text: str, suffix: str) -> bool:
    """Return whether a file is meant as JSON, by the ending of its name or by how it begins."""
    return suffix in ("jsonl", "ndjson", "json") or bool(_JSON_START.match(text))


def json_table(text: str, name: str, *, needs_question: bool) -> tuple[InputTable, list[Any]]:
    """Return the table and each row's id. The ids come apart from the cells, because they keep their JSON types."""
    if text.lstrip().startswith("["):
        raise InputError(f"{name} is a JSON array, not JSON Lines.", f'{_HINT} `jq -c ".[]"` converts it.')
    column_indexes: dict[str, int] = {}
    rows: dict[int, Cells] = {}
    ids = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        record = _parse_object(line)
        if record is None:
            raise InputError(f"Line {number} of {name} is not a whole JSON object.", _HINT)
        lower_case_record = {key.strip().lower(): value for key, value in record.items()}
        if needs_question and not isinstance(lower_case_record.get("question"), str):
            raise InputError(f"Line {number} of {name} is not an object with a `question` string.", _HINT)
        cells = [""] * len(column_indexes)
        for key, cell in _cells_by_key(record, line).items():
            # The lines may spell `question` differently, and it must still be one column.
            is_question = needs_question and key.strip().lower() == "question"
            column = "question" if is_question else key
            index = column_indexes.setdefault(column, len(column_indexes))
            put_cell(cells, index, cell)
        rows[number] = cells
        if len(rows) * len(column_indexes) > MAX_CELLS:
            raise too_many_cells(name)
        ids.append(lower_case_record.get("id"))
    return InputTable(list(column_indexes), list(rows.values()), sheet_rows=list(rows)), ids


def _parse_object(line: str) -> dict[str, Any] | None:
    """Return the object on a line, with its decimal numbers as text, or None if the line is not one object."""
    try:
        # As a float, the id or version 1.10 would come back as 1.1.
        value = json.loads(line, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _cells_by_key(record: dict[str, Any], line: str) -> dict[str, str]:
    """Return the text of each field of the object on a line."""
    # A decimal number inside a list or an object must not be written with quotes, so it is parsed again as a number.
    has_nested_values = any(isinstance(value, list | dict) for value in record.values())
    typed_record = json.loads(line) if has_nested_values else record
    cells = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[key] = value
        elif value is None:
            cells[key] = ""
        else:
            cells[key] = json.dumps(typed_record[key], ensure_ascii=False)
    return cells
