import re

import pytest

from ask_google.render.terminal.answers import shows_hyperlinks
from tests.render.screens import text_on_screen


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
    output = text_on_screen(text, width=60, hyperlinks=True).raw
    assert "\x1b]8" not in output
    assert visible in re.sub(r"\x1b\[[\d;]*m|\s", "", output)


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
