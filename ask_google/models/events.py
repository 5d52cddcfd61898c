"""The progress events that a listener receives while a question is answered."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Status:
    """A new stage. Any words so far belong to an attempt that is over."""

    message: str
    notable: bool = False  # a delay worth telling even where there is no status line


@dataclass(frozen=True)
class Words:
    """More of the current attempt's text: not yet scrubbed, and not yet a result."""

    text: str


@dataclass(frozen=True)
class Search:
    """A query that the model has sent to Google, scrubbed."""

    query: str


Event = Status | Words | Search
Listener = Callable[[Event], None]


def ignore_progress(event: Event) -> None:
    """The listener of a caller that shows no progress."""
