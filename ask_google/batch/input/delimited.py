"""Reads CSV and TSV as people save them, and tells them from plain lines.

The separator is not known in advance. So the first rows are split by each separator in turn, and the one that gives
the best header wins.
"""

import csv
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NamedTuple

from ask_google.batch.grid import (
    HEADER_WITHIN_ROWS,
    MAX_BATCH_BYTES,
    Cells,
    InputTable,
    filled_count,
    folded,
    header_index,
)
from ask_google.errors import InputError

QUESTION_NAMES = ("question", "questions")

_SEPARATORS = ",\t;|"
_SEPARATORS_FOR_TSV = "\t,;|"
_NO_SEPARATOR = "\0"  # No input has this character, so splitting by it leaves each line whole.
_SAMPLE_CHARS = 200_000

# Matches a line with its line feed, which the last one may lack.
_LINE = re.compile(r".*\n|.+")
# Matches a first line such as "sep=;", which Excel obeys and does not show.
_SEPARATOR_LINE = re.compile(r"sep=.\n")
# Matches what could name a column, unlike a question: up to 30 characters with little punctuation.
_POSSIBLE_NAME = re.compile(r"[\w #.()/-]{0,30}")
# Matches what probably names a column: one to three words that start with a letter, such as "Spend (EUR)".
_LIKELY_NAME = re.compile(r"[^\W\d][\w#.()/-]*(?: [\w#.()/-]+){0,2}")
# Matches what almost certainly names a column, such as "id", "Row ID", "prompt" or "No.".
_TELLING_NAME = re.compile(r"(?:\w+[ _])?(?:id|prompts?|query|queries)|#|no\.", re.IGNORECASE)
_ONE_WORD = re.compile(r"\w+")

Samples = dict[str, list[Cells]]  # the first rows of a file as each separator splits them, by separator


class _Header(NamedTuple):
    """A row that may be a file's header."""

    separator: str
    titles: list[Cells]  # the rows above it
    cells: Cells


def question_table(text: str, name: str, suffix: str) -> InputTable | None:
    """Return the table under the first header that names a question column, or None if the file is plain lines."""
    samples = _samples(text, suffix)
    is_named_as_table = suffix in ("csv", "tsv")
    for header in _question_headers(samples):
        if not is_named_as_table and _may_be_in_list_of_questions(header):
            break
        if not _is_title(header, samples):
            return _table(text, name, header)
    if is_named_as_table or any(_looks_like_table(rows, separator) for separator, rows in samples.items()):
        first_line = text.strip().partition("\n")[0][:100]
        raise InputError(
            f"{name} has no `question` column; it begins {first_line!r}.",
            'Name a column in the question, as in "{Prompt}". If each line is a question, put `question` above them.',
        )
    return None


def table_with(columns: list[str], text: str, name: str, suffix: str) -> InputTable:
    """Return the table whose header has these columns.

    If no row has them, return the likeliest header alone, so that the error can list its columns.
    """
    samples = _samples(text, suffix)
    headers = []
    for separator, rows in samples.items():
        index = header_index(rows, columns)
        if index is not None:
            headers.append(_Header(separator, rows[:index], rows[index]))
    if not headers:
        return InputTable(_likeliest_header(samples), rows=[])
    widest_header = max(headers, key=lambda header: (filled_count(header.cells), len(header.cells)))
    return _table(text, name, widest_header)


def all_rows(file: IO[str], columns: Cells, name: str) -> tuple[list[Cells], str]:
    """Return every row of a saved table as it stands, and the separator under which most of `columns` are found."""
    samples = _samples(file.read(_SAMPLE_CHARS), suffix="")
    separator = max(samples, key=lambda candidate: _most_columns_in_a_row(samples[candidate], columns))
    file.seek(0)
    reader = csv.reader(file, delimiter=separator, strict=True)
    rows = []
    next_line = 1
    try:
        for cells in reader:
            # Interning saves memory, since a row's fields often have the same sources.
            rows.append([sys.intern(cell) for cell in cells])
            next_line = reader.line_num + 1
    except csv.Error:
        raise _unclosed_quote(next_line, name) from None
    return rows, separator


# Finding the header


def _samples(text: str, suffix: str) -> Samples:
    """Split the first rows by each separator. The likeliest separator comes first, so that it wins a tie."""
    start = text[:_SAMPLE_CHARS]
    samples = {}
    separators = _SEPARATORS_FOR_TSV if suffix == "tsv" else _SEPARATORS
    for separator in separators:
        reader = _reader(_well_quoted(start, separator), separator)
        samples[separator] = list(islice(reader, HEADER_WITHIN_ROWS))
    return samples


def _question_headers(samples: Samples) -> Iterator[_Header]:
    """Yield each row that names a question column, split by the separator that gives it the most cells."""
    for index in range(HEADER_WITHIN_ROWS):
        headers = []
        for separator, rows in samples.items():
            if index < len(rows) and set(_names(rows[index])).intersection(QUESTION_NAMES):
                headers.append(_Header(separator, rows[:index], rows[index]))
        if headers:
            yield max(headers, key=lambda header: len(header.cells))


def _may_be_in_list_of_questions(header: _Header) -> bool:
    """Return whether this may be a line of a plain list that happens to have the word "question" in it."""
    follows_a_question = any("?" in "".join(cells) for cells in header.titles)
    return follows_a_question or not _could_be_names(_names(header.cells))


