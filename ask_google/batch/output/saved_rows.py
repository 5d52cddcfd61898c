"""Reads the rows of a table that the user has saved: what each one asks now, and which answer it holds."""

from collections.abc import Iterator, Sequence

from ask_google.batch.grid import Cells, cell_at, filled_count, folded
from ask_google.batch.job import Job
from ask_google.batch.output.input_changes import InputRow
from ask_google.batch.output.json_records import JournalEntry, identity_of
from ask_google.batch.output.merge import STAMP_SEPARATOR, Written
from ask_google.batch.output.result_merge import ResultMerge
from ask_google.batch.output.row_keys import issued_keys, keys_for
from ask_google.batch.output.row_plan import SavedRow
from ask_google.batch.output.spellings import loose_contents


def read_saved_rows(
    job: Job, merge: ResultMerge, input_rows: list[InputRow], entries: Sequence[JournalEntry], written: Written
) -> list[SavedRow]:
    """Return every row below the header, apart from the blank ones and repeats of the header."""
    rows = list(_rows_as_read(job, merge))
    if not merge.has_column(merge.key_column):
        return _with_keys_found_by_values(rows, merge, input_rows, entries)

    known_identities = {entry.identity for entry in entries}
    known_identities.update(input_row.identity for input_row in input_rows)
    known_identities.update(identity_of(saved.row_from_cells) for saved in rows)
    finder = _AnswerFinder(merge, entries, known_identities, known_keys=written.keys() | merge.row_numbers.keys())
    return [finder.with_answer(saved) for saved in rows]


class _AnswerFinder:
    """Finds the answer that a saved row holds, by its key or, if that was left behind, by its values."""

    def __init__(
        self, merge: ResultMerge, entries: Sequence[JournalEntry], known_identities: set[str], known_keys: set[str]
    ) -> None:
        self._merge = merge
        self._answers = {(entry.identity, entry.stamp): entry for entry in entries if entry.is_answer}
        self._latest_answers = {entry.identity: entry for entry in self._answers.values()}
        # A key is a digest, so we learn what it stands for by trying every question that we know.
        self._identities: dict[str, str] = {}
        for identity in known_identities:
            for key in issued_keys(identity, known_keys):
                self._identities[key] = identity

    def with_answer(self, saved: SavedRow) -> SavedRow:
        identity = self._identities.get(saved.key)
        if identity:
            saved = saved._replace(identity=identity, answer=self._answers.get((identity, saved.stamp)))
        present_identity = identity_of(saved.row_from_cells)
        if identity == present_identity:
            return saved

        # A workbook hides its keys, so they are easily left behind when rows are sorted or copied.
        present_answer = self._latest_answers.get(present_identity)
        if present_answer and self._shows(saved, present_answer):
            return _keyed_to_answer(saved, present_answer)
        if saved.answer and self._shows(saved, saved.answer):
            return saved
        for key in self._merge.keys_copied_from(saved.number):
            other_answer = self._latest_answers.get(self._identities.get(key, ""))
            if other_answer and self._shows(saved, other_answer):
                return _keyed_to_answer(saved, other_answer)
        return saved

    def _shows(self, saved: SavedRow, answer: JournalEntry) -> bool:
        return self._merge.has_values_of(saved.number, answer.record())


def _keyed_to_answer(saved: SavedRow, answer: JournalEntry) -> SavedRow:
    """Return a row as it would be if its key cell named this answer."""
    key = next(keys_for(answer.identity))
    return saved._replace(key=key, identity=answer.identity, stamp=answer.stamp, answer=answer)


def _rows_as_read(job: Job, merge: ResultMerge) -> Iterator[SavedRow]:
    """Yield the rows as their cells give them. Their `identity` and `answer` are still to be found."""
    batch = job.batch
    header = [folded(name) for name in _input_cells(merge.header, merge, len(batch.table.columns))]
    for number, all_cells in merge.rows.items():
        cells = _input_cells(all_cells, merge, len(batch.table.columns))
        key, _, stamp = merge.text(number, merge.key_column).partition(STAMP_SEPARATOR)
        repeats_header = not key and [folded(cell) for cell in cells] == header
        if filled_count(all_cells) and not repeats_header:
            # Its `Row.number` comes after all of the input's, which keep theirs.
            row_from_cells = batch.row_maker.row(len(batch.rows) + number, number, cells)
            yield SavedRow(number, cells, row_from_cells, key, identity=None, stamp=stamp, answer=None)


def _input_cells(all_cells: Cells, merge: ResultMerge, count: int) -> Cells:
    """Return a row's copies of the input's columns, in the input's order. A deleted column gives an empty cell."""
    cells = [""] * count
    for input_index, table_index in merge.input_indexes.items():
        cells[input_index] = cell_at(all_cells, table_index)
    return cells


def _with_keys_found_by_values(
    rows: list[SavedRow], merge: ResultMerge, input_rows: list[InputRow], entries: Sequence[JournalEntry]
) -> list[SavedRow]:
    """Recognize the changed rows of a table without a key column, such as Batch table 1, by the answers they hold."""
    identities_by_content = {}
    for input_row in input_rows:
        for content in loose_contents(input_row.cells, merge.identifying_indexes):
            identities_by_content[content] = input_row.identity
    present_identities = []
    for saved in rows:
        exact_content = loose_contents(saved.cells, merge.identifying_indexes)[0]
        present_identities.append(identities_by_content.get(exact_content) or identity_of(saved.row_from_cells))

    answered = {entry.identity: entry for entry in entries if entry.is_answer}
    identities_with_rows = set(present_identities)
    spare_answers = [entry for identity, entry in answered.items() if identity not in identities_with_rows]
    for index, saved in enumerate(rows):
        if present_identities[index] in answered:
            continue
        answer = next((entry for entry in spare_answers if merge.has_values_of(saved.number, entry.record())), None)
        if answer:
            spare_answers.remove(answer)
            rows[index] = _keyed_to_answer(saved, answer)
    return rows
