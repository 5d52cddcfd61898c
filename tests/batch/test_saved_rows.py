"""Once the user has saved a table, its rows speak for themselves."""

from datetime import date
from pathlib import Path

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from tests.batch.batching import BOOK, TABLE, SavedTable, batch, saved, sheet_rows, typed, workbook
from tests.conftest import sent_text
from tests.fakes.gemini import extracted, grounded

VENDORS = "Vendor,City\nMüller,Ulm\nBolt,Bern\nCora,Rome\n"
MARK = "Out of date: these values answer “Who owns Müller in Ulm?”. Clear them to ask again."


class Owners(SavedTable):
    """The table of a batch in which each answer names the vendor and the city that were asked about."""

    def __init__(self, path, gemini):
        super().__init__(path)
        self.gemini = gemini
        self.source = "owner_sources" if path == TABLE else "owner source"
        self.subjects = []
        gemini.will(self.reply)

    def reply(self, request):
        if "tools" in request.json:
            self.subjects.append(sent_text(request).removeprefix("Who owns ").removesuffix("?"))
            return grounded(f"It is {self.subjects[-1]}.")
        return extracted({"owner": self.subjects[-1]}, owner=f"It is {self.subjects[-1]}.")

    def run(self, *options, text=VENDORS):
        """Return what it searched for."""
        self.subjects = []
        name = "in.csv" if isinstance(text, str) else "in.xlsx"
        question = "Who owns {Vendor} in {City}?"
        self.result = batch(text, "-o", self.path, "--schema", "owner", "-j", 1, *options, question, name=name)
        return self.subjects

    def change_first_row(self, **cells):
        first, *others = self.rows()
        self.save([first | cells, *others])


@pytest.fixture(params=[TABLE, BOOK], ids=str)
def empty(request, gemini):
    return Owners(request.param, gemini)


@pytest.fixture
def owners(empty):
    assert len(empty.run()) == 3
    return empty


def test_a_row_that_is_renamed_and_cleared_asks_its_own_question(owners):
    owners.change_first_row(Vendor="Meyer", owner="")
    assert owners.run() == ["Meyer in Ulm"]
    assert owners.run() == []
    assert owners.column("owner") == ["Meyer in Ulm", "Bolt in Bern", "Cora in Rome"]
    assert "has answers for 3 of 3 rows" in owners.result.stderr
    if owners.path == BOOK:
        assert not any("Müller" in str(row["Question"].value) for row in sheet_rows(BOOK, "Evidence", 2))


def test_a_row_that_is_added_by_hand_is_asked_and_a_note_is_not(owners):
    owners.save([{"Vendor": "Dyna", "City": "Oslo"}, *owners.rows(), {"Vendor": "Echo"}, {"Remark": "Checked"}])
    assert owners.run() == ["Dyna in Oslo"]
    assert "Row 6 is skipped, because `City` is empty." in owners.result.stderr
    assert owners.run(text=VENDORS + "Dyna,Oslo\n") == []
    assert owners.column("owner") == ["Dyna in Oslo", "Müller in Ulm", "Bolt in Bern", "Cora in Rome", "", ""]


@pytest.mark.parametrize("vendor", ["Meyer", "Bolt", "müller", ""])
def test_a_changed_row_with_our_values_is_marked_in_the_file_and_costs_nothing(owners, vendor):
    owners.change_first_row(Vendor=vendor)
    for _ in range(2):
        assert owners.run() == []
        assert "The question has changed in row 2 of" in owners.result.stderr
        assert "2 of 3 rows are already answered" in owners.result.stderr
        assert "has answers for 2 of 3 rows" in owners.result.stderr
        assert owners.column(owners.status) == [MARK, "", ""]
        assert owners.column(owners.source)[0] == "out of date"
        assert owners.column("owner")[0] == "Müller in Ulm"
        assert "nodejs.org" not in str(owners.rows()[0])


def test_the_mark_stands_above_the_users_note_and_goes_when_the_change_is_undone(owners):
    owners.change_first_row(Vendor="Meyer", **{owners.status: "Call them"})
    owners.run()
    assert owners.column(owners.status)[0] == f"{MARK}\nCall them"
    owners.change_first_row(Vendor="Müller")
    assert owners.run() == []
    assert owners.column(owners.status)[0] == "Call them"
    assert "out of date" not in owners.rows()[0].values()
    assert "nodejs.org" in owners.column(owners.source)[0]


def test_a_marked_row_is_asked_again_once_the_input_has_the_same_correction(owners):
    owners.change_first_row(City="Neu-Ulm")
    assert owners.run() == []
    assert owners.run(text=VENDORS.replace("Ulm", "Neu-Ulm")) == ["Müller in Neu-Ulm"]
    assert owners.column("owner") == ["Müller in Neu-Ulm", "Bolt in Bern", "Cora in Rome"]
    assert owners.column(owners.status) == ["", "", ""]


