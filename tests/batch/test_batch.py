"""A batch to JSON Lines, and what a rerun asks or refuses."""

import json
from datetime import date
from pathlib import Path

import pytest

from tests.batch.batching import JOURNAL, OUT, TABLE, asked, batch, column, records
from tests.batch.test_rows import CSV
from tests.conftest import KEY, cli, eventually, sent_text, spawn
from tests.fakes.gemini import failure, grounded, ungrounded
from tests.fakes.server import HANG, Reply

TWO_ROWS = "question\na\nb\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(30)


def test_every_row_gets_a_line_and_a_failure_exits_1(gemini):
    gemini.will(grounded(), failure(409))
    result = batch(CSV + "3,\n", "-j", 1)
    first, second, third = records(result.stdout)
    assert result.exit_code == 1
    assert first["id"] == "007"
    assert first["answer"] == "Node 24 is the current LTS.[1]"
    assert second["row"] == 2
    assert second["error"]["category"] == "API_ERROR"
    assert third["row"] == 3
    assert third["error"]["category"] == "INPUT_ERROR"
    assert "\n1 answered, 2 failed, 0 left · 1 search · ~$0.01" in result.stderr
    assert len({request.connection for request in gemini.requests}) == 1


def test_a_rerun_asks_only_what_failed_changed_or_is_new(gemini):
    gemini.will(grounded(), grounded(), failure(409), grounded())
    assert batch("id,question\n1,a\n2,b\n3,c\n", "-j", 1, "-o", OUT).exit_code == 1
    gemini.requests.clear()
    Path("out.jsonl.lock").write_text("someone else's")
    assert batch("id,question\n4,a\n1,a\n2,changed\n3,c\n", "-o", OUT).exit_code == 0
    assert sorted(map(sent_text, gemini.requests)) == ["a", "c", "changed"]
    rows = sorted(f"{record['id']},{record['question']}" for record in records())
    assert rows == ["1,a", "2,b", "2,changed", "3,c", "4,a"]
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.jsonl", "out.jsonl.lock"]


def test_a_killed_run_resumes_and_locks_out_a_second_run_meanwhile(gemini):
    text = "question\na\nb\nc\n"
    Path("in.csv").write_text(text)
    gemini.will(grounded(), Reply([HANG]), grounded())
    with spawn("ask", "-m", "flash", "--batch", "in.csv", "-j", 1, "-o", OUT) as process:
        eventually(lambda: len(gemini.searches) == 2)
        assert "Another batch" in batch(text, "-o", OUT).stderr
        process.kill()
    OUT.write_bytes(OUT.read_bytes() + b'{"id": null, "row": 2, "ques')
    assert "1 of 3 rows is already answered" in batch(text, "-o", OUT).stderr
    assert sorted(record["question"] for record in records()) == ["a", "b", "c"]
    assert len(gemini.searches) == 4


@pytest.mark.parametrize(
    "content", [b"my notes", CSV.encode(), b'{"id": 1, "question": "a", "answer": "b"}', b"[1]\n", b"\xff\xfe{\0"]
)
def test_a_file_that_is_not_ours_is_left_alone(gemini, content):
    OUT.write_bytes(content)
    assert batch(CSV, "-o", OUT).exit_code == 2
    assert OUT.read_bytes() == content
    assert gemini.requests == []


@pytest.mark.parametrize(("status", "exit_code"), [(403, 3), (402, 4)])
def test_it_stops_early_when_no_row_could_succeed(gemini, status, exit_code):
    gemini.will(failure(status))
    result = batch("question\n" + "q\n" * 50, "-j", 2)
    assert result.exit_code == exit_code
    assert len(gemini.requests) == 2
    assert len(records(result.stdout)) == 2


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_an_output_that_an_editor_saved_resumes(gemini, newline):
    batch(TWO_ROWS, "-o", OUT)
    OUT.write_bytes(b"\xef\xbb\xbf" + OUT.read_bytes().replace(b"\n", newline))
    for _ in range(2):
        assert batch(TWO_ROWS + "c\n", "-o", OUT).exit_code == 0
    assert asked(gemini) == ["a", "b", "c"]


