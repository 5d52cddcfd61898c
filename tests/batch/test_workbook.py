"""Reading a workbook as the input of a batch."""

import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from ask_google.batch.input.rows import check_input_size, read_batch
from ask_google.errors import InputError
from tests.batch.batching import ODD_WORKBOOKS, OUT, asked, batch, saved, unzipped, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"
UNREAD_PART = "xl/theme/theme1.xml"
SHOWN = [
    ((1.1, "0.00"), "1.10"),
    ((7, "000"), "007"),
    ("007", "007"),
    ((0.5, "0%"), "50%"),
    ((-1234.5, '"$"#,##0.00_);[Red]("$"#,##0.00)'), "($1,234.50)"),
    (0.1 + 0.2, "0.3"),
    (4006381333931, "4006381333931"),
    ((1e300, "0.00"), "1e+300"),
    (True, "TRUE"),
    ((date(2026, 3, 4), "mm-dd-yy"), "2026-03-04"),  # Excel's built-in short date, which follows the reader's country
    ((date(2026, 3, 4), "dd.mm.yyyy"), "04.03.2026"),
    ((date(2026, 3, 4), "[$-409]mmmm d, yyyy;@"), "March 4, 2026"),
    ((date(2026, 3, 4), "[$-411]ggge/m/d"), "2026-03-04"),
    ((datetime(2026, 3, 4, 15, 6), "d-mmm-yy h:mm AM/PM"), "4-Mar-26 3:06 PM"),
    ((time(9, 5), "hh:mm"), "09:05"),
    ((timedelta(hours=30), "[h]:mm"), "30:00"),
    ("two_x000D_\nlines", "two\nlines"),
]


def questions(data, template=None):
    return [row.question for row in read_batch(data, "in.xlsx", template=template).rows]


def in_sheet(old, new):
    """Return an `edit` for `workbook` that replaces some of the sheet's XML."""

    def edit(xml):
        xml = xml.replace(b" />", b"/>").replace(b"<v></v>", b"<v/>")
        assert old in xml
        return xml.replace(old, new)

    return {SHEET: edit}


@pytest.mark.parametrize(("cell", "text"), SHOWN)
def test_values_are_read_as_shown(cell, text):
    assert questions(workbook(["question"], [cell])) == [text]


def test_titles_gaps_and_a_wrongly_stated_size_do_not_matter():
    data = workbook(
        ["Vendors"],
        [],
        [None, "ID", "Package"],
        [None, (7, "000"), "rich"],
        [(None, "0.00")],
        [None, 8, "typer", "a note"],
        edit=in_sheet(b'ref="A1:D6"', b'ref="A1:A1"'),
    )
    vendors = read_batch(data, "stdin", template="Is {package} out?")
    assert {row.id: row.question for row in vendors.rows} == {"007": "Is rich out?", "8": "Is typer out?"}
    assert vendors.table.columns == ["", "ID", "Package", ""]


def test_a_formula_gives_its_saved_value():
    def cells(cell):
        edit = in_sheet(b'<c r="B2"><f>1+1</f><v/></c>', cell)
        return read_batch(workbook(["question", "B"], ["q", "=1+1"], edit=edit), "in.xlsx").table.rows[0]

    assert cells(b'<c r="B2"><f>1+1</f><v>2</v></c>') == ["q", "2"]
    assert cells(b'<c r="B2" t="str"><f>""</f><v/></c>') == ["q", ""]


@pytest.mark.parametrize("edit", [None, in_sheet(b"<v/>", b"<v>0</v>")])
def test_an_uncalculated_formula_matters_only_where_the_question_needs_it(edit):
    data = workbook(["Vendor", "Spend"], ["Acme", "=1+1"], ["=A2", 5], edit=edit)
    first, second = read_batch(data, "in.xlsx", template="{Vendor}").rows
    assert first.question == "Acme"
    assert first.skip_reason is None
    assert second.skip_reason.startswith("`Vendor` is a formula with no saved value")


