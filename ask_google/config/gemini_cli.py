"""Traces environment variables back to the project's .env files from which Gemini CLI loaded them.

Gemini CLI passes such variables on to its MCP servers, where they would otherwise pass for the user's own.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ask_google.config.env_file import FileTooLargeError, UnusableFileError, read_bytes
from ask_google.config.paths import expand_home

# Gemini CLI's parser is not ours: it also takes `NAME: value` and backticks. So values are compared without anything
# that it may strip, which is a run of escaped line breaks, spaces, NULs, byte order marks and quotes.
_PADDING = re.compile(r"(?:\\[nr]|[\s\0\ufeff\"'`])++")


def is_set_up() -> bool:
    """Return whether the user has a settings folder of Gemini CLI."""
    home = expand_home(os.environ.get("GEMINI_CLI_HOME") or "~")
    return os.path.lexists(home / ".gemini")


def passed_on(environ: Mapping[str, str], names: Iterable[str], home: Path) -> dict[Path, dict[str, str]]:
    """Return, for each project file, those of the named variables whose values Gemini CLI took from it."""
    is_under_gemini_cli = environ.get("GEMINI_CLI") == "1"
    if not is_under_gemini_cli:
        return {}
    untraced = {name: environ[name] for name in names if environ.get(name)}
    if not untraced:
        return {}

    variables_by_file = {}
    for path in _project_files(home.resolve()):
        names_in_file = _names_set_by(path, untraced)
        if names_in_file:
            # A variable is traced only to the nearest file that has its value.
            variables_by_file[path] = {name: untraced.pop(name) for name in names_in_file}
    return variables_by_file


def _project_files(home: Path) -> Iterator[Path]:
    """Yield the relative path of each file that Gemini CLI may load, nearest first, except those in the home folder."""
    try:
        current_folder = Path.cwd()
    except OSError:  # The folder has been deleted.
        return
    for levels_up, folder in enumerate([current_folder, *current_folder.parents]):
        if folder != home:
            relative_folder = Path("../" * levels_up)
            yield relative_folder / ".gemini" / ".env"
            yield relative_folder / ".env"


def _names_set_by(path: Path, variables: Mapping[str, str]) -> list[str]:
    """Return the names of those variables to which the file gives the same value."""
    try:
        data = read_bytes(path) or b""
    except FileTooLargeError:
        # Gemini CLI reads a file of any size, so one that is too large for us may hold any of them.
        return list(variables)
    except UnusableFileError:
        return []
    text = _PADDING.sub(" ", data.decode(errors="replace"))
    return [name for name, value in variables.items() if _has_assignment(text, name, value)]


def _has_assignment(text: str, name: str, value: str) -> bool:
    bare_value = _PADDING.sub(" ", value).strip()
    # This matches `NAME=value` or `NAME: value`, if a space, a comment or the end of the text follows it.
    pattern = rf"{name} ?[=:] ?{re.escape(bare_value)}(?![^ #])"
    return re.search(pattern, text) is not None
