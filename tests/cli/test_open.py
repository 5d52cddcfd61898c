import json
import sys

import pytest

from tests.conftest import ask_json, cli, eventually, posix_only
from tests.fakes.gemini import chunk, event, grounded, metadata
from tests.fakes.server import Reply

URL = "https://b.example/a;b?c=$(d)&e='f'"


@pytest.fixture
def answered(gemini):
    sources = [chunk("https://a.example", "a"), chunk(URL, "b"), chunk("file:///notes.txt", "local")]
    gemini.will(Reply([event("Text.", "STOP", metadata(sources))]), grounded())
    ask_json("-m", "flash", "q")


@pytest.fixture
def stub(home):
    """Return a function that makes a program that records its arguments in ~/opened."""

    def make(name="browser", then=""):
        record = f"pathlib.Path({str(home / 'opened')!r}).write_text(json.dumps(sys.argv[1:]))"
        (home / name).write_text(f"#!{sys.executable}\nimport json, pathlib, sys, time\n{record}\n{then}")
        (home / name).chmod(0o755)
        return home / name

    return make


def opened(home):
    """Wait for the stub to run, and return its arguments."""
    record = home / "opened"
    eventually(record.exists)
    return json.loads(eventually(record.read_text))


@posix_only
@pytest.mark.parametrize(("suffix", "arguments"), [("", [URL]), (" --new-tab %s", ["--new-tab", URL])])
def test_the_browser_gets_the_url_as_one_argument(answered, stub, env, home, suffix, arguments):
    env(BROWSER=f"{stub()}{suffix}")
    result = cli("open", 2)
    assert opened(home) == arguments
    assert result.output == "Opened b.\n"


@posix_only
def test_a_browser_that_stays_open_is_not_waited_for(answered, stub, env, home):
    wait_for_the_test = f"while pathlib.Path({str(home / 'opened')!r}).exists(): time.sleep(0.05)"
    env(BROWSER=stub(then=wait_for_the_test))
    result = cli("open")
    arguments = opened(home)
    (home / "opened").unlink()
    assert arguments == ["https://a.example"]
    assert result.output == "Opened a.\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a browser")
@pytest.mark.parametrize("browser", ["", "missing-browser", "{lynx}", "{alias}", "{stub} 'run %s'"])
def test_without_a_display_or_a_usable_browser_the_url_is_printed(answered, stub, env, home, browser):
    (home / "alias").symlink_to(stub("lynx"))
    env(BROWSER=browser.format(lynx=home / "lynx", alias=home / "alias", stub=stub()), TERM="xterm", PATH=home)
    assert cli("open", 2).stdout == f"{URL}\n"
    assert not (home / "opened").exists()


@posix_only
def test_print_and_from(answered, stub, env, home):
    env(BROWSER=stub())
    ask_json("-m", "flash", "later")
    assert cli("open", 1, "--print").stdout == "https://nodejs.org/en\n"
    assert cli("open", 1, "--print", "--from", 1).stdout == "https://a.example\n"
    assert not (home / "opened").exists()


@pytest.mark.parametrize(("number", "words"), [(0, "has 3 sources"), (4, "has 3 sources"), (3, "no web address")])
def test_a_source_that_cannot_be_opened(answered, number, words):
    result = cli("open", number, "--print")
    assert result.exit_code == 2
    assert words in result.stderr


def test_another_folders_answer_is_not_opened(answered, home, monkeypatch):
    monkeypatch.chdir(home)
    assert "--from" in cli("open", 1, "--print").stderr


def test_a_key_that_was_set_after_the_answer_does_not_reach_the_browser(gemini, env, monkeypatch):
    gemini.will(grounded(url="https://a.example/?key=later-key-0123"))
    ask_json("-m", "flash", "q")
    env(QUARRY_API_KEY="later-key-0123")
    urls = []
    monkeypatch.setattr("ask_google.cli.commands.open.open_in_browser", urls.append)
    cli("open")
    assert urls == ["https://a.example/?key=[redacted]"]
