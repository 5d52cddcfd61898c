"""A workbook that can be handed over."""

import re
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from ask_google.batch.grid import Cell
from ask_google.batch.output.merge import Merge, is_same
from ask_google.batch.xlsx import hyperlinks
from ask_google.batch.xlsx.editing import SheetEditor
from ask_google.batch.xlsx.filters import Growth
from ask_google.batch.xlsx.package import Package
from ask_google.batch.xlsx.reading import SheetReader
from ask_google.batch.xlsx.styles import Styles
from ask_google.engines.gemini.engine import GeminiEngine
from tests.batch.batching import BOOK, ODD_WORKBOOKS, batch, echo, saved, sheet_rows, typed, unzipped, workbook, zipped
from tests.conftest import cli
from tests.fakes.gemini import REDIRECT, extracted, grounded

QUOTE = "Acme has 1200 employees, and was founded on 4 March 1999."
DATA = {"employees": 1200, "founded": "1999-03-04", "listed": True, "HQ country": "=1+1", "parent": None}
SCHEMA = "employees int, founded date, listed bool, HQ country, parent"
SHEET = "xl/worksheets/sheet1.xml"


def vendors():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Our vendors"], [], ["Vendor", "Spend"], ["Acme", 512714.28], [None, "=SUM(B4:B4)"]):
        sheet.append(row)
    sheet["B3"].font = Font(italic=True)
    sheet["B4"].number_format = '#,##0 "€"'
    chart = BarChart()
    chart.add_data(Reference(sheet, range_string="Sheet!B4:B4"))
    book.create_sheet("Evidence").add_chart(chart)
    return book


def check(gemini, data, *options):
    """Run a batch of vendors that must succeed, in which the first row is answered with DATA."""
    quotes = dict.fromkeys(("employees", "founded", "listed"), QUOTE)
    gemini.will(grounded(QUOTE, REDIRECT + "x", "acme.example"), extracted(DATA, **quotes))
    result = batch(data, "-o", BOOK, "--schema", SCHEMA, *options, "{Vendor}", name="in.xlsx")
    assert result.exit_code == 0, result.stderr
    return result


def test_the_output_is_a_copy_with_typed_values_beside_the_table(gemini):
    parts = unzipped(saved(vendors()))
    parts[SHEET] = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>512714.28</v>", parts[SHEET])
    data = zipped(parts)
    check(gemini, data)
    assert Path("in.xlsx").read_bytes() == data
    copy = unzipped(BOOK.read_bytes())
    changed = {name for name in parts if copy[name] != parts[name] and not name.endswith(".rels")}
    assert changed == {"[Content_Types].xml", "xl/workbook.xml", "xl/styles.xml", SHEET}
    assert b"<f>SUM(B4:B4)</f><v>512714.28</v>" in copy[SHEET]
    book = openpyxl.load_workbook(BOOK)
    assert book.sheetnames == ["Sheet", "Evidence", "Evidence 2"]
    assert book.active["A1"].value == "Our vendors"
    assert book.active["C3"].font.italic is True
    row = sheet_rows(header_row=3)[0]
    assert row["Spend"].value == 512714.28
    assert row["Spend"].number_format == '#,##0 "€"'
    assert {name: row[name].value for name in DATA} == DATA | {"founded": datetime(1999, 3, 4)}
    assert row["employees"].number_format == "General"
    assert row["HQ country"].data_type == "s"
    assert row["HQ country"].quotePrefix is True
    assert {name: row[f"{name} source"].value for name in DATA} == {
        "employees": "acme.example",
        "founded": "derived: acme.example",
        "listed": "derived: acme.example",
        "HQ country": "no source",
        "parent": "not found",
    }
    assert row["employees source"].hyperlink.target == REDIRECT + "x"
    assert [name for name in DATA if row[name].fill.fill_type] == ["HQ country"]
    assert row["Asked on"].is_date
    assert row["Notes"].value is None


