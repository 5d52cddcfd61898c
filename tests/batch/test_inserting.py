"""Rows are inserted above a totals row, and whatever refers to the sheet stays right."""

import io
import re
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import FormulaRule
from openpyxl.formula.translate import Translator
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from ask_google.batch.grid import Insertion
from ask_google.batch.xlsx.inserting import InsertionError, insert_rows
from ask_google.batch.xlsx.package import Package
from ask_google.batch.xlsx.references import copied_formula
from tests.batch.batching import BOOK, asked, batch, saved, sheet_rows, unzipped, zipped

SHEET = "xl/worksheets/sheet1.xml"


def vendors(**cells):
    """Return a workbook with vendors in rows 2 to 4 of the sheet "Ann's", their total in row 5, and two more sheets."""
    book = openpyxl.Workbook()
    book.active.title = "Ann's"
    for row in (["Vendor", "Spend"], ["Acme", 1], ["Bolt", 5], ["Cog", 2], ["All", "=SUM(B2:B4)"]):
        book.active.append(row)
    for name, value in cells.items():
        book.active[name] = value
    book.create_sheet("Other")
    book.create_sheet("Last")
    return book


def with_two_new_rows(data):
    package = insert_rows(Package(data, "out.xlsx"), SHEET, Insertion(after=4, count=2), 1, 0)
    file = io.BytesIO()
    package.save(file, allows_macros=False)
    return file.getvalue()


def inserted(book):
    return loaded(with_two_new_rows(saved(book)))


def loaded(data):
    return openpyxl.load_workbook(io.BytesIO(data))


def with_sheet_xml(book, replacements):
    parts = unzipped(saved(book))
    for old, new in replacements.items():
        assert old in parts[SHEET]
        parts[SHEET] = parts[SHEET].replace(old, new)
    return zipped(parts)


def test_the_new_rows_are_empty_and_look_like_the_one_above():
    book = vendors(A7="A footnote")
    book.active["B4"].number_format = "0.00"
    book.active.row_dimensions[4].hidden = True
    sheet = inserted(book).active
    assert [cell.value for cell in sheet["A"]] == [
        "Vendor",
        "Acme",
        "Bolt",
        "Cog",
        None,
        None,
        "All",
        None,
        "A footnote",
    ]
    assert sheet["B6"].number_format == "0.00"
    assert not sheet.row_dimensions[5].hidden


@pytest.mark.parametrize(
    ("cell", "formula", "expected"),
    [
        ("C5", "=SUBTOTAL(9,C3:C4)", "=SUBTOTAL(9,C3:C6)"),
        ("C5", "=SUM(C4:C4)", "=SUM(C4:C6)"),
        ("C5", "=B5*2", "=B7*2"),
        ("C2", "=B2/$B$5", "=B2/$B$7"),
        ("C2", "=SUM(B2:B4)", "=SUM(B2:B6)"),
        ("C4", "=RANK(B4,$B$2:$B$4)", "=RANK(B4,$B$2:$B$6)"),
        ("C4", "=SUM(B$2:B4)", "=SUM(B$2:B4)"),
        ("C4", "=SUM(A4:B4)", "=SUM(A4:B4)"),
        ("C2", "=SUM(B:B,5:5,B2:B1048576)", "=SUM(B:B,7:7,B2:B1048576)"),
        ("C2", "=SUM(B5:INDEX(B:B,B5))", "=SUM(B7:INDEX(B:B,B7))"),
        ("C2", '="B5 ""B5"""&LOG10(B5)&1E5', '="B5 ""B5"""&LOG10(B7)&1E5'),
        ("C2", "=Other!B5+'B5'!B5+[1]Other!B5", "=Other!B5+'B5'!B5+[1]Other!B5"),
        ("C2", "=Rates[[#Totals],[Q5]]+tax_B5+B5.net", "=Rates[[#Totals],[Q5]]+tax_B5+B5.net"),
    ],
)
def test_a_formula_on_the_same_sheet(cell, formula, expected):
    sheet = inserted(vendors(**{cell: formula})).active
    assert sheet["C7" if cell == "C5" else cell].value == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("='Ann''s'!B5+B5", "='Ann''s'!B7+B5"),
        ("=VLOOKUP(A4,'ann''s'!$A$2:$B$4,2)", "=VLOOKUP(A4,'ann''s'!$A$2:$B$6,2)"),
        ("=SUM('Ann''s'!B3:B4)", "=SUM('Ann''s'!B3:B4)"),
        ("=SUM(Other:Last!B5)", "=SUM(Other:Last!B5)"),
    ],
)
def test_a_formula_on_another_sheet(formula, expected):
    book = vendors()
    book["Other"]["A1"] = formula
    assert inserted(book)["Other"]["A1"].value == expected


