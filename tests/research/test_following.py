"""A run that has started is never lost, and is billed once."""

import asyncio
import itertools
import json
import signal
import sqlite3
import threading
import time
from pathlib import Path

import pytest

from ask_google import AskGoogleError, Client, DeadlineError
from ask_google.cli import reports
from ask_google.store import database, runs
from tests.conftest import cli, eventually, posix_only, spawn, stored_bytes
from tests.fakes.research import RUN_ID, ended, output, refused, running
from tests.fakes.server import CUT, Reply, Script, html_reply, json_reply
from tests.research.conftest import days, research, research_json, spending, sql


def test_polls_slow_down_ride_out_failures_and_tell_the_time(agent, pauses):
    failures = [refused(503), Reply([CUT]), json_reply({}), html_reply("<p>Sign in"), refused(429), refused(403)]
    agent.polls = Script(*[running()] * 10, *failures, ended())
    result = research("-y", "q")
    assert result.exit_code == 0
    assert pauses == [1, 2, 3, 5, *[10] * 12]
    assert "Researching, 1 min 1 s\n" in result.stderr
    assert result.stderr.count("trying again") == 1
    assert len(agent.creations) == 1


def test_a_poll_over_its_quota_is_repeated_though_it_reads_like_a_free_tier_refusal(agent):
    agent.polls = Script(refused(429, message="You exceeded your current quota."), ended())
    assert research("-y", "q").exit_code == 0


def test_after_65_minutes_it_stops_waiting_and_keeps_the_id(agent, pauses):
    agent.polls = Script(running())
    result = research("-y", "q")
    assert result.exit_code == 5
    assert sum(pauses) == 65 * 60
    assert f"--resume {RUN_ID}" in result.stderr
    agent.polls = Script(ended())
    assert research_json("--resume")["question"] == "q"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (refused(403), "refused the key"),
        (ended("", "requires_action"), "Its status is requires_action."),
        (ended("", usage=None), "There is no report"),
    ],
)
def test_a_run_that_yields_nothing_yet_keeps_its_id_and_its_claim(agent, reply, words):
    agent.polls = Script(reply)
    error = json.loads(research("-y", "--json", "q").stdout)["error"]
    assert words in error["message"]
    assert f"--resume {RUN_ID}" in error["hint"]
    assert spending().searches == 80
    agent.polls = Script(ended())
    research_json("--resume")
    assert spending().searches == 17


@pytest.mark.parametrize(
    "reply",
    [refused(404, "not_found"), refused(402), refused(400), ended(""), ended("x" * 2_000_001), ended("", "idle")],
    ids=range(6),
)
def test_a_failure_after_the_start_advises_resuming_and_the_same_command_pays_no_more(agent, reply):
    agent.polls = Script(reply)
    for _ in range(2):
        error = json.loads(research("-y", "--json", "q").stdout)["error"]
        assert f"Do not start it again. Use `ask-google research --resume {RUN_ID}`" in error["hint"]
        assert error["retryable"] is False
    assert len(agent.creations) == 1


@pytest.mark.parametrize("status", ["completed", "incomplete"])
def test_a_report_that_could_not_be_printed_is_not_paid_for_again(agent, monkeypatch, status):
    def disk_full(*arguments, **keywords):
        raise OSError(28, "No space left on device")

    agent.polls = Script(ended(status=status))
    with monkeypatch.context() as patch:
        patch.setattr(reports, "show_answer", disk_full)
        for result in (research("-y", "q"), research("--resume")):
            assert result.stderr.endswith(f"Do not start it again. Use `ask-google research --resume {RUN_ID}`.\n")
    assert "Neon" in research("-y", "q").stdout
    assert len(agent.creations) == 1


def test_usage_that_is_missing_from_the_first_completed_poll_is_waited_for(agent):
    agent.polls = Script(ended(usage=None), refused(503), ended())
    report = research_json("-y", "q")
    assert report["usage"]["searches"] == 17
    assert report["warnings"] == []
    assert spending().searches == 17


