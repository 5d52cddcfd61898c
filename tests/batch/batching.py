"""Running a batch, and reading what it wrote."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path

import openpyxl

from tests.conftest import cli, sent_text
from tests.fakes.gemini import extracted, grounded

OUT = Path("out.jsonl")
TABLE = Path("out.csv")
BOOK = Path("out.xlsx")
JOURNAL = Path("out.csv.jsonl")


def batch(text, *options, name="in.csv"):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return cli("ask", "-m", "flash", "--no-stdin", "--batch", name, *options)


def records(text=None):
    return [json.loads(line) for line in (text or OUT.read_text(encoding="utf-8")).splitlines()]


def table(path=TABLE, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def column(name, path=TABLE):
    return [row[name] for row in table(path)]


class SavedTable:
    """A table's rows as dictionaries, which are changed and then saved as a spreadsheet would save them."""

    def __init__(self, path):
        self.path = path
        self.status = "error" if path == TABLE else "Notes"

    def rows(self):
        if self.path == TABLE:
            return table()
        return [{name: _cell_value(cell) for name, cell in row.items()} for row in sheet_rows()]

    def column(self, name):
        return [str(row[name]) for row in self.rows()]

    def save(self, rows, title="Answers"):
        names = {}
        for row in rows:
            names |= row
        grid = [list(names)]
        for row in rows:
            grid.append([row.get(name, "") for name in names])
        if self.path == TABLE:
            with TABLE.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(grid)
        else:
            _replace_first_sheet(grid, title)


class _LinkedText(str):
    url = None


def _cell_value(cell):
    if not cell.hyperlink:
        return "" if cell.value is None else cell.value
    text = _LinkedText(cell.value)
    text.url = cell.hyperlink.target
    return text


def _replace_first_sheet(grid, title):
    book = openpyxl.load_workbook(BOOK)
    book.remove(book.worksheets[0])
    sheet = book.create_sheet(title, 0)
    for number, values in enumerate(grid, 1):
        for index, value in enumerate(values, 1):
            cell = sheet.cell(number, index, None if value == "" else value)
            cell.hyperlink = getattr(value, "url", None)
    book.save(BOOK)


def asked(gemini):
    return sorted(map(sent_text, gemini.searches))


def is_search(request):
    """Tell a request that searches from one that only extracts the fields."""
    return "tools" in request.json


def searched(gemini):
    """Return the questions that were searched for, in order."""
    return [sent_text(request) for request in gemini.searches if is_search(request)]


def echo(request):
    return grounded(f"About {sent_text(request)}.")


def typed(data, text="It is 9."):
    """Return a reply that answers a search with the text, and an extraction with the data."""

    def reply(request):
        if is_search(request):
            return grounded(text)
        return extracted(data, **dict.fromkeys(data, text))

    return reply


def numbered(count):
    return "question\n" + "".join(f"q{number}\n" for number in range(count))


def workbook(*rows, edit=None):
    """Return a workbook. A cell is a value or a pair of value and number format, and `edit` changes parts by name."""
    book = openpyxl.Workbook()
    for number, row in enumerate(rows, 1):
        for index, cell in enumerate(row, 1):
            value, pattern = cell if isinstance(cell, tuple) else (cell, None)
            written = book.active.cell(number, index, value)
            written.number_format = pattern or written.number_format
    parts = unzipped(saved(book))
    for name, change in (edit or {}).items():
        if name in parts:
            parts[name] = change(parts[name])
    return zipped(parts)


def saved(book):
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def sheet_rows(path=BOOK, name=None, header_row=1):
    """Return each row's cells, by their headers."""
    book = openpyxl.load_workbook(path)
    header, *rows = (book[name] if name else book.worksheets[0]).iter_rows(min_row=header_row)
    return [{title.value: cell for title, cell in zip(header, row, strict=True)} for row in rows]


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def _odd(*replacements):
    """Return the parts of a workbook with the question 007, with these patterns replaced in each of them."""
    parts = unzipped(workbook(["question"], [(7, "000")]))
    for old, new in replacements:
        changed = {name: re.sub(old, new, xml) for name, xml in parts.items()}
        assert changed != parts
        parts = changed
    return parts


def _with_an_empty_fill():
    return zipped(_odd((rb"<fill>.*?</fill>", b"<fill/>")))


def _in_strict_open_xml():
    transitional = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
    return zipped(_odd((transitional, rb"purl.oclc.org/ooxml/\1")))


def _without_shared_strings():
    inline_cell = b'<c r="A1" t="inlineStr"><is><t xml:space="preserve">question</t></is></c>'
    parts = _odd((rb'<c r="A1".*?</c>', inline_cell))
    return zipped({name: xml for name, xml in parts.items() if "sharedStrings" not in name})


def _without_cell_names():
    return zipped(_odd((rb' r="A?\d"', b"")))


def _with_another_name_for_the_workbook():
    parts = _odd((rb"workbook\.xml", b"Book.xml"))
    return zipped({name.replace("workbook.xml", "book.xml"): xml for name, xml in parts.items()})


ODD_WORKBOOKS = {
    "an empty fill": _with_an_empty_fill,
    "Strict Open XML": _in_strict_open_xml,
    "no shared strings": _without_shared_strings,
    "no cell names": _without_cell_names,
    "another name for the workbook": _with_another_name_for_the_workbook,
}