@pytest.mark.parametrize(("old", "new", "line"), [(b'"title"', b'"name"', 2), (b'"cleared": []', b'"cleared": 1', 1)])
def test_a_journal_line_that_was_edited_out_of_shape_is_named(gemini, old, new, line):
    batch(TWO_ROWS, "-o", TABLE, "--limit", 1)
    damaged = JOURNAL.read_bytes().replace(old, new)
    JOURNAL.write_bytes(damaged)
    assert f"Line {line} of out.csv.jsonl has been changed" in batch(TWO_ROWS, "-o", TABLE).stderr
    assert JOURNAL.read_bytes() == damaged


def test_rows_are_renumbered_to_match_the_present_file(gemini):
    batch("question\na\na\ngone\n", "-o", OUT, "-j", 1)
    gemini.requests.clear()
    result = batch("question\nnew\na\na\na\n", "-o", OUT)
    questions = {record["row"]: record["question"] for record in records()}
    assert questions == {1: "new", 2: "a", 3: "a", 4: "a", None: "gone"}
    assert asked(gemini) == ["a", "new"]
    assert "1 earlier answer is kept," in result.stderr


@pytest.mark.parametrize("output", [OUT, TABLE])
@pytest.mark.parametrize(
    ("first", "second", "difference"),
    [
        ([], ["-m", "flash-lite"], "--model was flash and is now flash-lite"),
        (["--since", "7d"], ["--since", "2w"], "--since was 7d and is now 14d"),
        (["--thinking", "high"], [], "--thinking was high and is now not given"),
        (["-f", "a.log"], ["-f", "b.log"], "changes the context"),
        (["-f", "a.log"], ["-f", "a.log", "--no-mask"], "--no-mask was not given"),
        ([], ["-f", "a.png"], "adds images and PDFs"),
        (["--system", "Be brief."], [], "leaves out --system"),
        ([], ["--schema", "version"], "adds --schema"),
        (["--site", "nodejs.org"], ["--site", "python.org"], "--site was nodejs.org and is now python.org"),
        ([], ["--exclude-site", "python.org"], "--exclude-site was not given"),
        (["Is {question} out?"], ["Is {question} in?"], "changes the question"),
    ],
)
def test_a_rerun_with_other_options_names_the_difference(gemini, output, first, second, difference):
    Path("a.log").write_text("password=hunter2-Zq7x")
    Path("b.log").write_text("other")
    Path("a.png").write_bytes(PNG)
    assert batch(TWO_ROWS, "-o", output, *first).exit_code == 0
    before = output.read_bytes()
    gemini.requests.clear()
    for mode in ([], ["--dry-run"]):
        result = batch(TWO_ROWS + "c\n", "-o", output, *second, *mode)
        assert result.exit_code == 2
        assert difference in result.stderr
    assert output.read_bytes() == before
    assert not gemini.requests


def test_the_refusal_shows_an_earlier_question_and_what_starting_again_loses(gemini):
    batch("Vendor\nAcme\n", "-o", TABLE, "Who owns {Vendor}?")
    refusal = batch("Vendor\nAcme\n", "-o", TABLE, "Who runs {Vendor}?").stderr
    assert "One of its questions was “Who owns Acme?”" in refusal
    assert "delete out.csv and out.csv.jsonl; the edits that you made in the table go with them." in refusal


def test_the_same_options_resume_on_another_day_and_in_other_words(gemini, monkeypatch):
    batch(TWO_ROWS, "-o", OUT, "--since", "7d", "--site", "nodejs.org", "--site", "a.example")

    class Later(date):
        @classmethod
        def today(cls):
            return date(2099, 1, 1)

    monkeypatch.setattr("ask_google.answering.values.date", Later)
    same = ["--since", "1w", "--site", "https://a.example/x", "--site", "nodejs.org", "--require-sources", "-j", 1]
    result = batch(TWO_ROWS, "-o", OUT, *same)
    assert "2 of 2 rows are already answered." in result.stderr
    assert records()[0]["options"]["since"] == "7d"


def test_options_that_only_gave_failures_can_be_changed(gemini):
    gemini.will(failure(409), failure(409), grounded())
    assert batch(TWO_ROWS, "-o", OUT, "--thinking", "xhigh").exit_code == 1
    assert batch(TWO_ROWS, "-o", OUT).exit_code == 0


