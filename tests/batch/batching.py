"""Running a batch, and reading what it wrote."""

import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl

from tests.conftest import cli, sent_text
from tests.fakes.gemini import extracted, grounded

OUT = Path("out.jsonl")
TABLE = Path("out.csv")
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


def asked(gemini):
    return sorted(map(sent_text, gemini.searches))


def echo(request):
    return grounded(f"About {sent_text(request)}.")


def typed(data, text="It is 9."):
    """Answers a search with the text, and an extraction with the data."""
    return lambda request: grounded(text) if "tools" in request.json else extracted(data, **dict.fromkeys(data, text))


def numbered(count):
    return "question\n" + "".join(f"q{number}\n" for number in range(count))


def workbook(*rows, edit=None):
    """A cell is a value, or a value and its number format. `edit` maps a part's name to a change of its bytes."""
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for number, row in enumerate(rows, 1):
        for index, cell in enumerate(row, 1):
            value, pattern = cell if isinstance(cell, tuple) else (cell, None)
            written = book.active.cell(number, index, value)
            written.number_format = pattern or written.number_format
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return zipped({name: (edit or {}).get(name, bytes)(archive.read(name)) for name in archive.namelist()})


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()
