"""Keeps each research run's id and status, and its claim on the search limits. No question or report is kept here.

A run gets a row, and with it a number, before Google has given it an id. The run is open until its report is delivered
or it is known to have none. While it is open, the row has the digest of its request, so that the same request joins
that run instead of paying for another.
"""

import json
import sqlite3
import time
from dataclasses import asdict, replace
from datetime import date
from typing import Any

from ask_google.config.settings import USD_PER_SEARCH, Settings
from ask_google.errors import InputError
from ask_google.models import Estimate, Run, RunStatus, Usage
from ask_google.store.budget.daily_usage import DailyUsage, add_assumed_searches, add_usage
from ask_google.store.budget.search_counter import reserving
from ask_google.store.database import SECONDS_PER_DAY, Store, transaction

STARTING_S = 120  # This is the longest that Google may take to give a run's id.
_SAME_RUN_S = SECONDS_PER_DAY  # After this long, the same request starts a new run even if the old one is open.


def claim(
    store: Store,
    estimate: Estimate,
    digest: str,
    settings: Settings,
    *,
    destination: dict[str, Any] | None = None,
    start_again: bool = False,
) -> int | Run:
    """Add a row for a new run, count its likely searches, and return its number.

    If the same request already has an open run, return that `Run` instead, unless `start_again` is true. Raise a
    `QuotaError` if the searches do not fit the limits.
    """
    with (
        reserving(settings, estimate.searches) as budget,
        store.connection() as connection,
        transaction(connection),
    ):
        earlier_runs = _select(connection, "digest = ? AND started_at > ?", digest, time.time() - _SAME_RUN_S)
        if earlier_runs and not start_again:
            return earlier_runs[0]
        if budget and budget.left < estimate.searches:
            raise budget.refusal(f"A run takes about {estimate.searches} searches, and {budget.summary}.")

        # The searches count as spent and not as reserved, because the run outlives this process, and no question
        # should wait for it to end.
        reservation_id = add_assumed_searches(connection, date.today().isoformat(), estimate.searches)
        is_private = not settings.history
        cursor = connection.execute(
            "INSERT INTO runs (agent, status, started_at, digest, reservation_id, is_private, destination) "
            "VALUES (?, 'starting', ?, ?, ?, ?, ?)",
            [estimate.agent, time.time(), digest, reservation_id, is_private, json.dumps(destination)],
        )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def record_id(store: Store, number: int, run_id: str) -> None:
    """Save the id that Google gave to the run with this number."""
    with store.connection() as connection:
        # Google cannot list runs, so the id must survive a power cut.
        connection.execute("PRAGMA synchronous = EXTRA")
        with transaction(connection):
            # If an earlier attempt to save the id failed, another process may since have adopted the run.
            connection.execute("DELETE FROM runs WHERE id = ? AND number != ?", [run_id, number])
            connection.execute("UPDATE runs SET id = ?, status = 'running' WHERE number = ?", [run_id, number])
            # This run takes the place of any earlier run of the same request, so those are closed.
            connection.execute(
                "UPDATE runs SET digest = NULL "
                "WHERE number < :number AND digest = (SELECT digest FROM runs WHERE number = :number)",
                {"number": number},
            )


def record_lost_id(store: Store, number: int, *, likely_started: bool) -> None:
    """Note that no id came for a run that may exist. It stays open, so that it is not started twice.

    Its searches go on counting only if it is likely to have started.
    """
    with store.connection() as connection, transaction(connection):
        connection.execute("UPDATE runs SET status = 'unknown' WHERE number = ?", [number])
        if not likely_started:
            _release_searches(connection, number)


def release(store: Store, number: int) -> None:
    """Forget a run that never started, and give its searches back."""
    with store.connection() as connection, transaction(connection):
        _release_searches(connection, number)
        connection.execute("DELETE FROM runs WHERE number = ?", [number])


