"""A rerun keeps what the user has done to a table, in either format."""

import re
from pathlib import Path

import openpyxl
import pytest

from ask_google.batch.grid import Cell
from ask_google.batch.output.merge import is_same
from ask_google.batch.output.row_updates import RowUpdater
from tests.batch.batching import BOOK, TABLE, SavedTable, batch, column, echo, searched, sheet_rows, table, typed
from tests.fakes.gemini import extracted, failure, grounded

VENDORS = "id,Vendor\n007,a\n8,b\n9,c\n10,d\n"
FIELDS = ("staff", "founded", "listed")


def reply(request):
    text = "It has 12.5 staff since 4 March 1999."
    if "tools" in request.json:
        return grounded(text)
    return extracted({"staff": 12.5, "founded": "1999-03-04", "listed": True}, **dict.fromkeys(FIELDS, text))


class Output(SavedTable):
    """The table of a batch about four vendors."""

    def __init__(self, path, gemini):
        super().__init__(path)
        self.gemini = gemini
        self.source = "staff_sources" if path == TABLE else "staff source"

    def run(self, *options, text=VENDORS):
        """Return the vendors that it searched for."""
        self.gemini.requests.clear()
        schema = "staff float, founded date, listed bool"
        self.result = batch(text, "-o", self.path, "--schema", schema, "-j", 1, *options, "{Vendor}")
        return searched(self.gemini)


@pytest.fixture(params=[TABLE, BOOK], ids=str)
def output(request, gemini):
    gemini.will(reply)
    output = Output(request.param, gemini)
    assert output.run("--limit", 2) == ["a", "b"]
    return output


def test_a_changed_value_stays_and_no_longer_claims_our_source(output):
    rows = output.rows()
    rows[0]["staff"] = 99
    rows[1]["founded"] = ""
    rows[2]["staff"] = 5
    rows[1][output.status] = "call them"
    output.save(rows)
    for expected in (["c"], ["d"], []):
        assert output.run("--limit", 1) == expected
    assert f"3 values that you changed in {output.path} are kept: rows 2, 3 and 4." in output.result.stderr
    assert "clear all of the row's values" in output.result.stderr
    assert output.column("staff") == ["99", "12.5", "5", "12.5"]
    assert [bool(text) for text in output.column("founded")] == [True, False, True, True]
    assert ["nodejs.org" in text for text in output.column(output.source)] == [False, True, False, True]
    assert output.column(output.status) == ["", "call them", "", ""]
    assert len(list(Path().iterdir())) == 3


def test_a_source_of_the_users_own_stays_and_an_undone_edit_regains_ours(output):
    rows = output.rows()
    rows[0] |= {"staff": 99, output.source: "their annual report"}
    rows[1]["staff"] = 99
    output.save(rows)
    output.run("--limit", 0)
    rows = output.rows()
    rows[1]["staff"] = 12.5
    output.save(rows)
    output.run("--limit", 0)
    assert output.column(output.source)[0] == "their annual report"
    assert "nodejs.org" in output.column(output.source)[1]


@pytest.mark.parametrize("clears_all", [False, True])
def test_clearing_a_rows_answer_asks_it_again_once(output, clears_all):
    output.run()
    rows = output.rows()
    rows[1] |= dict.fromkeys(list(rows[1])[2:] if clears_all else FIELDS, "")
    output.save(rows)
    assert output.run("--dry-run") == []
    assert "1 row would be asked" in output.result.stdout
    assert output.run() == ["b"]
    assert output.run() == []
    assert output.column("staff") == ["12.5"] * 4


def test_sorting_new_columns_and_notes_survive_new_answers_and_new_rows(output):
    rows = [{"Owner": f"of {row['Vendor']}", **row, "Remark": "=1+1"} for row in reversed(output.rows())]
    rows[3]["Vendor"] = "a, renamed"
    output.save([*rows, {"Owner": "A closing note"}], "Renamed")
    assert output.run("--limit", 2, text=VENDORS.replace("007", "6,new\n007")) == ["new", "c"]
    assert output.column("Vendor") == ["d", "c", "b", "a, renamed", "", "new"]
    assert output.column("Owner") == ["of d", "of c", "of b", "of a", "A closing note", ""]
    assert output.column("staff") == ["", "12.5", "12.5", "12.5", "", "12.5"]
    assert output.column("Remark") == [*["=1+1"] * 4, "", ""]


