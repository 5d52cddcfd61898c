"""Totals rows are skipped, and ordinary rows are not."""

import random

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from ask_google.batch.input.rows import IS_TOTALS, read_batch
from ask_google.batch.input.totals import last_row_adds_up
from tests.batch.batching import BOOK, asked, batch, saved, sheet_rows, workbook

VENDORS = [["Vendor", "Spend"], ["Acme", 1], ["Bolt", 2]]


def totals(data, name="in.xlsx"):
    rows = read_batch(data, name, template="Who owns {Vendor}?").rows
    return [row.sheet_row for row in rows if row.skip_reason == IS_TOTALS]


def with_table(rows, **table):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active.add_table(Table(displayName="Spending", **table))
    return saved(book)


def test_a_declared_totals_row_is_not_asked_or_filled_in(gemini):
    data = with_table([*VENDORS, ["Summe"]], ref="A1:B4", totalsRowCount=1)
    result = batch(data, "-o", BOOK, "Who owns {Vendor}?", name="in.xlsx")
    assert asked(gemini) == ["Who owns Acme?", "Who owns Bolt?"]
    assert "Row 4 is skipped, because a row of totals is not a question." in result.stderr
    last_row = sheet_rows()[-1]
    assert last_row["answer"].value is None
    assert last_row["Notes"].value is None


@pytest.mark.parametrize(
    "formula", ["=SUM(B2:B3)", "=SUBTOTAL(109,$B$2:$B$3)", "=+sum(B$1:B3)", "=AVERAGE(B2:B3)", "=B2+$B$3"]
)
def test_a_formula_that_sums_its_column_makes_a_totals_row(formula):
    assert totals(workbook(*VENDORS, ["合計", formula], [], ["A footnote"])) == [4]


def test_subtotals_are_totals_too():
    rows = [*VENDORS, ["North", "=SUBTOTAL(9,B2:B3)"], ["Cog", 3], ["All", "=SUBTOTAL(9,B2:B5)"]]
    assert totals(workbook(*rows)) == [4, 6]


@pytest.mark.parametrize(
    "formula", ["=SUM(C2:C3)", "=SUM(A4:A4)", "=MAX(B2:B3)+1", "=100-SUM(B2:B3)", "=B3+1", "=B3+A4"]
)
def test_other_formulas_leave_a_row_ordinary(formula):
    assert totals(workbook(*VENDORS, ["Total", formula])) == []


def test_the_totals_of_a_neighbouring_table_do_not_count():
    rows = [["Vendor", None, "Rate"], ["Acme", None, 1], ["Bolt", None, "=SUM(C2:C2)"], ["Cog"]]
    assert totals(with_table(rows, ref="C1:C3", totalsRowCount=1)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Vendor,Spend\nAcme,1204\nBolt,669\nAll,1873\n",
        'Vendor,Spend\nAcme,"$1,204.50"\nBolt,($69.25)\nAll,"$1,135.25"\n',
        "Vendor;Spend\nAcme;1.204,5 €\nBolt;669,25 €\nAlle;1.873,75 €\n",
        "Vendor,Spend\nAcme,1.2045E+3\nBolt,６６９．２５\nAll,1873.75\n",
        "Vendor,Spend\nAcme,51271\nBolt,6692\nCog,\nRounded,57964\n",
        "Vendor,Country,Spend\nAcme,DE,100\nBolt,FR,200\nCog,FR,300\nAll,,600\n",
        "Vendor,Seats\nAcme,1\nBolt,2\nCog,1\nDyn,4\nEel,2\nAll,10\n",
    ],
)
def test_a_last_row_of_plain_numbers_that_add_up(text):
    assert totals(text.encode(), "in.csv") == [text.count("\n")]


def test_pasted_totals_in_a_workbook():
    assert totals(workbook(["Vendor", "Spend"], ["Acme", 1204.1], ["Bolt", 669.2], ["All", 1204.1 + 669.2])) == [4]


@pytest.mark.parametrize(
    "text",
    [
        "id,Vendor,Note\n1,Acme,a\n2,Bolt,b\n3,Total,\n",
        "Vendor,Spend\nAcme,1000\nBolt,2000\nTotal,3000\n",
        "Vendor,Spend\nAcme,0\nBolt,12345\nCog,12345\n",
        "Vendor,Spend\nAcme,0\nBolt,0\nCog,0\n",
        "id,Vendor,Spend\n7,Acme,1204\n8,Bolt,669\n9,Cog,1873\n",
    ],
)
def test_a_sum_that_may_be_chance_leaves_the_row_ordinary(text):
    assert totals(text.encode(), "in.csv") == []


def test_ordinary_tables_almost_never_seem_to_have_totals():
    generator = random.Random(0)
    mistakes = 0
    for _ in range(5000):
        largest = generator.choice([3, 5, 10, 100, 10_000])
        rows = [["Acme", str(generator.randint(0, largest))] for _ in range(generator.randint(3, 8))]
        if last_row_adds_up(rows):
            mistakes += 1
    assert mistakes <= 1


def test_hidden_rows_are_read_and_counted():
    book = openpyxl.Workbook()
    for row in VENDORS:
        book.active.append(row)
    for number in (1, 3, 9):
        book.active.row_dimensions[number].hidden = True
    table = read_batch(saved(book), "in.xlsx", template="{Vendor}").table
    assert table.sheet_rows == [2, 3]
    assert table.hidden_rows == [3]