def test_usage_that_comes_only_after_the_report_is_recorded_once(agent):
    agent.polls = Script(ended(usage=None), refused(403))
    assert "Neon" in research("-y", "q").stdout
    assert spending().searches == 80
    agent.polls = Script(ended(), ended(usage=None), ended())
    for _ in range(3):
        research_json("--resume")
        assert spending().questions == 1
        assert spending().searches == 17
        assert round(spending().cost_usd, 3) == 1.838


def test_a_completed_run_without_text_is_fetched_again(agent):
    agent.polls = Script(ended(""), ended())
    assert len(research_json("-y", "q")["sources"]) == 2


def test_a_failed_run_tells_why_and_is_billed(agent):
    agent.polls = Script(ended("", "failed", errors=[{"message": "Out of capacity."}]))
    result = research("-y", "q")
    assert result.exit_code == 1
    assert "the run failed. Out of capacity." in result.stderr
    assert f"--resume {RUN_ID}" in result.stderr
    assert spending().searches == 17


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_creation_waits_for_the_id(agent, stop):
    release = threading.Event()
    agent.create = Script(json_reply({"id": RUN_ID}).after(release))
    with spawn("research", "-y", "-o", "report.md", "q", text=True) as process:
        eventually(lambda: agent.creations)
        process.send_signal(stop)
        assert any("Waiting for the run's id" in line for line in process.stderr)
        release.set()
        assert RUN_ID in process.stderr.read()
    assert process.returncode == 128 + stop
    research("--resume")
    assert "Neon" in Path("report.md").read_text()


def test_after_a_kill_two_processes_resume_but_bill_and_remember_once(agent):
    agent.polls = Script(running())
    with spawn("research", "-y", "-o", "report.md", "q") as process:
        eventually(lambda: agent.poll_requests)
        process.kill()
    agent.requests.clear()
    both_are_polling = threading.Event()
    agent.polls = Script(ended().after(both_are_polling))
    processes = [spawn("research", "--resume") for _ in range(2)]
    eventually(lambda: len(agent.poll_requests) >= 2)
    both_are_polling.set()
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    assert "Neon" in Path("report.md").read_text()
    assert spending().questions == 1
    assert spending().searches == 17
    assert len(json.loads(cli("history", "--json").stdout)) == 1


def test_a_run_is_billed_once_on_the_day_that_it_began(agent):
    research("-y", "--detach", "q")
    sql("UPDATE reservations SET day = '2026-12-01'")
    research_json("--resume")
    # This run's claim reuses the row id of the first one's.
    research("-y", "--detach", "other")
    research_json("--resume", RUN_ID)
    assert [day.searches for day in days()] == [17, 80]
    assert days()[0].day == "2026-12-01"


def test_a_strangers_id_is_resumed_masked_and_not_billed_here(agent):
    research("-y", "--detach", "ours")
    echo = {"type": "user_input", "content": [{"type": "text", "text": "Is DB_PASSWORD=hunter2hunter2 safe?"}]}
    agent.polls = Script(ended(steps=[echo, output("No.")]))
    first = research_json("--resume", "elsewhere")
    second = research_json("--resume", "elsewhere")
    assert first["question"] == "Is DB_PASSWORD=[masked] safe?"
    assert first["id"] == second["id"] == 1
    assert spending().questions == 0
    assert spending().searches == 80
    assert [run["run_id"] for run in research_json("--list")] == ["elsewhere", RUN_ID]


def test_a_mistyped_id_fails_at_once_and_is_not_listed(agent):
    agent.polls = Script(refused(404, "not_found"))
    assert research("--resume", "typo").stderr.endswith("project that started it.\n")
    assert len(agent.poll_requests) == 1
    assert research_json("--list") == []


