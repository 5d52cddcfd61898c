"""What people type without reading the manual."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from ask_google.config.loader import load_config
from ask_google.store.database import Store
from tests.conftest import ask_json, cli, sent_text
from tests.fakes.server import HANG, Reply


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "flash", "latest Node LTS"],
        ["--system", "be brief", "--model=flash", "latest Node LTS"],
        ["-qmflash", "why?"],
        ["--model", "flash", "最新のNodeは"],
    ],
)
def test_the_options_of_ask_work_before_a_quoted_question(gemini, arguments):
    assert cli(*arguments).exit_code == 0
    assert [sent_text(request) for request in gemini.requests] == arguments[-1:]


@pytest.mark.parametrize("question", ["and on Windows?", "shorter"])
def test_a_follow_up_needs_no_ask(gemini, question):
    cli("-m", "flash", "latest Node LTS")
    assert cli("-c", question, "-m", "flash").exit_code == 0
    assert len(gemini.searches[-1].json["contents"]) == 3


@pytest.mark.parametrize(
    "arguments",
    [
        ["logout"],
        ["chat", "--json"],
        ["/?"],
        ["--json", "history"],
        ["-s", "be brief", "usage"],
        ["-v", "help"],
        ["-c"],
        ["-c", "open"],
    ],
)
def test_one_word_costs_nothing_and_is_not_offered_as_a_question(gemini, arguments):
    result = cli(*arguments)
    assert result.exit_code == 2
    assert gemini.requests == []
    assert "--help" in result.stderr
    assert "To ask" not in result.stderr


@pytest.mark.parametrize(("words", "quoted"), [("help me please", "help me please"), ("is $HOME set", "your question")])
def test_several_unknown_words_are_offered_as_a_question_that_any_shell_takes(words, quoted):
    assert cli(*words.split()).stderr.endswith(f'ask-google "{quoted}"\n')


@pytest.mark.parametrize("command", [[], ["ask"], ["history", "show"]])
def test_help_is_a_word_too(command):
    result = cli("help", *command)
    assert result.exit_code == 0
    assert result.stdout == cli(*command, "--help").stdout


@pytest.mark.parametrize("question", ["what does git push -f do", "what does git commit -m do", "how does ln -s work"])
def test_a_short_option_that_ends_a_question_asks_for_quotes(gemini, question):
    result = cli("ask", *question.split())
    assert result.exit_code == 2
    assert gemini.requests == []
    assert "put the question in quotes" in result.stderr


def test_a_real_file_or_model_may_follow_the_words():
    Path("Makefile").write_text("all:", encoding="utf-8")
    assert "all:" in cli("ask", "explain", "this", "-f", "Makefile", "-m", "flash", "--dry-run").stdout


@pytest.mark.parametrize(("schema", "field"), [("version", "- version"), ("./version", "- codename")])
def test_a_plain_field_name_is_not_a_file(schema, field):
    Path("version").write_text("codename", encoding="utf-8")
    assert field in cli("ask", "--dry-run", "--schema", schema, "q").stdout


def folders(*names):
    for name in names:
        Path(name).mkdir(parents=True)
    return Path.cwd()


def followed_in(folder):
    """Return the question that a follow-up in this folder continues, or None if there is none."""
    os.chdir(folder)
    result = cli("ask", "-c", "--dry-run", "--json", "and?")
    assert cli("open", "--print").exit_code == result.exit_code
    return None if result.exit_code else json.loads(result.stdout)["messages"][0]["text"]


def ask_in(folder, *arguments):
    os.chdir(folder)
    ask_json("-m", "flash", *arguments)


def test_a_repository_has_one_last_answer_and_shares_it_with_no_other(gemini):
    top = folders("one/.git", "one/src", "one/docs", "one/vendored/.git", "two/.git")
    ask_in(top / "one", "first")
    assert followed_in(top / "one/src") == "first"
    ask_in(top / "one/docs", "second")
    assert followed_in(top / "one") == "second"
    assert followed_in(top / "one/src") == "second"
    assert followed_in(top / "one/vendored") is None
    assert followed_in(top / "two") is None
    assert followed_in(top) is None
    ask_in(top / "one/src", "--no-history", "private")
    assert followed_in(top / "one") is None


def test_a_home_folder_is_no_repository(gemini, home):
    os.chdir(home)
    folders(".git", "work", "taxes")
    ask_in(home / "taxes", "private")
    assert followed_in(home / "taxes") == "private"
    assert followed_in(home / "work") is None
    assert followed_in(home) is None


def test_a_last_answer_that_was_stored_by_folder_is_still_followed(gemini):
    top = folders(".git", "src")
    ask_in(top / "src", "first")
    with closing(Store(load_config().require())) as store, store.connection() as connection:
        connection.execute("UPDATE latest_exchanges SET folder = ?", [os.fsencode(top / "src")])
    assert followed_in(top / "src") == "first"


@pytest.mark.parametrize(
    ("option", "hint"), [(["--timeout", 0.2], "raise --timeout"), ([], "raise ASK_GOOGLE_TIMEOUT")]
)
def test_a_timeouts_hint_names_what_set_it(gemini, env, option, hint):
    env(ASK_GOOGLE_TIMEOUT_MS=300)
    gemini.will(Reply([HANG]))
    assert hint in cli("ask", "-m", "flash", *option, "q").stderr


@pytest.mark.parametrize(
    "question",
    ["-bash: pnpm: command not found", "-sh: 1: x: not found", "--json is unknown to gh", "-h or --help?", "- a = b"],
)
@pytest.mark.parametrize("line", ["{} --json -m flash", "--json -m flash {}", "ask --json {} -m flash"])
def test_a_quoted_question_may_begin_with_a_dash(gemini, question, line):
    result = cli(*(argument.format(question) for argument in line.split()))
    assert json.loads(result.stdout)["question"] == question


@pytest.mark.parametrize("option", [["-f", "-my notes"], ["--file=-my notes"]])
@pytest.mark.parametrize("question", ["why?", "-bash: why not?"])
def test_the_value_of_an_option_may_begin_with_a_dash(option, question):
    Path("-my notes").write_text("noted", encoding="utf-8")
    assert f"noted\n</context>\n\n{question}" in cli("ask", "--dry-run", *option, question).stdout


def test_a_short_option_keeps_an_attached_value_that_has_a_space():
    preview = json.loads(cli("-sbe brief", "latest Node", "--dry-run", "--json").stdout)
    assert "be brief" in preview["system_instruction"]
    assert preview["messages"][0]["text"] == "latest Node"


def test_a_pattern_that_the_shell_expanded_is_explained_without_ask_too(gemini):
    Path("a.py").touch()
    Path("b.py").touch()
    assert "--file takes one path" in cli("-f", "a.py", "b.py", "what is wrong here?").stderr
    assert gemini.requests == []


@pytest.mark.parametrize("arguments", [["--json", "histroy"], ["-m", "flash", "why"], ["-v", "histroy", "clear"]])
def test_a_word_after_options_may_be_a_typo_and_so_costs_nothing(gemini, arguments):
    result = cli(*arguments)
    assert result.exit_code == 2
    assert "put `ask` before the options" in result.stderr
    assert gemini.requests == []