def test_the_evidence_sheet_has_a_row_for_each_value(gemini):
    check(gemini, workbook(["Vendor"], ["Acme"]))
    rows = sheet_rows(name="Evidence", header_row=2)
    assert [(row["Row"].value, row["Field"].value, row["Check"].value) for row in rows] == [
        (2, "employees", "Found in the quote"),
        (2, "founded", "Model's reading"),
        (2, "listed", "Model's reading"),
        (2, "HQ country", "No source"),
        (2, "parent", "Not found"),
    ]
    first = rows[0]
    assert first["Value"].value == 1200
    assert first["Quote"].value == QUOTE
    assert first["Asked on"].is_date is True
    assert first["Source 1"].hyperlink.target == REDIRECT + "x"
    assert first["Find again 1"].hyperlink.target.startswith("https://www.google.com/search?q=site:acme.example+Acme")
    assert "The direct links expire around" in openpyxl.load_workbook(BOOK)["Evidence"]["A1"].value


def test_a_quote_is_plain_text(gemini):
    gemini.will(typed({"employees": 9}, "**Acme** has 9 `staff`."))
    batch("question\na\n", "-o", BOOK, "--schema", "employees int")
    assert sheet_rows(name="Evidence", header_row=2)[0]["Quote"].value == "Acme has 9 staff."


def test_a_search_has_the_words_of_its_row_but_not_their_secrets(gemini):
    gemini.will(grounded("It is large.", REDIRECT + "x", "acme.example"))
    batch("Vendor\nMüller\nAcme password=Xk29fjs8Lq0zP\n", "-o", BOOK, "Tell me about {Vendor}")
    plain, masked = (row["Find again 1"].hyperlink.target for row in sheet_rows(name="Evidence", header_row=2))
    assert plain.endswith("site:acme.example+M%C3%BCller+It+is+large")
    assert "Acme" in masked
    assert "Xk29" not in masked


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_links_are_replaced_in_a_finished_workbook(gemini, monkeypatch, is_saved_again):
    async def real_urls(engine, urls, time_left_s):
        return dict.fromkeys(urls, "https://acme.example/about")

    monkeypatch.setattr(GeminiEngine, "real_urls", real_urls)
    data = workbook(["Vendor"], ["Acme"])
    check(gemini, data)
    if is_saved_again:
        openpyxl.load_workbook(BOOK).save(BOOK)
    check(gemini, data, "--resolve-links")
    assert len(gemini.requests) == 2
    assert sheet_rows()[0]["employees source"].hyperlink.target == "https://acme.example/about"
    assert not re.search(rb"vertexaisearch|google\.com", b"".join(unzipped(BOOK.read_bytes()).values()))
    assert "expire" not in openpyxl.load_workbook(BOOK)["Evidence"]["A1"].value


@pytest.mark.parametrize("is_table", [False, True])
def test_a_filter_covers_the_answers_so_that_sorting_moves_them_too(gemini, is_table):
    book = vendors()
    if is_table:
        book.active.add_table(Table(displayName="Vendors", ref="A3:B4"))
    else:
        book.active.auto_filter.ref = "A3:B4"
    check(gemini, saved(book))
    sheet = openpyxl.load_workbook(BOOK).active
    assert (sheet.tables["Vendors"].autoFilter if is_table else sheet.auto_filter).ref == "A3:O4"
    if is_table:
        assert sheet.tables["Vendors"].column_names == [cell.value for cell in sheet[3]]


def test_each_filter_has_the_hidden_name_that_excel_needs_to_sort_it(gemini):
    book = vendors()
    book.active.title = "Ann's"
    book.active.auto_filter.ref = "A3:B4"
    check(gemini, saved(book))
    pattern = r'<definedName name="_xlnm._FilterDatabase" localSheetId="(\d)" hidden="1">(.*?)<'
    names = re.findall(pattern, unzipped(BOOK.read_bytes())["xl/workbook.xml"].decode())
    assert names == [("0", "'Ann''s'!$A$3:$O$4"), ("2", "'Evidence 2'!$A$2:$J$7")]


def test_no_answer_is_hidden_under_a_merged_cell(gemini):
    book = vendors()
    for cells in ("A1:H1", "B4:D4"):
        book.active.merge_cells(cells)
    check(gemini, saved(book))
    sheet = openpyxl.load_workbook(BOOK).active
    assert sheet["E3"].value == "employees"
    assert sheet["E4"].value == 1200


def test_a_sheet_with_no_room_at_its_right_is_refused_before_anything_is_asked(gemini):
    book = vendors()
    book.active["XFD4"] = "stray"
    result = batch(saved(book), "-o", BOOK, "{Vendor}", name="in.xlsx")
    assert result.exit_code == 2
    assert gemini.requests == []
    assert "more columns" in result.stderr


