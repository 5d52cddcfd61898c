"""Matches the results with a table's main sheet, in any format: places the rows, and finds the user's edits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ask_google.batch.grid import (
    Insertion,
    Sheet,
    Value,
    Worksheet,
    cell_at,
    folded,
)
from ask_google.batch.input.rows import Row
from ask_google.batch.job import Job
from ask_google.batch.output.json_records import Record, answer_stamp
from ask_google.batch.output.merge import Merge, Written
from ask_google.batch.output.row_plan import RowPlan, SavedRow
from ask_google.batch.output.table_columns import Columns, header_row
from ask_google.batch.output.table_values import field_value, shows_prose_with_remark, shows_value
from ask_google.errors import InputError
from ask_google.safety.scrubbing import shorten

NOT_ASKED = "Not asked yet."
REMAKE_HINT = "Undo that, or move the file away to have it made again from the saved answers, without your edits."
_LONGEST_MARKED_QUESTION = 500
# Matches the line that `out_of_date_mark` writes.
OUT_OF_DATE_MARK = re.compile(r"Out of date: these values answer .*?\. Clear them to ask again\.")

# The result of each row in `RowPlan.rows`, or None where it has none.
Records = Iterable[Record | None]


class RowResult(NamedTuple):
    """A row with its result, and with what the user has put in its place."""

    row: Row
    key: str
    record: Record  # empty if the row has not been asked
    values: dict[str, Value]  # by field
    edits: dict[str, str]  # by field, the text that the user has put in its place
    has_answer: bool  # whether the table has held this answer, so that an empty cell was emptied by the user

    @property
    def is_filled_in_by_hand(self) -> bool:
        """Whether the user has replaced every value."""
        return len(self.edits) == len(self.values)


class ResultMerge(Merge):
    """The merge of a table's main sheet. Call `place_rows` before `results`."""

    def __init__(
        self,
        job: Job,
        columns: Columns,
        name: str,
        saved_sheet: Sheet | None,
        written: Written,
        origin: Worksheet | None = None,
    ) -> None:
        """Continue the `saved_sheet`, or begin a table if that is None.

        `origin` is the input's worksheet, if the table is a copy of its workbook. `name` is the file's, for messages.
        """
        self._job = job
        self.columns = columns
        # A new workbook that starts as a copy of the input already has the input's rows.
        self.is_copy_of_input = saved_sheet is None and origin is not None
        self.name = name
        if saved_sheet is None:
            top = origin.header_row if origin else 1
            self.sheet = Sheet({top: job.batch.table.columns}, origin.sheet.merged if origin else ())
        else:
            top = self._saved_header_row(saved_sheet)
            self.sheet = saved_sheet
        super().__init__(self.sheet, top, columns.key, written, is_new=saved_sheet is None)

        self.input_indexes = self._find_input_columns()  # where each of the input's columns is in the table
        row_maker = job.batch.row_maker
        id_indexes = [index for index in row_maker.id_indexes if index in self.input_indexes]
        self.identifying_indexes = row_maker.question_indexes + id_indexes  # the input's columns that name a row
        if self.is_new:
            for column in columns.order:
                self.column_index(column)
        else:
            self._find_renamed_columns()

        self.plan = RowPlan([], {})
        self.insertion: Insertion | None = None

    def _saved_header_row(self, sheet: Sheet) -> int:
        number = header_row(sheet, self.columns.order)
        if number is None:
            raise InputError(f"{self.name} no longer has the header of its answers, so it was left alone.", REMAKE_HINT)
        return number

    def _find_input_columns(self) -> dict[int, int]:
        """Return the index in the table of each input column that it still has, by its index in the input."""
        places_by_name = defaultdict(list)
        for place in range(self.width):
            places_by_name[folded(cell_at(self.header, place))].append(place)
        input_indexes = {}
        for index, name in enumerate(self._job.batch.table.columns):
            places = places_by_name[folded(name)]
            if places:
                input_indexes[index] = places.pop(0)
            elif index in self._job.batch.row_maker.question_indexes:
                raise InputError(
                    f"{self.name} no longer has the column `{name.strip()}`, which the question uses.",
                    REMAKE_HINT,
                )
        return input_indexes

    def _find_renamed_columns(self) -> None:
        """Recognize each of our columns that the user has given another header, by the texts that we wrote in it."""
        our_places = {self.indexes[folded(column)] for column in self.columns.order if self.has_column(column)}
        other_places = set(range(len(self.header))) - our_places - set(self.input_indexes.values())
        for column in self.columns.order:
            if self.has_column(column):
                continue
            for place in sorted(other_places):
                if self._is_mostly_ours(place, column):
                    self.indexes[folded(column)] = place
                    other_places.remove(place)
                    break

    def _is_mostly_ours(self, place: int, column: str) -> bool:
        """Return whether most texts in the column at `place` are ones that we wrote in their rows under `column`."""
        texts = {key: self.text_at(number, place) for key, number in self.row_numbers.items()}
        filled_keys = [key for key, text in texts.items() if text]
        our_keys = [key for key in filled_keys if self.has_written(key, column, texts[key])]
        return len(our_keys) > len(filled_keys) / 2

    def place_rows(self, plan: RowPlan) -> None:
        """Give each row of the plan its place in the table."""
        self.plan = plan
        new_rows = [planned for planned in plan.rows if planned.saved is None]
        self.row_numbers = {}
        if self.is_copy_of_input:
            self.row_numbers = {planned.key: planned.row.sheet_row for planned in new_rows}
        elif new_rows and plan.insert_after is not None:
            self.insertion = Insertion(plan.insert_after, len(new_rows))
            self.last_row += len(new_rows)
            for number, planned in enumerate(new_rows, plan.insert_after + 1):
                self.row_numbers[planned.key] = number
        else:
            for planned in new_rows:
                self.add_row(planned.key)
        for planned in plan.rows:
            if planned.saved:
                self.row_numbers[planned.key] = self.moved(planned.saved.number)

    def moved(self, number: int) -> int:
        """Return the number that a row of the file as it was read has in the file that we write."""
        return self.insertion.moved(number) if self.insertion else number

    @property
    def row_keys(self) -> set[str]:
        """The keys of the planned rows, and those that they had before, whose evidence is ours to bring up to date."""
        keys = {planned.key for planned in self.plan.rows}
        former_keys = {planned.saved.key for planned in self.plan.rows if planned.saved}
        # An out-of-date row keeps its evidence, which names the question that was answered.
        former_keys -= {row.saved.key for row in self.plan.out_of_date}
        return keys | former_keys

    def text(self, number: int, column: str) -> str:
        """Return what a cell held when the sheet was read. Our out-of-date mark does not count."""
        text = super().text(number, column)
        if column == self.columns.status:
            return OUT_OF_DATE_MARK.sub("", text).strip()
        return text

    def status_with_mark(self, number: int) -> str:
        """Return all that a row's status cell held when the sheet was read, with any out-of-date mark."""
        return super().text(number, self.columns.status)

    def fields_with_our_values(self, saved: SavedRow) -> list[str]:
        """Return the fields in which a saved row still has a value of the answer that we wrote there."""
        if not saved.stamp:
            return []
        record = saved.answer.record() if saved.answer else None
        fields = []
        for field, column in self.columns.values.items():
            text = self.text(saved.number, column)
            if record:
                is_ours = shows_value(self._job, field, record, text)
            else:
                is_ours = self.has_written(saved.key, column, text)
            if text and is_ours:
                fields.append(field)
        return fields

    def has_our_prose_with_remark(self, saved: SavedRow) -> bool:
        """Return whether the user has added to our written answer. Such a cell can be out of date, but is theirs."""
        if self._job.schema is not None or saved.answer is None:
            return False
        text = self.text(saved.number, self.columns.values["answer"])
        return shows_prose_with_remark(self._job, saved.answer.record(), text)

    def has_any_of_our_answer(self, saved: SavedRow) -> bool:
        """Return whether a saved row shows something that would be wrong beside another question."""
        return bool(self.fields_with_our_values(saved)) or self.has_our_prose_with_remark(saved)

    def has_values_of(self, number: int, record: Record) -> bool:
        """Return whether a row has some values, and they are exactly those of this answer."""
        texts = {field: self.text(number, column) for field, column in self.columns.values.items()}
        if not any(texts.values()):
            return False
        return all(shows_value(self._job, field, record, text) for field, text in texts.items())

    def keys_copied_from(self, number: int) -> list[str]:
        """Return the keys of the rows in which we wrote this row's first source, or its prose if it has no fields."""
        # A user may well type a value that we have found too, but not our source or a whole answer.
        columns = self.columns.values if self._job.schema is None else self.columns.sources
        for column in columns.values():
            text = self.text(number, column)
            if text:
                return self.keys_that_had(column, text)
        return []

    def results(self, records: Records) -> Iterator[RowResult]:
        """Yield the result of each planned row, with the user's edits."""
        for planned, record in zip(self.plan.rows, records, strict=True):
            result = self.unedited_result(planned.row, planned.key, record or {})
            if planned.saved:
                result = result._replace(has_answer=self._has_held(planned.saved, result.record))
                result = result._replace(edits=self._edits(planned.saved, result))
            yield result

    def is_cleared(self, saved: SavedRow, result: RowResult) -> bool:
        """Return whether the user has emptied a row's answer, to have it asked again."""
        value_columns = self.columns.values.values()
        if not result.has_answer or not all(self.has_column(column) for column in value_columns):
            return False
        if result.edits:
            return not self.has_text(saved, value_columns)
        # If nothing was found, the values were empty from the start, so the other cells must be emptied too.
        return not self.has_text(saved, set(self.columns.order) - {self.key_column})

    def unedited_result(self, row: Row, key: str, record: Record) -> RowResult:
        """Return a row's result as it would stand in a new table."""
        values = {field: field_value(self._job, field, record) for field in self.columns.values}
        return RowResult(row, key, record, values, edits={}, has_answer=False)

    def _has_held(self, saved: SavedRow, record: Record) -> bool:
        """Return whether we wrote this answer in the row. A spreadsheet left open can save it as it was before."""
        stamp = answer_stamp(record)
        if not stamp:
            return False
        if saved.key:
            return saved.stamp == stamp
        # A row without a key has no stamp either, but its status is empty only if it was answered.
        return self.has_column(self.columns.status) and not self.text(saved.number, self.columns.status)

    def _edits(self, saved: SavedRow, result: RowResult) -> dict[str, str]:
        """Return the user's text for each field that they have changed. It is empty where they emptied a value."""
        # The values of an earlier answer are about to be replaced, and are not edits.
        former_fields = [] if result.has_answer else self.fields_with_our_values(saved)
        edits = {}
        for field, column in self.columns.values.items():
            text = self.text(saved.number, column)
            could_be_emptied = result.has_answer and self.has_column(column)
            was_never_filled = not text and not could_be_emptied
            if field in former_fields or was_never_filled:
                continue
            if not shows_value(self._job, field, result.record, text):
                edits[field] = text
        return edits

    def has_text(self, saved: SavedRow, columns: Iterable[str]) -> bool:
        """Return whether a saved row has text in any of these columns."""
        return any(self.text(saved.number, column) for column in columns)


def out_of_date_mark(question: str | None) -> str:
    """Return the note for an out-of-date row. `question` is the one that its values answer, or None if unknown."""
    answered = "another question"
    if question is not None:
        one_line = " ".join(question.split())
        answered = f"“{shorten(one_line, _LONGEST_MARKED_QUESTION)}”"
    return f"Out of date: these values answer {answered}. Clear them to ask again."
