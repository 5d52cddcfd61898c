import io
import sys

import pytest

from ask_google.cli.progress import progress
from ask_google.models import Search, Status, Words
from ask_google.render.terminal.live import live_view
from ask_google.safety.scrubbing import Scrubber
from tests.render.screens import Screen


def left_by_ctrl_c(*events, show_words=True):
    """Return what stays on the screen when Ctrl-C comes after these events."""
    screen = Screen()

    def interrupted():
        with live_view(screen.console, Scrubber(["secret-key"]), show_words=show_words) as listener:
            for event in events:
                listener(event)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    return screen.raw.rpartition("\x1b[?25h")[2]  # This code shows the cursor again, as the live view ends.


def test_ctrl_c_leaves_the_current_attempts_words_scrubbed():
    left = left_by_ctrl_c(Words("Void. "), Status("Again"), Words("A secret"), Search("q"), Words("-key\x1b[2J here"))
    assert "A [redacted] here" in left
    assert "Void" not in left


def test_ctrl_c_leaves_nothing_where_no_words_were_shown():
    assert "Interrupted" not in left_by_ctrl_c(Search("q"))
    assert "Interrupted" not in left_by_ctrl_c(Words("Text"), show_words=False)


def test_on_stderr_the_status_line_leaves_stdout_to_the_value(monkeypatch, env):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    env(TERM="xterm")
    stdout = Terminal()
    stderr = Terminal()
    monkeypatch.setattr(sys, "stdout", stdout)
    monkeypatch.setattr(sys, "stderr", stderr)
    with progress(on_stderr=True):
        print("value")
    assert stdout.getvalue() == "value\n"
    assert "Starting" in stderr.getvalue()