def adopt(store: Store, run: Run) -> None:
    """Add a run that was started elsewhere. Its searches were counted there, so it has no claim on the limits."""
    with store.connection() as connection:
        connection.execute(
            "INSERT OR IGNORE INTO runs (id, agent, status, started_at, ended_at) "
            "VALUES (:id, :agent, :status, :started_at, :ended_at)",
            asdict(run),
        )


def record_end(
    store: Store,
    run_id: str,
    status: RunStatus,
    usage: Usage | None,
    *,
    stays_open: bool,
    are_searches_assumed: bool = False,
) -> None:
    """Save how a run ended. If its usage is known, count that in place of the searches that it claimed.

    `are_searches_assumed` says that Google reported only the tokens, and that the usage has the likely searches.
    """
    with store.connection() as connection, transaction(connection):
        connection.execute(
            "UPDATE runs SET status = ?, ended_at = coalesce(ended_at, ?) WHERE id = ?",
            [status, time.time(), run_id],
        )
        if not stays_open:
            close(store, run_id)
        if usage is not None:
            assumed_searches = usage.searches if are_searches_assumed else 0
            _replace_claim_with_usage(connection, run_id, usage, assumed_searches)


def close(store: Store, run_id: str) -> None:
    """Close a run, so that the same request starts a new one from now on."""
    with store.connection() as connection:
        connection.execute("UPDATE runs SET digest = NULL WHERE id = ?", [run_id])


def find(store: Store, run_id: str) -> Run | None:
    """Return the run with this id, or None if the store does not have it."""
    with store.connection() as connection:
        matches = _select(connection, "id = ?", run_id)
    return matches[0] if matches else None


def newest_first(store: Store) -> list[Run]:
    """Return all the runs, the newest first."""
    with store.connection() as connection:
        return _select(connection, "true")


def last(store: Store) -> Run:
    """Return the newest run, and raise an `InputError` if there is none or it has no id to resume it by."""
    all_runs = newest_first(store)
    if not all_runs:
        raise InputError("There is no run to resume.", "Give the id of one, if it was started elsewhere.")
    run = all_runs[0]
    if not run.id:
        reason = "is still waiting for its id" if run.status == "starting" else "never got an id from Google"
        raise InputError(
            f"The last run {reason}, so it cannot be resumed.",
            "For an earlier run, give its id: `ask-google research --list` shows them.",
        )
    return run


def _select(connection: sqlite3.Connection, condition: str, *values: object) -> list[Run]:
    """Return the runs that meet an SQL condition, the newest first."""
    query = f"SELECT id, agent, status, started_at, ended_at FROM runs WHERE {condition} ORDER BY number DESC"
    runs = []
    for run_id, agent, status, started_at, ended_at in connection.execute(query, values):
        run = Run(run_id or "", agent, status, started_at, ended_at)
        # A run can be starting for this long only if the process that waited for its id was killed.
        if run.status == "starting" and run.started_at < time.time() - STARTING_S:
            run = replace(run, status="unknown")
        runs.append(run)
    return runs


def _release_searches(connection: sqlite3.Connection, number: int) -> None:
    query = "DELETE FROM reservations WHERE id = (SELECT reservation_id FROM runs WHERE number = ?)"
    connection.execute(query, [number])
    connection.execute("UPDATE runs SET reservation_id = NULL WHERE number = ?", [number])


def _replace_claim_with_usage(connection: sqlite3.Connection, run_id: str, usage: Usage, assumed_searches: int) -> None:
    query = "SELECT number, day FROM runs JOIN reservations ON reservations.id = reservation_id WHERE runs.id = ?"
    row = connection.execute(query, [run_id]).fetchone()
    if row is None:
        # The usage has been recorded already, or the run was started elsewhere.
        return
    number, start_day = row

    # The store keeps the assumed searches, and their price, apart from what Google reported.
    reported = replace(usage, searches=usage.searches - assumed_searches)
    if usage.cost_usd is not None:
        reported = replace(reported, cost_usd=usage.cost_usd - assumed_searches * USD_PER_SEARCH)
    add_usage(connection, DailyUsage.from_usage(start_day, reported, questions=1, assumed_searches=assumed_searches))
    _release_searches(connection, number)
