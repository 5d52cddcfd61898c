"""Past exchanges, kept for reading and for follow-up questions. They are never served as a new answer."""

import json
import os
import sqlite3
import time
import unicodedata
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ask_google.config.paths import expand_home
from ask_google.config.settings import Settings
from ask_google.config.tracking import repository_of
from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, CitedAnswer, GroundingStatus, Question, Source, Turn
from ask_google.safety.scrubbing import REDACTED
from ask_google.store.database import HISTORY_DAYS, Store, transaction

_LARGEST_SQLITE_INTEGER = 2**63 - 1
_LISTING_HINT = f"`ask-google history` lists those of the last {HISTORY_DAYS} days."
_INSERT_EXCHANGE = """
    INSERT INTO exchanges (
        follows, asked_at, question, text, cited_text, sources, context,
        grounding_status, cut_off, warnings, attachments
    ) VALUES (
        :follows, :asked_at, :question, :text, :cited_text, :sources, :context,
        :grounding_status, :cut_off, :warnings, :attachments
    )
"""


@dataclass(frozen=True)
class HistoryEntry:
    """A question as the history lists it. `follows` is the id of the one that it continued."""

    id: int
    follows: int | None
    asked_at: float
    question: str


@dataclass(frozen=True)
class Exchange(HistoryEntry):
    """A question together with its context and its answer.

    Attributes:
        grounding_status: The answer's status, or None if release 0.1.0 stored it.
        attachments: The names of the images and PDFs. The files themselves are not stored.
        rewords: The earlier exchange whose redirect links this one has inherited, if it is a rewording.
    """

    text: str
    cited_text: str
    sources: tuple[Source, ...]
    context: str
    grounding_status: GroundingStatus | None
    cut_off: bool
    warnings: tuple[str, ...]
    attachments: tuple[str, ...]
    rewords: "Exchange | None" = None

    @property
    def searched_at(self) -> float:
        """The Unix time of the search that found the sources, from which their redirect links age."""
        return self.rewords.asked_at if self.rewords else self.asked_at


class History:
    """The stored exchanges. Use it in a `with` block; the store is opened on first use."""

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
            "attachments": json.dumps([attachment.name for attachment in question.attachments]),
        }
        with self._store.connection() as connection, transaction(connection):
            exchange_id = connection.execute(_INSERT_EXCHANGE, row).lastrowid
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
        """Leave this folder without a latest exchange, so that an older one cannot pass for one that was not kept."""
        with self._store.connection() as connection:
            _forget_latest(connection)

    def latest_id(self) -> int:
        """Return the id of the current folder's latest exchange, or raise InputError if it has none."""
        exchange_id = self.find_latest_id()
        if exchange_id is None:
            raise InputError(
                "No question was asked in this folder or repository, or the last one was not kept.",
                f"Pick one with --from ID; {_LISTING_HINT}",
            )
        return exchange_id

    def find_latest_id(self) -> int | None:
        """Return the id of the current folder's latest exchange, or None if it has none."""
        query = "SELECT exchange_id FROM latest_exchanges WHERE folder = ?"
        with self._store.connection() as connection:
            for folder_key in _folder_keys():
                row = connection.execute(query, [folder_key]).fetchone()
                if row:
                    return int(row[0])
        return None

    def recent(self, limit: int) -> list[HistoryEntry]:
        """Return the newest entries, newest first."""
        query = "SELECT id, follows, asked_at, question FROM exchanges ORDER BY id DESC LIMIT ?"
        with self._store.connection() as connection:
            rows = connection.execute(query, [min(limit, _LARGEST_SQLITE_INTEGER)])
            return [HistoryEntry(*row) for row in rows]

    def containing(self, text: str, limit: int) -> list[HistoryEntry]:
        """Return the newest entries with all these words in the question or the answer, in any order and case."""
        words = _fold_for_search(text).split()
        query = "SELECT id, follows, asked_at, question, text FROM exchanges ORDER BY id DESC"
        entries: list[HistoryEntry] = []
        with self._store.connection() as connection, closing(connection.execute(query)) as rows:
            for exchange_id, follows, asked_at, question, answer_text in rows:
                if len(entries) >= limit:
                    break
                searchable = _fold_for_search(f"{question}\n{answer_text}")
                if all(word in searchable for word in words):
                    entries.append(HistoryEntry(exchange_id, follows, asked_at, question))
        return entries

    def with_links(self, links: Collection[str]) -> list[Exchange]:
        """Return every exchange that has one of these links among its sources."""
        exchanges = []
        with self._store.connection() as connection:
            for exchange_id, sources_json in connection.execute("SELECT id, sources FROM exchanges").fetchall():
                if not any(url in links for _, _, url in json.loads(sources_json)):
                    continue
                if exchange := self._read_exchange(connection, exchange_id):
                    exchanges.append(exchange)
        return exchanges

    def conversation(self, last_id: int | None) -> list[Exchange]:
        """Return the exchanges that lead up to this one, oldest first. With no id, it is the newest in any folder."""
        if last_id is None:
            newest = self.recent(1)
            if not newest:
                raise InputError("There is no earlier conversation.", _LISTING_HINT)
            last_id = newest[0].id

        exchanges = []
        with self._store.connection() as connection:
            exchange = self._read_exchange(connection, last_id)
            while exchange:
                exchanges.append(exchange)
                if exchange.follows is None:
                    break
                exchange = self._read_exchange(connection, exchange.follows)
        if not exchanges:
            raise InputError(f"There is no conversation {last_id}.", _LISTING_HINT)
        exchanges.reverse()
        return _with_rewordings_marked(exchanges)

    def delete(self, exchange_id: int) -> list[int]:
        """Erase one exchange, and return the ids of its follow-ups, which now follow what it followed."""
        self.conversation(exchange_id)  # This refuses an unknown id.
        with self._store.connection() as connection:
            rows = connection.execute("SELECT id FROM exchanges WHERE follows = ?", [exchange_id])
            follow_up_ids = [follow_up_id for (follow_up_id,) in rows]
            # `erase` has a transaction of its own, and a trigger lets us join the conversation up again inside it.
            connection.execute(
                f"CREATE TEMP TRIGGER relink_{exchange_id:d} AFTER DELETE ON exchanges WHEN OLD.id = {exchange_id:d} "
                "BEGIN UPDATE exchanges SET follows = OLD.follows WHERE follows = OLD.id; END"
            )
        self._store.erase("id = ?", exchange_id)
        return follow_up_ids

    def clear(self) -> int:
        """Erase every exchange, and return how many there were."""
        return self._store.erase("true")

    def _read_exchange(self, connection: sqlite3.Connection, exchange_id: int) -> Exchange | None:
        # SQLite raises an error for a number beyond its range, and a user can type any number.
        if not 0 < exchange_id <= _LARGEST_SQLITE_INTEGER:
            return None
        cursor = connection.cursor()
        cursor.row_factory = sqlite3.Row
        row = cursor.execute("SELECT * FROM exchanges WHERE id = ?", [exchange_id]).fetchone()
        if row is None:
            return None
        return Exchange(
            id=row["id"],
            follows=row["follows"],
            asked_at=row["asked_at"],
            question=self._without_keys(row["question"]),
            text=row["text"],
            cited_text=row["cited_text"],
            sources=self._read_sources(row["sources"]),
            context=row["context"],
            grounding_status=row["grounding_status"],
            cut_off=bool(row["cut_off"]),
            warnings=tuple(json.loads(row["warnings"])),
            attachments=tuple(self._without_keys(name) for name in json.loads(row["attachments"])),
        )

    def _without_keys(self, text: str) -> str:
        """Remove any key that was set after the text was stored. Once escaped as Markdown, it would not be found."""
        return self._scrubber.secrets.sub(REDACTED, text)

    def _read_sources(self, sources_json: str) -> tuple[Source, ...]:
        sources = []
        for number, title, url in json.loads(sources_json):
            # A URL goes to the browser, and it may hold a key that was set only after the answer was stored.
            safe_url = self._scrubber.url(url) if url else None
            sources.append(Source(number, title, safe_url))
        return tuple(sources)