def test_an_id_that_the_store_could_not_take_is_shown_and_saved_later(agent, monkeypatch):
    record_id = runs.record_id
    calls = itertools.count(1)

    def fail_three_times(store, *values):
        if next(calls) <= 3:
            raise database.StoreError("Locked.", "")
        record_id(store, *values)

    monkeypatch.setattr(runs, "record_id", fail_three_times)
    assert f"Write down the id {RUN_ID}" in research("-y", "q").stderr
    assert [run["run_id"] for run in research_json("--list")] == [RUN_ID]
    assert spending().searches == 17


def test_a_damaged_store_does_not_cost_the_report(agent, home):
    research("-y", "--detach", "q")
    (home / "state" / "store.sqlite3").write_text("damaged" * 100)
    with pytest.raises(sqlite3.DatabaseError):
        sql("SELECT * FROM runs")
    report = research_json("--resume", RUN_ID)
    assert "Neon" in report["text"]
    assert "Spending may go unrecorded" in report["warnings"][0]


def test_cancelling_is_confirmed_by_polling_and_billed(agent):
    research("-y", "--detach", "q")
    agent.cancel = Script(refused(500))
    agent.polls = Script(running(), ended("", "cancelled"))
    assert research_json("--cancel", RUN_ID)["status"] == "cancelled"
    assert agent.requests[1].path == f"/v1beta/interactions/{RUN_ID}/cancel"
    assert spending().searches == 17
    assert research("-y", "--detach", "q").stdout == "v1_run-2\n"


def test_cancelling_never_claims_what_did_not_happen(agent):
    research("-y", "--detach", "q")
    agent.polls = Script(running())
    result = research("--cancel", RUN_ID)
    assert result.exit_code == 5
    assert f"--cancel {RUN_ID}" in result.stderr
    agent.cancel = Script(refused(400))
    agent.polls = Script(ended())
    assert "had ended already (completed)" in research("--cancel", RUN_ID).stderr


def test_python_starts_waits_resumes_and_keeps_no_text(agent):
    async def use():
        async with Client() as client:
            agent.polls = Script(running())
            with pytest.raises(DeadlineError) as caught:
                await client.research("zebra finches", context="aviary", timeout=30)
            assert caught.value.run_id == RUN_ID
            agent.polls = Script(ended())
            answer = await client.resume_research()
            await client.resume_research(RUN_ID)
            assert answer.question == "zebra finches"
            run = await client.start_research("other", max_agent=True)
            agent.polls = Script(ended("", "cancelled"))
            assert (await client.cancel_research(run.id)).status == "cancelled"
            assert [run.status for run in client.research_runs()] == ["cancelled", "completed"]

    asyncio.run(use())
    for word in (b"zebra", b"aviary", b"Neon"):
        assert word not in stored_bytes()


@pytest.mark.parametrize("callback", ["on_start", "on_progress"])
def test_a_callbacks_error_carries_the_id_and_the_same_call_then_gets_that_run(agent, callback):
    agent.polls = Script(running(), ended())

    def fail(_):
        if callback == "on_progress":
            # This fails as late as it can, when the report has already been fetched.
            eventually(lambda: sql("SELECT 1 FROM runs WHERE status = 'completed'"))
            time.sleep(0.3)
        raise ValueError("mine")

    with pytest.raises(AskGoogleError, match="mine") as caught:
        asyncio.run(Client().research("q", **{callback: fail}))
    assert caught.value.run_id == RUN_ID
    assert type(caught.value.__cause__) is ValueError
    assert asyncio.run(Client().research("q")).run_id == RUN_ID
    assert len(agent.creations) == 1


def test_on_start_gets_the_run_of_a_call_that_was_cancelled(agent):
    release = threading.Event()
    started = []
    agent.create = Script(json_reply({"id": RUN_ID}).after(release))

    async def cancel_while_starting():
        call = asyncio.create_task(Client().start_research("q", on_start=started.append))
        await asyncio.to_thread(eventually, lambda: agent.creations)
        call.cancel()
        await asyncio.sleep(0)
        release.set()
        await asyncio.wait([call])
        return call.cancelled()

    assert asyncio.run(cancel_while_starting())
    assert [run.id for run in started] == [RUN_ID]
