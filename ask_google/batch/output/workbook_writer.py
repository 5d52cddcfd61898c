"""A copy of the input's workbook, or a new one, with the results beside the rows and a sheet of evidence."""

from pathlib import Path
from typing import IO, NamedTuple

from ask_google.batch.grid import (
    MAX_SHEET_COLUMNS,
    MAX_SHEET_ROWS,
    SPLIT_HINT,
    WRAPPED_TEXT_WIDTH,
    Area,
    Cell,
    Formatting,
    Insertion,
    Sheet,
    cell_at,
    folded,
)
from ask_google.batch.input.rows import Row
from ask_google.batch.job import Job
from ask_google.batch.output.evidence_sheet import HEADER_ROW, EvidenceSheet, growth_of
from ask_google.batch.output.merge import Written
from ask_google.batch.output.result_merge import REMAKE_HINT, Records, ResultMerge
from ask_google.batch.output.row_updates import RowUpdater
from ask_google.batch.output.table_columns import fields_of, free_name, header_row
from ask_google.batch.output.workbook_cells import WorkbookCells
from ask_google.batch.xlsx.editing import SheetEditor
from ask_google.batch.xlsx.inserting import InsertionError, insert_rows
from ask_google.batch.xlsx.obstacles import Obstacle, layout_notices, obstacle_to_joining, table_that_stops_filter
from ask_google.batch.xlsx.package import PACKAGE_ROOT, Package, reporting_damage
from ask_google.batch.xlsx.reading import SheetReader
from ask_google.batch.xlsx.styles import Styles
from ask_google.errors import InputError
from ask_google.safety.masking import mask_secrets

_NEW_SHEET = "Answers"
_EVIDENCE_SHEET = "Evidence"
_ROWS_THAT_DECIDE_WIDTH = 200
_CELL_PADDING = 2  # in characters
_FILTER_BUTTON_WIDTH = 2


class _SavedSheet(NamedTuple):
    part: str
    sheet: Sheet


