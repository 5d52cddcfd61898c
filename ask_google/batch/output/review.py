"""Sums up what the user has done to a saved table, and to the input since the last run."""

from collections.abc import Sequence
from typing import NamedTuple

from ask_google.batch.output.result_merge import Records, ResultMerge


class Review(NamedTuple):
    """The rows that a run treats specially, or tells the user about."""

    # These go by `Row.number`.
    cleared: frozenset[int] = frozenset()  # emptied, to be asked again
    filled_in: frozenset[int] = frozenset()  # not answered, but every value was typed by hand
    # These go by the number in the table.
    edited: Sequence[int] = ()  # once for each value that the user has changed
    out_of_date: Sequence[int] = ()
    left_input: Sequence[int] = ()
    not_copied: Sequence[int] = ()
    # These go by the number in the input's sheet.
    new_footnotes: Sequence[int] = ()
    # These sum up the whole table.
    added: int = 0  # how many rows the input has gained that the table lacks
    has_totals: bool = False
    has_partly_cleared_row: bool = False
    deleted_unanswered: int = 0  # how many of the input's rows were deleted from the table before they had an answer


def review_table(merge: ResultMerge, records: Records, deleted_unanswered: int) -> Review:
    """Compare a saved table with the result of each of its planned rows."""
    cleared = set()
    filled_in = set()
    edited = []
    has_partly_cleared_row = False
    for planned, result in zip(merge.plan.rows, merge.results(records), strict=True):
        if planned.saved is None or planned.row.skip_reason:
            continue
        if merge.is_cleared(planned.saved, result):
            cleared.add(planned.row.number)
            continue
        edited += [merge.row_numbers[planned.key]] * len(result.edits)
        if "" in result.edits.values():
            has_partly_cleared_row = True
        is_answered = bool(result.record) and "error" not in result.record
        if not is_answered and result.is_filled_in_by_hand:
            filled_in.add(planned.row.number)
    return Review(
        frozenset(cleared),
        frozenset(filled_in),
        edited,
        out_of_date=[merge.moved(row.saved.number) for row in merge.plan.out_of_date],
        left_input=[merge.moved(number) for number in merge.plan.left_input],
        not_copied=[merge.moved(number) for number in merge.plan.not_copied],
        new_footnotes=merge.plan.new_footnotes,
        added=len([planned for planned in merge.plan.rows if planned.saved is None]),
        has_totals=merge.plan.has_totals,
        has_partly_cleared_row=has_partly_cleared_row,
        deleted_unanswered=deleted_unanswered,
    )
