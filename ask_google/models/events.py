"""The progress events that a listener receives while a question is answered."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Status:
    """A new stage has begun. Any words so far belong to an attempt that is over.

    A `notable` one announces a delay, which is worth printing even where there is no status line.
    """

    message: str
    notable: bool = False


@dataclass(frozen=True)
class Words:
    """More of the current attempt's text has arrived. It is not yet scrubbed, and not yet a result."""

    text: str


@dataclass(frozen=True)
class Search:
    """The model has sent this query to Google. It is scrubbed."""

    query: str


Event = Status | Words | Search
Listener = Callable[[Event], None]


def ignore_progress(event: Event) -> None:
    """Do nothing. This is the listener of a caller that shows no progress."""
