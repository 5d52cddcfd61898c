"""Reads the first sheet of an .xlsx workbook, with each value as Excel shows it."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from typing import Any

import openpyxl
from xlfmt import format_value

from ask_google.batch.grid import MAX_BATCH_BYTES, MAX_CELLS, SPLIT_HINT, Cells, too_many_cells
from ask_google.errors import InputError

_MAX_UNPACKED_BYTES = 100 << 20
_MAX_ROWS = 1 << 20  # Excel's own limit
_SAVE_HINT = "Save it as .xlsx, or as CSV UTF-8."
_OTHER_FORMATS = {
    "xl/workbook.bin": "an Excel binary workbook (.xlsb)",
    "content.xml": "an OpenDocument file (.ods)",
    "Index/Document.iwa": "an Apple Numbers file",
}
_ISO_DATE = "yyyy-mm-dd"
# The file gives only these formats' numbers, and Excel shows them in the style of the reader's country.
_REGIONAL_FORMATS = {22: f"{_ISO_DATE} hh:mm", 32: "h:mm", 33: "h:mm:ss"} | dict.fromkeys(
    (14, *range(27, 32), *range(34, 37), *range(50, 59)), _ISO_DATE
)
_LITERAL = r'"[^"]*"|\\.|\[[^\[\]]*\]'
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-F]|005F)_")


def read_sheet(data: bytes, name: str) -> list[Cells]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _require_xlsx(archive, name)
            is_uncalculated = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', archive.read("xl/workbook.xml")))
        return _shown_rows(data, name, is_uncalculated=is_uncalculated)
    except InputError:
        raise
    except Exception as error:  # a damaged file fails anywhere in the zip, XML and workbook readers
        raise InputError(f"{name} is a damaged workbook or zip file ({error}).", _SAVE_HINT) from error


def _require_xlsx(archive: zipfile.ZipFile, name: str) -> None:
    parts = archive.namelist()
    if "xl/workbook.xml" not in parts:
        kind = next((kind for part, kind in _OTHER_FORMATS.items() if part in parts), "a zip file with no workbook")
        raise InputError(f"{name} is {kind}, which cannot be read.", _SAVE_HINT)
    # zipfile never gives more of a part than its stated size.
    if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than 100 MB.", SPLIT_HINT)


def _shown_rows(data: bytes, name: str, *, is_uncalculated: bool) -> list[Cells]:
    rows, doubtful, room = [], set(), MAX_BATCH_BYTES
    for row in _stored_rows(data, name, formulas=False):
        cells = []
        for cell in row:
            # Programs that write formulas leave the value out, or put 0 and ask Excel to calculate.
            is_missing = cell.value is None and cell.data_type != "str"
            if (is_missing or (is_uncalculated and cell.value == 0)) and hasattr(cell, "coordinate"):
                doubtful.add(cell.coordinate)
            cells.append("" if cell.value is None else _shown(cell))
            if (room := room - len(cells[-1])) < 0:
                raise InputError(f"{name} holds more than 20 MB of text.", SPLIT_HINT)
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
    for row in _stored_rows(data, name, formulas=True) if doubtful else ():
        if formula := next((cell for cell in row if cell.data_type == "f" and cell.coordinate in doubtful), None):
            raise InputError(
                f"Cell {formula.coordinate} of {name} is a formula with no saved value.",
                "Open the workbook in Excel or LibreOffice, let it calculate, and save it.",
            )
    return rows


def _stored_rows(data: bytes, name: str, *, formulas: bool) -> Iterator[tuple[Any, ...]]:
    book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=not formulas, keep_links=False)
    with closing(book):
        sheet = next((sheet for sheet in book.worksheets if sheet.sheet_state == "visible"), None)
        if sheet is None:
            raise InputError(f"{name} has no sheet that can be read.", "Save it as an Excel Workbook, not as Strict.")
        sheet.reset_dimensions()  # many programs state them wrongly
        cells = 0
        for number, row in enumerate(sheet.iter_rows(), 1):
            if (cells := cells + len(row)) > MAX_CELLS or number > _MAX_ROWS:
                raise too_many_cells(name)
            yield row


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CHARACTER.sub(lambda code: chr(int(code[1], 16)), value).replace("\r\n", "\n")
    pattern = _REGIONAL_FORMATS.get(cell.style_array.numFmtId) or cell.number_format
    if isinstance(value, timedelta):
        value /= timedelta(days=1)
    if type(value) in (int, float) and pattern.lower() in ("general", "@"):
        return f"{value:.15G}"  # as in the formula bar: a cell would cut a bar code to 4.00638E+12
    try:
        return str(format_value(value, _date_pattern(pattern) if cell.data_type == "d" else pattern)).strip()
    except ArithmeticError:  # too many digits to round
        return str(value)


def _date_pattern(pattern: str) -> str:
    """xlfmt knows no eras, and would drop the dots of dd.mm.yyyy."""
    if re.search("[beg]", re.sub(_LITERAL, "", pattern), re.IGNORECASE):
        return _ISO_DATE
    return re.sub(rf"({_LITERAL})|\.(?!0)", lambda part: part[1] or r"\.", pattern)
