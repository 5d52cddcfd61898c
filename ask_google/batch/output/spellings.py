"""Compares a saved table's copy of a cell with the input's, allowing for what a spreadsheet changes by itself."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from unicodedata import normalize

from ask_google.batch.grid import Cell, Cells, SheetCell, cell_at, is_uncalculated, plain_text, with_address
from ask_google.batch.output.merge import is_same


def exact_text(cell: str) -> str:
    """Return a cell's text with every digit of its number, and with the address of its link."""
    if isinstance(cell, SheetCell):
        return with_address(cell.exact, cell.url)
    return cell


def is_copy_of(saved_cell: str, input_cell: str) -> bool:
    """Return whether a saved cell still says what the input's does."""
    saved = SheetCell.of(saved_cell)
    original = SheetCell.of(input_cell)
    if is_uncalculated(saved):
        return True  # A program that dropped the formula's value has not changed it.
    if saved.url and original.url and not is_same(Cell(original.url), saved.url):
        return False
    if saved_cell == input_cell or not _spellings(saved).isdisjoint(_spellings(original)):
        return True
    with suppress(ValueError):  # A spreadsheet saves a date in the order of its user's country.
        return is_same(Cell(date.fromisoformat(plain_text(original.value))), saved_cell)
    return False


def loose_contents(cells: Cells, indexes: Sequence[int]) -> list[tuple[str, ...]]:
    """Return the forms under which a row can be looked up by some of its cells, however a spreadsheet saved them.

    The first form has every digit of their numbers. A second has them as they are displayed, if that differs.
    """
    chosen = [cell_at(cells, index) for index in indexes]
    exact = tuple(_loose_text(exact_text(cell)) for cell in chosen)
    displayed = tuple(_loose_text(cell) for cell in chosen)
    return [exact] if exact == displayed else [exact, displayed]


def _loose_text(text: str) -> str:
    """Return a form that a text keeps when a spreadsheet saves it, which makes 7 of 007 and TRUE of true."""
    with suppress(ValueError):
        return repr(float(text.replace(",", ".")))
    if text.lower() in ("true", "false"):
        return text.upper()
    words = normalize("NFC", text).removeprefix("'").split()
    return " ".join(words)


def _spellings(cell: SheetCell) -> set[str]:
    return {_loose_text(text) for text in (cell, cell.exact, exact_text(cell), plain_text(cell.value))}