def test_a_row_that_is_corrected_here_and_in_the_input_is_answered_in_its_place(output):
    output.save([row | {"Vendor": "fixed"} if row["Vendor"] == "c" else row for row in output.rows()])
    assert output.run(text=VENDORS.replace(",c", ",fixed")) == ["fixed", "d"]
    assert output.column("staff") == ["12.5"] * 4
    assert output.column(output.status) == [""] * 4


@pytest.mark.parametrize("limits", [[9], [0, 9]])
def test_an_answered_row_that_is_corrected_in_both_files_loses_its_old_answer(output, gemini, limits):
    output.save([row | {"Vendor": "fixed"} if row["Vendor"] == "a" else row for row in output.rows()])
    gemini.will(typed({"staff": 3, "founded": None, "listed": False}, "It has 3."))
    for limit in limits:
        output.run("--limit", limit, text=VENDORS.replace(",a", ",fixed"))
        assert not re.search("Warning|you changed", output.result.stderr)
        assert output.column("staff")[0] == ("3" if limit else "")
    assert output.column("Vendor") == ["fixed", "b", "c", "d"]
    assert output.column("staff") == ["3", "12.5", "3", "3"]
    assert output.column("founded")[0] == ""
    if output.path == BOOK:
        assert {row["Question"].value for row in sheet_rows(BOOK, "Evidence", 2)} == {None, "fixed", *"bcd"}


def test_a_change_to_the_input_that_is_not_copied_is_named_once(output):
    text = "id,Vendor,Spend\n007,a,1\n8,b,2\n9,c,3\n"
    output.run(text=text)
    output.save([row | {"Spend": spend} for row, spend in zip(output.rows(), (1, 20, 30), strict=True)])
    for count in (1, 0):
        output.run(text=text.replace(",1", ",10").replace(",2", ",20"))
        assert output.result.stderr.count("Warning") == output.result.stderr.count("changed for row 2 of") == count


def test_the_summary_numbers_rows_as_the_table_does(output, gemini):
    output.save(output.rows()[::-1])
    gemini.will(failure(409), grounded(), extracted({"staff": 1, "founded": None, "listed": None}))
    output.run()
    assert "Row 3 failed" in output.result.stderr
    assert "1 value has no source: row 2." in output.result.stderr


def test_a_row_that_is_asked_again_gets_its_new_date(output):
    column = "asked_on" if output.path == TABLE else "Asked on"
    first, second, *others = (row | {column: "1/2/2020"} for row in output.rows())
    output.save([first | dict.fromkeys(FIELDS, ""), second, *others])
    output.run("--limit", 1)
    assert [text == "1/2/2020" for text in output.column(column)[:2]] == [False, True]


def test_rows_that_were_deleted_or_filled_in_are_not_asked(output):
    rows = output.rows()
    output.save([rows[1], rows[2] | dict.fromkeys(FIELDS, "known")])
    assert output.run() == []
    assert output.run() == []
    assert "2 rows that you deleted or filled in are not asked" in output.result.stderr
    assert "Run it again" not in output.result.stderr
    assert output.column("Vendor") == ["b", "c"]
    assert output.column(output.status) == ["", ""]


def test_saving_an_older_view_of_the_table_costs_nothing(output):
    rows = output.rows()
    output.run()
    output.save(rows)
    assert output.run() == []
    assert output.column("staff") == ["12.5"] * 4
    assert output.column(output.status) == [""] * 4


def test_deleting_columns_costs_nothing(output):
    output.save(
        [{"id": 7 if row["id"] == "007" else row["id"], "Vendor": row["Vendor"], "staff": ""} for row in output.rows()]
    )
    assert output.run("--limit", 0) == []
    assert output.column("staff") == ["12.5", "12.5", "", ""]


def test_an_edit_in_mid_run_is_kept(output, gemini):
    def editing(request):
        if "tools" in request.json:
            output.save([row | {"staff": 99} if row["Vendor"] == "a" else row for row in output.rows()])
        return reply(request)

    gemini.will(editing)
    output.run()
    assert output.column("staff") == ["99", "12.5", "12.5", "12.5"]


