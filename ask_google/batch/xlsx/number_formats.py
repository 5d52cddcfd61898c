"""Shows numbers and dates as Excel does, by the number format of their cell."""

import re
from datetime import date, datetime, time, timedelta

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from xlfmt import format_value

from ask_google.batch.grid import SheetCell, plain_text
from ask_google.batch.xlsx.elements import Element
from ask_google.batch.xlsx.package import Package

GENERAL = "General"
ISO_DATE = "yyyy-mm-dd"
# Without this format LibreOffice shows a boolean as 1, and with it LibreOffice may save one as the number 1.
BOOLEAN = '"TRUE";"TRUE";"FALSE"'
_TEXT = "@"

# A file gives only the ids of these formats, and Excel shows them in the style of the reader's country.
_REGIONAL_DATE_IDS = (14, *range(27, 32), *range(34, 37), *range(50, 59))
_REGIONAL_FORMATS = {22: f"{ISO_DATE} hh:mm", 32: "h:mm", 33: "h:mm:ss"} | dict.fromkeys(_REGIONAL_DATE_IDS, ISO_DATE)

# Matches what is not a code in a format: "quoted text", an escaped \character, or a [bracketed] colour or locale.
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\[\]]*\]')
# Matches a literal, or a dot that does not begin the fraction of a second, as the one in "ss.00" does.
_LITERAL_OR_DOT = re.compile(rf"(?P<literal>{_LITERAL.pattern})|\.(?!0)")
_ERA_CODES = set("beg")  # the Buddhist year, and the year and name of a Japanese era


def number_formats(styles: Element) -> list[str]:
    """Return the number format of each cell style."""
    formats = BUILTIN_FORMATS | _REGIONAL_FORMATS
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        formats[int(custom.get("numFmtId"))] = custom.get("formatCode")
    format_ids = [int(style.get("numFmtId") or 0) for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return [formats.get(format_id) or GENERAL for format_id in format_ids]


def epoch_of(package: Package) -> datetime:
    """Return the day from which a workbook counts its dates."""
    epoch: datetime = MAC_EPOCH if package.has_setting("workbookPr", "date1904") else WINDOWS_EPOCH
    return epoch


def number_cell(value: float, number_format: str) -> SheetCell:
    """Return the cell that shows a number in this format."""
    plain = plain_text(value)
    if number_format.lower() in (GENERAL.lower(), _TEXT):
        # This is what the formula bar shows. The cell itself would cut a bar code to 4.00638E+12.
        return SheetCell(plain, value, number_format=number_format)
    displayed = str(format_value(value, number_format)).strip()
    # 007 and 1.10 say more than their numbers do, and 512,714 € says less.
    has_every_digit = _digits(plain).strip("0") in _digits(displayed)
    groups_thousands = "#,#" in number_format
    is_exact = has_every_digit and not groups_thousands
    return SheetCell(displayed, value, exact=displayed if is_exact else plain, number_format=number_format)


def date_cell(value: date | time | timedelta, number_format: str) -> SheetCell:
    """Return the cell that shows a date, a time of day or a duration in this format."""
    codes = set(_LITERAL.sub("", number_format).lower())
    # xlfmt knows no eras.
    supported_format = ISO_DATE if codes & _ERA_CODES else _with_escaped_dots(number_format)
    value_or_days = value / timedelta(days=1) if isinstance(value, timedelta) else value
    displayed = str(format_value(value_or_days, supported_format)).strip()
    if not isinstance(value, datetime):
        return SheetCell(displayed, displayed)
    needed_codes = {"d", "y"}
    if value.time() == time.min:
        value = value.date()
    else:
        needed_codes.add("h")
    is_exact = needed_codes <= codes
    exact = displayed if is_exact else plain_text(value)
    return SheetCell(displayed, value, exact=exact, number_format=number_format)


def _with_escaped_dots(date_format: str) -> str:
    """Escape the dots of a format such as dd.mm.yyyy, which xlfmt would otherwise drop."""
    return _LITERAL_OR_DOT.sub(lambda match: match["literal"] or r"\.", date_format)


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
