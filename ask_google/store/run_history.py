"""Stores what the command line keeps beside a run: its question, its report's file, and its place in the history."""

import json
import time
from typing import Any

from ask_google.models import Attachment, CitedAnswer, Question
from ask_google.store import runs
from ask_google.store.database import transaction
from ask_google.store.history import History, make_latest


class RunHistory(History):
    """The history, with the queries that concern research runs.

    A run that was started with the history off is private, and none of its text is stored.
    """

    def last_run_id(self) -> str:
        """Return the id of the newest run, and raise an `InputError` if there is none to resume."""
        return runs.last(self._store).id

    def is_open(self, run_id: str | None) -> bool:
        """Return whether this run, or with no id the newest one, has a report that has yet to be delivered."""
        query = "SELECT digest FROM runs WHERE :id IS NULL OR id = :id ORDER BY number DESC LIMIT 1"
        with self._store.connection() as connection:
            row = connection.execute(query, {"id": run_id}).fetchone()
        if row is None:
            return False
        # Closing a run removes the digest of its request.
        (digest,) = row
        return digest is not None

    def close_run(self, run_id: str) -> None:
        """Close a run, so that the same request starts a new one from now on."""
        runs.close(self._store, run_id)

    def keep_question(self, run_id: str, question: Question) -> None:
        """Store a run's question until its report enters the history, unless the run is private."""
        attachment_names = json.dumps([attachment.name for attachment in question.attachments])
        with self._store.connection() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO run_questions (id, asked_at, question, context, attachments) "
                "SELECT id, ?, ?, ?, ? FROM runs WHERE id = ? AND NOT is_private",
                [time.time(), question.text, question.context, attachment_names, run_id],
            )

    def questions(self) -> dict[str, str]:
        """Return the question of each run whose text is still stored, by the run's id."""
        query = (
            "SELECT id, question FROM run_questions UNION ALL "
            "SELECT runs.id, question FROM runs JOIN exchanges ON exchanges.id = exchange_id"
        )
        with self._store.connection() as connection:
            return dict(connection.execute(query))

    def set_destination(self, run_id: str, destination: dict[str, Any] | None) -> None:
        """Store the description of the file that a run's report goes to, or None if it goes to no file."""
        with self._store.connection() as connection:
            connection.execute("UPDATE runs SET destination = ? WHERE id = ?", [json.dumps(destination), run_id])

    def destinations(self) -> dict[str, dict[str, Any]]:
        """Return the description of each report's file, by the run's id. Runs without a file are left out."""
        query = "SELECT id, destination FROM runs WHERE id IS NOT NULL AND destination != 'null'"
        with self._store.connection() as connection:
            return {run_id: json.loads(destination) for run_id, destination in connection.execute(query)}

    def remember_once(self, run_id: str, fallback: Question, answer: CitedAnswer) -> int | None:
        """Make a run's report this folder's latest answer, and add it to the history unless it is there already.

        `fallback` is used if the run's question was not stored. Return the report's id in the history, or None if the
        run is private.
        """
        with self._store.connection() as connection, transaction(connection):
            row = connection.execute("SELECT is_private, exchange_id FROM runs WHERE id = ?", [run_id]).fetchone()
            exchange_id: int | None = None
            if row is not None:
                is_private, exchange_id = row
                if is_private:
                    return None

            if exchange_id is None:
                question = self._stored_question(run_id) or fallback
                exchange_id = self.remember(question, answer, follows=None)
                connection.execute("UPDATE runs SET exchange_id = ? WHERE id = ?", [exchange_id, run_id])
            else:
                make_latest(connection, exchange_id)
            connection.execute("DELETE FROM run_questions WHERE id = ?", [run_id])
        return exchange_id

    def _stored_question(self, run_id: str) -> Question | None:
        query = "SELECT question, context, attachments FROM run_questions WHERE id = ?"
        with self._store.connection() as connection:
            row = connection.execute(query, [run_id]).fetchone()
        if row is None:
            return None
        text, context, attachment_names = row
        # Only the names of attachments are stored, and the history needs no more.
        attachments = tuple(Attachment(name, b"") for name in json.loads(attachment_names))
        return Question(text=text, context=context, attachments=attachments)
