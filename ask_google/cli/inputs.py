"""Gathers a question and what goes with it from arguments, stdin and files."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, takewhile
from pathlib import Path

from ask_google.answering.attachments import (
    MAX_ATTACHMENT_BYTES,
    SIGNATURE_BYTES,
    attachment_type,
    refuse_other_image,
    too_many_bytes,
)
from ask_google.answering.cleaning import too_much_context
from ask_google.answering.intake import Intake
from ask_google.cli.console import counted, note
from ask_google.cli.decoding import Decoder
from ask_google.cli.office_files import refuse_office_file
from ask_google.cli.stdin import CHUNK_BYTES, STDIN_NAMES, Stdin, stdin_chunks, stdin_kind
from ask_google.config.paths import expand_home
from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, Attachment, Question
from ask_google.safety.redraws import Screen
from ask_google.safety.scrubbing import first_few, strip_controls
from ask_google.system.files import file_identity


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """Where the command line says to read from."""

    words: Sequence[str] = ()
    files: Sequence[str] = ()
    no_stdin: bool = False
    decoder: Decoder = field(default_factory=Decoder)

    @property
    def asks_on_stdin(self) -> bool:
        return list(self.words) in ([], ["-"])


@dataclass
class _Material:
    texts: list[tuple[str | None, str]] = field(default_factory=list)  # each after its file's path, or None for stdin
    attachments: list[Attachment] = field(default_factory=list)
    redraws: int = 0
    text_room: int = MAX_CONTEXT_BYTES
    attachment_room: int = MAX_ATTACHMENT_BYTES

    @property
    def names(self) -> dict[str, str]:
        """By path. Folders tell Google about the user, so they appear only as far as they tell files apart."""
        alike = defaultdict(list)
        for path in (path for path, _ in self.texts if path):
            alike[Path(path).name].append(path)
        names: dict[str, str] = {}
        for paths in alike.values():
            parts = [expand_home(path).absolute().parts for path in paths]
            levels = zip(*(each[:-1] for each in parts), strict=False)
            shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
            names |= {path: strip_controls("/".join(each[shared:])) for path, each in zip(paths, parts, strict=True)}
        return names

    @property
    def context(self) -> str:
        if [path for path, _ in self.texts] == [None]:
            return self.texts[0][1]
        names = self.names
        return "\n\n".join(f"--- {names[path] if path else 'stdin'} ---\n{text}" for path, text in self.texts)

    def line_in_file(self, context_line: re.Match[str]) -> str:
        """People know their files, not the context that joins them under headings."""
        line = int(context_line[1])
        for path, text in self.texts if any(path for path, _ in self.texts) else ():
            if line <= (length := text.count("\n") + 2):
                return f"line {line - 1} of {self.names[path] if path else 'stdin'}"
            line -= length + 1
        return context_line[0]


def read_question(
    intake: Intake, question: Question, inputs: Inputs, *, meanwhile: Callable[[], None] | None = None
) -> Question:
    """Adds the text and the context to checked options. Bad text is refused before a slow pipe is waited for."""
    question = intake.add_text(question, _read_text(inputs, question.timeout_ms))
    return read_context(intake, question, inputs, meanwhile=meanwhile)


def _read_text(inputs: Inputs, timeout_ms: int) -> str:
    if not inputs.asks_on_stdin:
        return " ".join(inputs.words)
    if not inputs.words and stdin_kind() in (Stdin.TERMINAL, Stdin.IDLE_SOCKET):
        raise InputError("There is no question.", 'Give one: ask-google ask "What is the latest Node LTS?"')
    pieces, size = [], 0
    for piece in inputs.decoder.pieces(stdin_chunks(timeout_ms), "stdin"):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_CONTEXT_BYTES:
            raise InputError(
                "The question on stdin is far too long.",
                "Give a short question as an argument; stdin is then context.",
            )
    return "".join(pieces)


def read_context(
    intake: Intake, question: Question, inputs: Inputs, *, meanwhile: Callable[[], None] | None = None
) -> Question:
    """Adds the files and stdin, after a notice of what will leave. `meanwhile` runs if stdin keeps us waiting."""
    material = _Material()
    patterns = [each for each in inputs.files if each not in STDIN_NAMES]
    names_stdin = len(patterns) < len(inputs.files)
    for path in _distinct(chain.from_iterable(map(_matches, patterns))):
        with closing(file_chunks(path)) as chunks:
            if not _add(material, chunks, path, inputs.decoder):
                note(f"{path} is empty.")
    kind, has_stdin = stdin_kind(), False
    is_offered = not (inputs.no_stdin or inputs.asks_on_stdin)
    if names_stdin or (is_offered and kind in (Stdin.PIPE_OR_FILE, Stdin.OTHER)):
        piped = stdin_chunks(question.timeout_ms, optional=True, meanwhile=meanwhile)
        has_stdin = _add(material, piped, None, inputs.decoder)
        if not has_stdin and kind is Stdin.PIPE_OR_FILE:
            note("Nothing came on stdin. To pipe a command's errors too, add 2>&1 to it.")
    elif is_offered and kind is Stdin.IDLE_SOCKET:
        note("stdin is open with nothing in it yet, so it is not read. `-f -` waits for it; --no-stdin skips it.")
    question = intake.add_options(question, {"context": material.context, "attachments": material.attachments})
    may_skip_stdin = has_stdin and not names_stdin
    if sentences := list(_notice(question, material, names_way_out=may_skip_stdin)):
        note(" ".join(sentences))
    return question


def file_chunks(path: str) -> Generator[bytes, None, None]:
    try:
        with expand_home(path).open("rb") as file:
            while chunk := file.read1(CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error


def _distinct(paths: Iterable[str]) -> Iterable[str]:
    """Each file once, in its first spelling."""
    spellings: dict[object, str] = {}
    for path in paths:
        spellings.setdefault(file_identity(expand_home(path)), path)
    return spellings.values()


def _matches(pattern: str) -> list[str]:
    path = expand_home(pattern)
    if glob.escape(pattern) == pattern or os.path.lexists(path):  # `pages/[id].tsx` is a name
        return [pattern]
    # Like the shell's, and unlike pathlib's, this `*` leaves out .env and other hidden files.
    if files := sorted(filter(os.path.isfile, glob.iglob(str(path), recursive=True))):  # noqa: PTH207
        return files
    raise InputError(f"No file matches {pattern}.", "Check the pattern.")


def _add(material: _Material, chunks: Iterator[bytes], path: str | None, decoder: Decoder) -> bool:
    """Reads a file, or stdin if there is no path, and returns whether it held anything."""
    start = b""
    while len(start) < SIGNATURE_BYTES and (chunk := next(chunks, b"")):
        start += chunk
    if not attachment_type(start):
        refuse_other_image(start, strip_controls(path or "stdin"))
        refuse_office_file(start, strip_controls(path or "stdin"))
        return _add_text(material, chain([start], chunks), path, decoder)
    data = bytearray(start)
    while len(data) <= material.attachment_room and (chunk := next(chunks, b"")):
        data += chunk
    if len(data) > material.attachment_room:
        raise too_many_bytes()
    material.attachment_room -= len(data)
    material.attachments.append(Attachment(path or "stdin", bytes(data)))
    return True


def _add_text(material: _Material, chunks: Iterable[bytes], path: str | None, decoder: Decoder) -> bool:
    screen = Screen(material.text_room)
    for piece in decoder.pieces(chunks, strip_controls(path or "stdin")):
        screen.write(piece)
        if screen.is_full:
            raise too_much_context()
    if (visible := screen.close()) is None:
        raise too_much_context()
    material.text_room -= len(visible)
    material.redraws += screen.dropped
    if text := strip_controls(visible).lstrip("\n").rstrip():
        material.texts.append((path, text))
    return bool(text)


def _notice(question: Question, material: _Material, *, names_way_out: bool) -> Iterator[str]:
    if material.texts:
        files = list(material.names.values())
        places = [counted(len(files), "file")] if len(files) > 1 else files
        places += ["stdin"] if len(files) < len(material.texts) else []
        lines = counted(sum(text.count("\n") + 1 for _, text in material.texts), "line")
        yield f"Using {lines} from {' and '.join(places)} as context{', unmasked' * (not question.mask)}."
    if material.redraws:
        yield f"Left out {counted(material.redraws, 'redrawn frame')}."
    if question.masked:
        secrets = counted(question.masked, "secret")
        listed = re.sub(r"line (\d+) of the context", material.line_in_file, first_few(question.masked_places))
        yield f"Masked {secrets}: {listed}." if question.mask else f"Removed {secrets}."
    if names := [each.name for each in question.attachments]:
        listed = " and ".join(names) if len(names) <= 2 else counted(len(names), "file")
        yield f"Attaching {listed}; secrets in an image or PDF cannot be masked."
    if names_way_out:
        yield "Pass --no-stdin to leave stdin alone."
