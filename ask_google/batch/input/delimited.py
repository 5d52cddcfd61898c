"""Reads CSV and TSV as people save them, and tells them from plain lines."""

import csv
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from ask_google.batch.grid import (
    HEADER_WITHIN_ROWS,
    MAX_BATCH_BYTES,
    Cells,
    Table,
    filled,
    folded,
    header_index,
)
from ask_google.errors import InputError

QUESTION_NAMES = ("question", "questions")
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\0"
_HEAD_CHARS = 200_000
_COLUMN_NAME = re.compile(r"[\w #.()/-]{0,30}")
_SHORT_NAME = re.compile(r"[^\W\d][\w#.()/-]*(?: [\w#.()/-]+){0,2}")
_TELLING_NAME = re.compile(r"(?:\w+[ _])?(?:id|prompts?|query|queries)|#|no\.", re.IGNORECASE)

Heads = dict[str, list[Cells]]  # the first rows, as each delimiter would split them


def question_table(text: str, name: str, suffix: str) -> Table | None:
    """The table under the first header that names a question column. None if this is plain lines."""
    heads, is_certain = _heads(text, suffix), suffix in ("csv", "tsv")
    for index in range(HEADER_WITHIN_ROWS):
        headers = [
            (_names(rows[index]), mark)
            for mark, rows in heads.items()
            if index < len(rows) and any(cell in QUESTION_NAMES for cell in _names(rows[index]))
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
        return _table(text, name, mark, heads[mark][: index + 1])
    if is_certain or any(_looks_like_table(rows, mark) for mark, rows in heads.items()):
        first_line = text.strip().partition("\n")[0][:100]
        raise InputError(
            f"{name} has no `question` column; it begins {first_line!r}.",
            'Name a column in the question, as in "{Prompt}". If each line is a question, put `question` above them.',
        )
    return None


def table_with(columns: list[str], text: str, name: str, suffix: str) -> Table:
    """The table whose header has the columns. Failing that, its likeliest header alone, for the error to list."""
    heads = _heads(text, suffix)
    headers = {
        mark: rows[: index + 1] for mark, rows in heads.items() if (index := header_index(rows, columns)) is not None
    }
    if not headers:
        return Table(max((cells for rows in heads.values() for cells in rows[:3]), key=_likeness, default=[]), [])
    mark = max(headers, key=lambda each: (filled(headers[each][-1]), len(headers[each][-1])))
    return _table(text, name, mark, headers[mark])


def _likeness(cells: Cells) -> int:
    return sum(bool(_SHORT_NAME.fullmatch(cell.strip())) for cell in cells)


def _heads(text: str, suffix: str) -> Heads:
    marks = sorted(_DELIMITERS, key=lambda mark: suffix == "tsv" and mark != "\t")  # the first wins a tie
    head = text[:_HEAD_CHARS]
    return {mark: list(islice(_reader(_well_quoted(head, mark), mark), HEADER_WITHIN_ROWS)) for mark in marks}


def _reader(text: str, delimiter: str) -> Any:
    csv.field_size_limit(MAX_BATCH_BYTES)
    return csv.reader((line[0] for line in re.finditer(r".*\n|.+", text)), delimiter=delimiter)


def _well_quoted(text: str, delimiter: str, name: str | None = None) -> str:
    """Drops the spaces around quoted cells, and quotes the cells that only begin with a quotation.

    Given the file's name, it refuses a quote that is left open, except in TSV, which is often written unquoted.
    """
    mark = re.escape(delimiter)

    def fixed(cell: re.Match[str]) -> str:
        if cell["quoted"]:
            return cell["quoted"]
        if name and delimiter != "\t" and cell[0].count('"') % 2:
            raise _unclosed_quote(text.count("\n", 0, cell.start()) + 1, name)
        return '"' + cell[0].replace('"', '""') + '"'

    pattern = rf'(?<![^{mark}\n]) *+(?:(?P<quoted>"(?:[^"]++|"")*+") *+(?![^{mark}\n])|"[^{mark}\n]*)'
    return re.sub(pattern, fixed, text) if '"' in text else text


def _unclosed_quote(line: int, name: str) -> InputError:
    return InputError(
        f"A quote on line {line} of {name} is not closed at the end of its cell.",
        'Put quotes around the whole cell, and write each quote inside it as "".',
    )


def _names(cells: Cells) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _has_header(rows: list[Cells]) -> bool:
    return any("question" in _names(row) and all(map(_COLUMN_NAME.fullmatch, row)) for row in rows)


def _looks_like_table(rows: list[Cells], mark: str) -> bool:
    rows = [row for row in rows if filled(row)]
    start = next((index for index, row in enumerate(rows[:-1]) if filled(row) > 1), None)
    if start is None or len(rows[start + 1]) < len(rows[start]):
        return False
    header = [cell.strip() for cell in rows[start] if cell.strip()]
    if any(map(_TELLING_NAME.fullmatch, header)) and all(map(_COLUMN_NAME.fullmatch, header)):
        return True
    # "population of Paris, France" is a question: prose has a space after its comma.
    is_prose = mark != "\t" and any(cell.startswith(" ") for cell in rows[start])
    is_name = re.compile(r"\w+") if is_prose else _SHORT_NAME
    return start == 0 and len(rows[1]) == len(rows[0]) and all(map(is_name.fullmatch, header))


def _table(text: str, name: str, mark: str, head: list[Cells]) -> Table:
    *titles, header = head
    delimiter = mark if len(header) > 1 or mark == "\t" else _NO_DELIMITER
    rows = dict(_rows(_reader(_well_quoted(text, delimiter, name), delimiter), name, head))
    hidden = bool(re.match(r"sep=.\n", text))  # Excel obeys this line, and does not show it
    names = _names(header)
    repeated = [number - hidden for number, cells in rows.items() if _names(cells) == names]
    rows = {number - hidden: cells for number, cells in rows.items() if _names(cells) != names}
    return Table(header, list(rows.values()), list(rows), mark, sum(bool(filled(row)) for row in titles), repeated)


def all_rows(file: IO[str], columns: Cells, name: str) -> tuple[list[Cells], str]:
    """Every row as it stands, and the separator under which the most columns are found."""
    heads, wanted = _heads(file.read(_HEAD_CHARS), ""), set(map(folded, columns))
    mark = max(heads, key=lambda each: max((len(wanted & set(map(folded, row))) for row in heads[each]), default=0))
    file.seek(0)
    reader, rows, line = csv.reader(file, delimiter=mark, strict=True), [], 1
    try:
        for cells in reader:
            rows.append(list(map(sys.intern, cells)))  # fields often share their sources
            line = reader.line_num + 1
    except csv.Error:
        raise _unclosed_quote(line, name) from None
    return rows, mark


def _rows(reader: Any, name: str, head: list[Cells]) -> Iterator[tuple[int, Cells]]:
    width = len(head[-1])
    for number, cells in islice(enumerate(reader, 1), len(head), None):
        if not "".join(cells).strip(_DELIMITERS + " "):
            continue
        if width == 1:
            yield number, [reader.dialect.delimiter.join(cells)]
        elif filled(cells[width:]):
            raise InputError(
                f"Line {reader.line_num} of {name} has {len(cells)} cells, and the header has {width}.",
                f"Put quotes around a cell that contains {reader.dialect.delimiter!r}.",
            )
        else:
            yield number, cells[:width]
