"""Research runs: their ids, and their claims on the search limits. No text is kept here.

A run is open, and keeps its request's digest, until its report is delivered or it is known to have none.
"""

import json
import sqlite3
import time
from dataclasses import astuple, replace
from datetime import date
from typing import Any

from ask_google.config.settings import Settings
from ask_google.errors import InputError
from ask_google.models import Estimate, Run, RunStatus, Usage
from ask_google.store.budget.daily_usage import DailyUsage, add_assumed, add_day
from ask_google.store.budget.search_counter import reserving
from ask_google.store.database import Store, transaction

STARTING_S = 120  # the longest that Google may take to give an id
_SAME_RUN_S = 86_400  # after that, the same question is a new one
_RUNS = "SELECT coalesce(id, ''), agent, status, started_at, ended_at FROM runs"


def claim(
    store: Store,
    estimate: Estimate,
    digest: str,
    settings: Settings,
    *,
    destination: dict[str, Any] | None = None,
    start_again: bool = False,
) -> int | Run:
    """Reserve a new run's searches and return its number, unless the same request already has an open run."""
    with reserving(settings, estimate.searches) as too_small, store.connection() as connection, transaction(connection):
        earlier = _select(connection, "digest = ? AND started_at > ?", digest, time.time() - _SAME_RUN_S)
        if earlier and not start_again:
            return earlier[0]
        if too_small:
            raise too_small.refusal(f"A run takes about {estimate.searches} searches, and {too_small.summary}.")
        # They count as spent: the run outlives this process, and no question waits for it.
        reservation_id = add_assumed(connection, date.today().isoformat(), estimate.searches)
        number = connection.execute(
            "INSERT INTO runs (agent, status, started_at, digest, reservation_id, is_private, destination) "
            "VALUES (?, 'starting', ?, ?, ?, ?, ?)",
            [estimate.agent, time.time(), digest, reservation_id, not settings.history, json.dumps(destination)],
        ).lastrowid
    assert number is not None
    return number


def record_id(store: Store, number: int, run_id: str) -> None:
    with store.connection() as connection:
        connection.execute("PRAGMA synchronous = EXTRA")  # Google cannot list runs, so this must survive a power cut
        with transaction(connection):
            # If this is a late second try, another process may have met the run as a stranger.
            connection.execute("DELETE FROM runs WHERE id = ? AND number != ?", [run_id, number])
            connection.execute("UPDATE runs SET id = ?, status = 'running' WHERE number = ?", [run_id, number])
            # It takes the place of any earlier attempt at the same request.
            same_request = "digest = (SELECT digest FROM runs WHERE number = ?)"
            connection.execute(f"UPDATE runs SET digest = NULL WHERE number < ? AND {same_request}", [number, number])


def record_lost_id(store: Store, number: int, *, likely_started: bool) -> None:
    """Keep a run open that may exist, so that it is not repeated. Its searches count only if it likely started."""
    with store.connection() as connection, transaction(connection):
        connection.execute("UPDATE runs SET status = 'unknown' WHERE number = ?", [number])
        if not likely_started:
            _release_searches(connection, number)


def release(store: Store, number: int) -> None:
    with store.connection() as connection, transaction(connection):
        _release_searches(connection, number)
        connection.execute("DELETE FROM runs WHERE number = ?", [number])


def _release_searches(connection: sqlite3.Connection, number: int) -> None:
    query = "DELETE FROM reservations WHERE id = (SELECT reservation_id FROM runs WHERE number = ?)"
    connection.execute(query, [number])
    connection.execute("UPDATE runs SET reservation_id = NULL WHERE number = ?", [number])


def adopt(store: Store, run: Run) -> None:
    """Note a run that was started elsewhere. Its searches were counted there, so it has no claim."""
    with store.connection() as connection:
        connection.execute(
            "INSERT OR IGNORE INTO runs (id, agent, status, started_at, ended_at) VALUES (?, ?, ?, ?, ?)", astuple(run)
        )


def record_end(store: Store, run_id: str, status: RunStatus, usage: Usage | None, stays_open: bool) -> None:
    """Swaps the run's claim for its usage, once, on the day that it began."""
    with store.connection() as connection, transaction(connection):
        connection.execute(
            "UPDATE runs SET status = ?, ended_at = coalesce(ended_at, ?) WHERE id = ?",
            [status, time.time(), run_id],
        )
        if not stays_open:
            close(store, run_id)
        query = "SELECT claim.id, day FROM runs JOIN reservations claim ON claim.id = reservation_id WHERE runs.id = ?"
        if usage is None or not (row := connection.execute(query, [run_id]).fetchone()):
            return
        reservation_id, day = row
        add_day(connection, replace(DailyUsage.today(usage, questions=1), day=day))
        connection.execute("DELETE FROM reservations WHERE id = ?", [reservation_id])
        connection.execute("UPDATE runs SET reservation_id = NULL WHERE id = ?", [run_id])


def close(store: Store, run_id: str) -> None:
    """From now on the same request starts a new run."""
    with store.connection() as connection:
        connection.execute("UPDATE runs SET digest = NULL WHERE id = ?", [run_id])


def find(store: Store, run_id: str) -> Run | None:
    with store.connection() as connection:
        return next(iter(_select(connection, "id = ?", run_id)), None)


def newest_first(store: Store) -> list[Run]:
    with store.connection() as connection:
        return _select(connection, "true")


def last(store: Store) -> Run:
    if not (run := next(iter(newest_first(store)), None)):
        raise InputError("There is no run to resume.", "Give the id of one, if it was started elsewhere.")
    if not run.id:
        reason = "is still waiting for its id" if run.status == "starting" else "never got an id from Google"
        raise InputError(
            f"The last run {reason}, so it cannot be resumed.",
            "For an earlier run, give its id: `ask-google research --list` shows them.",
        )
    return run


def _select(connection: sqlite3.Connection, condition: str, *values: object) -> list[Run]:
    runs = [Run(*row) for row in connection.execute(f"{_RUNS} WHERE {condition} ORDER BY number DESC", values)]
    killed_before = time.time() - STARTING_S
    return [
        replace(run, status="unknown") if run.status == "starting" and run.started_at < killed_before else run
        for run in runs
    ]