def test_the_recorded_options_tell_nothing_of_the_context_or_its_secrets(gemini):
    def recorded(password):
        Path("a.log").write_text(f"a private log\npassword={password}")
        return records(batch("question\na\n", "-f", "a.log", "--no-mask", "--system", "private").stdout)[0]["options"]

    options = recorded("hunter2-Zq7x")
    assert options == recorded("other-Zq7x-9")
    assert "private" not in json.dumps(options)


def test_outputs_named_for_other_formats(gemini):
    assert "names the batch's input" in batch(TWO_ROWS, "-o", "./in.csv").stderr
    assert not gemini.requests
    assert "out.json gets JSON Lines" in batch(TWO_ROWS, "-o", "out.json").stderr
    assert len(records(Path("out.json").read_text())) == 2


def test_a_dry_run_gives_a_row_the_id_that_the_run_gives_it(gemini):
    rows = "id,question\na\x1b[31mb,q\n"
    (planned,) = records(batch(rows, "--dry-run", "--json").stdout)
    (answered,) = records(batch(rows).stdout)
    assert planned["id"] == answered["id"] == "ab"


def test_a_dry_run_shows_one_request_and_the_rows_that_the_run_would_ask(gemini, env):
    env(ASK_GOOGLE_MAX_QUESTION_LENGTH=20)
    arguments = [f"id,Package\n1,rich\n2,\n3,{'x' * 30}\n4,typer\n", "-o", OUT, "Is {Package} out?"]
    dry = batch(*arguments, "--dry-run")
    assert dry.stdout.count("[user]") == 1
    assert "Is rich out?" in dry.stdout
    assert "2 rows would be asked, at a likely cost of ~$0." in dry.stdout
    assert "Row 3 is skipped, because `Package` is empty.\nRow 4 would fail: The question has 38" in dry.stderr
    planned = {line["row"]: "error" in line for line in records(batch(*arguments, "--dry-run", "--json").stdout)}
    assert not gemini.requests
    assert not OUT.exists()
    assert batch(*arguments).exit_code == dry.exit_code == 1
    assert {line["row"]: "error" in line for line in records()} == planned == {1: False, 3: True, 4: False}


def test_many_skipped_rows_make_one_sentence(gemini):
    result = batch("Title\nid,A\n" + "1,\n" * 12, "{A}")
    assert result.stderr.splitlines()[:2] == [
        "1 row above the header is left out.",
        "Rows 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 and 2 more are skipped, because `A` is empty.",
    ]
    assert result.exit_code == 0


@pytest.mark.parametrize(("reply", "options"), [(ungrounded(), []), (grounded(), ["--site", "python.org"])])
def test_require_sources_also_counts_rows_answered_earlier(gemini, reply, options):
    gemini.will(reply)
    for _ in range(2):
        result = batch(TWO_ROWS, "--require-sources", "-o", OUT, *options)
        assert result.exit_code == 6
        assert "is not met in 2 rows" in result.stderr


def test_a_store_that_cannot_be_used_is_told_once(gemini, env):
    Path("a-file").touch()
    env(ASK_GOOGLE_STATE_DIR=Path("a-file", "state").absolute())
    result = batch(TWO_ROWS)
    assert result.stderr.count("Warning: The store ") == 1
    assert result.exit_code == 0


def test_the_key_is_in_no_output(gemini):
    batch(f"question,note\n{KEY},{KEY}\n", "-o", TABLE)
    assert KEY.encode() not in TABLE.read_bytes() + JOURNAL.read_bytes()
    assert column("note") == ["[redacted]"]


def test_a_row_whose_question_was_masked_says_so(gemini):
    result = cli("ask", "-m", "flash", "-j", 1, "--batch", "-", stdin="is password=Hunter2x9 weak\nplain one")
    masked, plain = map(json.loads, result.stdout.splitlines())
    assert masked["warnings"] == ["A secret was masked, so the question was: is password=[masked] weak"]
    assert plain["warnings"] == []
    assert "Masked secrets in 1 question;" in result.stderr