def _is_title(header: _Header, samples: Samples) -> bool:
    """Return whether a row only reads "Questions", and the real header stands below it."""
    if not set(_names(header.cells)) <= {"questions", ""}:
        return False
    next_index = len(header.titles) + 1
    for rows in samples.values():
        for cells in rows[next_index:]:
            if "question" in _names(cells) and _could_be_names(cells):
                return True
    return False


def _looks_like_table(rows: list[Cells], separator: str) -> bool:
    """Return whether rows that have no question column are a table all the same, rather than a list of questions."""
    rows = [cells for cells in rows if filled_count(cells)]
    wide_indexes = [index for index, cells in enumerate(rows[:-1]) if filled_count(cells) > 1]
    if not wide_indexes:
        return False
    index = wide_indexes[0]
    header = rows[index]
    next_row = rows[index + 1]
    if len(next_row) < len(header):
        return False
    names = [cell.strip() for cell in header if cell.strip()]
    if any(_TELLING_NAME.fullmatch(name) for name in names) and _could_be_names(names):
        return True
    if index > 0 or len(next_row) != len(header):
        return False
    # Prose has a space after its comma, so "population of Paris, France" is a question and not two names.
    may_be_prose = separator != "\t" and any(cell.startswith(" ") for cell in header)
    name_pattern = _ONE_WORD if may_be_prose else _LIKELY_NAME
    return all(name_pattern.fullmatch(name) for name in names)


def _likeliest_header(samples: Samples) -> Cells:
    """Return whichever of the first three rows has the most cells that look like names."""
    candidates = []
    for rows in samples.values():
        candidates += rows[:3]
    return max(candidates, key=_likely_name_count, default=[])


def _likely_name_count(cells: Cells) -> int:
    return len([cell for cell in cells if _LIKELY_NAME.fullmatch(cell.strip())])


def _most_columns_in_a_row(rows: list[Cells], columns: Cells) -> int:
    wanted = {folded(column) for column in columns}
    counts = [len(wanted.intersection(map(folded, cells))) for cells in rows]
    return max(counts, default=0)


def _could_be_names(cells: Cells) -> bool:
    return all(_POSSIBLE_NAME.fullmatch(cell) for cell in cells)


def _names(cells: Cells) -> list[str]:
    return [cell.strip().lower() for cell in cells]


# Reading the rows


def _table(text: str, name: str, header: _Header) -> InputTable:
    # With a single column, a comma is part of a question or a name. A tab is not.
    is_split = len(header.cells) > 1 or header.separator == "\t"
    separator = header.separator if is_split else _NO_SEPARATOR
    unseen_lines = 1 if _SEPARATOR_LINE.match(text) else 0
    header_names = _names(header.cells)
    rows = {}
    repeated_headers = []
    for number, cells in _rows_below(header, _well_quoted(text, separator, name), separator, name):
        sheet_row = number - unseen_lines
        if _names(cells) == header_names:
            repeated_headers.append(sheet_row)
        else:
            rows[sheet_row] = cells
    return InputTable(
        columns=header.cells,
        rows=list(rows.values()),
        sheet_rows=list(rows),
        separator=header.separator,
        title_rows=len([cells for cells in header.titles if filled_count(cells)]),
        repeated_headers=repeated_headers,
    )


def _rows_below(header: _Header, text: str, separator: str, name: str) -> Iterator[tuple[int, Cells]]:
    """Yield the number and the cells of each row below the header that is not empty."""
    header_number = len(header.titles) + 1
    width = len(header.cells)
    reader = _reader(text, separator)
    for number, cells in enumerate(reader, 1):
        is_empty = not "".join(cells).strip(_SEPARATORS + " ")
        if number <= header_number or is_empty:
            continue
        if width == 1:
            yield number, [separator.join(cells)]
        elif filled_count(cells[width:]):
            raise InputError(
                f"Line {reader.line_num} of {name} has {len(cells)} cells, and the header has {width}.",
                f"Put quotes around a cell that contains {separator!r}.",
            )
        else:
            yield number, cells[:width]


def _reader(text: str, separator: str) -> Any:
    csv.field_size_limit(MAX_BATCH_BYTES)
    lines = (match[0] for match in _LINE.finditer(text))  # A StringIO would take four bytes for each character.
    return csv.reader(lines, delimiter=separator)


def _well_quoted(text: str, separator: str, name: str | None = None) -> str:
    """Mend the quoting that people type: drop the spaces around a quoted cell, and quote one that only begins so.

    Given the file's name, it refuses a quote that is left open, except in TSV, which is often written unquoted.
    """
    if '"' not in text:
        return text

    def mended(match: re.Match[str]) -> str:
        if match["quoted"]:
            return match["quoted"]
        is_left_open = match[0].count('"') % 2 == 1
        if is_left_open and name and separator != "\t":
            line = text.count("\n", 0, match.start()) + 1
            raise _unclosed_quote(line, name)
        return '"' + match[0].replace('"', '""') + '"'

    within_cell = rf"[^{re.escape(separator)}\n]"
    cell_that_begins_with_quote = rf"""
        (?<!{within_cell}) [ ]*+
        (?:
            (?P<quoted> " (?:[^"]++|"")*+ " ) [ ]*+ (?!{within_cell})  # a whole cell in quotes, such as "a, b"
            | " {within_cell}*                                        # any other, such as "Exit code 137" in Docker?
        )
    """
    return re.sub(cell_that_begins_with_quote, mended, text, flags=re.VERBOSE)


def _unclosed_quote(line: int, name: str) -> InputError:
    return InputError(
        f"A quote on line {line} of {name} is not closed at the end of its cell.",
        'Put quotes around the whole cell, and write each quote inside it as "".',
    )