def test_an_edit_that_is_saved_while_we_write_is_kept(output, monkeypatch):
    pending = [[row | {"staff": 99} if row["Vendor"] == "a" else row for row in output.rows()]]
    updates = RowUpdater.updates

    def saving_meanwhile(*arguments):
        if pending:
            output.save(pending.pop())
        return updates(*arguments)

    monkeypatch.setattr(RowUpdater, "updates", saving_meanwhile)
    output.run(text=VENDORS + "11,e\n")
    assert output.column("staff") == ["99", *["12.5"] * 4]


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_finished_rerun_does_not_build_the_table_again(output, monkeypatch, is_saved):
    def counting(*arguments):
        builds.append(arguments)
        return updates(*arguments)

    builds = []
    updates = RowUpdater.updates
    if is_saved:
        output.save(output.rows())
    output.run()
    monkeypatch.setattr(RowUpdater, "updates", counting)
    output.run()
    assert builds == []
    output.run("--limit", 0, text=VENDORS + "11,e\n")
    assert len(builds) == 1


def test_a_table_without_our_header_is_left_alone(output):
    output.save([{"other": "data"}])
    before = output.path.read_bytes()
    assert output.run() == []
    assert output.result.exit_code == 2
    assert output.path.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_csv_as_a_spreadsheet_saves_it_has_no_edits(gemini, encoding):
    gemini.will(reply)
    output = Output(TABLE, gemini)
    output.run("--limit", 2)
    text = TABLE.read_text(encoding="utf-8-sig").replace(",", ";")
    for old, new in {"12.5": "12,5", "1999-03-04": "04.03.1999", "true": "TRUE", "007": "7"}.items():
        text = text.replace(old, new)
    TABLE.write_bytes((text + "geprüft\n").encode("cp1252"))
    assert output.run() == []
    assert "Save it as CSV UTF-8" in output.result.stderr
    TABLE.write_bytes(text.encode(encoding))
    assert output.run() == ["c", "d"]
    assert "you changed" not in output.result.stderr
    rows = table(separator=";")
    assert [row["staff"] for row in rows] == ["12,5", "12,5", "12.5", "12.5"]
    assert all("nodejs.org" in row["founded_sources"] for row in rows)


@pytest.mark.parametrize(
    ("value", "text", "is_edit"),
    [
        (1200, "1,200", False),
        (1200, "1.200", False),
        (-1200000.5, "-1\xa0200\xa0000,50", False),
        (1.2, "1,200", False),
        (1200, "12,00", True),
        (120, "0.120", True),
        (1200, "1,201", True),
    ],
)
def test_grouping_a_numbers_digits_is_no_edit(value, text, is_edit):
    assert is_same(Cell(value), text) != is_edit


def test_a_quote_that_is_left_open_in_a_csv_is_named_and_swallows_no_rows(gemini):
    batch("question\na\nb\nc\n", "-o", TABLE, "--limit", 1)
    before = TABLE.read_bytes().replace(b"\nb,", b'\n"b,')
    TABLE.write_bytes(before)
    result = batch("question\na\nb\nc\n", "-o", TABLE)
    assert result.exit_code == 2
    assert TABLE.read_bytes() == before
    assert len(gemini.searches) == 1
    assert "A quote on line 3 of out.csv" in result.stderr


def test_an_edited_prose_answer_loses_its_sources_and_an_old_error_goes(gemini):
    gemini.will(echo, failure(409), echo)
    batch("question\na\nb\n", "-o", TABLE, "-j", 1)
    TABLE.write_bytes(TABLE.read_bytes().replace(b"About a.[1]", b"Mine."))
    batch("question\na\nb\n", "-o", TABLE)
    assert column("answer") == ["Mine.", "About b.[1]"]
    assert column("error") == ["", ""]
    assert [bool(text) for text in column("sources")] == [False, True]


def test_the_evidence_sheet_follows_an_edit_and_keeps_its_notes(gemini):
    gemini.will(reply)
    output = Output(BOOK, gemini)
    output.run("--limit", 1)
    book = openpyxl.load_workbook(BOOK)
    book["Answers"]["C2"] = 99
    book["Evidence"]["P2"] = "Seen by"
    book["Evidence"]["P3"] = "Ann"
    book["Evidence"]["F4"] = "my quote"
    book.create_sheet("Mine")["A1"] = "a note"
    book.save(BOOK)
    output.run("--limit", 1)
    rows = sheet_rows(name="Evidence", header_row=2)
    assert rows[0]["Value"].value == "99"
    assert rows[0]["Check"].value == "Edited by hand"
    assert rows[0]["Quote"].value is None
    assert rows[0]["Source 1"].value is None
    assert rows[0]["Seen by"].value == "Ann"
    assert rows[0]["Source 1"].hyperlink is None
    assert rows[1]["Quote"].value == "my quote"
    assert [row["Question"].value for row in rows] == [*"aaabbb"]
    assert openpyxl.load_workbook(BOOK)["Mine"]["A1"].value == "a note"
