"""Batches that other versions began."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from ask_google.batch import fingerprint
from tests.batch.batching import (
    BOOK,
    JOURNAL,
    OUT,
    TABLE,
    asked,
    batch,
    column,
    echo,
    records,
    saved,
    searched,
    sheet_rows,
    typed,
)

# As version 0.1.0 left it when it was killed: an answer, a failure and a torn line.
FORMAT_1 = (
    '{"id": "007", "row": 1, "question": "Zürich, or Bern?", "answer": "Bern.[1]", "text": "Bern.", "sources": '
    '[{"n": 1, "title": "nodejs.org", "url": "https://nodejs.org/en"}], "citations": [{"start": 0, "end": 5, '
    '"sources": [1]}], "search_queries": ["node lts"], "search_suggestions": [{"query": "node lts", "url": '
    '"https://www.google.com/search?q=node+lts"}], "grounding_status": "grounded", "cut_off": false, "warnings": [], '
    '"usage": {"searches": 1, "input_tokens": 100, "output_tokens": 60, "cost_usd": 0.0146}, "diagnostics": '
    '{"requested_model": "flash", "model": "flash", "served_model": "gemini-3.8-flash", "attempts": 1, '
    '"duration_ms": 540}}\n'
    '{"id": "8", "row": 2, "error": {"category": "API_ERROR", "message": "Gemini rejected the request (400): It '
    'failed.", "hint": "Check the model id and the size of the context.", "retryable": false}, "question": "b"}\n'
    '{"id": "9", "row": 3, "que'
)
FORMAT_1_INPUT = 'id,question\n007,"Zürich, or Bern?"\n8,b\n9,c\n'
# As version 0.2.0 left them: an answer, a failed extraction, a failure and a row that was not asked.
FORMAT_2 = Path(__file__).with_name("output_2.jsonl")
TABLE_1 = (
    b"\xef\xbb\xbfPackage,latest,latest_sources,sources,grounding_status,warnings,error\r\n"
    b"rich,14,[1] nodejs.org https://nodejs.org/en,[1] nodejs.org https://nodejs.org/en,grounded,,\r\n"
    b'typer,,,[1] nodejs.org https://nodejs.org/en,grounded,,"[API_ERROR] The answer could not be put into the '
    b'schema: Gemini rejected the request (409): It failed.\nThe answer was: It is 9.[1]"\r\n'
    b"mcp,,,,,,[AUTH_ERROR] Google refused the key from GOOGLE_API_KEY in the environment (403): It failed.\r\n"
    b"httpx,,,,,,Not asked yet.\r\n"
)
# As version 0.3.0 left it, beside its journal: three answers and a row that was not asked.
TABLE_2 = Path(__file__).with_name("table_2.csv")
FORMAT_2_OPTIONS = {"-f": "a.log", "--system": "Be brief; the password is Tr0ub4dor", "--schema": "latest"}


def resume_format_2(**changes):
    Path("a.log").write_bytes(b"DB_PASSWORD=hunter2-Zq7x\nmax_token: 4096abc\nsort_key=createdAt9\nPWD=/home/ann/x1\n")
    if not JOURNAL.exists():
        shutil.copy(FORMAT_2, JOURNAL)
        TABLE.write_bytes(TABLE_1)
    options = []
    for name, value in (FORMAT_2_OPTIONS | changes).items():
        if value:
            options += [name, value]
    return batch("Package\nrich\ntyper\nmcp\nhttpx\n", "-o", TABLE, *options, "{Package}")


@pytest.mark.parametrize("masks_nothing", [False, True])
def test_format_2_resumes_whatever_is_masked_today(gemini, monkeypatch, masks_nothing):
    def unmasked(cleaner, text, *arguments, **options):
        return text

    if masks_nothing:
        monkeypatch.setattr("ask_google.answering.cleaning.Cleaner.without_secrets", unmasked)
    gemini.will(typed({"latest": "9"}))
    result = resume_format_2()
    assert result.exit_code == 0
    assert column("latest") == ["14", "9", "9", "9"]
    assert sorted(question.split()[-1] for question in searched(gemini)) == ["httpx", "mcp"]
    assert FORMAT_2.read_text(encoding="utf-8").splitlines()[1] in JOURNAL.read_text(encoding="utf-8")
    if masks_nothing:
        assert "Another version of ask-google began this batch" in result.stderr
    assert "changes --system" in resume_format_2(**{"--system": "Other"}).stderr


@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        ({"-f": None}, "leaves out the context"),
        ({"--system": None}, "leaves out --system"),
        ({"--schema": "latest, licence"}, "changes --schema"),
        ({"--since": "7d"}, "--since was not given"),
    ],
)
def test_format_2_still_refuses_what_masking_cannot_explain(gemini, changes, difference):
    result = resume_format_2(**changes)
    assert result.exit_code == 2
    assert gemini.requests == []
    assert TABLE.read_bytes() == TABLE_1
    assert difference in result.stderr


def test_the_next_version_resumes_the_present_format_with_one_warning(gemini, monkeypatch):
    batch("a\nb\nc", "-o", OUT, "--limit", 1, "--system", "as masked today", name="in.txt")
    monkeypatch.setattr(fingerprint, "__version__", "99.0")
    for is_first in (True, False):
        result = batch("a\nb\nc", "-o", OUT, "--limit", 1, "--system", "as masked later", name="in.txt")
        assert result.exit_code == 0
        assert ("Another version" in result.stderr) == is_first
    assert asked(gemini) == ["a", "b", "c"]


def test_format_1_resumes_whole(gemini):
    OUT.write_text(FORMAT_1, encoding="utf-8")
    assert batch(FORMAT_1_INPUT, "-o", OUT, "--since", "7d", "--require-sources").exit_code == 0
    assert asked(gemini) == ["b", "c"]
    assert OUT.read_text(encoding="utf-8").splitlines()[0] == FORMAT_1.splitlines()[0]
    assert sorted(record["row"] for record in records()) == [1, 2, 3]


def test_format_1_in_a_file_named_csv_becomes_a_table(gemini):
    gemini.will(echo)
    TABLE.write_text(FORMAT_1, encoding="utf-8")
    assert "adds --schema" in batch(FORMAT_1_INPUT, "-o", TABLE, "--schema", "city").stderr
    assert "2 rows would be asked" in batch(FORMAT_1_INPUT, "-o", TABLE, "--dry-run").stdout
    assert not JOURNAL.exists()
    assert "out.csv becomes a table" in batch(FORMAT_1_INPUT, "-o", TABLE).stderr
    assert column("answer") == ["Bern.[1]", "About b.[1]", "About c.[1]"]
    assert asked(gemini) == ["b", "c"]
    assert FORMAT_1.splitlines()[0] in JOURNAL.read_text(encoding="utf-8")
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.csv", "out.csv.jsonl"]


def test_a_newer_format_is_left_alone(gemini):
    OUT.write_text('{"id": 1, "question": "a", "grounding_status": "grounded", "format": 4}\n')
    assert "newer ask-google" in batch(FORMAT_1_INPUT, "-o", OUT).stderr


def test_table_1_keeps_its_edits(gemini):
    gemini.will(typed({"latest": "9"}))
    shutil.copy(FORMAT_2, JOURNAL)
    header, rich, *others = TABLE_1.split(b"\r\n")[:-1]
    TABLE.write_bytes(b"\n".join([header + b",Owner", *others, rich.replace(b",14,", b",15,") + b",Ann"]))
    assert resume_format_2().exit_code == 0
    assert column("Package") == ["typer", "mcp", "httpx", "rich"]
    assert column("Owner") == ["", "", "", "Ann"]
    assert column("latest") == ["9", "9", "9", "15"]
    assert column("error") == [""] * 4
    assert column("latest_sources")[3] == "(edited)"
    assert len(searched(gemini)) == 2


def test_table_1_marks_a_changed_row_although_it_has_no_keys(gemini):
    gemini.will(typed({"latest": "9"}))
    shutil.copy(FORMAT_2, JOURNAL)
    TABLE.write_bytes(TABLE_1.replace(b"rich,14", b"poor,14"))
    resume_format_2()
    assert column("Package") == ["poor", "typer", "mcp", "httpx"]
    assert column("error")[0].startswith("Out of date: these values answer “rich”")


def test_table_2_keeps_its_edits_loses_its_markdown_and_asks_no_answered_row(gemini):
    gemini.will(echo)
    shutil.copy(TABLE_2.with_name("table_2.csv.jsonl"), JOURNAL)
    TABLE.write_bytes(TABLE_2.read_bytes().replace(b"**typer** is 9.[1]", b"Mine").replace(b"mcp,", b"other,"))
    assert batch("Package\nrich\ntyper\nmcp\nhttpx\n", "-o", TABLE, "{Package}").exit_code == 0
    assert asked(gemini) == ["httpx"]
    assert column("answer") == ["rich is 9.[1]", "Mine", "**mcp** is 9.[1]", "About httpx.[1]"]
    assert column("error")[2].startswith("Out of date: these values answer “mcp”")


def test_an_answer_that_was_asked_without_its_cells_link_is_not_paid_for_again(gemini):
    book = openpyxl.Workbook()
    for text in ("question", "link", "link"):
        book.active.append([text])
    batch(saved(book), "-o", OUT, "--limit", 1, name="in.xlsx")
    book.active["A2"].hyperlink, book.active["A3"].hyperlink = "https://a.example/", "https://b.example/"
    for _ in range(2):
        batch(saved(book), "-o", OUT, name="in.xlsx")
    assert asked(gemini) == ["link", "link (https://b.example/)"]


def test_json_lines_in_a_file_named_xlsx_become_a_workbook(gemini):
    gemini.will(echo)
    BOOK.write_text(FORMAT_1, encoding="utf-8")
    assert "out.xlsx becomes a table" in batch(FORMAT_1_INPUT, "-o", BOOK).stderr
    assert [row["answer"].value for row in sheet_rows()] == ["Bern.[1]", "About b.[1]", "About c.[1]"]
    assert asked(gemini) == ["b", "c"]


def test_a_newer_table_is_left_alone(gemini):
    JOURNAL.write_text('{"table_sha256": null, "format": 4}\n')
    assert "newer ask-google" in batch(FORMAT_1_INPUT, "-o", TABLE).stderr
