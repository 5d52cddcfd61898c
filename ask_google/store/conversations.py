"""Past exchanges, kept for reading and for follow-up questions. They are never served as a new answer."""

import json
import time
from typing import NamedTuple

from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, Answer, Question, Source, Turn
from ask_google.store.database import HISTORY_DAYS, Store

_LARGEST_ID = 2**63 - 1


class Exchange(NamedTuple):
    id: int
    follows: int | None
    asked_at: float
    question: str
    text: str
    cited_text: str
    sources: list[Source]
    context: str


class Entry(NamedTuple):
    id: int
    follows: int | None
    asked_at: float
    question: str


def remember(store: Store, question: Question, answer: Answer, follows: int | None) -> None:
    sources = json.dumps([[source.n, source.title, source.url] for source in answer.sources])
    row = (follows, time.time(), question.text, answer.text, answer.cited_text, sources)
    with store.connection() as connection:
        connection.execute("INSERT INTO exchanges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", (*row, question.context))


def recent(store: Store, limit: int) -> list[Entry]:
    with store.connection() as connection:
        query = "SELECT id, follows, asked_at, question FROM exchanges ORDER BY id DESC LIMIT ?"
        return [Entry(*row) for row in connection.execute(query, [min(limit, _LARGEST_ID)])]


def conversation(store: Store, last_id: int | None) -> list[Exchange]:
    """The exchanges that lead up to this one, or to the latest, oldest first."""
    wanted = last_id if last_id is not None else next((entry.id for entry in recent(store, 1)), 0)
    exchanges: list[Exchange] = []
    with store.connection() as connection:
        while 0 < wanted <= _LARGEST_ID and (
            row := connection.execute("SELECT * FROM exchanges WHERE id = ?", [wanted]).fetchone()
        ):
            exchange = Exchange(*row)
            exchanges.append(exchange._replace(sources=[Source(*each) for each in json.loads(row[6])]))
            wanted = exchange.follows or 0
    if not exchanges:
        raise InputError(
            "There is no earlier conversation." if last_id is None else f"There is no conversation {last_id}.",
            f"`ask-google history` lists those of the last {HISTORY_DAYS} days.",
        )
    return exchanges[::-1]


def as_turns(exchanges: list[Exchange]) -> tuple[Turn, ...]:
    """The last exchange, and as many before it as fit the size of one context."""
    turns: list[Turn] = []
    size = 0
    for exchange in reversed(exchanges):
        size += len(exchange.question) + len(exchange.context) + len(exchange.text)
        if turns and size > MAX_CONTEXT_BYTES:
            break
        turns += [Turn("model", exchange.text), Turn("user", exchange.question, exchange.context)]
    return tuple(reversed(turns))


def clear(store: Store) -> int:
    with store.connection() as connection:
        count = connection.execute("DELETE FROM exchanges").rowcount
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or the text would linger in the log file
        return count
