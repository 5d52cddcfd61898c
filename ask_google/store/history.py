"""Past exchanges, kept for reading and for follow-up questions. They are never served as a new answer."""

import json
import os
import sqlite3
import time
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from ask_google.config.paths import expand_home
from ask_google.config.settings import Settings
from ask_google.config.tracking import repository_of
from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, CitedAnswer, GroundingStatus, Question, Source, Turn
from ask_google.safety.scrubbing import Scrubber
from ask_google.store.database import HISTORY_DAYS, Store, transaction

_LARGEST_ID = 2**63 - 1
_LISTING_HINT = f"`ask-google history` lists those of the last {HISTORY_DAYS} days."


@dataclass(frozen=True)
class HistoryEntry:
    id: int
    follows: int | None
    asked_at: float
    question: str


@dataclass(frozen=True)
class Exchange(HistoryEntry):
    text: str
    cited_text: str
    sources: tuple[Source, ...]
    context: str
    grounding_status: GroundingStatus | None  # None if version 1 kept it
    cut_off: bool
    warnings: tuple[str, ...]
    attachments: tuple[str, ...]


class History:
    """Opens the store on first use."""

    def __init__(self, settings: Settings) -> None:
        self._store = Store(settings)
        self._scrubber = settings.scrubber

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._store.close()

    def remember(self, question: Question, answer: CitedAnswer, *, follows: int | None) -> int:
        """Keep an exchange as the current folder's latest, and return its id."""
        row = {
            "follows": follows,
            "asked_at": time.time(),
            "question": question.text,
            "text": answer.text,
            "cited_text": answer.cited_text,
            "sources": _sources_json(answer.sources),
            "context": question.context,
            "grounding_status": answer.grounding_status,
            "cut_off": answer.cut_off,
            "warnings": json.dumps(answer.warnings),
            "attachments": json.dumps([each.name for each in question.attachments]),
        }
        insert = f"INSERT INTO exchanges ({', '.join(row)}) VALUES ({', '.join(f':{name}' for name in row)})"
        with self._store.connection() as connection, transaction(connection):
            exchange_id = connection.execute(insert, row).lastrowid
            assert exchange_id is not None
            make_latest(connection, exchange_id)
        return exchange_id

    def update_links(self, exchange: Exchange) -> None:
        """Store the exchange's sources, texts and warnings again, after its links have been resolved."""
        sources = _sources_json(exchange.sources)
        warnings = json.dumps(exchange.warnings)
        with self._store.connection() as connection:
            connection.execute(
                "UPDATE exchanges SET sources = ?, text = ?, cited_text = ?, warnings = ? WHERE id = ?",
                [sources, exchange.text, exchange.cited_text, warnings, exchange.id],
            )

    def forget_latest(self) -> None:
        """After a question that is not kept, the one before it is no longer what "the last one" means."""
        with self._store.connection() as connection:
            _forget_latest(connection)

    def latest_id(self) -> int:
        with self._store.connection() as connection:
            query = "SELECT exchange_id FROM latest_exchanges WHERE folder = ?"
            for folder in _folders():
                if row := connection.execute(query, [folder]).fetchone():
                    return int(row[0])
        raise InputError(
            "No question was asked in this folder or repository, or the last one was not kept.",
            f"Pick one with --from ID; {_LISTING_HINT}",
        )

    def containing(self, text: str, limit: int) -> list[HistoryEntry]:
        """The newest entries with all these words in the question or the answer, in any order and case."""
        words = _folded(text).split()
        query = "SELECT id, follows, asked_at, question, text FROM exchanges ORDER BY id DESC"
        with self._store.connection() as connection, closing(connection.execute(query)) as rows:
            found = (HistoryEntry(*row[:-1]) for row in rows if _has_all("\n".join(row[-2:]), words))
            return list(islice(found, min(limit, _LARGEST_ID)))

    def recent(self, limit: int) -> list[HistoryEntry]:
        with self._store.connection() as connection:
            query = "SELECT id, follows, asked_at, question FROM exchanges ORDER BY id DESC LIMIT ?"
            return [HistoryEntry(*row) for row in connection.execute(query, [min(limit, _LARGEST_ID)])]

    def conversation(self, last_id: int | None) -> list[Exchange]:
        """The exchanges that lead up to this one, or to the latest of all, oldest first."""
        wanted = last_id if last_id is not None else next((entry.id for entry in self.recent(1)), 0)
        exchanges: list[Exchange] = []
        with self._store.connection() as connection:
            while 0 < wanted <= _LARGEST_ID and (exchange := _exchange(connection, wanted, self._scrubber)):
                exchanges.append(exchange)
                wanted = exchange.follows or 0
        if not exchanges:
            missing = "There is no earlier conversation." if last_id is None else f"There is no conversation {last_id}."
            raise InputError(missing, _LISTING_HINT)
        return exchanges[::-1]

    def delete(self, exchange_id: int) -> list[int]:
        """Erase one exchange, and return the ids of its follow-ups, which now follow what it followed."""
        self.conversation(exchange_id)  # refuses an unknown id
        with self._store.connection() as connection:
            follow_ups = [
                row[0] for row in connection.execute("SELECT id FROM exchanges WHERE follows = ?", [exchange_id])
            ]
            # A trigger fixes the conversation in the transaction that deletes.
            connection.execute(
                f"CREATE TEMP TRIGGER relink_{exchange_id:d} AFTER DELETE ON exchanges WHEN OLD.id = {exchange_id:d} "
                "BEGIN UPDATE exchanges SET follows = OLD.follows WHERE follows = OLD.id; END"
            )
        self._store.erase("id = ?", exchange_id)
        return follow_ups

    def clear(self) -> int:
        return self._store.erase("true")


