"""Decides how many searches a request counts as: the likely number, and not the worst."""

from typing import NamedTuple

from ask_google.config.settings import LIKELY_SEARCHES
from ask_google.engines.protocol import Draft


class Bill(NamedTuple):
    """The searches that one request counts as."""

    draft: Draft
    reported: int = 0
    assumed: int = 0  # These are in addition to the reported ones.

    @property
    def searches(self) -> int:
        return self.reported + self.assumed


def bill_for(draft: Draft) -> Bill:
    """Return what a request counts as, given as much of its reply as has arrived."""
    reported = len(draft.distinct_queries)
    # The model searches before it writes, so the list of queries is complete once the text has begun.
    if reported and (draft.has_text or draft.ended):
        return Bill(draft, reported)

    has_searched = draft.searches > 0
    # Google finishes, and bills, a request that we do not read to its end.
    is_unfinished = draft.may_be_billed and not draft.ended
    if has_searched or is_unfinished:
        return Bill(draft, reported, assumed=max(LIKELY_SEARCHES - reported, 0))
    return Bill(draft)
