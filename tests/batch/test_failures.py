"""Failure spends little, and loses nothing that was paid for."""

import json
import threading
from pathlib import Path

import pytest

from ask_google.batch import workers
from tests.batch.batching import (
    JOURNAL,
    OUT,
    TABLE,
    asked,
    batch,
    column,
    echo,
    is_search,
    numbered,
    records,
    searched,
    typed,
)
from tests.conftest import sent_text, spawn
from tests.fakes.gemini import event, failure, grounded, over_quota, over_spend_rate, searching
from tests.fakes.server import CUT, Reply

SCHEMA = ["--schema", "latest"]


def failing_extraction(refusal):
    def reply(request):
        return grounded("It is 9.") if is_search(request) else refusal

    return reply


@pytest.mark.parametrize("jobs", [1, 8])
def test_it_stops_when_every_reply_searches_and_is_cut(gemini, jobs):
    gemini.will(Reply([searching("a"), event("Half"), CUT]))
    result = batch(numbered(100), "-o", OUT, "-j", jobs)
    assert result.exit_code == 1
    assert 10 <= len(set(searched(gemini))) < 10 + jobs
    assert "failures in a row. The connection to Gemini was cut" in result.stderr


def test_quick_failures_do_not_stop_it_while_answers_are_on_their_way(gemini):
    tenth_failure = threading.Event()

    def reply(request):
        if sent_text(request) == "q10":
            tenth_failure.set()
        return grounded().after(tenth_failure, 0.1) if sent_text(request) == "q0" else failure(409)

    gemini.will(reply)
    batch(numbered(18), "-o", OUT, "-j", 2)
    assert len(records()) == 18


def test_rows_that_are_refused_unsent_do_not_stop_it(gemini):
    batch("id,question\n" + "1,\n" * 20 + "2,a\n", "-j", 1)
    assert asked(gemini) == ["a"]


def test_rows_that_always_fail_do_not_hold_up_the_others(gemini):
    def fails_below(number):
        def reply(request):
            row = int(sent_text(request).removeprefix("q"))
            return failure(409) if row < number else grounded()

        return reply

    for number in (25, 25, 25, 12, 12, 12):
        gemini.will(fails_below(number))
        batch(numbered(30), "-o", OUT, "-j", 1)
    assert sorted(record["row"] for record in records() if "error" in record) == list(range(1, 13))
    assert len(records()) == 30


@pytest.mark.parametrize(
    ("refusal", "exit_code", "rows", "cause"),
    [(over_quota("PerDay"), 4, 1, "daily quota"), (failure(400, "Bad schema."), 1, 10, "Bad schema.")],
)
def test_a_failing_extraction_stops_it_and_is_repeated_alone(gemini, refusal, exit_code, rows, cause):
    gemini.will(failing_extraction(refusal))
    result = batch(numbered(15), "-o", OUT, "-j", 1, *SCHEMA)
    assert result.exit_code == exit_code
    assert len(searched(gemini)) == rows
    assert cause in result.stderr
    prose = records()[0]
    gemini.will(typed({"latest": "9"}))
    assert batch(numbered(15), "-o", OUT, "-j", 1, *SCHEMA).exit_code == 0
    assert sorted(searched(gemini)) == sorted(f"q{number}" for number in range(15))
    by_row = {record["row"]: record for record in records()}
    repeated, direct = by_row[1], by_row[15]
    differing = {name for name in repeated.keys() | direct.keys() if repeated.get(name) != direct.get(name)}
    assert differing <= {"row", "question", "asked_at", "diagnostics"}
    assert repeated["asked_at"] == prose["asked_at"]
    assert repeated["evidence"]["/latest"]["sources"] == [1]
    assert len(records()) == 15


@pytest.mark.parametrize(
    ("options", "searches"),
    [(["--schema", "latest int"], 1), (["--schema", "licence"], 2), ([*SCHEMA, "--since", "7d"], 2), ([], 2)],
)
def test_prose_is_reused_only_for_the_same_search(gemini, options, searches):
    gemini.will(failing_extraction(failure(409)))
    batch(numbered(1), "-o", OUT, *SCHEMA)
    batch(numbered(1), "-o", OUT, *options)
    assert len(searched(gemini)) == searches