def as_turns(exchanges: list[Exchange]) -> tuple[Turn, ...]:
    """Return the turns of the last exchange, and of as many before it as fit the size of one context."""
    newest_first: list[Turn] = []
    size = 0
    for exchange in reversed(exchanges):
        size += len(exchange.question) + len(exchange.context) + len(exchange.text)
        if newest_first and size > MAX_CONTEXT_BYTES:
            break
        answer = CitedAnswer(
            text=exchange.text,
            sources=exchange.sources,
            grounding_status=_likely_status(exchange),
            warnings=exchange.warnings,
            asked_at=exchange.asked_at,
            earlier_search_at=exchange.searched_at,
        )
        newest_first.append(Turn("model", exchange.text, answer=answer))
        newest_first.append(Turn("user", exchange.question, exchange.context, exchange.attachments))
    return tuple(reversed(newest_first))


def make_latest(connection: sqlite3.Connection, exchange_id: int) -> None:
    """Make this exchange the one that a follow-up in the current folder continues."""
    _forget_latest(connection)
    folder_keys = _folder_keys()
    if folder_keys:
        connection.execute("INSERT INTO latest_exchanges VALUES (?, ?)", [folder_keys[0], exchange_id])


def _forget_latest(connection: sqlite3.Connection) -> None:
    for folder_key in _folder_keys():
        connection.execute("DELETE FROM latest_exchanges WHERE folder = ?", [folder_key])


def _folder_keys() -> list[bytes]:
    """Return the keys under which the current folder's latest exchange may be stored.

    The first is the one that we write: the repository, or the folder if it is in none. The second is the one that
    release 0.2.0 wrote, which is always the folder. A folder that has been deleted has no keys.
    """
    try:
        folder = Path.cwd()
    except OSError:
        return []
    # `repository_of` takes the path of a file, which need not exist.
    root = repository_of(folder / "any")
    # A home folder that is a repository, for dotfiles, holds unrelated projects.
    if not root or root.resolve() == expand_home("~").resolve():
        root = folder
    return [os.fsencode(os.path.normcase(root)), os.fsencode(folder)]


def _with_rewordings_marked(exchanges: list[Exchange]) -> list[Exchange]:
    """Set `rewords` in a conversation. Each search gets new redirect links, so a repeated link is an inherited one."""
    first_exchange_by_link: dict[str, Exchange] = {}
    marked = []
    for exchange in exchanges:
        original = None
        for source in exchange.sources:
            if source.redirect_link:
                original = first_exchange_by_link.setdefault(source.redirect_link, exchange)
        marked.append(exchange if original is exchange else replace(exchange, rewords=original))
    return marked


def _likely_status(exchange: Exchange) -> GroundingStatus:
    if exchange.grounding_status:
        return exchange.grounding_status
    return "sources_only" if exchange.sources else "not_searched"


def _sources_json(sources: tuple[Source, ...]) -> str:
    return json.dumps([[source.n, source.title, source.url] for source in sources])


def _fold_for_search(text: str) -> str:
    """Return the text in a form in which case does not matter. SQLite's own folding covers only ASCII."""
    text = unicodedata.normalize("NFC", text.casefold())
    # The Turkish İ folds to an i with a second dot, which nobody types.
    text = text.replace("i\u0307", "i")
    # Nor does anybody type the backslash with which we escape an HTML tag.
    return text.replace("\\<", "<")
