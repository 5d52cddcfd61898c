"""What stands beside the rows of a workbook: Excel tables, filters and charts."""

import openpyxl
import pytest
from openpyxl.chart import BarChart
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.worksheet.table import Table

from ask_google.batch.output.workbook_writer import WorkbookWriter
from tests.batch.batching import BOOK, batch, saved


def vendors(**cells):
    book = openpyxl.Workbook()
    for row in (["Vendor", "Spend"], ["Acme", 1], ["Bolt", 5], ["Cog", 2]):
        book.active.append(row)
    for name, value in cells.items():
        book.active[name] = value
    return book


def with_table(book, ref="A1:B4", name="Vendors", **options):
    book.active.add_table(Table(displayName=name, ref=ref, **options))
    return book


def with_merged_cells(book, cells):
    book.active.merge_cells(cells)
    return book


def run(book, *options):
    return batch(saved(book), "-o", BOOK, *options, "{Vendor}", name="in.xlsx")


def output_sheet():
    return openpyxl.load_workbook(BOOK).active


CANNOT_JOIN = {
    "cell D2 is in the way": lambda: with_table(vendors(D2="a note")),
    "cell C1 is in the way": lambda: with_table(vendors(C1="Owner")),
    "cell C3 is in the way": lambda: with_table(vendors(C3="=B3*2")),
    "cell E2 is in the way": lambda: with_merged_cells(with_table(vendors()), "E2:F2"),
    "its columns come from a data connection": lambda: with_table(vendors(), tableType="queryTable"),
    "it does not begin at the header in row 1": lambda: with_table(vendors(B3="Cost"), "A3:B4"),
}


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
@pytest.mark.parametrize("reason", CANNOT_JOIN)
def test_a_table_that_our_columns_cannot_join_is_refused_before_anything_is_asked(gemini, reason, options):
    result = run(CANNOT_JOIN[reason](), *options)
    assert result.exit_code == 2
    assert f"cannot join the Excel table `Vendors`, because {reason}." in result.stderr
    assert gemini.requests == []
    assert not BOOK.exists()


def test_a_title_above_a_table_is_not_in_the_way(gemini):
    book = vendors()
    book.active.insert_rows(1)
    book.active["F1"] = "As of May"
    result = run(with_table(book, "A2:B5"))
    assert "outside" not in result.stderr
    assert output_sheet().tables["Vendors"].ref == "A2:G5"


def test_a_note_that_is_added_to_the_input_later_is_refused_too(gemini):
    run(with_table(vendors()), "--limit", 1)
    assert "cell D2 is in the way" in run(with_table(vendors(D2="a note"))).stderr
    assert len(gemini.searches) == 1


@pytest.mark.parametrize("is_saved_by_user", [False, True])
def test_a_batch_that_an_earlier_release_began_outside_its_table_resumes(gemini, monkeypatch, is_saved_by_user):
    book = with_table(vendors(D2="a note"))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(WorkbookWriter, "_was_begun_outside_table", lambda self: True)
        run(book, "--limit", 1)
    if is_saved_by_user:
        openpyxl.load_workbook(BOOK).save(BOOK)
    result = run(book)
    assert result.exit_code == 0
    assert len(gemini.searches) == 3
    assert "The answers stand outside the Excel table `Vendors`. Do not sort" in result.stderr


def test_a_filter_that_cannot_reach_the_answers_is_refused_before_anything_is_asked(gemini):
    book = with_table(vendors(D1="Currency", E1="Rate", D2="EUR", E2=1), "D1:E2", "Rates")
    book.active.auto_filter.ref = "A1:B4"
    result = run(book)
    assert result.exit_code == 2
    assert "the table `Rates` stands in between" in result.stderr
    assert gemini.requests == []
    assert not BOOK.exists()


def test_in_a_batch_that_has_begun_a_filter_stops_short_of_a_neighbouring_table(gemini):
    book = with_table(vendors(D1="Currency", E1="Rate", D2="EUR", E2=1), "D1:E2", "Rates")
    run(book, "--limit", 1)
    book.active.auto_filter.ref = "A1:B4"
    result = run(book)
    sheet = output_sheet()
    assert sheet.auto_filter.ref == "A1:B4"
    assert sheet.tables["Rates"].ref == "D1:E2"
    assert sheet["F1"].value == "answer"
    assert "filter cannot reach the answers, because the table `Rates` stands in between" in result.stderr


@pytest.mark.parametrize(
    ("anchor", "first_column_width", "is_covering"),
    [
        ("D2", 9, True),
        ("A2", 9, True),
        ("A2", 100, False),
        ("A6", 9, False),
        ("H2", 9, False),
        (TwoCellAnchor(_from=AnchorMarker(col=0, row=1), to=AnchorMarker(col=2, colOff=9, row=9)), 9, True),
        (TwoCellAnchor(_from=AnchorMarker(col=0, row=1), to=AnchorMarker(col=2, row=9)), 9, False),
    ],
)
def test_a_chart_that_covers_our_columns_is_named(gemini, anchor, first_column_width, is_covering):
    book = vendors()
    book.active.column_dimensions["A"].width = first_column_width
    book.active.add_chart(BarChart(), anchor)
    stderr = run(book, "--dry-run").stderr
    assert ("covers some of the columns for the answers, which begin at C1" in stderr) == is_covering
    assert ("The chart at" in stderr) == is_covering
