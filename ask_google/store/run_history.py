"""What the command line keeps beside a run: its question, where its report goes, and its place in the history."""

import json
import time
from typing import Any

from ask_google.models import Attachment, CitedAnswer, Question
from ask_google.store import runs
from ask_google.store.database import transaction
from ask_google.store.history import History, make_latest


class RunHistory(History):
    def last_run_id(self) -> str:
        return runs.last(self._store).id

    def is_open(self, run_id: str | None) -> bool:
        """Whether this run, or with no id the last one, has a report that has not been delivered."""
        query = "SELECT digest FROM runs WHERE :id IS NULL OR id = :id ORDER BY number DESC LIMIT 1"
        with self._store.connection() as connection:
            return any(digest for (digest,) in connection.execute(query, {"id": run_id}))

    def close_run(self, run_id: str) -> None:
        runs.close(self._store, run_id)

    def keep_question(self, run_id: str, question: Question) -> None:
        names = json.dumps([each.name for each in question.attachments])
        with self._store.connection() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO run_questions SELECT id, ?, ?, ?, ? FROM runs WHERE id = ? AND NOT is_private",
                [time.time(), question.text, question.context, names, run_id],
            )

    def questions(self) -> dict[str, str]:
        """By run id, for those whose text is still kept."""
        query = (
            "SELECT id, question FROM run_questions UNION ALL "
            "SELECT runs.id, question FROM runs JOIN exchanges ON exchanges.id = exchange_id"
        )
        with self._store.connection() as connection:
            return dict(connection.execute(query))

    def set_destination(self, run_id: str, destination: dict[str, Any] | None) -> None:
        with self._store.connection() as connection:
            connection.execute("UPDATE runs SET destination = ? WHERE id = ?", [json.dumps(destination), run_id])

    def destinations(self) -> dict[str, dict[str, Any]]:
        """By run id."""
        query = "SELECT id, destination FROM runs WHERE id IS NOT NULL AND destination != 'null'"
        with self._store.connection() as connection:
            return {run_id: json.loads(destination) for run_id, destination in connection.execute(query)}

    def remember_once(self, run_id: str, fallback: Question, answer: CitedAnswer) -> int | None:
        """Make the report this folder's last answer. Returns its id, or None if the run is private."""
        with self._store.connection() as connection, transaction(connection):
            query = "SELECT is_private, exchange_id FROM runs WHERE id = ?"
            is_private, exchange_id = connection.execute(query, [run_id]).fetchone() or (False, None)
            if is_private:
                return None
            if exchange_id is None:
                exchange_id = self.remember(self._question(run_id) or fallback, answer, follows=None)
                connection.execute("UPDATE runs SET exchange_id = ? WHERE id = ?", [exchange_id, run_id])
            else:
                make_latest(connection, exchange_id)
            connection.execute("DELETE FROM run_questions WHERE id = ?", [run_id])
        return int(exchange_id)

    def _question(self, run_id: str) -> Question | None:
        with self._store.connection() as connection:
            query = "SELECT question, context, attachments FROM run_questions WHERE id = ?"
            if not (row := connection.execute(query, [run_id]).fetchone()):
                return None
        text, context, names = row
        return Question(
            text=text, context=context, attachments=tuple(Attachment(name, b"") for name in json.loads(names))
        )
