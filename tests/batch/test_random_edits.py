"""Over random edits and reruns, no value of ours stands unmarked beside another question, and no edit is lost."""

import random
from collections import Counter
from itertools import count

import pytest

from tests.batch.batching import BOOK, TABLE, SavedTable, batch, searched
from tests.conftest import sent_text
from tests.fakes.gemini import extracted, grounded

FIELDS = ("owner", "boss")
# There are few vendors, so that rows often share one, or take the name that another row had.
VENDORS = ("Acme", "Bolt", "Cora", "Dyna", "Echo", "Fern", "Gala")
OURS = "of "  # how each of our values begins, as in "of Acme 7"
MARK = "Out of date: these values answer"


class Analyst:
    """Works on a list of contacts and on its table, and checks what each run does to them."""

    def __init__(self, path, gemini, seed):
        self.table = SavedTable(path)
        self.gemini = gemini
        self.random = random.Random(seed)
        self.serials = count(1)
        self.input = [self.new_row() for _ in range(4)]
        self.rows = []
        self.searched_vendor = None
        gemini.will(self.reply)

    def reply(self, request):
        if "tools" in request.json:
            self.searched_vendor = sent_text(request).split()[-1]
            return grounded(f"Answer {next(self.serials)}.")
        return extracted({field: f"{OURS}{self.searched_vendor} {next(self.serials)}" for field in FIELDS})

    def new_row(self):
        # A plain number could add up by chance, and make a totals row.
        return {"Contact": f"Person number {next(self.serials)}", "Vendor": self.random.choice(VENDORS)}

    def any_row(self):
        return self.random.choice(self.rows)

    def rename(self):
        self.any_row()["Vendor"] = self.random.choice(VENDORS)

    def clear(self):
        self.any_row().update(dict.fromkeys(FIELDS, ""))

    def rename_and_clear(self):
        self.any_row().update(dict.fromkeys(FIELDS, ""), Vendor=self.random.choice(VENDORS))

    def type_value(self):
        self.any_row()[self.random.choice(FIELDS)] = f"mine {next(self.serials)}"

    def type_note(self):
        self.any_row()[self.table.status] = f"mine {next(self.serials)}"

    def add(self):
        self.rows.insert(self.random.randrange(len(self.rows)), self.new_row())

    def copy(self):
        self.rows.append(self.any_row() | self.new_row())

    def delete(self):
        if len(self.rows) > 2:
            self.rows.remove(self.any_row())

    def sort(self):
        self.random.shuffle(self.rows)

    def sort_one_column(self):
        for row, vendor in zip(self.rows, sorted(row["Vendor"] for row in self.rows), strict=True):
            row["Vendor"] = vendor

    def add_to_input(self):
        self.input.insert(self.random.randrange(len(self.input)), self.new_row())

    def remove_from_input(self):
        if len(self.input) > 2:
            self.input.remove(self.random.choice(self.input))

    def correct_input(self):
        self.random.choice(self.input)["Vendor"] = self.random.choice(VENDORS)

    def correct_both(self):
        input_row = self.random.choice(self.input)
        input_row["Vendor"] = self.random.choice(VENDORS)
        for row in self.rows:
            if row["Contact"] == input_row["Contact"]:
                row["Vendor"] = input_row["Vendor"]

    def edit(self):
        table_edits = [self.rename, self.clear, self.rename_and_clear, self.type_value, self.type_note, self.add]
        table_edits += [self.copy, self.delete, self.sort, self.sort_one_column]
        input_edits = [self.add_to_input, self.remove_from_input, self.correct_input, self.correct_both]
        for edit in self.random.choices(table_edits + input_edits, k=self.random.randint(1, 4)):
            edit()
        self.table.save(self.rows)

    def run(self, *options):
        self.gemini.requests.clear()
        text = "Contact,Vendor\n" + "".join(f"{row['Contact']},{row['Vendor']}\n" for row in self.input)
        schema = ", ".join(FIELDS)
        return batch(text, "-o", self.table.path, "--schema", schema, "-j", 1, *options, "Who owns {Vendor}")

    def run_and_check(self, limit):
        """Return whether the run went ahead."""
        saved_file = self.table.path.read_bytes()
        result = self.run("--limit", limit)
        if result.exit_code:
            assert "A correction cannot be told from a new row" in result.stderr
            assert self.gemini.requests == []
            assert self.table.path.read_bytes() == saved_file
            return False
        rows_before = self.rows
        self.rows = self.table.rows()
        for before, after in zip(rows_before, self.rows, strict=False):
            self.check_no_edit_is_lost(before, after)
        assert len(self.rows) >= len(rows_before)
        for row in self.rows:
            self.check_values_are_right_or_marked(row)
        self.check_spending(rows_before)
        return True

    def check_no_edit_is_lost(self, before, after):
        assert after["Contact"] == before["Contact"]
        assert after["Vendor"] == before["Vendor"]
        for column in (*FIELDS, self.table.status):
            if "mine" in before.get(column, ""):
                assert after[column].splitlines()[-1] == before[column].splitlines()[-1]

    def check_values_are_right_or_marked(self, row):
        answered_vendors = {row[field].split()[1] for field in FIELDS if row[field].startswith(OURS)}
        other_vendors = answered_vendors - {row["Vendor"]}
        assert (MARK in row[self.table.status]) == bool(other_vendors), row
        for vendor in other_vendors:
            assert f"Who owns {vendor}" in row[self.table.status]

    def check_spending(self, rows_before):
        """No question was asked twice or for no row, and no row lost a value that still answered its question."""
        searches = Counter(question.split()[-1] for question in searched(self.gemini))
        assert set(searches.values()) <= {1}
        assert set(searches) <= {row["Vendor"] for row in self.rows}
        for before, after in zip(rows_before, self.rows, strict=False):
            if MARK in before.get(self.table.status, ""):
                continue  # Its answer may have gone with that of a cleared row which asked the same.
            for field in FIELDS:
                if before.get(field, "").startswith(f"{OURS}{before['Vendor']}"):
                    assert after[field] == before[field]

    def work(self, rounds):
        self.run("--limit", 2)
        self.rows = self.table.rows()
        for _ in range(rounds):
            former_vendors = {row["Vendor"] for row in self.input}
            self.edit()
            if not self.run_and_check(self.random.choice([0, 1, 99])):
                self.add_missing_rows_by_hand()
                assert self.run_and_check(limit=0)
            self.check_gained_rows_are_there(former_vendors)
        assert self.run_and_check(limit=99)
        assert all(row["owner"] or row["boss"] for row in self.rows)

        finished_file = self.table.path.read_bytes()
        self.run()
        assert self.gemini.requests == []
        assert self.table.path.read_bytes() == finished_file

    def add_missing_rows_by_hand(self):
        """Follow the hint, and keep both the rows that the input has lost and those that it has gained."""
        self.rows += [dict(row) for row in self.input]
        self.table.save(self.rows)

    def check_gained_rows_are_there(self, former_vendors):
        gained_vendors = {row["Vendor"] for row in self.input} - former_vendors
        assert gained_vendors <= {row["Vendor"] for row in self.rows}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("path", [TABLE, BOOK], ids=str)
def test_random_edits(gemini, path, seed):
    Analyst(path, gemini, seed).work(rounds=8)