def test_every_part_has_a_content_type(gemini):
    edit = {"[Content_Types].xml": lambda xml: re.sub(rb'<Default Extension="rels".*?>', b"", xml)}
    check(gemini, workbook(["Vendor"], ["Acme"], edit=edit))
    assert unzipped(BOOK.read_bytes())["[Content_Types].xml"].count(b'<Default Extension="rels"') == 1


def test_a_link_is_a_valid_uri_and_stays_ours(gemini):
    gemini.will(grounded(url="https://a.example/50%?a[1]=%41#b#c"))
    batch("question\na\n", "-o", BOOK)
    assert sheet_rows()[0]["answer source"].hyperlink.target == "https://a.example/50%25?a%5B1%5D=%41#b%23c"
    openpyxl.load_workbook(BOOK).save(BOOK)
    before = BOOK.read_bytes()
    batch("question\na\n", "-o", BOOK)
    assert BOOK.read_bytes() == before


@pytest.mark.parametrize("name", ["out.xlsx", "out.xlsm"])
def test_macros_are_kept_or_their_loss_is_named(gemini, name):
    link = b'<Relationship Id="m" Type="http://schemas.microsoft.com/office/2006/relationships/vbaProject" '
    link += b'Target="vbaProject.bin"/></Relationships>'
    edit = {"xl/_rels/workbook.xml.rels": lambda xml: xml.replace(b"</Relationships>", link)}
    data = zipped(unzipped(workbook(["question"], ["a"], edit=edit)) | {"xl/vbaProject.bin": b"code"})
    result = batch(data, "-o", name, name="in.xlsm")
    copy = unzipped(Path(name).read_bytes())
    is_kept = name == "out.xlsm"
    assert ("xl/vbaProject.bin" in copy) == is_kept
    assert (b"macroEnabled" in copy["[Content_Types].xml"]) == is_kept
    assert result.stderr.count("does not have the workbook's macros") == (0 if is_kept else 1)


def test_other_inputs_give_a_new_workbook(gemini):
    gemini.will(echo)
    batch("id,Package,Spend\n007,=rich,1.5\n1.10,typer,nan\n", "-o", BOOK, "{Package}")
    rows = [[row[name].value for name in ("id", "Package", "Spend", "answer")] for row in sheet_rows()]
    assert rows == [["007", "=rich", 1.5, "About =rich.[1]"], ["1.10", "typer", "nan", "About typer.[1]"]]
    assert not any(b"<f>" in xml for xml in unzipped(BOOK.read_bytes()).values())
    assert sheet_rows(name="Evidence", header_row=2)[0]["Source 1"].value == "[1] nodejs.org"


def test_a_row_that_is_added_later_keeps_its_numbers_and_their_formats(gemini):
    header = ["question", "Spend", "Share", "Since"]
    batch(workbook(header, ["a"]), "-o", BOOK, name="in.xlsx")
    openpyxl.load_workbook(BOOK).save(BOOK)
    cells = [(1200.5, "0.00"), (0.5, "0%"), (datetime(2026, 3, 4, 15, 6), "dd.mm.yyyy hh:mm")]
    batch(workbook(header, ["a"], ["b", *cells]), "-o", BOOK, name="in.xlsx")
    added_row = sheet_rows()[1]
    assert [(added_row[name].value, added_row[name].number_format) for name in header[1:]] == cells


def test_a_row_is_as_tall_as_its_answer(gemini):
    gemini.will(grounded("Some words. " * 30), grounded("Few."))
    batch("question\na\nb\n", "-o", BOOK, "-j", 1)
    heights = openpyxl.load_workbook(BOOK).active.row_dimensions
    assert heights[2].height == 90
    assert heights[3].height is None


def test_values_keep_their_types_in_a_workbook_that_libreoffice_saved(gemini):
    """It gives General a number of its own, and saves a boolean as a number."""
    data = workbook(["Vendor"], ["Acme"], ["Other"])
    check(gemini, data, "--limit", 1)
    parts = unzipped(BOOK.read_bytes())
    parts[SHEET] = parts[SHEET].replace(b't="b"', b't="n"')
    styles = parts["xl/styles.xml"].replace(b'<xf numFmtId="0"', b'<xf numFmtId="200"')
    parts["xl/styles.xml"] = styles.replace(b"</numFmts>", b'<numFmt numFmtId="200" formatCode="General"/></numFmts>')
    BOOK.write_bytes(zipped(parts))
    assert "you changed" not in check(gemini, data).stderr
    assert [row["founded"].value for row in sheet_rows()] == [datetime(1999, 3, 4)] * 2


