"""What stands apart below an Excel table is not asked, and no row or answer is lost by that."""

from pathlib import Path

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from tests.batch.batching import BOOK, OUT, TABLE, SavedTable, batch, echo, records, saved, searched

FOOTNOTE = "Source: purchasing"


@pytest.fixture(autouse=True)
def _echoing(gemini):
    gemini.will(echo)


def vendors(*cells, ref="A1:A2"):
    book = openpyxl.Workbook()
    for cell in ["Vendor", *cells]:
        book.active.append([cell])
    if ref:
        book.active.add_table(Table(displayName="Vendors", ref=ref))
    return saved(book)


def run(data, path=BOOK):
    result = batch(data, "-o", path, "-j", 1, "{Vendor}", name="in.xlsx")
    assert result.exit_code == 0
    return result


def save_again(path):
    if path == BOOK:
        openpyxl.load_workbook(BOOK).save(BOOK)
    elif path == TABLE:
        SavedTable(TABLE).save(SavedTable(TABLE).rows())


@pytest.mark.parametrize("path", [BOOK, TABLE, OUT], ids=str)
def test_a_footnote_is_skipped_and_a_row_directly_below_the_table_is_asked(gemini, path):
    for _ in range(2):
        result = run(vendors("Acme", "Bolt", None, FOOTNOTE), path)
        assert searched(gemini) == ["Acme", "Bolt"]
        assert "is skipped, because what stands apart below an Excel table" in result.stderr
        save_again(path)


def test_an_empty_row_ends_nothing_within_a_table_or_without_one(gemini):
    run(vendors("Acme", None, "Bolt", ref="A1:A4"))
    run(vendors("Cora", None, "Dyna", ref=None), OUT)
    assert searched(gemini) == ["Acme", "Bolt", "Cora", "Dyna"]


@pytest.mark.parametrize("path", [BOOK, TABLE, OUT], ids=str)
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_row_that_has_an_answer_keeps_it(gemini, path, is_saved):
    run(vendors("Acme", None, "Bolt", ref="A1:A4"), path)
    if is_saved:
        save_again(path)
    result = run(vendors("Acme", None, "Bolt", None, FOOTNOTE), path)
    assert searched(gemini) == ["Acme", "Bolt"]
    assert "has answers for 2 of 2 rows" in result.stderr
    if path == OUT:
        assert [record["row"] for record in records()] == [1, 2]
    else:
        assert any("About Bolt" in answer for answer in SavedTable(path).column("answer"))


def test_the_saved_workbook_decides_which_of_its_rows_are_footnotes(gemini):
    data = vendors("Acme", None, "Bolt")
    run(data)
    book = openpyxl.load_workbook(BOOK)
    book.active["A3"] = "Cora"
    book.active["A6"] = FOOTNOTE
    Path(BOOK).write_bytes(saved(book))
    assert "Row 6 is skipped" in run(data).stderr
    assert sorted(searched(gemini)) == ["Acme", "Bolt", "Cora"]


def test_a_reworded_footnote_neither_stops_the_run_nor_joins_the_table(gemini):
    run(vendors("Acme", None, "As of May"))
    save_again(BOOK)
    result = run(vendors("Acme", "Bolt", None, "As of June", ref="A1:A3"))
    assert "Row 5 of the input is not added" in result.stderr
    assert searched(gemini) == ["Acme", "Bolt"]
    assert SavedTable(BOOK).column("Vendor") == ["Acme", "Bolt", "", "As of May"]
