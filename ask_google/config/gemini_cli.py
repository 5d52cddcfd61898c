"""Gemini CLI loads a project's .env and passes it on as environment. This traces variables back to such files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ask_google.config.env_file import TOO_LARGE, UnusableFileError, read_bytes
from ask_google.config.paths import expand_home

# Its parser is not ours (it takes `NAME: value` and backticks), so values are compared without what it may strip.
_PADDING = re.compile(r"(?:\\[nr]|[\s\0\ufeff\"'`])++")


def is_set_up() -> bool:
    return os.path.lexists(expand_home(os.environ.get("GEMINI_CLI_HOME") or "~") / ".gemini")


def passed_on(environ: Mapping[str, str], names: Iterable[str], home: Path) -> dict[Path, dict[str, str]]:
    """For each project file, those of the named variables whose values it holds."""
    if environ.get("GEMINI_CLI") != "1":
        return {}
    untraced = {name: environ[name] for name in names if environ.get(name)}
    traced = {}
    for path in _project_files(home.resolve()) if untraced else ():
        if held := _held_by(path, untraced):
            traced[path] = {name: untraced.pop(name) for name in held}
    return traced


def _project_files(home: Path) -> Iterator[Path]:
    try:
        here = Path.cwd()
    except OSError:  # the folder was deleted under us
        return
    for depth, folder in enumerate([here, *here.parents]):
        if folder != home:
            yield from (Path("../" * depth, name) for name in (".gemini/.env", ".env"))


def _held_by(path: Path, values: Mapping[str, str]) -> list[str]:
    try:
        text = _PADDING.sub(" ", (read_bytes(path) or b"").decode(errors="replace"))
    except UnusableFileError as unusable:
        # It reads a file of any size, so one that is too large for us may hold any of them.
        return list(values) if str(unusable) == TOO_LARGE else []
    return [
        name
        for name, value in values.items()
        if re.search(rf"{name} ?[=:] ?{re.escape(_PADDING.sub(' ', value).strip())}(?![^ #])", text)
    ]
