"""Chooses the cells to write in each row of a table's main sheet, so that the user's edits stay."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from ask_google.batch.grid import WRAPPED_TEXT_WIDTH, Cell, Formatting, cell_at
from ask_google.batch.input.rows import Row
from ask_google.batch.output.json_records import Record, answer_stamp
from ask_google.batch.output.merge import is_same
from ask_google.batch.output.result_merge import OUT_OF_DATE_MARK, Records, ResultMerge, RowResult, out_of_date_mark
from ask_google.batch.output.row_keys import stamped_key
from ask_google.batch.output.row_plan import OutOfDateRow, PlannedRow, SavedRow


class RowUpdate(NamedTuple):
    """The cells that a writer must set in one row."""

    result: RowResult
    number: int  # in the table
    copied: dict[int, str]  # the input's cells by column index, if the row is new to the table
    cells: dict[int, Cell]  # our cells by column index


# A format's way to show a result, as the cell that it wants in each of its columns.
CellsOf = Callable[[RowResult], Mapping[str, Cell]]


class RowUpdater:
    """Works out what to write in a table's rows, once `ResultMerge.place_rows` has been called.

    It also records each text in the merge, so that a later run can tell our cells from the user's.
    """

    def __init__(self, merge: ResultMerge, cells_of: CellsOf) -> None:
        self._merge = merge
        self._columns = merge.columns
        self._cells_of = cells_of

    def updates(self, records: Records) -> Iterator[RowUpdate]:
        """Yield what to write in each row of the plan."""
        for planned, result in zip(self._merge.plan.rows, self._merge.results(records), strict=True):
            if planned.saved:
                yield self._update_of_saved_row(planned.saved, result)
            else:
                yield self._update_of_new_row(planned, result)
        for row in self._merge.plan.out_of_date:
            yield self._update_of_out_of_date_row(row)

    def _update_of_new_row(self, planned: PlannedRow, result: RowResult) -> RowUpdate:
        copied = {}
        if planned.input_cells and not self._merge.is_copy_of_input:
            copied = {place: cell_at(planned.input_cells, index) for index, place in self._merge.input_indexes.items()}
        cells = self._merge.changes_at(None, result.key, self._wanted_cells(result))
        return RowUpdate(result, self._merge.row_numbers[result.key], copied, cells)

    def _update_of_saved_row(self, saved: SavedRow, result: RowResult) -> RowUpdate:
        former_key = self._merge.key_at(saved.number)
        if former_key and former_key != result.key:
            self._merge.inherit(result.key, former_key)
        # The cells of the answer that the row has shown so far must count as ours, so that they can be replaced.
        if saved.answer and not result.has_answer:
            self._note_answer_written(result.row, result.key, saved.answer.record())
        elif result.edits:
            self._note_answer_written(result.row, result.key, result.record)

        wanted = self._wanted_cells(result)
        value_columns = set(self._columns.values.values())
        protected = {self._columns.values[field] for field in result.edits}
        if result.has_answer:
            # What the user has emptied stays empty, and a column that was deleted stays away.
            optional_columns = wanted.keys() - value_columns - {self._columns.key}
            protected.update(column for column in optional_columns if not self._merge.text(saved.number, column))
            protected.add(self._columns.date)
        overwritten = value_columns | {self._columns.date}
        if result.edits:
            overwritten |= self._columns_pasted_from_other_rows(saved, wanted.keys() - value_columns)
        has_key_column = self._merge.has_column(self._columns.key)
        if not has_key_column and not self._merge.has_text(saved, value_columns):
            # Batch table 1 does not record what we wrote, and the sources of values that were cleared must go.
            overwritten = wanted.keys() - {self._columns.status}

        cells = self._merge.changes_at(saved.number, result.key, wanted, protected, overwritten)
        return RowUpdate(result, self._merge.row_numbers[result.key], {}, self._with_mark(cells, saved, mark=""))

    def _columns_pasted_from_other_rows(self, saved: SavedRow, columns: Iterable[str]) -> set[str]:
        """Return the columns with a text that we wrote for another row, such as a source that backs nothing here."""
        pasted_columns = set()
        for column in columns:
            text = self._merge.text(saved.number, column)
            if not text or self._merge.has_written(saved.key, column, text):
                continue
            if self._merge.keys_that_had(column, text):
                pasted_columns.add(column)
        return pasted_columns

    def _update_of_out_of_date_row(self, row: OutOfDateRow) -> RowUpdate:
        saved = row.saved
        if saved.answer:
            self._note_answer_written(saved.row_from_cells, saved.key, saved.answer.record())
        wanted = {self._columns.key: Cell(stamped_key(saved.key, saved.stamp))}
        has_remark = self._merge.has_our_prose_with_remark(saved)
        fields = ["answer"] if has_remark else self._merge.fields_with_our_values(saved)
        source_columns = [self._columns.sources.get(field) for field in fields]
        for source_column in [*source_columns, self._columns.all_sources]:
            if source_column and self._merge.has_column(source_column):
                wanted[source_column] = Cell("out of date", formatting=Formatting.ALERT | Formatting.LEFT)
        cells = self._merge.changes_at(saved.number, saved.key, wanted)
        has_mark = OUT_OF_DATE_MARK.search(self._merge.status_with_mark(saved.number))
        # An earlier mark still names the question, if the journal has since dropped its answer.
        if row.answered_question is not None or not has_mark:
            cells = self._with_mark(cells, saved, out_of_date_mark(row.answered_question))
        empty_result = self._merge.unedited_result(saved.row_from_cells, saved.key, {})
        return RowUpdate(empty_result, self._merge.moved(saved.number), {}, cells)

    def _with_mark(self, cells: dict[int, Cell], saved: SavedRow, mark: str) -> dict[int, Cell]:
        """Return the changes with a mark put above the text of the status cell, or taken away if `mark` is empty."""
        column = self._columns.status
        note = self._merge.text(saved.number, column)
        status = Cell(f"{mark}\n{note}".strip(), wrap_at=WRAPPED_TEXT_WIDTH)
        if is_same(status, self._merge.status_with_mark(saved.number)):
            return cells
        if mark:
            status = status._replace(formatting=Formatting.ALERT)
        # A new status for the row replaces the mark anyway.
        return {self._merge.column_index(column): status} | cells

    def _wanted_cells(self, result: RowResult) -> dict[str, Cell]:
        key_cell = Cell(stamped_key(result.key, answer_stamp(result.record)))
        return {self._columns.key: key_cell, **self._cells_of(result)}

    def _note_answer_written(self, row: Row, key: str, record: Record) -> None:
        """Count the cells of an answer as ours, since Batch table 1 does not record what we wrote."""
        for column, cell in self._cells_of(self._merge.unedited_result(row, key, record)).items():
            self._merge.note_written(key, column, cell)
