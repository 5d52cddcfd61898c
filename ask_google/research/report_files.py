"""The file that a report goes to, which is checked long before it is written."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from ask_google.config.paths import expand_home
from ask_google.errors import InputError
from ask_google.system.files import replace_file


@dataclass(frozen=True)
class ReportFile:
    """It is stored as JSON, for a later --resume in any folder."""

    path: str
    as_json: bool
    replaces: str | None  # the one version of an existing file that the user agreed to lose

    def write(self, text: str) -> None:
        path, data = Path(self.path), f"{text}\n".encode()
        if _version(path) not in (None, self.replaces) and not (path.is_file() and _holds(path, data)):
            raise FileExistsError(0, "it has changed since it was checked")
        replace_file(path, [data])


def report_file(name: str, *, as_json: bool, force: bool) -> ReportFile:
    try:
        path = expand_home(name).absolute()
        if not name or name.endswith(("/", "\\")) or (path.exists() and not path.is_file()):
            raise InputError(f"{name or '--output'} is not a regular file.", "Give a file's name, such as report.md.")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
        if (version := _version(path)) and not force:
            raise InputError(f"{name} exists already.", "Choose another name, or pass --force to replace it.")
    except (OSError, RuntimeError) as error:  # pathlib reports a loop of links as the latter
        raise InputError(f"{name} cannot be written: {why(error)}.", "Check its folder.") from error
    suffix = path.suffix.lower()
    return ReportFile(str(path), suffix == ".json" or (as_json and suffix != ".md"), version)


def why(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _version(path: Path) -> str | None:
    """None if replacing it would lose nothing, as with the empty file that mktemp makes."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return None if path.is_file() and not status.st_size else f"{status.st_mtime_ns} {status.st_size}"


def _holds(path: Path, data: bytes) -> bool:
    """Another process may have resumed the same run."""
    return path.stat().st_size == len(data) and path.read_bytes() == data
