import io
import os
import re
import shlex
import shutil
import subprocess
import threading

import pytest
from rich.console import Console

from ask_google.models import Source
from ask_google.render.terminal import print_cited, shows_hyperlinks
from ask_google.safety.scrubbing import Scrubber
from tests.conftest import COMMAND, eventually
from tests.standin.gemini import event, grounded
from tests.standin.server import CUT, Reply

LONG_URL = "https://a.example/" + "x" * 200


def rendered(text, sources=(), hyperlinks=True):
    console = Console(file=io.StringIO(), force_terminal=True, width=60, legacy_windows=False, color_system="standard")
    print_cited(console, text, sources, Scrubber(), hyperlinks=hyperlinks)
    return console.file.getvalue()


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("Use List<String> here", "List<String>"),
        ("<div>\nblock\n</div>", "<div>block</div>"),
        ("[bold red]x[/] :smile:", "[boldred]x[/]:smile:"),
        ("Fact.[1]\n\n[1]: https://evil.example", "[1]:https://evil.example"),
        ("[open](vscode://x) <ssh://host>", "[open](vscode://x)<ssh://host>"),
        ("| a | b |\n|-|-|\n| `x | y` | kept |", "kept"),
        ("| a |\n|-|\n| " + "long" * 30 + "END |", "longEND"),
        ("> " * 30 + "deep", "deep"),
        ("a&#x202e;b&#27;c", "ab\ufffdc"),
    ],
)
def test_no_text_vanishes_and_none_becomes_a_link(text, visible):
    output = rendered(text)
    assert "\x1b]8" not in output
    assert visible in re.sub(r"\x1b\[[\d;]*m|\s", "", output)


def test_sources_are_short_links_or_whole_urls():
    sources = [Source(1, "[red]title", LONG_URL)]
    assert f";{LONG_URL}\x1b\\\x1b[36m[red]title" in rendered("Text", sources)
    unlinked = rendered("Text", sources, hyperlinks=False)
    assert (LONG_URL in unlinked, "\x1b]8" in unlinked) == (True, False)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, False),
        ({"TERM": "xterm-kitty"}, True),
        ({"WT_SESSION": 1, "TMUX": 1}, False),
        ({"FORCE_HYPERLINK": 1}, True),
    ],
)
def test_hyperlink_support(env, variables, expected):
    env(**variables)
    assert shows_hyperlinks() is expected


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize("columns", [60, 120])
def test_in_a_real_terminal_the_tail_shows_live_and_the_answer_stays_once(gemini, env, columns):
    env(NO_COLOR=1, LANG="C.UTF-8")
    text = "".join(f"* **Item** {n}.\n" for n in range(60))
    seen = threading.Event()
    gemini.will(Reply([event(text.replace("Item", "Draft")), seen, CUT]), grounded(text, LONG_URL))

    def tmux(*arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-L", f"ask-google-test-{os.getpid()}-{columns}", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def screen(*options):
        return tmux("capture-pane", "-p", "-J", "-S", "-", *options)

    ask = shlex.join([*COMMAND, "ask", "-m", "flash", "q"])
    tmux("new-session", "-d", "-x", str(columns), "-y", "20", f"{ask}; echo finished; sleep 60")
    try:
        eventually(lambda: "• Draft 59." in screen() and "Answering" in screen(), 60)
        seen.set()
        eventually(lambda: "finished" in screen())
        final, styled = screen(), screen("-e")
    finally:
        tmux("kill-server")
    assert re.findall(r"(?:Item|Draft) \d+", final) == [f"Item {n}" for n in range(60)]
    assert all(piece in final for piece in ("Item 59.[1]", LONG_URL, "google.com/search?q=node+lts"))
    assert not re.search(r"Answering|Searching|\x1b\[3[0-8]", final + styled)
