"""The fixtures and helpers that all the tests share."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from ask_google.cli.app import app
from tests.fakes.gemini import SHARED_DATA, Gemini
from tests.fakes.server import Server

KEY = "AQ.test-key-0123456789"
COMMAND = [sys.executable, "-m", "ask_google"]
REAL_ENVIRONMENT = dict(os.environ)

needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="../shared/data is absent")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def children_get_signals():
    """Replace an ignored signal, as under `nohup` or `&`, with a handler. A child would inherit only the ignoring."""
    if os.name != "posix":
        return

    def do_nothing(number, frame):
        pass

    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, do_nothing)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Give each test a clean environment, a throwaway HOME, an empty project folder, and no real endpoint."""
    for name in set(os.environ) - {"PATH", "SYSTEMROOT", "TMP", "TEMP", "PATHEXT", "PYTEST_CURRENT_TEST"}:
        if not name.startswith("WINE"):  # Without these, Wine cannot load a library.
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    project = tmp_path / "project"
    home.mkdir()
    project.mkdir()
    monkeypatch.chdir(project)
    for name, value in {"HOME": home, "USERPROFILE": home, "ASK_GOOGLE_STATE_DIR": home / "state"}.items():
        monkeypatch.setenv(name, str(value))
    # TMPDIR is left alone, because Chromium reads it too, and the paths of its sockets would be too long there.
    temporary = tmp_path / "temp"
    temporary.mkdir()
    monkeypatch.setenv("TEMP", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    with Server() as unused:
        for name in ("GOOGLE_GEMINI", "GOOGLE_VERTEX", "QUARRY", "ASK_GOOGLE_BROWSER"):
            monkeypatch.setenv(f"{name}_BASE_URL", unused.url)
        # Credential discovery must stop at a file: its next step is a metadata address.
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(home / "missing.json"))
        yield home


@pytest.fixture
def env(monkeypatch):
    """Return a function that sets environment variables for this test. None removes one."""

    def set_variables(**values):
        for name, value in values.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, str(value))

    return set_variables


@pytest.fixture
def gemini(env):
    """Yield a fake Gemini server, which the settings point to."""
    with Gemini() as server:
        env(GOOGLE_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL=server.url, ASK_GOOGLE_INITIAL_RETRY_DELAY_MS=1)
        yield server


def cli(*arguments, stdin=None):
    """Run ask-google in this process."""
    return CliRunner().invoke(app, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False)


def ask_json(*arguments, stdin=None):
    """Run `ask --json`, check that it succeeds, and return its object."""
    result = cli("ask", "--json", *arguments, stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def spawn(*arguments, **options):
    """Start ask-google in a process of its own. The options are those of `Popen`."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **(pipes | options))


def eventually(condition, timeout_s=60):
    """Poll until the condition returns something true, and return that."""
    give_up = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.01)
    return value


def stored_bytes():
    """Return all that is in the state folder. Do not poll it, because a journal comes and goes with every write."""
    return b"".join(path.read_bytes() for path in Path(os.environ["ASK_GOOGLE_STATE_DIR"]).iterdir())


def sent_text(request):
    """Return the text of the last message in a request to Gemini."""
    return request.json["contents"][-1]["parts"][0]["text"]
