"""The file that a report goes to, which is checked long before it is written."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ask_google.config.paths import expand_home
from ask_google.errors import InputError
from ask_google.system.files import check_replaceable, replace_file

_MARKDOWN_ENDINGS = (".md", ".markdown")
_ENDINGS = (*_MARKDOWN_ENDINGS, ".json", ".txt", ".tmp")
_FORMAT_ENDING = re.compile(r"\.(?!\d+$)[a-z0-9]{1,7}")  # unlike a version number, or the random end of mktemp's names
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}  # as PowerShell's > writes


@dataclass(frozen=True)
class ReportFile:
    """It is stored as JSON, for a later --resume in any folder."""

    path: str
    as_json: bool
    replaces: str | None  # the one version of an existing file that the user agreed to lose
    is_written: bool = False

    def write(self, text: str) -> None:
        path, data = Path(self.path), f"{text}\n".encode()
        with _failing_as(f"{path} was not written"):
            if _version(path) not in (None, self.replaces) and not (path.is_file() and _holds(path, data)):
                raise FileExistsError(0, "it has changed since it was checked")
            replace_file(path, [data])


@dataclass(frozen=True)
class SavedReport:
    """A file that is the user's by now, so that every byte which an edit leaves alone has to stay."""

    path: Path

    def read(self) -> str:
        return self._read()[0]

    def edit(self, change: Callable[[str], str]) -> None:
        text, encoding = self._read()
        if (changed := change(text)) != text:
            with _failing_as(f"{self.path} was not changed"):
                replace_file(self.path, [changed.encode(encoding, "surrogateescape")])

    def _read(self) -> tuple[str, str]:
        with _failing_as(f"{self.path} cannot be read"):
            data = self.path.read_bytes()
            encoding = _UTF_16.get(data[:2], "utf-8")
            return data.decode(encoding, "surrogateescape"), encoding


def report_file(name: str, *, as_json: bool, force: bool) -> ReportFile:
    with _failing_as(f"{name} cannot be written"):
        path = _checked_path(name)
        check_replaceable(path)
        if (version := _version(path)) and not force:
            raise InputError(f"{name} exists already.", "Choose another name, or pass --force to replace it.")
    ending = path.suffix.lower()
    return ReportFile(str(path), ending == ".json" or (as_json and ending not in _MARKDOWN_ENDINGS), version)


def existing_report(name: str) -> SavedReport | None:
    with _failing_as(f"{name} cannot be read"):
        path = _checked_path(name)
        return SavedReport(path) if _version(path) else None


def _checked_path(name: str) -> Path:
    path = expand_home(name).absolute()
    if not name or name.endswith(("/", "\\")) or (path.exists() and not path.is_file()):
        raise InputError(f"{name or '--output'} is not a regular file.", "Give a file's name, such as report.md.")
    if _FORMAT_ENDING.fullmatch(ending := path.suffix.lower()) and ending not in _ENDINGS:
        raise InputError(f"A report cannot be written as {ending}.", "End the name in .md or .json.")
    return path


@contextmanager
def _failing_as(what_happened: str) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, RuntimeError) as error:  # pathlib reports a loop of links as the last
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{what_happened}: {reason}.", "Check the file and its folder.") from error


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
