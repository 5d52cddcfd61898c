"""Reads questions from lines, CSV, TSV or JSON Lines, as people save them."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import webencodings

from ask_google.errors import InputError
from ask_google.safety.scrubbing import strip_controls

MAX_BATCH_BYTES = 20 << 20
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\0"
_HEADER_WITHIN_ROWS = 20
_QUESTION_NAMES = ("question", "questions")
_COLUMN_NAME = re.compile(r"[\w #.()/-]{0,30}")


class Row(NamedTuple):
    id: Any  # as written; None if the file has no ids
    question: str


class Batch(NamedTuple):
    rows: list[Row]
    title_rows: int = 0  # above the header, and left out


def read_batch(data: bytes, name: str, encoding: str | None) -> Batch:
    text = _decode(data, name, encoding)
    if "\0" in text:
        raise InputError(
            f"{name} is not text, or is UTF-16 without a BOM.",
            "Save a workbook as CSV UTF-8; for UTF-16, pass --encoding utf-16le.",
        )
    text = re.sub(r"\r\n?", "\n", text)
    if fenced := re.fullmatch(r"```\w*\n(.*\n)```", text.strip(), re.DOTALL):  # as copied from a chat
        text = fenced[1]
    suffix = name.lower().rpartition(".")[2]
    if suffix in ("jsonl", "ndjson", "json") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        batch = Batch(list(_json_rows(text, name)))
    else:
        batch = _table(text, name, is_certain=suffix in ("csv", "tsv")) or Batch(
            [Row(None, line) for line in text.split("\n") if line.strip()]
        )
    if not batch.rows:
        raise InputError(f"{name} has no questions.", "Put one on each line, or in a `question` column.")
    return batch._replace(rows=[Row(row.id, _tidy(row.question)) for row in batch.rows])


def _tidy(question: str) -> str:
    return strip_controls(question).replace("\xa0", " ").strip()


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    try:
        text: str = webencodings.decode(data, encoding or "utf-8", errors="strict")[0]
    except LookupError:
        raise InputError(f"--encoding cannot be {encoding!r}.", "Use a name such as windows-1252.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text (line {line}).",
            "Save it as CSV UTF-8, or name its code page, such as --encoding windows-1252.",
        ) from None
    return text


def _json_rows(text: str, name: str) -> Iterator[Row]:
    hint = 'Write one object on each line, such as {"id": 1, "question": "…"}.'
    if text.lstrip().startswith("["):
        raise InputError(f"{name} is a JSON array, not JSON Lines.", f"{hint} `jq -c '.[]'` converts it.")
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            # As a float, the id 1.10 would come back as 1.1.
            record = json.loads(line, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError):
            raise InputError(f"Line {number} of {name} is not a whole JSON object.", hint) from None
        fields = {key.strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
        if not isinstance(fields.get("question"), str):
            raise InputError(f"Line {number} of {name} is not an object with a `question` string.", hint)
        yield Row(fields.get("id"), fields["question"])


def _cells(text: str, delimiter: str, *, strict: bool = False) -> Any:
    csv.field_size_limit(MAX_BATCH_BYTES)
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _table(text: str, name: str, *, is_certain: bool) -> Batch | None:
    """The table under the first header that names a question column. None if this is plain lines."""
    heads = {mark: list(islice(_cells(text, mark), _HEADER_WITHIN_ROWS)) for mark in _DELIMITERS}
    for index in range(_HEADER_WITHIN_ROWS):
        headers = [
            (_names(rows[index]), mark)
            for mark, rows in heads.items()
            if index < len(rows) and any(cell in _QUESTION_NAMES for cell in _names(rows[index]))
        ]
        if not headers:
            continue
        header, mark = max(headers, key=lambda candidate: len(candidate[0]))
        above = ["".join(row) for row in heads[mark][:index]]
        # In a list of questions, a line can happen to contain the word.
        if not is_certain and (any("?" in row for row in above) or not all(map(_COLUMN_NAME.fullmatch, header))):
            break
        if set(header) <= {"questions", ""} and any(_has_header(rows[index + 1 :]) for rows in heads.values()):
            continue  # a title that reads "Questions"
        rows = _table_rows(text, name, mark if len(header) > 1 else _NO_DELIMITER, index, header)
        return Batch(list(rows), sum(bool(row.strip()) for row in above))
    if is_certain or any(map(_looks_like_table, heads.values())):
        first_line = text.strip().partition("\n")[0][:100]
        raise InputError(
            f"{name} has no `question` column; it begins {first_line!r}.",
            "Add a header row that names one, or give one question on each line of a .txt file.",
        )
    return None


def _has_header(rows: list[list[str]]) -> bool:
    return any("question" in _names(row) and all(map(_COLUMN_NAME.fullmatch, row)) for row in rows)


def _looks_like_table(rows: list[list[str]]) -> bool:
    rows = [row for row in rows if row]
    return (
        len(rows) > 1
        and len(rows[0]) > 1
        and all(re.fullmatch(r"\w+", cell) for cell in rows[0])
        and len(rows[1]) == len(rows[0])
    )


def _table_rows(text: str, name: str, delimiter: str, header_index: int, header: list[str]) -> Iterator[Row]:
    columns = [index for index, cell in enumerate(header) if cell in _QUESTION_NAMES]
    if len(columns) > 1 or header.count("id") > 1:
        raise InputError(f"{name} has more than one `question` or `id` column.", "Rename all but one.")
    # The strict reader refuses spaces after a closing quote, so it is asked only about unclosed ones.
    _require_closed_quotes(text, name, delimiter)
    reader = _cells(text, delimiter)
    for cells in islice(reader, header_index + 1, None):
        if not "".join(cells).strip(_DELIMITERS + " ") or _names(cells) == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"Line {reader.line_num} of {name} has {len(cells)} cells, and the header has {len(header)}.",
                f"Put quotes around a question that contains {delimiter!r}.",
            )
        cells += [""] * (len(header) - len(cells))
        yield Row(cells[header.index("id")].strip() if "id" in header else None, cells[columns[0]])


def _require_closed_quotes(text: str, name: str, delimiter: str) -> None:
    reader, line = _cells(re.sub(r'" +(?=[,;|\t\n]|$)', '"', text), delimiter, strict=True), 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        raise InputError(
            f"A quote on line {line + 1} of {name} is not closed at the end of its cell.",
            'Put quotes around the whole cell, and write each quote inside it as "".',
        ) from None
