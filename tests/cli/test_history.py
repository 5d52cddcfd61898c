import json
import sqlite3
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ask_google.cli.formats import Format
from tests.cli.commands import choose_terminal
from tests.conftest import ask_json, cli, posix_only, stored_bytes
from tests.fakes.gemini import chunk, event, grounded, metadata
from tests.fakes.server import Reply


def ask(*arguments, stdin=None):
    return ask_json("-m", "flash", *arguments, stdin=stdin)


def listed(*arguments):
    return [entry["question"] for entry in json.loads(cli("history", "--json", *arguments).stdout)]


def questions_sent(gemini):
    return [turn["parts"][0]["text"] for turn in gemini.searches[-1].json["contents"] if turn["role"] == "user"]


def test_each_folder_continues_its_own_conversation(gemini, home, monkeypatch):
    ask("here")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(home)
        ask("there")
    ask("-c", "more")
    assert questions_sent(gemini) == ["here", "more"]


@pytest.mark.parametrize(("flags", "setting"), [(["--no-history"], None), ([], "false")])
def test_an_answer_that_was_not_kept_cannot_be_continued(gemini, env, flags, setting):
    kept_answer = ask("kept")
    env(ASK_GOOGLE_HISTORY=setting)
    assert ask(*flags, "unkept")["id"] is None
    result = cli("ask", "-c", "more")
    assert result.exit_code == 2
    assert "--from" in result.stderr
    ask("--from", kept_answer["id"], "more")
    assert questions_sent(gemini) == ["kept", "more"]


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere, the working folder has one spelling")
def test_a_conversation_goes_on_however_its_folder_is_spelled(gemini, monkeypatch):
    ask("first")
    monkeypatch.chdir(str(Path.cwd()).swapcase().replace("\\", "/"))
    assert cli("open", "--print").stdout == "https://nodejs.org/en\n"
    ask("-c", "second")
    assert len(gemini.searches[-1].json["contents"]) == 3


@posix_only
def test_an_answer_is_kept_when_its_folder_is_gone(gemini):
    Path.cwd().rmdir()
    assert ask("q")["id"] == 1


def test_a_cut_off_answer_still_looks_cut_off(gemini):
    gemini.will(Reply([event("Run:\n\n```sh\nmake", "MAX_TOKENS", metadata([chunk("https://a.example", "a")]))]))
    original = ask("q")
    page = cli("history", "show").stdout
    assert f"Status: `sources_only`.\n\n> Warning: {original['warnings'][0]}" in page
    assert "make\n```\n\n1. [a]" in page
    (stored,) = json.loads(cli("history", "show", "--json").stdout)
    assert stored["cut_off"] is True
    assert stored["warnings"] == original["warnings"]
    assert stored["grounding_status"] == "sources_only"


def test_in_a_terminal_the_question_is_as_typed_and_a_warning_comes_last(gemini, monkeypatch):
    question = r"What is **C:\Users\_me** for?"
    gemini.will(Reply([event("Cut", "MAX_TOKENS", metadata([chunk("https://a.example", "a")]))]))
    ask(question)
    monkeypatch.setattr(Format, "choose", choose_terminal)
    page = cli("history", "show").stdout
    assert page.startswith(f"1. {question}\nAsked ")
    assert page.index("Cut") < page.index("Sources:") < page.index("Warning:")


def test_an_image_that_an_older_version_kept_is_shown_as_a_link(gemini, home):
    ask("q")
    with closing(sqlite3.connect(home / "state/store.sqlite3")) as store:
        store.executescript("UPDATE exchanges SET grounding_status = NULL, cited_text = 'See ![x](https://a.example)'")
    assert "See [x](https://a.example)" in cli("history", "show").stdout


@posix_only
def test_times_in_json_are_utc(gemini, monkeypatch):
    ask("q")
    with monkeypatch.context() as abroad:
        abroad.setenv("TZ", "JST-9")
        time.tzset()
        times = [json.loads(cli("history", name, "--json").stdout)[0]["asked_at"] for name in ("list", "show")]
    time.tzset()
    for text in times:
        moment = datetime.strptime(text, "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=UTC)
        assert abs(moment.timestamp() - time.time()) < 600


def test_search_is_literal_and_takes_any_case_in_questions_and_answers(gemini):
    gemini.will(grounded("Привет, İstanbul."), grounded("Nothing."))
    for question in ("Straße?", "100% cafe\u0301", "1000 cafes"):
        ask(question)
    for text in ("пРИВЕТ", "istanbul", "STRASSE"):
        assert listed("--search", text) == ["Straße?"]
    assert listed("--search", "0% CAFÉ") == ["100% cafe\u0301"]
    assert listed("--search", "nothing", "-n", 1) == ["1000 cafes"]
    assert cli("history", "--search", "_").stderr == "No question or answer has those words.\n"


def test_a_search_before_clear_deletes_nothing(gemini):
    ask("q")
    assert cli("history", "--search", "other", "clear").exit_code == 2
    assert cli("history", "clear").stderr == "Deleted 1 answer.\n"


def test_deleting_the_middle_erases_it_and_joins_the_rest(gemini):
    ask("first")
    ask("-c", "private-question", stdin="private-log")
    ask("-c", "third")
    assert cli("history", "delete", 2).stderr == "Deleted answer 2. What followed it is still there: 3.\n"
    assert b"private-" not in stored_bytes()
    ask("-c", "fourth")
    assert questions_sent(gemini) == ["first", "third", "fourth"]


def test_deleting_the_last_answer_leaves_nothing_to_continue(gemini):
    ask("first")
    ask("second")
    cli("history", "delete", 2)
    assert cli("ask", "-c", "more").exit_code == 2


@pytest.mark.parametrize("missing", [2, 10**30])
def test_deleting_an_unknown_id_is_an_error(gemini, missing):
    ask("q")
    assert cli("history", "delete", missing).exit_code == 2
    assert listed() == ["q"]


def test_the_short_forms_of_history(gemini):
    for question in ("latest Node LTS", "newest Python"):
        ask_json("-m", "flash", question)

    def questions(*arguments):
        return [entry["question"] for entry in json.loads(cli("history", *arguments).stdout)]

    assert questions("search", "python", "NEWEST", "--json") == ["newest Python"]
    assert questions("--json", "search", "current", "latest") == ["latest Node LTS"]  # One word is the answer's.
    assert questions("--json", "--search", "python latest") == []
    assert questions("1", "--json") == questions("--json", "1") == ["latest Node LTS"]
    assert questions("--json", "show") == questions("-n", "1", "--json", "list") == ["newest Python"]
    assert cli("history", "--search", "python", "clear").exit_code == 2
    assert len(questions("--json")) == 2


def test_a_key_that_was_set_after_the_question_is_hidden_even_where_markdown_would_escape_it(gemini, env):
    key = "my_later_key_"
    Path(f"{key}.pdf").write_bytes(b"%PDF-1.7")
    ask("-f", f"{key}.pdf", f"is {key} valid?")
    env(QUARRY_API_KEY=key)
    page = cli("history", "show").stdout
    assert "later" not in page
    assert page.count("redacted") == 2
