"""Decides which question each row of a table asks.

Until the user saves a table, it is made from the input. From then on its own rows decide what is asked:

- A row without our values asks the question that its own cells make.
- A row with our values, whose cells now make another question, is out of date. It is marked, and not asked.
- A row that the input has gained is added, unless the table has it already. If that row is out of date, the user has
  made the same correction in both files, and it is asked again, unless a new answer would replace the user's remark.
- If the input has also lost a row that the table still has, a correction cannot be told from a new row, so we stop.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ask_google.batch.grid import Cells, Sheet, cell_at, filled_count, is_uncalculated
from ask_google.batch.input.footnotes import footnote_rows
from ask_google.batch.input.rows import IS_EMPTY, IS_FOOTNOTE, IS_TOTALS, Row
from ask_google.batch.input.totals import last_row_above_totals, totals_rows
from ask_google.batch.job import Job
from ask_google.batch.output.input_changes import InputRow, input_changes, input_rows
from ask_google.batch.output.journal import TableState
from ask_google.batch.output.json_records import JournalEntry, identity_of, question_in
from ask_google.batch.output.result_merge import ResultMerge
from ask_google.batch.output.row_keys import KeyIssuer
from ask_google.batch.output.row_plan import OutOfDateRow, PlannedRow, RowPlan, SavedRow
from ask_google.batch.output.saved_rows import read_saved_rows
from ask_google.batch.output.spellings import exact_text, is_copy_of, loose_contents
from ask_google.errors import InputError
from ask_google.safety.scrubbing import first_few, shorten

_LONGEST_ROW_NAME = 40
_MOST_NAMED_ROWS = 4


def plan_rows(job: Job, merge: ResultMerge, entries: Sequence[JournalEntry], state: TableState) -> RowPlan:
    """Return the rows of a table, each with its question. `entries` and `state` come from the table's journal."""
    if merge.is_new:
        return _plan_of_new_table(job)
    return _SavedTablePlanner(job, merge, entries, state).plan()


def _plan_of_new_table(job: Job) -> RowPlan:
    issuer = KeyIssuer()
    rows = []
    input_digests = {}
    for input_row in input_rows(job.batch):
        key = issuer.issue(input_row.identity)
        rows.append(PlannedRow(input_row.row, key, input_cells=input_row.cells))
        input_digests[key] = input_row.digest
    return RowPlan(rows, input_digests)


