import json
import os
from pathlib import Path

import pytest

from tests.conftest import ask_json, cli, posix_only
from tests.fakes.gemini import extracted, grounded, ungrounded

PROSE = "Node 24 is the current LTS."


@pytest.fixture
def answers(gemini):
    gemini.will(grounded(PROSE), extracted({"major": 24}, major=PROSE))


def test_stdout_is_the_object_alone(answers):
    result = cli("ask", "-m", "flash", "--schema", "major int", "q")
    assert result.stdout == '{"major": 24}\n'
    assert "[1] nodejs.org https://nodejs.org/en\nSearched: node lts" in result.stderr


def test_stderr_names_the_derived_fields(gemini):
    gemini.will(grounded(PROSE), extracted({"major": 24, "lts": True}, major=PROSE, lts=PROSE))
    result = cli("ask", "-m", "flash", "--schema", "major int, lts: bool", "q")
    assert result.stderr.rstrip().endswith("derived from the cited text, not copied: /lts")


def test_a_value_that_names_a_file_is_read(answers, home):
    (home / "shape").write_text("major int")
    result = ask_json("-m", "flash", "--schema", "~/shape", "q")
    assert result["data"] == {"major": 24}
    assert result["evidence"]["/major"]["sources"] == [1]


def test_a_field_may_share_its_name_with_a_folder(gemini):
    Path("docs").mkdir()
    gemini.will(grounded(), extracted({"docs": None}))
    assert ask_json("-m", "flash", "--schema", "docs", "q")["data"] == {"docs": None}


@posix_only
def test_a_schema_from_a_pipe_is_read_once(answers):
    reader, writer = os.pipe()
    os.write(writer, b"major int")
    os.close(writer)
    result = cli("ask", "-m", "flash", "--schema", f"/dev/fd/{reader}", "q")
    os.close(reader)
    assert result.stdout == '{"major": 24}\n'


def test_a_failed_extraction_keeps_the_prose_off_stdout_and_in_the_history(gemini):
    gemini.will(grounded(PROSE), ungrounded("Sure!"))
    result = cli("ask", "-m", "flash", "--schema", "major int", "q")
    assert result.exit_code == 1
    assert result.stdout == ""
    assert result.stderr.index(f"{PROSE}[1]") < result.stderr.index("[API_ERROR]")
    assert PROSE in cli("history", "show").stdout


def test_a_failed_extraction_has_the_prose_beside_the_error_in_json(gemini):
    gemini.will(grounded(PROSE), ungrounded("Sure!"))
    result = cli("ask", "--json", "-m", "flash", "--schema", "major int", "q")
    printed = json.loads(result.stdout)
    assert result.exit_code == 1
    assert printed["error"]["code"] == "EXTRACTION_FAILED"
    assert printed["text"] == PROSE
    assert printed["id"] == 1
