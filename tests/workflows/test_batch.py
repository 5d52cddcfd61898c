import json
from pathlib import Path

import pytest

from ask_google.errors import InputError
from ask_google.workflows.batch.rows import read_batch
from tests.conftest import cli, eventually, sent_text, spawn
from tests.standin.gemini import failure, grounded, ungrounded
from tests.standin.server import HANG, Reply

ROWS = [("007", "Zürich, or Bern?"), ("1.10", 'Two\n"lines"')]
CSV = 'id,question\n007,"Zürich, or Bern?"\n1.10,"Two\n""lines"""\n'
OUT = Path("out.jsonl")


def batch(text, *options):
    Path("in.csv").write_text(text, encoding="utf-8")
    return cli("ask", "-m", "flash", "--batch", "in.csv", *options)


def records(text=None):
    return [json.loads(line) for line in (text or OUT.read_text(encoding="utf-8")).splitlines()]


@pytest.mark.parametrize("name", ["in.csv", "stdin"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        f"```csv\n{CSV}```\n".replace(" ", "\xa0"),
        'sep=;\n ID ; Question \n007;Zürich, or Bern?\n;\n\n1.10; "Two\n""lines""" \n',
        'Questions\n\nnote\tQUESTION\tid\nx\tZürich, or Bern?\t007\n\t"Two\n""lines"""\t1.10\t\n',
        "Questions,\n,\n" + CSV + ",\n",
        '{"id": "007", "Question": "Zürich, or Bern?"}\n\n{"id": 1.10, "question": "Two\\n\\"lines\\""}',
    ],
)
def test_files_as_people_save_them(text, encoding, name):
    assert read_batch(text.encode(encoding), name, None).rows == ROWS


@pytest.mark.parametrize(
    ("name", "text", "questions"),
    [
        ("in.txt", 'a, b?\n\n "c" d \n', ["a, b?", '"c" d']),
        ("in.txt", "Which is it?\nquestion\n", ["Which is it?", "question"]),
        ("in.txt", "latest node\nquestion, answer or both?", ["latest node", "question, answer or both?"]),
        ("in.csv", "question\na\nquestion\nb\n", ["a", "b"]),
        ("in.csv", 'question\na, b?\n"c, d?"\n', ["a, b?", "c, d?"]),
    ],
)
def test_one_question_a_line(name, text, questions):
    assert read_batch(text.encode(), name, None).rows == [(None, question) for question in questions]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("in.csv", CSV.encode("cp1252"), "--encoding"),
        ("in.csv", CSV.encode("utf-16-le").replace(b"\xfc", b"u"), "UTF-16 without a BOM"),
        ("in.xlsx", b"PK\x03\x04\x00\x00\xff\xfe", "CSV UTF-8"),
        ("in.csv", b"a?\nb?", "no `question` column"),
        ("stdin", b"id,prompt\n1,a?", "no `question` column"),
        ("in.csv", b"id,question\n1,a, or b?", "Line 2 of in.csv has 3 cells"),
        ("in.csv", b'id,question\n1,"a?\n2,b?', "quote on line 2"),
        ("in.csv", b"question,Question\na,b", "more than one"),
        ("in.jsonl", b'{"question": "a"}\n{"question"', "Line 2"),
        ("stdin", b'[{"question": "a"}]', "one object on each line"),
        ("in.txt", b"\n", "no questions"),
    ],
)
def test_an_ambiguous_file_names_the_cause(name, data, cause):
    with pytest.raises(InputError) as raised:
        read_batch(data, name, None)
    assert cause in f"{raised.value.message} {raised.value.hint}"


def test_a_named_code_page():
    assert read_batch(CSV.encode("cp1252"), "in.csv", "cp1252").rows == ROWS


def test_every_row_gets_a_line_and_a_failure_exits_1(gemini):
    gemini.will(grounded(), failure(400))
    result = batch(CSV + "3,\n", "-j", 1)
    first, second, third = records(result.stdout)
    assert (result.exit_code, first["id"], first["answer"]) == (1, "007", "Node 24 is the current LTS.[1]")
    assert [(each["row"], each["error"]["category"]) for each in (second, third)] == [
        (2, "API_ERROR"),
        (3, "INPUT_ERROR"),
    ]
    assert result.stderr.startswith("1 answered, 2 failed, 0 left · 1 searches · ~$0.01")
    assert len({request.connection for request in gemini.requests}) == 1


def test_a_rerun_asks_only_what_failed_changed_or_is_new(gemini):
    gemini.will(grounded(), grounded(), failure(400), grounded())
    assert batch("id,question\n1,a\n2,b\n3,c\n", "-j", 1, "-o", OUT).exit_code == 1
    gemini.requests.clear()
    Path("out.jsonl.lock").write_text("someone else's")
    assert batch("id,question\n4,a\n1,a\n2,changed\n3,c\n", "-o", OUT).exit_code == 0
    assert sorted(map(sent_text, gemini.requests)) == ["a", "c", "changed"]
    assert sorted((each["id"], each["question"]) for each in records()) == [
        *[("1", "a"), ("2", "b"), ("2", "changed"), ("3", "c"), ("4", "a")]
    ]
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.jsonl", "out.jsonl.lock"]


def test_a_killed_run_resumes_and_locks_out_a_second_run_meanwhile(gemini):
    text = "question\na\nb\nc\n"
    Path("in.csv").write_text(text)
    gemini.will(grounded(), Reply([HANG]), grounded())
    with spawn("ask", "-m", "flash", "--batch", "in.csv", "-j", 1, "-o", OUT) as process:
        eventually(lambda: len(gemini.searches) == 2, 60)
        assert "Another batch" in batch(text, "-o", OUT).stderr
        process.kill()
    OUT.write_bytes(OUT.read_bytes() + b'{"id": null, "row": 2, "ques')
    assert "1 of 3 rows are already answered" in batch(text, "-o", OUT).stderr
    assert (sorted(each["question"] for each in records()), len(gemini.searches)) == (["a", "b", "c"], 4)


@pytest.mark.parametrize(
    "content", [b"my notes", CSV.encode(), b'{"id": 1, "question": "a", "answer": "b"}', b"[1]\n", b"\xff\xfe{\0"]
)
def test_a_file_that_is_not_ours_is_left_alone(gemini, content):
    OUT.write_bytes(content)
    assert (batch(CSV, "-o", OUT).exit_code, OUT.read_bytes(), gemini.requests) == (2, content, [])


@pytest.mark.parametrize(("status", "exit_code"), [(403, 3), (402, 4)])
def test_it_stops_early_when_no_row_could_succeed(gemini, status, exit_code):
    gemini.will(failure(status))
    result = batch("question\n" + "q\n" * 50, "-j", 2)
    assert (result.exit_code, len(gemini.requests), len(records(result.stdout))) == (exit_code, 2, 2)


def test_dry_run_and_require_sources(gemini):
    assert (batch(CSV, "--dry-run", "-o", OUT).stdout.count("[user]"), gemini.requests, OUT.exists()) == (2, [], False)
    gemini.will(ungrounded())
    assert [batch(CSV, "--require-sources", "-o", OUT).exit_code for _ in range(2)] == [6, 6]