def test_merged_cells_errors_links_and_a_repeated_header(gemini):
    book = openpyxl.Workbook()
    sheet = book.active
    header = ["Vendor", "Product"]
    for row in (header, [], ["Acme", "a"], [None, "b"], [None, "c"], ["#N/A", "d"], header, ["link", "e"]):
        sheet.append(row)
    sheet.append(["https://b.example", "f"])
    sheet["A8"].hyperlink = "https://a.example/x"
    sheet["A9"].hyperlink = "https://b.example/"
    sheet["B2"] = "a second header row"
    for cells in ("A1:A2", "A3:A5"):
        sheet.merge_cells(cells)
    result = batch(saved(book), "-o", OUT, "{Vendor} {Product}", name="in.xlsx")
    assert asked(gemini) == ["Acme a", "Acme b", "Acme c", "https://b.example f", "link (https://a.example/x) e"]
    assert "Row 6 is skipped, because `Vendor` is #N/A." in result.stderr
    assert "Row 7 is left out, as a repeat of the header." in result.stderr


def test_a_link_formula_gives_its_address():
    edit = in_sheet(b"<f>1</f><v/>", b'<f>HYPERLINK("https://a.example/x","link")</f><v>7</v>')
    assert questions(workbook(["question"], ["=1"], edit=edit)) == ["7 (https://a.example/x)"]


def test_a_sheet_is_picked_by_name_and_errors_list_the_others(gemini):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for name in ("Vendors", "Old"):
        sheet = book.create_sheet(name)
        sheet.append(["Vendor"])
        sheet.append([f"one of {name}"])

    def run(*options):
        return batch(saved(book), *options, "{Vendor}", name="in.xlsx").stderr

    assert "--sheet: `Vendors`, `Old`." in run()
    assert "no sheet `New`.\nIts sheets are `Sheet`, `Vendors`, `Old`." in run("--sheet", "New")
    assert "only for a workbook" in batch("question\na", "--sheet", "Old").stderr
    run("--sheet", "old")
    assert asked(gemini) == ["one of Old"]


@pytest.mark.parametrize("kind", ODD_WORKBOOKS)
def test_workbooks_that_other_programs_write(kind):
    assert questions(ODD_WORKBOOKS[kind]()) == ["007"]


def with_stated_size(part, size):
    """Return a small workbook whose zip directory gives a part this size."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in unzipped(workbook(["question"], ["a"])).items():
            archive.writestr(name, content)
        archive.getinfo(part).file_size = size
    return data.getvalue()


def test_a_large_part_that_is_only_copied_is_no_obstacle():
    assert questions(with_stated_size(UNREAD_PART, 500 << 20)) == ["a"]


def test_a_workbook_may_be_larger_than_a_text_file():
    check_input_size(workbook() + bytes(21 << 20), "in.xlsx")
    with pytest.raises(InputError, match="larger than 100 MB"):
        check_input_size(workbook() + bytes(100 << 20), "in.xlsx")
    with pytest.raises(InputError, match="larger than 20 MB"):
        check_input_size(bytes(21 << 20), "in.csv")


FORMULA = [["question"], ["=1+1"]]
REFUSED = {
    "no `question` column. Its columns are `A`, `B`.": lambda: workbook(["Title"], ["A", "B"], [1, 2]),
    "Sheet `Sheet` of in.xlsx is empty": workbook,
    "damaged": lambda: workbook(*FORMULA)[:-100],
    "(.xls), or one with a password": lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "(.ods)": lambda: zipped({"content.xml": ""}),
    "(.xlsb)": lambda: zipped({"xl/workbook.bin": ""}),
    "unpacks to more than 100 MB": lambda: with_stated_size(SHEET, 101 << 20),
    "unpacks to more than 1 GB": lambda: with_stated_size(UNREAD_PART, 1025 << 20),
    "more than 20 MB of text": lambda: workbook(*[["x" * 30_000] * 10] * 71),
    "counting the empty ones": lambda: workbook([1], edit=in_sheet(b'<row r="1"', b'<row r="9999999999"')),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_workbook_that_cannot_be_read_names_the_cause(cause):
    with pytest.raises(InputError) as raised:
        questions(REFUSED[cause]())
    assert cause in f"{raised.value.message} {raised.value.hint}"