def test_a_changed_row_keeps_the_users_values_unmarked(owners):
    owners.change_first_row(Vendor="Meyer", owner="The family")
    assert owners.run() == []
    assert owners.column("owner")[0] == "The family"
    assert owners.column(owners.status)[0] == ""


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_an_input_that_has_lost_and_gained_rows_stops_the_run(owners, options):
    owners.save(owners.rows()[::-1])
    before = owners.path.read_bytes()
    assert owners.run(*options, text=VENDORS.replace("Ulm", "Neu-Ulm")) == []
    assert owners.result.exit_code == 2
    assert f"row 4 (Müller Ulm) of {owners.path}, and has gained its row 2 (Müller Neu-Ulm)" in owners.result.stderr
    assert f"Make the change in {owners.path} too" in owners.result.stderr
    assert owners.path.read_bytes() == before
    owners.save(owners.rows()[:2])
    assert owners.run(text=VENDORS.replace("Ulm", "Neu-Ulm")) == ["Müller in Neu-Ulm"]


def test_a_row_that_the_input_has_only_lost_stays_and_does_not_stop_a_later_gain(owners):
    owners.save(owners.rows())
    shorter = VENDORS.replace("Bolt,Bern\n", "")
    assert owners.run(text=shorter) == []
    assert "The input no longer has row 3 of" in owners.result.stderr
    assert owners.run(text=shorter + "Dyna,Oslo\n") == ["Dyna in Oslo"]
    assert owners.column("owner") == ["Müller in Ulm", "Bolt in Bern", "Cora in Rome", "Dyna in Oslo"]


def test_a_contact_that_the_input_gains_between_two_at_its_company_is_the_one_added(empty):
    empty.run(text="Name,Vendor,City\nAnn,Acme,Ulm\nCid,Acme,Ulm\n")
    empty.save([*empty.rows(), {"Name": "Dan", "Vendor": "Acme", "City": "Ulm"}])
    empty.run(text="Name,Vendor,City\nAnn,Acme,Ulm\nBob,Acme,Ulm\nCid,Acme,Ulm\n")
    assert empty.column("Name") == ["Ann", "Cid", "Dan", "Bob"]
    assert "Warning" not in empty.result.stderr


def test_a_copy_of_a_row_keeps_the_answer_and_costs_nothing(owners):
    owners.save(owners.rows() + owners.rows()[:1])
    for _ in range(2):
        assert owners.run() == []
        assert owners.column("owner")[3] == "Müller in Ulm"
        assert "nodejs.org" in owners.column(owners.source)[3]
        assert owners.column(owners.status) == [""] * 4


def test_a_row_that_is_copied_without_its_key_and_renamed_is_marked(owners):
    rows = owners.rows()
    key_column = list(rows[0])[-1]
    owners.save([*rows, rows[0] | {"Vendor": "Zeta", key_column: ""}, rows[0] | {key_column: ""}])
    assert owners.run() == []
    assert owners.column(owners.status) == ["", "", "", MARK, ""]
    assert owners.column(owners.source)[3] == "out of date"
    assert "nodejs.org" in owners.column(owners.source)[4]


@pytest.mark.parametrize("path", [TABLE, BOOK], ids=str)
def test_a_value_that_is_pasted_into_another_row_does_not_bring_our_source(gemini, path):
    gemini.will(typed({"staff": 9}))
    options = [VENDORS, "-o", path, "--schema", "staff int", "--limit", 1, "{Vendor}"]
    batch(*options)
    table = SavedTable(path)
    first, second, third = table.rows()
    value, source = list(first)[2:4]
    table.save([first, second | {value: first[value], source: first[source]}, third])
    batch(*options)
    assert "edited" in table.column(source)[1]


def test_an_added_row_is_not_taken_for_totals_because_it_has_no_answer_yet(empty):
    text = "Vendor,City,Seats\nAcme,Ulm,5\nBolt,Bern,7\n"
    empty.run(text=text)
    empty.save([*empty.rows(), {"Vendor": "Cora", "City": "Rome", "Seats": 12}])
    assert empty.run(text=text) == ["Cora in Rome"]


def test_a_gained_row_goes_above_the_totals(empty):
    rows = "Vendor,City,Spend\nAcme,Ulm,1204\nBolt,Bern,669\n"
    empty.run(text=rows + "Total,All,1873\n")
    empty.save([*empty.rows(), {"Remark": "Checked"}])
    assert empty.run(text=rows + "Cora,Rome,11\nTotal,All,1884\n") == ["Cora in Rome"]
    assert "1 new row of the input is to be added" in empty.result.stderr
    assert "New rows go above the totals" in empty.result.stderr
    assert empty.run(text=rows + "Cora,Rome,11\nTotal,All,1884\n") == []
    assert empty.column("Vendor") == ["Acme", "Bolt", "Cora", "Total", ""]
    assert empty.column("owner") == ["Acme in Ulm", "Bolt in Bern", "Cora in Rome", "", ""]