class _SavedTablePlanner:
    """Plans the rows of a table that the user has saved.

    A saved row is *settled* once it has its question and its key. Each step of `plan` settles some rows, and leaves
    the rest to the next.
    """

    def __init__(self, job: Job, merge: ResultMerge, entries: Sequence[JournalEntry], state: TableState) -> None:
        self._job = job
        self._merge = merge
        self._question_indexes = job.batch.row_maker.question_indexes
        self._question_column = merge.input_indexes[self._question_indexes[0]]
        sheet = _without_our_columns(merge)
        self._likely_totals = set(totals_rows(sheet, merge.header_row, self._question_column))
        self._likely_footnotes = footnote_rows(sheet, merge.header_row, self._question_column)

        rows_of_input = input_rows(job.batch)
        self._saved_rows = read_saved_rows(job, merge, rows_of_input, entries, state.written)
        saved_keys = {saved.key for saved in self._saved_rows if saved.key}
        # Batch table 1 does not say which rows the input had, so we take it to have had the table's.
        self._earlier_digests = state.input_digests or dict.fromkeys(saved_keys, "")
        self._changes = input_changes(rows_of_input, self._earlier_digests, saved_keys | state.written.keys())

        self._issuer = KeyIssuer(saved_keys | self._changes.remaining.keys())
        self._input_by_key = dict(self._changes.remaining)  # The gained rows join these once they have keys.
        self._settled: dict[int, PlannedRow] = {}  # by the number of the saved row
        # These saved rows stand for gained ones, but stay out of date until the user clears them.
        self._rows_held_for_remarks: set[int] = set()

    def plan(self) -> RowPlan:
        """Return the plan, or raise an InputError if the input has both lost and gained rows."""
        self._settle_unchanged_rows()
        absent_rows = self._settle_rows_found_in_input()
        missing_rows = [input_row for input_row in absent_rows if not input_row.row.is_footnote]
        out_of_date = self._settle_other_rows()

        left_input = self._rows_that_left_input()
        if missing_rows and left_input:
            raise self._ambiguous_change(left_input, missing_rows)

        rows = [self._unskipped_if_in_table(planned) for planned in self._settled.values()]
        for input_row in missing_rows:
            key = self._issuer.issue(input_row.identity)
            self._input_by_key[key] = input_row
            rows.append(PlannedRow(input_row.row, key, input_cells=input_row.cells))
        rows.sort(key=lambda planned: planned.row.number)

        present_keys = {planned.key for planned in rows} | {saved.key for saved in self._saved_rows}
        return RowPlan(
            rows,
            input_digests={key: input_row.digest for key, input_row in self._input_by_key.items()},
            out_of_date=out_of_date,
            insert_after=self._last_row_of_list(),
            has_totals=any(self._is_totals(saved) for saved in self._saved_rows),
            deleted=[input_row.row for key, input_row in self._input_by_key.items() if key not in present_keys],
            left_input=[saved.number for saved in left_input],
            not_copied=[saved.number for saved in self._saved_rows if self._misses_change_in_input(saved)],
            new_footnotes=[input_row.row.sheet_row for input_row in absent_rows if input_row.row.is_footnote],
        )

    def _settle_unchanged_rows(self) -> None:
        """Settle the rows whose cells still make the question of their key. Of a row and its copy, the first counts."""
        settled_keys = set()
        for saved in self._saved_rows:
            row = self._row_if_unchanged(saved)
            if row and saved.key not in settled_keys:
                settled_keys.add(saved.key)
                self._settled[saved.number] = PlannedRow(row, saved.key, saved)

    def _row_if_unchanged(self, saved: SavedRow) -> Row | None:
        """Return the row that a saved row's key was issued for, or None if its cells now make another question."""
        input_row = self._changes.remaining.get(saved.key)
        if input_row:
            # The input's spelling is asked, since a spreadsheet may have made 1.1 of its 1.10.
            return input_row.row if self._agrees(saved, input_row.cells, self._question_indexes) else None
        if saved.identity is None:
            return None
        row_id, question = json.loads(saved.identity)
        row = self._row_from_cells(saved)
        if any(is_uncalculated(saved.cells[index]) for index in self._question_indexes):
            if not question:
                return row
            # A formula that was saved without its value is taken to give what it gave before.
            return row._replace(id=row_id, question=question, skip_reason=None)
        if question in (row.question, row.question_without_links):
            return row._replace(id=row_id, question=question)
        return None

    def _settle_rows_found_in_input(self) -> list[InputRow]:
        """Pair the input's unsettled rows with saved rows that have the same cells.

        Return the rows that the input has gained and the table lacks.
        """
        saved_by_content = defaultdict(list)
        for saved in self._saved_rows:
            if not self._is_from_input(saved):
                for content in loose_contents(saved.cells, self._merge.identifying_indexes):
                    saved_by_content[content].append(saved)

        def rows_like(input_row: InputRow) -> list[SavedRow]:
            rows = []
            for content in loose_contents(input_row.cells, self._merge.identifying_indexes):
                rows += [saved for saved in saved_by_content[content] if not self._is_from_input(saved)]
            return rows

        settled_keys = {planned.key for planned in self._settled.values()}
        for key, input_row in self._changes.remaining.items():
            if key not in settled_keys:
                self._settle_remaining_row(key, input_row, rows_like(input_row))

        missing_rows: list[InputRow] = []
        former_identities = {input_row.identity for input_row in self._changes.remaining.values()}
        for input_row in self._changes.gained:
            is_repeat = input_row.identity in former_identities
            counterpart = self._row_for_gained(input_row, rows_like(input_row), is_repeat)
            if counterpart:
                self._settle_gained_row(input_row, counterpart)
            elif not input_row.row.is_totals:
                missing_rows.append(input_row)
        return missing_rows

    def _settle_remaining_row(self, key: str, input_row: InputRow, alike_rows: list[SavedRow]) -> None:
        """Give back its key to a row that has lost it, or that the user has typed again."""
        free_rows = [saved for saved in alike_rows if saved.number not in self._settled]
        free_rows = [saved for saved in free_rows if not self._merge.has_any_of_our_answer(saved)]
        if free_rows:
            saved = self._first_that_agrees(free_rows, input_row) or free_rows[0]
            self._settled[saved.number] = PlannedRow(input_row.row, key, saved)

    def _row_for_gained(self, input_row: InputRow, alike_rows: list[SavedRow], is_repeat: bool) -> SavedRow | None:
        """Return the saved row that already stands for a gained one, or None if it must be added.

        `is_repeat` says that the input already had another row with the same id and question.
        """
        candidates = []
        for saved in alike_rows:
            planned = self._settled.get(saved.number)
            # Where only the input was corrected from 1.1 to 1.10, the cells are alike but the questions are not.
            if planned is None or planned.row.question == input_row.row.question:
                candidates.append(saved)
        agreeing_row = self._first_that_agrees(candidates, input_row)
        if agreeing_row:
            return agreeing_row
        # A further contact at a company is a new row, whoever else from that company is in the table.
        if is_repeat or not candidates:
            return None
        return candidates[0]

    def _settle_gained_row(self, input_row: InputRow, saved: SavedRow) -> None:
        has_new_question = self._row_if_unchanged(saved) is None
        if has_new_question and self._merge.has_our_prose_with_remark(saved):
            self._rows_held_for_remarks.add(saved.number)
            return
        has_right_key = saved.number in self._settled and saved.identity == input_row.identity
        key = saved.key if has_right_key else self._issuer.issue(input_row.identity)
        self._input_by_key[key] = input_row
        self._settled[saved.number] = PlannedRow(input_row.row, key, saved)

    def _settle_other_rows(self) -> list[OutOfDateRow]:
        """Settle each remaining row with the question that its cells make. Return those that are out of date."""
        out_of_date = []
        for saved in self._saved_rows:
            if saved.number in self._settled:
                continue
            row = self._row_from_cells(saved)
            # A row that is unchanged, and still not settled, is a copy of another.
            original = self._row_if_unchanged(saved)
            if original:
                row = row._replace(question=original.question)
            if not original and self._merge.has_any_of_our_answer(saved):
                answered_question = question_in(saved.identity) if saved.identity else None
                out_of_date.append(OutOfDateRow(saved, answered_question))
            elif saved.key or self._has_question(saved):  # Any other row is a note or a blank line.
                self._settled[saved.number] = PlannedRow(row, self._issuer.issue(identity_of(row)), saved)
        return out_of_date

    def _row_from_cells(self, saved: SavedRow) -> Row:
        """Return the row that a saved row's cells make, with any reason to skip it."""
        row = saved.row_from_cells
        if self._looks_like_totals(saved):
            return row._replace(skip_reason=IS_TOTALS)
        if not row.question and not row.skip_reason:
            return row._replace(skip_reason=f"the question {IS_EMPTY}")
        if self._looks_like_footnote(saved) and not row.skip_reason:
            return row._replace(skip_reason=IS_FOOTNOTE)
        return row

    def _unskipped_if_in_table(self, planned: PlannedRow) -> PlannedRow:
        """Let a footnote of the input be asked if the user has made it part of the saved workbook's Excel table."""
        if not planned.row.is_footnote or planned.saved is None:
            return planned
        has_table = any(table.area.has_column(self._question_column) for table in self._merge.sheet.tables)
        if has_table and planned.saved.number not in self._likely_footnotes:
            return planned._replace(row=planned.row._replace(skip_reason=None))
        return planned

    def _has_question(self, saved: SavedRow) -> bool:
        return any(
            saved.cells[index].strip() or is_uncalculated(saved.cells[index]) for index in self._question_indexes
        )

    def _is_from_input(self, saved: SavedRow) -> bool:
        """Return whether a saved row has been found to stand for one of the input's rows."""
        if saved.number in self._rows_held_for_remarks:
            return True
        planned = self._settled.get(saved.number)
        return planned is not None and planned.key in self._input_by_key

    def _is_totals(self, saved: SavedRow) -> bool:
        planned = self._settled.get(saved.number)
        return planned.row.is_totals if planned else self._looks_like_totals(saved)

    def _looks_like_totals(self, saved: SavedRow) -> bool:
        # A row that we have answered stays a question, even if a sort makes its numbers add up.
        return saved.number in self._likely_totals and not saved.stamp

    def _looks_like_footnote(self, saved: SavedRow) -> bool:
        # A row that we have answered stays a question, wherever it stands.
        return saved.number in self._likely_footnotes and not saved.stamp

    def _agrees(self, saved: SavedRow, input_cells: Cells, indexes: Iterable[int]) -> bool:
        """Return whether a saved row has the input's text in these columns."""
        for index in indexes:
            input_cell = cell_at(input_cells, index)
            if is_copy_of(saved.cells[index], input_cell):
                continue
            # An API key in the input was left out of the table.
            if saved.cells[index] != self._job.scrubber.without_keys(exact_text(input_cell)):
                return False
        return True

    def _first_that_agrees(self, saved_rows: list[SavedRow], input_row: InputRow) -> SavedRow | None:
        """Return the first row that has the input's text in each cell that it fills."""
        for saved in saved_rows:
            filled_indexes = [index for index, cell in enumerate(saved.cells) if cell.strip()]
            if self._agrees(saved, input_row.cells, filled_indexes):
                return saved
        return None

    def _last_row_of_list(self) -> int | None:
        """Return the row that new ones must follow, or None if they can go at the end of the sheet."""
        merge = self._merge
        numbers = [merge.header_row, *(saved.number for saved in self._saved_rows)]
        totals = [saved.number for saved in self._saved_rows if self._is_totals(saved)]
        if totals:
            return last_row_above_totals(numbers, totals)
        # Below a footnote, a row would be outside the Excel table, and so outside its filter and its sums.
        for table in merge.sheet.tables:
            is_ours = table.area.top == merge.header_row and table.area.has_column(self._question_column)
            if is_ours and table.area.bottom < max(numbers):
                return max(number for number in numbers if number <= table.area.bottom)
        return None

    def _rows_that_left_input(self) -> list[SavedRow]:
        """Return the saved rows that the input had at the last run, and no longer has."""
        rows = []
        for saved in self._saved_rows:
            was_lost = saved.key in self._changes.lost_keys and not self._is_from_input(saved)
            is_in_list = not self._is_totals(saved) and not self._looks_like_footnote(saved)
            if was_lost and filled_count(saved.cells) and is_in_list:
                rows.append(saved)
        return rows

    def _misses_change_in_input(self, saved: SavedRow) -> bool:
        """Return whether the input's row has changed since the last run, in a cell that its question does not use."""
        input_row = self._changes.remaining.get(saved.key)
        if input_row is None or input_row.row.is_totals or input_row.digest in self._earlier_digests[saved.key]:
            return False
        other_indexes = self._merge.input_indexes.keys() - set(self._question_indexes)
        return not self._agrees(saved, input_row.cells, other_indexes)

    def _ambiguous_change(self, lost_rows: list[SavedRow], gained_rows: list[InputRow]) -> InputError:
        lost = _row_names(saved.row_from_cells for saved in lost_rows)
        gained = _row_names(input_row.row for input_row in gained_rows)
        return InputError(
            f"The input no longer has {lost} of {self._merge.name}, and has gained its {gained}. "
            "A correction cannot be told from a new row, so nothing was asked.",
            f"Make the change in {self._merge.name} too: correct the row there, or delete it. "
            "To keep both rows, add the new one there yourself.",
        )


def _without_our_columns(merge: ResultMerge) -> Sheet:
    """Return the saved sheet with only the input's columns filled, since ours say nothing about a row's kind."""
    input_columns = set(merge.input_indexes.values())
    rows = {merge.header_row: merge.header}
    for number, cells in merge.rows.items():
        rows[number] = [cell if index in input_columns else "" for index, cell in enumerate(cells)]
    return merge.sheet._replace(rows=rows)


def _row_names(rows: Iterable[Row]) -> str:
    """Return a list such as `row 2 (Acme Ulm), row 5 (Bolt Bern)`."""
    names = []
    for row in rows:
        words = shorten(row.subject or row.question, _LONGEST_ROW_NAME)
        names.append(f"row {row.sheet_row} ({words})")
    return first_few(names, _MOST_NAMED_ROWS)
