"""Options that several commands share."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from ask_google import __version__
from ask_google.config.value_types import ENGINES

SHORT_HELP = {"help_option_names": ["-h", "--help"]}


def completing(choices: Iterable[str]) -> Callable[[str], list[str]]:
    return lambda incomplete: [name for name in choices if name.startswith(incomplete)]


def panel_option(panel: str, *names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **more)


def examples(*lines: str) -> str:
    return "Examples:\n" + "\n".join(lines)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ask-google {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
]
QuestionWords = Annotated[
    list[str] | None,
    typer.Argument(metavar="QUESTION", help="Words are joined. With none, or -, the question is stdin."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.", rich_help_panel="Output")]
Plain = Annotated[
    bool,
    typer.Option("--plain", help="Print Markdown with whole URLs, as in a pipe.", rich_help_panel="Output"),
]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Log to stderr.", rich_help_panel="Output")]
EngineName = Annotated[
    str | None,
    typer.Option(
        "--engine",
        metavar="NAME",
        autocompletion=completing(ENGINES),
        help="gemini, or browser: experimental, through your own Chrome, with no key.",
    ),
]
Files = Annotated[
    list[str] | None,
    typer.Option(
        "--file",
        "-f",
        metavar="PATH",
        help="Add a text file, image or PDF, or each match of a quoted pattern; repeatable.",
        rich_help_panel="Context",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The input's code page, such as windows-1252.", rich_help_panel="Context"),
]
NoStdin = Annotated[
    bool, typer.Option("--no-stdin", help="Do not read piped input as context.", rich_help_panel="Context")
]
