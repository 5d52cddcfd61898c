"""The options that several commands share, and helpers for declaring the others."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from ask_google import __version__
from ask_google.config.value_types import ENGINES

# These context settings make -h work like --help.
SHORT_HELP = {"help_option_names": ["-h", "--help"]}


def completing(choices: Iterable[str]) -> Callable[[str], list[str]]:
    """Return a function with which the shell can complete an option's value from these choices."""

    def complete(incomplete: str) -> list[str]:
        return [choice for choice in choices if choice.startswith(incomplete)]

    return complete


def panel_option(panel: str, *names: str, help: str, **settings: Any) -> Any:
    """Declare an option that `--help` lists under the heading `panel`."""
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


def examples(*lines: str) -> str:
    """Return the list of examples that ends a command's help."""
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