@pytest.mark.parametrize("refused", [0, 1], ids=["search", "extraction"])
def test_it_waits_out_the_spend_rate_limit(gemini, refused):
    reply = typed({"latest": "9"})
    gemini.will(*[reply] * refused, *[over_spend_rate("0.05s")] * 4, reply)
    result = batch(numbered(2), "-o", TABLE, "-j", 1, *SCHEMA)
    assert result.exit_code == 0
    assert column("latest") == ["9", "9"]
    assert len(gemini.searches) == 8
    assert "The batch waits" in result.stderr


def test_a_kill_during_that_wait_loses_no_search(gemini):
    Path("in.csv").write_text(numbered(1))
    gemini.will(failing_extraction(over_spend_rate("600s")))
    with spawn("ask", "-m", "flash", "--batch", "in.csv", "-o", OUT, *SCHEMA) as process:
        assert any(b"The batch waits 600 s" in line for line in process.stderr)
        process.kill()
    gemini.will(typed({"latest": "9"}))
    assert batch(numbered(1), "-o", OUT, *SCHEMA).exit_code == 0
    assert searched(gemini) == ["q0"]


def test_it_does_not_wait_for_ever(gemini, monkeypatch):
    monkeypatch.setattr(workers, "_LONGEST_WAIT_S", 0.12)
    gemini.will(over_spend_rate("0.05s"))
    result = batch(numbered(5), "-j", 1)
    assert result.exit_code == 4
    assert records(result.stdout)[0]["error"]["code"] == "SPEND_RATE_LIMIT"
    assert set(asked(gemini)) == {"q0"}


def replace_with(path, content):
    Path("new").write_bytes(content)
    Path("new").replace(path)


def edit_with_sed(path, earlier_content):
    replace_with(path, path.read_bytes().replace(b"About", b"Edited, about"))


def save_in_place(path, earlier_content):
    path.write_bytes(earlier_content)


def strip_last_newline(path, earlier_content):
    path.write_bytes(path.read_bytes().rstrip())


def delete(path, earlier_content):
    path.unlink()


def overwrite(path, earlier_content):
    path.write_bytes(b"my notes")


CHANGES = [edit_with_sed, replace_with, save_in_place, strip_last_newline, delete, overwrite]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("output", "journal"), [(OUT, OUT), (TABLE, JOURNAL)])
def test_no_answer_is_lost_when_the_file_is_replaced_in_mid_run(gemini, output, journal, change):
    seen = {}

    def reply(request):
        if sent_text(request) == "q4":
            change(journal, seen["q2"])
        else:
            seen[sent_text(request)] = journal.read_bytes()
        return echo(request)

    def questions(content):
        lines = [json.loads(line) for line in content.splitlines()]
        return sorted(line["question"] for line in lines if "question" in line)

    gemini.will(reply)
    assert batch(numbered(6), "-o", output, "-j", 1).exit_code == 0
    assert questions(seen["q5"]) == ["q0", "q1", "q2", "q3", "q4"], "a kill must find them there too"
    assert questions(journal.read_bytes()) == asked(gemini) == [f"q{number}" for number in range(6)]
    assert (b"Edited, about q0" in output.read_bytes()) == (change is edit_with_sed)
    set_aside = [path.read_bytes() for path in Path().glob("*replaced*")]
    assert set_aside == ([b"my notes"] if change is overwrite else [])
    if output == TABLE:
        assert column("error") == [""] * 6


def test_a_table_that_is_replaced_in_mid_run_is_left_alone_and_no_answer_is_lost(gemini):
    def replacing(request):
        replace_with(TABLE, b"question\n")
        return echo(request)

    gemini.will(echo, replacing)
    assert "move the file away" in batch(numbered(2), "-o", TABLE, "-j", 1).stderr
    assert TABLE.rename("mine.csv").read_bytes() == b"question\n"
    batch(numbered(2), "-o", TABLE)
    assert column("answer") == ["About q0.[1]", "About q1.[1]"]
    assert len(gemini.requests) == 2
