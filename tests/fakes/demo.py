"""Runs the real CLI against the fake, for someone who has no key yet.

`python -m tests.fakes.demo --picture FILE` draws the same answer as an SVG.
"""

import io
import os
import subprocess
import sys
import tempfile

from tests.fakes.gemini import REDIRECT, Gemini, chunk, event, metadata, searching, support
from tests.fakes.server import Reply

QUESTION = "Which Python version added tomllib?"
TEXT = (
    "**Python 3.11** added `tomllib` to the standard library, through PEP 680. "
    "It only reads TOML; to write it, use a package such as `tomli-w`.\n\n"
    '```python\nimport tomllib\n\nwith open("pyproject.toml", "rb") as file:\n    config = tomllib.load(file)\n```\n'
)
QUERY = "python tomllib added version"
CHARS_PER_EVENT = 12
INHERITED_VARIABLES = ("PATH", "SYSTEMROOT", "TERM", "TERM_PROGRAM", "COLORTERM", "NO_COLOR", "LANG", "TMUX")
ERASE_LINE = "\x1b[2K"


def canned_answer():
    """Return a reply as Google sends one: a tool call, the text, and redirect links titled with bare domains."""
    chunks = []
    for index, domain in enumerate(["python.org", "realpython.com", "github.com"]):
        long_token = f"made-up-token-{index}_" * 10
        chunks.append(chunk(REDIRECT + long_token, domain))
    first_sentence = TEXT[: TEXT.index(" It only")]
    supports = [support(TEXT, first_sentence, 0, 1), support(TEXT, "use a package such as `tomli-w`.", 2)]

    # Each number among the steps is a pause in seconds.
    steps = [0.3, searching(QUERY), 0.8]
    for start in range(0, len(TEXT), CHARS_PER_EVENT):
        steps += [event(TEXT[start : start + CHARS_PER_EVENT]), 0.04]
    steps.append(event("", "STOP", metadata(chunks, supports, [QUERY])))
    return Reply(steps)


def ask(arguments, extra_env=None, **options):
    """Run Python with these arguments and the question, against the fake and in a temporary home folder."""
    with Gemini() as gemini, tempfile.TemporaryDirectory() as home:
        gemini.will(canned_answer())
        env = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
        env |= extra_env or {}
        env |= {"HOME": home, "USERPROFILE": home, "ASK_GOOGLE_STATE_DIR": home}
        env |= {"GOOGLE_API_KEY": "fake-key", "GOOGLE_GEMINI_BASE_URL": gemini.url}
        return subprocess.run([sys.executable, *arguments, "--no-stdin", QUESTION], env=env, cwd=home, **options)


def draw(path):
    """Save the answer, as a terminal shows it, as an SVG picture."""
    from rich.console import Console
    from rich.text import Text

    as_terminal = "import sys; sys.stdout.isatty = lambda: True; from ask_google.cli.entry import main; main()"
    env = {"TERM": "xterm-256color", "COLUMNS": "80", "FORCE_HYPERLINK": "1"}
    screen = ask(["-c", as_terminal, "ask"], env, capture_output=True, encoding="utf-8", check=True).stdout
    console = Console(record=True, width=80, file=io.StringIO())
    console.print(Text(f'$ ask-google ask "{QUESTION}"', "bold"))
    # The live view erases its lines, so only what follows the last erasure stays on the screen.
    final_screen = screen.split(ERASE_LINE)[-1]
    console.print(Text.from_ansi(final_screen.rstrip()))
    template = '<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">\n{body}\n</svg>\n'
    body = (
        "<style>.m{{font:{char_height}px 'DejaVu Sans Mono',Menlo,Consolas,monospace}}{styles}</style>"
        "<defs>{lines}</defs>{chrome}"
        '<g transform="translate({terminal_x},{terminal_y})">{backgrounds}<g class="m">{matrix}</g></g>'
    )
    console.save_svg(path, title="", code_format=template.replace("{body}", body))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--picture"]:
        draw(sys.argv[2])
    else:
        print(f"A canned answer from a local fake; nothing goes to Google.\n> {QUESTION}\n", file=sys.stderr)
        sys.exit(ask(["-m", "ask_google", "ask", *sys.argv[1:]]).returncode)
