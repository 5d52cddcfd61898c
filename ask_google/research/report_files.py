"""Checks, writes and edits the file of a report.

The file is checked before the run starts, and written up to an hour later, by when it may have changed.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ask_google.config.paths import expand_home
from ask_google.errors import InputError
from ask_google.system.files import check_replaceable, replace_file

_MARKDOWN_SUFFIXES = (".md", ".markdown")
_ACCEPTED_SUFFIXES = (*_MARKDOWN_SUFFIXES, ".json", ".txt", ".tmp")
# This matches a suffix that promises a format, such as ".docx" or ".7z". It does not match the end of "python-3.12",
# or the longer, random end of a name from mktemp.
_FORMAT_SUFFIX = re.compile(r"\.(?!\d+$)[a-z0-9]{1,7}")
# PowerShell's `>` writes UTF-16. These codecs keep the byte order mark as a character, so it is written back.
_UTF_16_BY_BOM = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class ReportFile:
    """The file that a report is to be written to. Its fields are stored as JSON, for a `--resume` in any folder."""

    path: str
    as_json: bool
    replaces: str | None  # This is the one version of an existing file that the user agreed to lose.
    is_written: bool = False

    def write(self, text: str) -> None:
        """Write the report, or raise an `InputError` if that would lose anything that the user did not agree to."""
        path = Path(self.path)
        data = f"{text}\n".encode()
        with _as_input_error(f"{path} was not written"):
            version = _version_of(path)
            has_changed = version is not None and version != self.replaces
            # Another process may have resumed the same run, and written the same report.
            if has_changed and not _has_content(path, data):
                raise OSError("it has changed since it was checked")
            replace_file(path, [data])


@dataclass(frozen=True)
class SavedReport:
    """A report's file that is the user's by now, so every byte that an edit leaves alone has to stay as it is."""

    path: Path

    def read(self) -> str:
        """Return the file's text."""
        text, _ = self._text_and_encoding()
        return text

    def edit(self, change: Callable[[str], str]) -> None:
        """Read the file afresh, pass its text to `change`, and write the result back in the same encoding."""
        text, encoding = self._text_and_encoding()
        changed_text = change(text)
        if changed_text != text:
            with _as_input_error(f"{self.path} was not changed"):
                replace_file(self.path, [changed_text.encode(encoding, "surrogateescape")])

    def _text_and_encoding(self) -> tuple[str, str]:
        with _as_input_error(f"{self.path} cannot be read"):
            data = self.path.read_bytes()
            encoding = _UTF_16_BY_BOM.get(data[:2], "utf-8")
            return data.decode(encoding, "surrogateescape"), encoding


def report_file(name: str, *, as_json: bool, force: bool) -> ReportFile:
    """Check that a report could be written under this name. The name's suffix takes priority over `as_json`."""
    with _as_input_error(f"{name} cannot be written"):
        path = _checked_path(name)
        check_replaceable(path)
        version = _version_of(path)
    if version is not None and not force:
        raise InputError(f"{name} exists already.", "Choose another name, or pass --force to replace it.")

    suffix = path.suffix.lower()
    if suffix == ".json":
        as_json = True
    elif suffix in _MARKDOWN_SUFFIXES:
        as_json = False
    return ReportFile(str(path), as_json, replaces=version)


def existing_report(name: str) -> SavedReport | None:
    """Return the file of this name, or None if it is missing or empty."""
    with _as_input_error(f"{name} cannot be read"):
        path = _checked_path(name)
        if _version_of(path) is None:
            return None
    return SavedReport(path)


def _checked_path(name: str) -> Path:
    path = expand_home(name).absolute()
    names_a_folder = not name or name.endswith(("/", "\\"))
    if names_a_folder or (path.exists() and not path.is_file()):
        raise InputError(f"{name or '--output'} is not a regular file.", "Give a file's name, such as report.md.")

    suffix = path.suffix.lower()
    if _FORMAT_SUFFIX.fullmatch(suffix) and suffix not in _ACCEPTED_SUFFIXES:
        raise InputError(f"A report cannot be written as {suffix}.", "End the name in .md or .json.")
    return path


@contextmanager
def _as_input_error(what_happened: str) -> Iterator[None]:
    """Turn a failure to use a file into an `InputError` that says what happened and why."""
    try:
        yield
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{what_happened}: {reason}.", "Check the file and its folder.") from error


def _version_of(path: Path) -> str | None:
    """Return a text that changes whenever the file does, or None if replacing the file would lose nothing."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    # A script may have made an empty file for the report, with mktemp.
    if path.is_file() and status.st_size == 0:
        return None
    return f"{status.st_mtime_ns} {status.st_size}"


def _has_content(path: Path, data: bytes) -> bool:
    if not path.is_file() or path.stat().st_size != len(data):
        return False
    return path.read_bytes() == data
