import io
import os
import select
import stat
import sys
from pathlib import Path

import pytest

from ask_google.cli.consent import agrees
from ask_google.config import env_file
from ask_google.config.loader import load_config
from ask_google.install.verification import key_advice
from tests.config.repositories import commit, needs_git
from tests.conftest import KEY, cli, eventually, posix_only, spawn
from tests.fakes.gemini import failure
from tests.fakes.server import CUT, HANG, Reply, Server, html_reply, json_reply

LINE = f"ASK_GOOGLE_LOGIN_KEY={KEY}\n"


@pytest.fixture(autouse=True)
def google(env, home):
    with Server() as server:
        server.will(json_reply({"models": [{"name": "models/gemini-3.8-flash"}]}))
        env(GOOGLE_GEMINI_BASE_URL=server.url)
        yield server


def login(*arguments, stdin=KEY + "\n"):
    result = cli("login", *arguments, stdin=stdin)
    assert KEY not in result.output
    return result


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_is_checked_and_saved(google, home, encoding):
    result = login(stdin=f" {KEY}\r\n".encode(encoding))
    assert "check-env --live" in result.stdout
    assert result.stderr == ""
    assert (home / ".env").read_text() == LINE
    [request] = google.requests
    assert f"{request.method} {request.target}" == "GET /v1beta/models?pageSize=1"
    assert request.headers["x-goog-api-key"] == KEY


@posix_only
def test_a_linked_file_stays_linked_and_becomes_private(home):
    target = home / "secrets"
    target.write_text("A=1\nASK_GOOGLE_LOGIN_KEY=“broken”\n")
    target.chmod(0o644)
    (home / ".env").symlink_to(target)
    assert login().exit_code == 0
    assert (home / ".env").is_symlink()
    assert target.read_text() == "A=1\n" + LINE
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("reply", "exit_code", "words"),
    [
        (failure(400, f"{KEY} is not valid.", details=[{"reason": "API_KEY_INVALID"}]), 3, "refused the key"),
        (failure(403), 3, "refused the key"),
        (failure(503), 1, "HTTP 503"),
        (html_reply("<html>Sign in</html>"), 1, "not a list of models"),
        (html_reply("<html>Blocked</html>", 403), 1, "HTML page"),
        (Reply([CUT]), 1, "was cut"),
        (Reply([HANG]), 5, "No result"),
    ],
)
def test_a_key_that_google_does_not_accept_is_not_saved(google, home, env, reply, exit_code, words):
    env(ASK_GOOGLE_TIMEOUT_MS=1000 if exit_code == 5 else None)
    (home / ".env").write_text("GOOGLE_API_KEY=old")
    google.will(reply)
    result = login()
    assert result.exit_code == exit_code
    assert words in result.stderr
    assert "Nothing was saved" in result.stderr
    assert (home / ".env").read_text() == "GOOGLE_API_KEY=old"


@pytest.mark.parametrize("text", ["", f"{KEY}\nA=1", f"'{KEY}'", KEY * 1000])
def test_what_is_not_a_key_goes_nowhere(google, home, text):
    assert login(stdin=text).exit_code == 2
    assert google.requests == []
    assert not (home / ".env").exists()


def test_a_key_as_an_argument_is_refused_and_not_repeated():
    assert "shell's history" in login(KEY).stderr


def test_a_key_that_would_still_win_is_named(env):
    Path(".env").write_text("GEMINI_API_KEY=other")
    assert "GEMINI_API_KEY in ./.env is a different key, and wins" in login().stderr
    env(GOOGLE_API_KEY=KEY)
    assert login().stderr == ""


def test_the_saved_key_beats_an_older_line_which_stays(home):
    (home / ".env").write_text("GOOGLE_API_KEY=older-key\n")
    assert load_config().require().api_key == "older-key"
    assert login().stderr == ""
    assert (home / ".env").read_text() == "GOOGLE_API_KEY=older-key\n" + LINE
    assert load_config().require().api_key == KEY


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_key_that_gemini_cli_would_take_is_pointed_out(home, env, is_elsewhere):
    (home / ".env").write_text("GOOGLE_API_KEY=older-key\n")
    assert "Gemini CLI" not in cli("check-env").output
    env(GEMINI_CLI_HOME=home / "other" if is_elsewhere else None)
    (home / ("other" if is_elsewhere else "") / ".gemini").mkdir(parents=True)
    assert "rename it to ASK_GOOGLE_LOGIN_KEY" in cli("check-env").stdout
    assert "Gemini CLI also reads GOOGLE_API_KEY in ~/.env" in login().stderr
    assert "remove that line" in cli("check-env").stdout
    (home / ".env").write_text(LINE)
    assert login().stderr == ""
    assert "Note:" not in cli("check-env").stdout


def test_install_knows_that_the_saved_key_reaches_a_server():
    login()
    assert key_advice(load_config(), {}) == []


@needs_git
def test_a_home_file_in_git_is_pointed_out(home):
    commit({".env": "A=1\n"}, home)
    assert "Git tracks ~/.env" in login().stderr


@posix_only
def test_a_named_pipe_is_left_in_place(google, home, monkeypatch):
    monkeypatch.setattr(env_file, "_PIPE_WAIT_S", 0)
    os.mkfifo(home / ".env")
    assert "is a named pipe" in login().stderr
    assert (home / ".env").is_fifo()
    assert google.requests == []


def log_in_at_a_terminal(reply_about_links=None):
    """Type the key, and then the reply if one is given. Return all that the terminal showed."""
    import termios

    keyboard, terminal = os.openpty()
    screen = bytearray()

    def echo_is_off():
        local_modes = termios.tcgetattr(terminal)[3]
        return not local_modes & termios.ECHO

    def has_shown(text):
        while select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 10_000))
        return text in screen

    with spawn("login", stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True) as process:
        try:
            eventually(echo_is_off)
            os.write(keyboard, f"{KEY}\n".encode())
            if reply_about_links is not None:
                eventually(lambda: has_shown(b"[y/N]"))
                os.write(keyboard, f"{reply_about_links}\n".encode())
            eventually(lambda: has_shown(b"check-env --live"))
            assert process.wait(60) == 0
        finally:
            process.kill()
    os.close(keyboard)
    os.close(terminal)
    return screen.decode()


@posix_only
@pytest.mark.parametrize(("reply", "choice"), [("y", "true"), ("", "false")])
def test_a_terminal_hides_the_key_and_is_asked_about_links_once(home, reply, choice):
    screen = log_in_at_a_terminal(reply)
    assert "stays hidden" in screen
    assert KEY not in screen
    assert "Google asks programs not to" in screen
    assert "[y/N]" not in log_in_at_a_terminal()
    assert (home / ".env").read_text() == f"{LINE}ASK_GOOGLE_RESOLVE_LINKS={choice}\n"


class InterruptedTerminal(io.StringIO):
    """A terminal at which the person presses Ctrl-C instead of replying."""

    def isatty(self):
        return True

    def readline(self):
        raise KeyboardInterrupt


def test_ctrl_c_at_a_question_ends_its_line(monkeypatch):
    terminal = InterruptedTerminal()
    monkeypatch.setattr(sys, "stdin", terminal)
    monkeypatch.setattr(sys, "stderr", terminal)
    with pytest.raises(KeyboardInterrupt):
        agrees("Show them?")
    assert terminal.getvalue() == "Show them? [y/N] \n"
