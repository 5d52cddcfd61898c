"""Pairs the results of earlier runs with today's rows, and finds the rows that are left to ask."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ask_google.batch.input.rows import Row
from ask_google.batch.output.json_records import JournalEntry, Outcome, row_identity
from ask_google.safety.scrubbing import Scrubber


class MatchedResults(NamedTuple):
    """The rows of a batch, with the results that earlier runs left for them."""

    rows: list[Row]  # all of them, with the skipped ones
    by_row: dict[int, JournalEntry]  # the best result of each `Row.number`
    retained: dict[JournalEntry, int | None]  # what the journal should hold, in order, with each one's present row
    pending: list[Row]  # in the order of asking
    cleared: frozenset[int] = frozenset()  # each `Row.number` that the user wants a new answer for


class _Label(NamedTuple):
    """What a result and a row are compared by."""

    identity: str
    stamp: str | None
    row: int | None


class _Likeness(NamedTuple):
    """What a result and a row must have in common, besides their identity."""

    same_stamp: bool
    same_row: bool

    def label(self, identity: str, stamp: str | None, row: int | None) -> _Label:
        return _Label(identity, stamp if self.same_stamp else None, row if self.same_row else None)


# Rows with the same id and question may have different answers, and each must keep the one that it shows.
_CLOSEST_FIRST = (
    _Likeness(same_stamp=True, same_row=True),
    _Likeness(same_stamp=True, same_row=False),
    _Likeness(same_stamp=False, same_row=True),
    _Likeness(same_stamp=False, same_row=False),
)


def match_results(
    rows: list[Row], entries: Sequence[JournalEntry], scrubber: Scrubber, stamps: Mapping[int, str] | None = None
) -> MatchedResults:
    """Pair results with rows by id and question. Rows that are alike each get a result of their own.

    `stamps` names the answer that a saved table shows in each row. A paid answer whose row is gone stays in the
    journal, with no row number.
    """
    asked_rows = {row.number: row for row in rows if not row.skip_reason}
    identities = {}
    identities_without_links = {}  # Version 0.2.0 left a cell's link out of the question.
    for number, row in asked_rows.items():
        identities[number] = row_identity(*scrubber.json([row.id, row.question]))
        if row.question_without_links:
            identities_without_links[number] = row_identity(*scrubber.json([row.id, row.question_without_links]))

    # Answers get their rows before failures do, and close matches before loose ones.
    row_numbers: dict[JournalEntry, int] = {}
    for outcome in Outcome:
        latest_first = [entry for entry in reversed(entries) if entry.status.outcome is outcome]
        for spelling in (identities, identities_without_links):
            for likeness in _CLOSEST_FIRST:
                _pair_up(latest_first, spelling, stamps or {}, likeness, row_numbers)

    wanted_identities = set(identities.values())
    retained = {}
    for entry in entries:
        is_spare_search = entry.status.outcome is Outcome.PROSE_ONLY and entry.identity not in wanted_identities
        if entry in row_numbers or entry.is_answer or is_spare_search:
            retained[entry] = row_numbers.get(entry)
    by_row = {number: entry for entry, number in retained.items() if number}

    # Failures come last, and the oldest first. Otherwise ten rows that always fail would stop every rerun.
    new_rows = [row for number, row in asked_rows.items() if number not in by_row]
    failed_rows = [asked_rows[number] for number, entry in by_row.items() if not entry.is_answer]
    return MatchedResults(rows, by_row, retained, new_rows + failed_rows)


def with_answered_footnotes(rows: list[Row], entries: Sequence[JournalEntry], scrubber: Scrubber) -> list[Row]:
    """Return the rows, with any footnote that has an answer no longer skipped. Releases up to 0.3.0 asked them."""
    if not any(row.is_footnote for row in rows):
        return rows
    unskipped_rows = [row._replace(skip_reason=None) if row.is_footnote else row for row in rows]
    results = match_results(unskipped_rows, entries, scrubber).by_row
    answered = {number for number, entry in results.items() if entry.is_answer}
    return [unskipped if row.number in answered else row for row, unskipped in zip(rows, unskipped_rows, strict=True)]


def _pair_up(
    entries: Sequence[JournalEntry],
    identities: Mapping[int, str],
    stamps: Mapping[int, str],
    likeness: _Likeness,
    row_numbers: dict[JournalEntry, int],
) -> None:
    """Add to `row_numbers` each entry that has no row yet, and is this much like a row that has no entry."""
    unpaired_entries = [entry for entry in entries if entry not in row_numbers]
    if not unpaired_entries:
        return
    paired_rows = set(row_numbers.values())
    free_rows: dict[_Label, list[int]] = defaultdict(list)
    for number, identity in identities.items():
        is_comparable = number in stamps or not likeness.same_stamp
        if is_comparable and number not in paired_rows:
            free_rows[likeness.label(identity, stamps.get(number), number)].append(number)
    for entry in unpaired_entries:
        alike_rows = free_rows.get(likeness.label(entry.identity, entry.stamp, entry.row))
        if alike_rows:
            row_numbers[entry] = alike_rows.pop(0)