def test_formulas_that_were_filled_down_are_moved_one_by_one():
    book = vendors(C2="=1", C3="=2", C4="=2")
    shared = {
        b"<f>1</f>": b'<f t="shared" ref="C2:C4" si="0">B3/B$5</f>',
        b"<f>2</f>": b'<f t="shared" si="0"/>',
    }
    sheet = loaded(with_two_new_rows(with_sheet_xml(book, shared))).active
    assert [sheet[name].value for name in ("C2", "C3", "C4")] == ["=B3/B$7", "=B4/B$7", "=B7/B$7"]


TERMS = st.sampled_from(["B2", "$B2", "Z$9", "$A$1:C3", "SUM(A:B)", "SUM(2:$3)", "'a b'!D4", '"A1"', "LOG10(A1)", "2"])


@given(st.lists(TERMS, min_size=1).map("+".join), st.integers(0, 99), st.integers(0, 99))
def test_a_formula_is_copied_as_openpyxl_copies_it(formula, rows_down, columns_right):
    expected = Translator(f"={formula}", "A1").translate_formula(row_delta=rows_down, col_delta=columns_right)
    assert f"={copied_formula(formula, rows_down, columns_right)}" == expected


def test_only_the_formulas_that_depend_on_the_new_rows_lose_their_saved_values():
    book = vendors(C2="=B2*3", D2="=B2/B5")
    book["Other"].append(["='Ann''s'!B5", "=A1*2"])
    book["Last"].append(["=1+1"])
    parts = {name: re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>8</v>", xml) for name, xml in unzipped(saved(book)).items()}
    values = openpyxl.load_workbook(io.BytesIO(with_two_new_rows(zipped(parts))), data_only=True)
    assert values.active["B7"].value is None
    assert values.active["D2"].value is None
    assert values["Other"]["B1"].value is None
    assert values.active["C2"].value == 8
    assert values["Last"]["A1"].value == 8


def test_a_table_grows_and_one_beside_it_does_not():
    book = vendors(D1="Rate", D8="Later")
    book.active.add_table(Table(displayName="Vendors", ref="A1:B5", totalsRowCount=1))
    book.active.add_table(Table(displayName="Beside", ref="D1:D4"))
    book.active.add_table(Table(displayName="Below", ref="D8:D9"))
    tables = dict(inserted(book).active.tables.items())
    assert tables == {"Vendors": "A1:B7", "Beside": "D1:D4", "Below": "D10:D11"}


def test_what_stands_on_the_cells_moves_with_them():
    book = vendors()
    sheet = book.active
    sheet.auto_filter.ref = "A1:B4"
    sheet.merge_cells("C5:D5")
    sheet.merge_cells("C3:C4")
    sheet["A5"].comment = Comment("Checked", "Ann")
    sheet["A5"].hyperlink = "https://a.example/"
    sheet.conditional_formatting.add("B2:B4", FormulaRule(["B2>$B$5/2"]))
    sheet.add_data_validation(DataValidation(sqref="A2:A4", type="list", formula1="$F$8:$F$9"))
    data = with_two_new_rows(saved(book))
    sheet = loaded(data).active
    assert sheet.auto_filter.ref == "A1:B6"
    assert {str(cells) for cells in sheet.merged_cells} == {"C7:D7", "C3:C4"}
    assert sheet["A7"].comment.text == "Checked"
    assert b"Row>6<" in unzipped(data)["xl/drawings/commentsDrawing1.vml"]
    assert sheet["A7"].hyperlink.target == "https://a.example/"
    assert sheet.conditional_formatting["B2:B6"][0].formula == ["B2>$B$7/2"]
    [validation] = sheet.data_validations.dataValidation
    assert validation.sqref == "A2:A6"
    assert validation.formula1 == "$F$10:$F$11"


def test_names_print_areas_and_charts_follow():
    book = vendors()
    book.defined_names["All"] = DefinedName("All", attr_text="'Ann''s'!$B$5")
    book.active.print_area = "A1:B5"
    for sheet in (book.active, book["Other"], book.create_chartsheet()):
        chart = BarChart()
        chart.anchor = "A8"
        chart.add_data(Reference(book.active, min_col=2, min_row=2, max_row=4))
        sheet.add_chart(chart)
    data = with_two_new_rows(saved(book))
    parts = unzipped(data)
    assert loaded(data).defined_names["All"].attr_text == "'Ann''s'!$B$7"
    assert loaded(data).active.print_area.endswith("$A$1:$B$7")
    for number in (1, 2, 3):
        assert b"$B$2:$B$6" in parts[f"xl/charts/chart{number}.xml"]
    assert b"row>9<" in parts["xl/drawings/drawing1.xml"]
    assert b"row>7<" in parts["xl/drawings/drawing2.xml"]


def with_merged_cells():
    book = vendors()
    book.active.merge_cells("C4:C5")
    return book


def with_longer_table_beside():
    book = vendors(D1="Rate")
    book.active.add_table(Table(displayName="Rates", ref="D1:D9"))
    return book


REFUSED = {
    "the formula in B5 names its cells one by one": lambda: vendors(B5="=B2+B3+B4"),
    "one formula fills all of C2:C4": lambda: vendors(C2=ArrayFormula("C2:C4", "=B2:B4*2")),
    "uses B5 on each of the sheets Ann's:Last": lambda: vendors(C2="=SUM('Ann''s:Last'!B5)"),
    "would split the merged cell C4:C5": with_merged_cells,
    "would split the table `Rates` at D1:D9": with_longer_table_beside,
    "no rows to spare": lambda: vendors(A1048576="The end"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_be_kept_right_is_named(reason):
    with pytest.raises(InsertionError, match=reason):
        inserted(REFUSED[reason]())


def rerun_with_a_new_vendor(gemini, total):
    """Finish a batch, save its output as a user would, and run it again with one more vendor in the input."""
    book = vendors()
    book.active.auto_filter.ref = "A1:B4"
    batch(saved(book), "-o", BOOK, "{Vendor}", name="in.xlsx")
    output = openpyxl.load_workbook(BOOK)
    output.active["B5"] = total
    output.save(BOOK)
    book = vendors(A5="Dyn", B5=7, A6="All", B6="=SUM(B2:B5)")
    return batch(saved(book), "-o", BOOK, "{Vendor}", name="in.xlsx")


def test_a_rerun_puts_the_inputs_new_row_above_the_totals(gemini):
    rerun_with_a_new_vendor(gemini, "=SUM(B2:B4)")
    rows = sheet_rows()
    assert asked(gemini) == ["Acme", "Bolt", "Cog", "Dyn"]
    assert [row["Spend"].value for row in rows] == [1, 5, 2, 7, "=SUM(B2:B5)"]
    assert rows[3]["answer source"].hyperlink is not None
    assert rows[4]["answer"].value is None
    assert openpyxl.load_workbook(BOOK).active.auto_filter.ref == "A1:G5"


def test_a_rerun_that_cannot_insert_spends_nothing_until_the_user_has_added_the_row(gemini):
    result = rerun_with_a_new_vendor(gemini, "=B2+B3+B4")
    assert result.exit_code == 2
    assert "Insert them yourself below row 4 of out.xlsx" in result.stderr
    assert asked(gemini) == ["Acme", "Bolt", "Cog"]
    output = openpyxl.load_workbook(BOOK)
    output.active.insert_rows(5)
    output.active["A5"] = "Dyn"
    output.active["B6"] = "=B2+B3+B4+B5"
    output.save(BOOK)
    batch(Path("in.xlsx").read_bytes(), "-o", BOOK, "{Vendor}", name="in.xlsx")
    assert asked(gemini) == ["Acme", "Bolt", "Cog", "Dyn"]
    assert [row["Vendor"].value for row in sheet_rows()] == ["Acme", "Bolt", "Cog", "Dyn", "All"]