class WorkbookWriter:
    """Writes a batch's table as a workbook.

    With `is_saved_by_user`, it continues the file at `path`. Otherwise it starts from the input.
    """

    def __init__(self, job: Job, path: Path, is_saved_by_user: bool, written: Written) -> None:
        self._job = job
        self._path = path
        self._written_earlier = written
        self._allows_macros = path.suffix.lower() == ".xlsm"
        self._cells = WorkbookCells(job)
        self.written: Written = {}
        self.notices: list[str] = []
        if len(job.batch.rows) * len(fields_of(job)) + HEADER_ROW > MAX_SHEET_ROWS:
            raise InputError(f"{path} would need more rows of evidence than a sheet holds.", SPLIT_HINT)
        origin = job.batch.table.worksheet
        saved_sheet = None
        with reporting_damage(str(path)):
            self._package = self._open_package(is_saved_by_user)
            # This is the part that holds the rows. It is None if their sheet is still to be made.
            self._part = self._package.sheets().get(origin.name if origin else _NEW_SHEET)
            if is_saved_by_user:
                self._part, saved_sheet = self._saved_main_sheet()
        self.merge = ResultMerge(job, self._cells.columns, str(path), saved_sheet, written, origin)
        if self.merge.width > MAX_SHEET_COLUMNS:
            raise InputError(f"{path} would need more columns than a sheet holds.", "Clear the cells at the far right.")
        if saved_sheet:
            self._check_layout(saved_sheet, will_join_table=False)
        elif origin:
            obstacle = obstacle_to_joining(origin.sheet, origin.header_row, self._question_column)
            if obstacle and not self._was_begun_outside_table():
                raise _cannot_join(obstacle)
            self._check_layout(origin.sheet, will_join_table=obstacle is None)

    @property
    def _question_column(self) -> int:
        """The index in the sheet of a column that the question uses."""
        input_index = self._job.batch.row_maker.question_indexes[0]
        return self.merge.input_indexes[input_index]

    def _was_begun_outside_table(self) -> bool:
        """Return whether the output has its answers outside the table already, as releases up to 0.3.0 put them."""
        if not self._written_earlier or not self._path.is_file():
            return False
        with reporting_damage(str(self._path)):
            package = Package(self._path.read_bytes(), str(self._path))
            for part in package.sheets().values():
                for table in package.related_trees(part, "table"):
                    if self._cells.columns.key in table.xpath("*/*/@name"):
                        return False
        return True

    def _check_layout(self, sheet: Sheet, *, will_join_table: bool) -> None:
        merge = self.merge
        our_names = {folded(name) for name in self._cells.columns.order if name != merge.key_column}
        our_columns = [index + 1 for name, index in merge.indexes.items() if name in our_names]
        if our_columns:
            answers = Area(min(our_columns), merge.header_row, max(our_columns), max(sheet.rows))
            # A batch that an earlier release began goes on, with a notice.
            is_first_run = not self._written_earlier or not self._path.is_file()
            neighbour = table_that_stops_filter(sheet, self._question_column, answers)
            if neighbour and is_first_run:
                raise InputError(
                    f"The sheet's filter cannot reach the answers, because the table `{neighbour.name}` stands in "
                    "between. Sorting with it would part the rows from their answers.",
                    "Move that table to another sheet, or remove the filter. Or end --output in .csv.",
                )
            self.notices += layout_notices(sheet, self._question_column, answers, will_join_table=will_join_table)

    def _open_package(self, is_saved_by_user: bool) -> Package:
        if is_saved_by_user:
            return Package(self._path.read_bytes(), str(self._path))
        if origin := self._job.batch.table.worksheet:
            return Package(origin.workbook, str(self._path))
        return Package.blank()

    def _saved_main_sheet(self) -> _SavedSheet:
        if sheet_with_keys := self._sheet_with_column(self._cells.columns.key, likeliest_part=self._part):
            return sheet_with_keys
        if self._part is None:
            raise InputError(f"{self._path} no longer has the sheet of its answers, so it was left alone.", REMAKE_HINT)
        return _SavedSheet(self._part, SheetReader(self._package).read(self._part))

    def _sheet_with_column(self, column: str, likeliest_part: str | None) -> _SavedSheet | None:
        """Find one of our sheets by its key column, since the user may have renamed it."""
        parts = list(self._package.sheets().values())
        if likeliest_part:
            parts.remove(likeliest_part)
            parts.insert(0, likeliest_part)
        reader = SheetReader(self._package)
        for part in parts:
            sheet = reader.read(part)
            if header_row(sheet, [column]):
                return _SavedSheet(part, sheet)
        return None

    def write(self, file: IO[bytes], records: Records) -> bool:
        """Write the workbook with these results, and return whether any cell has changed."""
        merge = self.merge
        has_changed = merge.is_new
        with reporting_damage(str(self._path)):
            if merge.insertion and self._part:
                self._insert_rows(self._part, merge.insertion)
            styles = Styles(self._package)
            if self._part:
                editor = SheetEditor.open(self._package, styles, self._part)
                last_input_column = max(merge.input_indexes.values(), default=None)
            else:
                editor = self._new_main_sheet(styles)
                last_input_column = None
            evidence = self._evidence_sheet(styles)
            for update in RowUpdater(merge, self._cells.result_cells).updates(records):
                input_cells = {index: self._cells.input_cell(text) for index, text in update.copied.items()}
                if input_cells or update.cells:
                    editor.set_cells(update.number, input_cells | update.cells, styled_like=last_input_column)
                    has_changed = True
                evidence.add(update.result, update.number, self._subject(update.result.row))
            evidence.finish(merge.row_keys)
            growth = growth_of(merge, self._question_column)
            editor.add_columns(growth, self._cells.widths, merge.key_column, styled_like=last_input_column)
            editor.finish()
            self._save(file)
        self.written = merge.written | evidence.merge.written
        return has_changed or evidence.has_changed

    def _insert_rows(self, part: str, insertion: Insertion) -> None:
        try:
            self._package = insert_rows(self._package, part, insertion, self.merge.header_row, self._question_column)
        except InsertionError as error:
            raise InputError(
                f"The input's new rows cannot be inserted in {self._path}, because {error}.",
                f"Insert them yourself below row {insertion.after} of {self._path}, save it, and run this again.",
            ) from None

    def _new_main_sheet(self, styles: Styles) -> SheetEditor:
        """Add a sheet with the input's header, for an input that was not a workbook."""
        table = self._job.batch.table
        editor = SheetEditor.add(self._package, styles, _NEW_SHEET, header_row=1)
        sample_rows = table.rows[:_ROWS_THAT_DECIDE_WIDTH]
        headers = {}
        for index, name in enumerate(table.columns):
            headers[index] = Cell(self._job.scrubber.without_keys(name), formatting=Formatting.HEADER)
            longest_cell = max(len(cell_at(cells, index)) for cells in sample_rows)
            width = max(longest_cell, len(name) + _FILTER_BUTTON_WIDTH) + _CELL_PADDING
            editor.set_column_width(index, min(width, WRAPPED_TEXT_WIDTH))
        editor.set_cells(1, headers)
        return editor

    def _evidence_sheet(self, styles: Styles) -> EvidenceSheet:
        """Open the sheet of evidence that the user has saved, or add one."""
        package = self._package
        key_column = self._cells.columns.key.replace("Row", _EVIDENCE_SHEET)
        is_prose = self._job.schema is None
        saved = None
        if not self.merge.is_new:
            saved = self._sheet_with_column(key_column, likeliest_part=package.sheets().get(_EVIDENCE_SHEET))
        if saved:
            editor = SheetEditor.open(package, styles, saved.part)
            return EvidenceSheet(editor, saved.sheet, key_column, self._written_earlier, is_prose=is_prose)
        taken_names = {folded(name) for name in package.tab_names()}
        editor = SheetEditor.add(package, styles, free_name(_EVIDENCE_SHEET, taken_names, " "), HEADER_ROW)
        return EvidenceSheet(editor, None, key_column, self._written_earlier, is_prose=is_prose)

    def _subject(self, row: Row) -> str:
        """Return the words that say what a row is about. They go to Google in a search, so they hold no secret."""
        masked_question, _ = mask_secrets(row.question, self._job.scrubber)
        if masked_question != row.question:
            return masked_question
        return row.subject or row.question

    def _save(self, file: IO[bytes]) -> None:
        package = self._package
        if not self._allows_macros:
            had_macros = package.remove_related(package.workbook_part, "vbaProject")
            if had_macros:
                self.notices.append(f"{self._path} does not have the workbook's macros. An .xlsm output keeps them.")
        had_signature = package.remove_related(PACKAGE_ROOT, "digital-signature/origin")
        if had_signature:
            self.notices.append(f"{self._path} does not have the workbook's digital signature, which any change voids.")
        if not self.merge.is_new:  # The user's formulas may refer to the answers.
            package.recalculate_on_load()
        package.save(file, allows_macros=self._allows_macros)


def _cannot_join(obstacle: Obstacle) -> InputError:
    return InputError(
        f"The answers cannot join the Excel table `{obstacle.table_name}`, because {obstacle.reason}. "
        "Sorting the table would part its rows from their answers.",
        obstacle.remedy,
    )