def test_a_gained_row_joins_the_excel_table_above_a_footnote(gemini):
    def vendors(*rows):
        book = openpyxl.Workbook()
        for row in (["Vendor", "City"], *rows, [], ["Source: purchasing"]):
            book.active.append(row)
        book.active.add_table(Table(displayName="Vendors", ref=f"A1:B{len(rows) + 1}"))
        return saved(book)

    owners = Owners(BOOK, gemini)
    owners.run(text=vendors(["Acme", "Ulm"]))
    openpyxl.load_workbook(BOOK).save(BOOK)
    assert owners.run(text=vendors(["Acme", "Ulm"], ["Bolt", "Bern"])) == ["Bolt in Bern"]
    assert owners.column("Vendor") == ["Acme", "Bolt", "", "Source: purchasing"]
    assert openpyxl.load_workbook(BOOK).active.tables["Vendors"].ref == "A1:G3"


def test_sorting_only_some_columns_marks_the_rows_and_clearing_them_costs_nothing(owners):
    rows = owners.rows()
    places = [{"Vendor": row["Vendor"], "City": row["City"]} for row in reversed(rows)]
    owners.save([row | place for row, place in zip(rows, places, strict=True)])
    assert owners.run() == []
    assert owners.column(owners.source)[::2] == ["out of date", "out of date"]
    owners.save([row | {"owner": ""} if row[owners.status] else row for row in owners.rows()])
    assert owners.run() == []
    assert owners.column("owner") == ["Cora in Rome", "Bolt in Bern", "Müller in Ulm"]


@pytest.mark.parametrize("path", [TABLE, BOOK], ids=str)
def test_sorting_all_but_the_keys_marks_nothing_even_where_values_are_alike(gemini, path):
    def run():
        batch(VENDORS, "-o", path, "--schema", "listed bool", "{Vendor}")

    gemini.will(typed({"listed": True}))
    run()
    table = SavedTable(path)
    rows = table.rows()
    key_column = list(rows[0])[-1]
    table.save([row | {key_column: other[key_column]} for row, other in zip(rows[::-1], rows, strict=True)])
    run()
    assert table.rows() == rows[::-1]
    assert len(gemini.requests) == 6


def test_a_row_that_is_renamed_and_sorted_without_its_key_is_marked(owners):
    owners.change_first_row(Vendor="Meyer")
    rows = owners.rows()
    key_column = list(rows[0])[-1]
    owners.save([row | {key_column: other[key_column]} for row, other in zip(rows[::-1], rows, strict=True)])
    assert owners.run() == []
    assert owners.column(owners.status) == ["", "", MARK]


def test_a_changed_row_is_marked_even_if_the_key_column_was_deleted(owners):
    key_column = list(owners.rows()[0])[-1]
    owners.change_first_row(Vendor="Meyer")
    owners.save([{name: cell for name, cell in row.items() if name != key_column} for row in owners.rows()])
    for _ in range(2):
        assert owners.run() == []
        assert owners.column(owners.status) == [MARK, "", ""]


def test_our_columns_stay_ours_under_other_headers(owners):
    new_names = {"owner": "Owned by", owners.source: "See"}
    owners.change_first_row(City="Neu-Ulm", Remark="Moved")
    owners.save([{new_names.get(name, name): cell for name, cell in row.items()} for row in owners.rows()])
    header = list(owners.rows()[0])
    assert owners.run(text=VENDORS.replace("Ulm", "Neu-Ulm")) == ["Müller in Neu-Ulm"]
    assert owners.column("Owned by") == ["Müller in Neu-Ulm", "Bolt in Bern", "Cora in Rome"]
    assert list(owners.rows()[0]) == header


def test_a_table_without_a_column_that_the_question_uses_is_left_alone(owners):
    owners.save([{name.replace("City", "Town"): cell for name, cell in row.items()} for row in owners.rows()])
    before = owners.path.read_bytes()
    assert owners.run() == []
    assert "no longer has the column `City`" in owners.result.stderr
    assert owners.path.read_bytes() == before


def test_what_a_spreadsheet_does_to_a_csv_changes_no_question(gemini):
    owners = Owners(TABLE, gemini)
    data = workbook(["Vendor", "City"], [(7, "000"), (1200.5, '#,##0 "€"')], [(1.1, "0.00"), date(2026, 3, 4)])
    owners.run("--limit", 1, text=data)
    text = TABLE.read_text(encoding="utf-8-sig")
    TABLE.write_text(text.replace("\n007,", "\n7,").replace("1.10,2026-03-04", "1.1,04.03.2026"), encoding="utf-8")
    assert owners.run(text=data) == ["1.10 in 2026-03-04"]
    assert owners.column("error") == ["", ""]


def test_a_decomposed_letter_changes_neither_a_question_nor_a_value(owners):
    owners.change_first_row(Vendor="Mu\u0308ller", owner="Mu\u0308ller in Ulm")
    assert owners.run() == []
    assert "nodejs.org" in owners.column(owners.source)[0]


def test_a_formula_that_was_saved_without_its_value_has_not_changed(gemini):
    owners = Owners(BOOK, gemini)
    owners.run("--limit", 1)
    book = openpyxl.load_workbook(BOOK)
    book["Answers"]["A2"] = '="Müller"'
    Path(BOOK).write_bytes(saved(book))
    assert owners.run() == ["Bolt in Bern", "Cora in Rome"]
    assert owners.column("Notes") == ["", "", ""]