def test_a_false_that_libreoffice_saved_as_a_formula_is_no_edit(gemini):
    gemini.will(typed({"listed": False}))
    for limit in (1, 1, 0):
        result = batch("question\na\nb\n", "-o", BOOK, "--schema", "listed bool", "--limit", limit)
        assert "you changed" not in result.stderr
        parts = unzipped(BOOK.read_bytes())
        parts[SHEET] = re.sub(rb't="b"(.*?)>', rb't="n"\1><f>FALSE()</f>', parts[SHEET])
        BOOK.write_bytes(zipped(parts))
    assert [row["listed source"].value for row in sheet_rows()] == ["derived: nodejs.org"] * 2


def test_each_item_of_a_list_has_its_evidence(gemini):
    gemini.will(grounded("It is in Bern."), extracted({"sites": ["Bern", "Rome"]}, **{"sites/0": "It is in Bern."}))
    Path("s.json").write_text('{"type": "object", "properties": {"sites": {"type": "array"}}}')
    batch("question\nwhere\n", "-o", BOOK, "--schema", "s.json")
    rows = [[row[name].value for name in ("Field", "Value", "Check")] for row in sheet_rows(BOOK, "Evidence", 2)]
    assert rows == [["sites 1", "Bern", "Found in the quote"], ["sites 2", "Rome", "No source"]]


def test_a_finished_workbook_can_gain_a_field(gemini):
    check(gemini, workbook(["Vendor"], ["Acme"]))
    gemini.will(typed({"owner": "Ann"}))
    cli("ask", "-m", "flash", "--batch", BOOK, "-o", "more.xlsx", "--schema", "owner", "{Vendor}")
    [row] = sheet_rows("more.xlsx")
    assert row["employees"].value == 1200
    assert row["owner"].value == "Ann"
    assert openpyxl.load_workbook("more.xlsx").sheetnames == ["Sheet", "Evidence", "Evidence 2"]


@pytest.mark.parametrize("kind", ODD_WORKBOOKS)
def test_workbooks_that_other_programs_write_are_copied(gemini, kind):
    gemini.will(echo)
    batch(ODD_WORKBOOKS[kind](), "-o", BOOK, name="in.xlsx")
    package = Package(BOOK.read_bytes(), "")
    assert SheetReader(package).read(package.sheets()["Sheet"]).rows[2][:2] == ["007", "About 007.[1]"]


def test_past_excels_limit_on_links_the_address_is_text(gemini, monkeypatch):
    monkeypatch.setattr(hyperlinks, "_MOST_LINKS", 1)
    batch("question\na\nb\n", "-o", BOOK)
    within_limit, past_limit = (row["answer source"] for row in sheet_rows())
    assert within_limit.value == "nodejs.org"
    assert within_limit.hyperlink is not None
    assert past_limit.value == "nodejs.org (https://nodejs.org/en)"
    assert past_limit.hyperlink is None


TEXTS = st.lists(st.sampled_from(["_x000D_", "_x000b_", "_x005F_", "_x0041_", "%41", *"=\x01\ufffe<& \né'"]))


@given(
    TEXTS.map("".join) | st.integers() | st.floats(-1e300, 1e300) | st.booleans() | st.dates(max_value=date(3000, 1, 1))
)
def test_a_value_that_was_written_is_not_taken_for_an_edit(value):
    package = Package.blank()
    editor = SheetEditor.add(package, Styles(package), "A", 1)
    editor.set_cells(2, {0: Cell(value)})
    editor.add_columns(Growth(1, 0, {0: "value"}, last_row=2, appended_rows=1), {"value": 9}, "key")
    editor.finish()
    package = package.reopened()
    merge = Merge(SheetReader(package).read(package.sheets()["A"]), 1, "key", {}, is_new=False)
    assert is_same(Cell(value), merge.text(2, "value"))


@pytest.mark.parametrize("name", ["out.xls", "out.ods", "out.docx"])
def test_an_ending_that_we_do_not_write_is_refused_before_anything_is_asked(gemini, name):
    result = batch("question\na\n", "-o", name)
    assert result.exit_code == 2
    assert gemini.requests == []
    assert not Path(name).exists()
    assert "End --output in .xlsx" in result.stderr
