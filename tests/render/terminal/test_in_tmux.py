"""Runs the real command in a real terminal."""

import os
import re
import shlex
import shutil
import subprocess
import threading

import pytest

from tests.conftest import COMMAND, eventually
from tests.fakes.gemini import RECORDINGS, event, grounded, recording, searching
from tests.fakes.server import CUT, Reply
from tests.render.screens import REDIRECT

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


class Pane:
    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-L", f"ask-google-test-{os.getpid()}-{id(self)}", *arguments]
        # Loading readline sets COLUMNS behind the back of os.environ.
        return subprocess.run(command, env=os.environ, capture_output=True, encoding="utf-8", check=True).stdout

    def ask(self, *options, columns=80):
        ask = shlex.join([*COMMAND, "ask", "-m", "flash", *options, "q"])
        script = f"trap : INT; {ask}; echo exit $?; sleep 60"
        self.tmux("new-session", "-d", "-x", str(columns), "-y", "24", "sh", "-c", script)

    def text(self, *options):
        """Return the screen and its scrollback, with wrapped lines joined again as they would be when copied."""
        return self.tmux("capture-pane", "-p", "-J", "-S", "-", *options)

    def wait_for(self, *pieces):
        eventually(lambda: all(piece in self.text() for piece in pieces))


@pytest.fixture
def pane(env):
    env(NO_COLOR=1, LANG="C.UTF-8")
    pane = Pane()
    yield pane
    pane.tmux("kill-server")


@pytest.mark.parametrize("columns", [60, 120])
def test_the_tail_shows_live_and_the_answer_stays_once(gemini, pane, columns):
    command = "echo " + "word\t" * 40 + "end"
    text = "".join(f"* **Item** {n}.\n" for n in range(60)) + f"\n```sh\n{command}\n```\nDone."
    seen = threading.Event()
    gemini.will(Reply([event(text.replace("Item", "Draft")), seen, CUT]), grounded(text, REDIRECT))
    pane.ask(columns=columns)
    pane.wait_for("• Draft 59.", "Answering")
    seen.set()
    pane.wait_for("exit 0")
    assert re.findall(r"(?:Item|Draft) \d+", pane.text()) == [f"Item {n}" for n in range(60)]
    assert pane.text().count("word") == 40
    assert "Done.[1]" in pane.text()
    assert not re.search(r"Answering|Searching|https:|\x1b\[3[0-8]", pane.text("-e"))


def test_searches_show_as_they_come_and_ctrl_c_leaves_all_the_text_so_far(gemini, pane):
    command = "echo" + " word" * 22
    text = "".join(f"* Item {n}.\n" for n in range(60)) + f"\n```sh\n{command}"
    first = threading.Event()
    second = threading.Event()
    never = threading.Event()
    gemini.will(Reply([searching("node lts"), first, searching("node 24"), second, event(text), never]))
    pane.ask()
    pane.wait_for("Searching: node lts")
    first.set()
    pane.wait_for("Searching: node lts · node 24")
    second.set()
    pane.wait_for("Item 59.")
    pane.tmux("send-keys", "C-c")
    pane.wait_for("exit 130")
    never.set()
    assert [line for line in pane.text().splitlines() if line.strip()] == [
        *(f" • Item {n}." for n in range(60)),
        command,
        "Interrupted: this answer is unfinished and uncited.",
        "exit 130",
    ]


def test_plain_keeps_whole_urls(gemini, pane):
    gemini.will(grounded(url=REDIRECT))
    pane.ask("--plain")
    pane.wait_for("exit 0")
    assert REDIRECT in pane.text()


@pytest.mark.skipif(not RECORDINGS.exists(), reason="needs the recordings")
def test_the_recorded_weather_answer_fits_the_screen(gemini, pane):
    gemini.will(recording("search-stream-25pro-nonascii.sse"))
    pane.ask()
    pane.wait_for("exit 0")
    lines = pane.tmux("capture-pane", "-p", "-S", "-").partition("exit 0")[0].splitlines()
    assert len(lines) < 24
    assert "[5] " in "".join(lines[-4:])