def make_latest(connection: sqlite3.Connection, exchange_id: int) -> None:
    _forget_latest(connection)
    for folder in _folders()[:1]:
        connection.execute("INSERT INTO latest_exchanges VALUES (?, ?)", [folder, exchange_id])


def _forget_latest(connection: sqlite3.Connection) -> None:
    connection.executemany("DELETE FROM latest_exchanges WHERE folder = ?", zip(_folders()))


def _folders() -> list[bytes]:
    """The key of the latest answer: the repository, or else the folder. Then the folder as 0.2.0 stored it."""
    try:
        folder = Path.cwd()
    except OSError:  # it has been deleted
        return []
    root = repository_of(folder / "any")
    # A home folder that is a repository, for dotfiles, holds unrelated projects.
    if not root or root.resolve() == expand_home("~").resolve():
        root = folder
    return [os.fsencode(os.path.normcase(root)), os.fsencode(folder)]


def _sources_json(sources: tuple[Source, ...]) -> str:
    return json.dumps([[source.n, source.title, source.url] for source in sources])


def _has_all(text: str, words: list[str]) -> bool:
    folded = _folded(text)
    return all(word in folded for word in words)


def _folded(text: str) -> str:
    # SQLite folds only ASCII. Turkish İ folds to an i with a second dot, which nobody types; nor our escape of a tag.
    return unicodedata.normalize("NFC", text.casefold()).replace("i\u0307", "i").replace("\\<", "<")


def _exchange(connection: sqlite3.Connection, exchange_id: int, scrubber: Scrubber) -> Exchange | None:
    cursor = connection.execute("SELECT * FROM exchanges WHERE id = ?", [exchange_id])
    if not (values := cursor.fetchone()):
        return None
    row = {column[0]: value for column, value in zip(cursor.description, values, strict=True)}
    row["sources"] = tuple(Source(n, title, scrubber.url(url or "")) for n, title, url in json.loads(row["sources"]))
    row["cut_off"] = bool(row["cut_off"])
    row |= {name: tuple(json.loads(row[name])) for name in ("warnings", "attachments")}
    return Exchange(**row)


def as_turns(exchanges: list[Exchange]) -> tuple[Turn, ...]:
    """The last exchange, and as many before it as fit the size of one context."""
    turns: list[Turn] = []
    size = 0
    for exchange in reversed(exchanges):
        size += len(exchange.question) + len(exchange.context) + len(exchange.text)
        if turns and size > MAX_CONTEXT_BYTES:
            break
        status = exchange.grounding_status or ("sources_only" if exchange.sources else "not_searched")
        answer = CitedAnswer(
            text=exchange.text, sources=exchange.sources, grounding_status=status, warnings=exchange.warnings
        )
        turns.append(Turn("model", exchange.text, answer=answer))
        turns.append(Turn("user", exchange.question, exchange.context, exchange.attachments))
    return tuple(reversed(turns))
