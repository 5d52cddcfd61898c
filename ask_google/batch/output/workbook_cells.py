"""The columns that we add to a workbook's main sheet, and the cells that a row gets in them."""

from collections.abc import Sequence
from contextlib import suppress

from ask_google.batch.grid import WRAPPED_TEXT_WIDTH, Cell, Formatting, SheetCell, folded, plain_text
from ask_google.batch.input.rows import IS_EMPTY
from ask_google.batch.job import Job
from ask_google.batch.output.claims import DERIVED, EDITED, NO_SOURCE, Claim, claims_of
from ask_google.batch.output.evidence_sheet import source_cell
from ask_google.batch.output.json_records import asked_on
from ask_google.batch.output.plain_answers import without_markdown
from ask_google.batch.output.result_merge import NOT_ASKED, RowResult
from ask_google.batch.output.table_columns import Columns, fields_of, free_name
from ask_google.models import Source
from ask_google.models.answers import UNSOURCED_WARNING_START

# Widths are in characters.
_PROSE_WIDTH = 70
_TEXT_WIDTH = 22
_SOURCE_WIDTH = 26
_NUMBER_WIDTH = 12
_DERIVED_MARK = "derived: "


class WorkbookCells:
    """Lays out the results of one batch: a value and a source for each field, then a date, notes and a hidden key."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.columns = _named_columns(job)
        self.widths = {self.columns.date: _NUMBER_WIDTH, self.columns.status: WRAPPED_TEXT_WIDTH}
        for field, name in self.columns.values.items():
            self.widths[name] = _value_width(job, field)
            self.widths[self.columns.sources[field]] = _SOURCE_WIDTH

    def input_cell(self, text: str) -> Cell:
        """Return the copy of a cell of the input, for a row that the workbook does not have yet."""
        cell = SheetCell.of(text)
        # As text, a number from a workbook would be left out of the totals below it.
        if isinstance(cell.value, bool) or cell.number_format:
            return Cell(cell.value, cell.url, number_format=cell.number_format)
        number = _exact_number(cell.exact)
        if number is not None:
            return Cell(number, cell.url)
        wrap_at = WRAPPED_TEXT_WIDTH if len(cell) > WRAPPED_TEXT_WIDTH else 0
        return Cell(self._job.scrubber.without_keys(cell.exact), cell.url, wrap_at=wrap_at)

    def result_cells(self, result: RowResult) -> dict[str, Cell]:
        """Return the cells that show a row's result, by column."""
        lacks_question = (result.row.skip_reason or "").endswith(IS_EMPTY)
        if lacks_question or result.row.is_totals:  # Nobody expects an answer there, so it needs no note.
            return dict.fromkeys(self.columns.order, Cell())
        claims = list(claims_of(result))
        cells = {}
        for field, value in result.values.items():
            field_claims = [claim for claim in claims if claim.field == field]
            lacks_source = any(claim.check == NO_SOURCE for claim in field_claims)
            alert = Formatting.ALERT if lacks_source else Formatting.PLAIN
            value_column = self.columns.values[field]
            wrap_at = self.widths[value_column] if isinstance(value, str) else 0
            cells[value_column] = Cell(value, formatting=alert, wrap_at=wrap_at)
            summary = Cell(EDITED.lower()) if field in result.edits else _sources_summary(field_claims)
            cells[self.columns.sources[field]] = summary._replace(formatting=alert | Formatting.LEFT)
        cells[self.columns.date] = Cell(asked_on(result.record), formatting=Formatting.LEFT)
        cells[self.columns.status] = Cell(_notes(result), wrap_at=WRAPPED_TEXT_WIDTH)
        return cells


def _named_columns(job: Job) -> Columns:
    """Give our columns names that the input does not use."""
    taken = {folded(name) for name in job.batch.table.columns}
    # These three are named first, so that they are the same columns whatever the schema holds.
    date_column = free_name("Asked on", taken, " ")
    notes_column = free_name("Notes", taken, " ")
    key_column = free_name("Row key", taken, " ")
    values = {field: free_name(field or "data", taken, " ") for field in fields_of(job)}
    sources = {field: free_name(f"{name} source", taken, " ") for field, name in values.items()}
    order = []
    for field in values:
        order += [values[field], sources[field]]
    order += [date_column, notes_column, key_column]
    return Columns(values, sources, status=notes_column, date=date_column, key=key_column, order=order)


def _value_width(job: Job, field: str) -> int:
    if job.schema is None:
        return _PROSE_WIDTH
    properties = job.schema.get("properties") or {}
    field_schema = properties.get(field)
    if not isinstance(field_schema, dict):
        return _TEXT_WIDTH
    is_short = field_schema.get("type") in ("integer", "number", "boolean") or field_schema.get("format") == "date"
    return _NUMBER_WIDTH if is_short else _TEXT_WIDTH


def _exact_number(text: str) -> float | None:
    """Return the number that would be shown as exactly this text. There is none for 007, 1.10 or NAN."""
    with suppress(ValueError):
        number = float(text)
        if plain_text(number) == text and text[-1].isdigit():
            return number
    return None


def _sources_summary(claims: Sequence[Claim]) -> Cell:
    """Return a link to a field's first source that counts the others, as in "acme.com +2", or why there is none."""
    if not claims:
        return Cell()
    sources: list[Source] = []
    for claim in claims:
        sources += claim.sources
    if not sources:
        return Cell(claims[0].check.lower())
    other_count = len(set(sources)) - 1
    count = f" +{other_count}" if other_count else ""
    # The mark comes first, because a narrow cell hides the end of its text.
    mark = _DERIVED_MARK if any(claim.check == DERIVED for claim in claims) else ""
    return source_cell(sources[0], before=mark, after=count)


def _notes(result: RowResult) -> str:
    record = result.record
    if result.row.skip_reason:
        return f"Skipped: {result.row.skip_reason.replace('`', '')}."
    if result.is_filled_in_by_hand:
        return ""
    if not record:
        return NOT_ASKED
    if "error" in record:
        note = f"Failed: {record['error'].get('message', '')}"
        if "text" in record:
            note += f"\nThe answer was: {without_markdown(record['text'])}"
        return note
    # The amber of the cells already says which fields have no source.
    warnings = record.get("warnings") or ()
    return "\n".join(warning for warning in warnings if not warning.startswith(UNSOURCED_WARNING_START))
