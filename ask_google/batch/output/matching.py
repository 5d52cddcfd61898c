"""Which earlier results belong to which of today's rows, and which rows are left to ask."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from ask_google.batch.input.rows import Row
from ask_google.batch.output.json_records import JournalEntry, Outcome, row_key
from ask_google.safety.scrubbing import Scrubber


class MatchedResults(NamedTuple):
    by_row: dict[int, JournalEntry]  # each row's best result
    kept: dict[JournalEntry, int | None]  # what the journal should hold, in its order, with each one's present row
    pending: list[Row]  # in the order of asking


class Matcher:
    """Pairs results with rows by id and question. Rows that are alike each need a result of their own."""

    def __init__(self, rows: list[Row], scrubber: Scrubber) -> None:
        self._rows = {row.number: row for row in rows if not row.skip_reason}
        self._keys = {number: row_key(*scrubber.json([row.id, row.question])) for number, row in self._rows.items()}
        self._older_keys = {
            number: row_key(*scrubber.json([row.id, row.question_without_links]))
            for number, row in self._rows.items()
            if row.question_without_links
        }

    def results(self, entries: Sequence[JournalEntry]) -> MatchedResults:
        """A paid answer whose row has left the input stays, with no row number."""
        numbers, wanted = self._row_numbers(entries), set(self._keys.values())
        kept = {
            entry: numbers.get(entry)
            for entry in entries
            if entry in numbers
            or entry.status.outcome is Outcome.ANSWERED
            or (entry.status.outcome is Outcome.PROSE_ONLY and entry.key not in wanted)
        }
        by_row = {number: entry for entry, number in kept.items() if number}
        # Failures come last, and the oldest first. Otherwise ten rows that always fail would stop every rerun.
        new = [row for number, row in self._rows.items() if number not in by_row]
        failed = [self._rows[number] for number, each in by_row.items() if each.status.outcome is not Outcome.ANSWERED]
        return MatchedResults(by_row, kept, new + failed)

    def _row_numbers(self, entries: Sequence[JournalEntry]) -> dict[JournalEntry, int]:
        numbers: dict[JournalEntry, int] = {}
        for outcome, keys in product(Outcome, filter(None, (self._keys, self._older_keys))):
            latest_first = [
                each for each in reversed(entries) if each.status.outcome is outcome and each not in numbers
            ]
            taken = set(numbers.values())
            free = {number: key for number, key in keys.items() if number not in taken}
            for entry in latest_first:
                if entry.row and free.get(entry.row) == entry.key:
                    numbers[entry] = entry.row
                    del free[entry.row]
            if not (moved := [entry for entry in latest_first if entry not in numbers]):
                continue
            free_by_key = defaultdict[str, deque[int]](deque)
            for number, key in free.items():
                free_by_key[key].append(number)
            for entry in moved:
                if alike := free_by_key.get(entry.key):
                    numbers[entry] = alike.popleft()
        return numbers
