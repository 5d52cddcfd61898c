"""Reads a question and its context from wherever the command line says: arguments, stdin and files."""

import glob
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from ask_google.answering.intake import Intake
from ask_google.cli.console import note
from ask_google.cli.context import ContextCollector
from ask_google.cli.decoding import Decoder
from ask_google.cli.stdin import CHUNK_BYTES, STDIN_NAMES, Stdin, stdin_chunks, stdin_kind
from ask_google.config.paths import expand_home
from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, Question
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
        """Whether the question itself is to be read from stdin."""
        return not self.words or list(self.words) == ["-"]

    @property
    def names_stdin(self) -> bool:
        """Whether stdin is among the files, as with `-f -`."""
        return any(name in STDIN_NAMES for name in self.files)

    @property
    def lacks_question(self) -> bool:
        """Whether there are no words, and no stdin from which a question could be expected."""
        return not self.words and stdin_kind() in (Stdin.TERMINAL, Stdin.IDLE_SOCKET)


def read_question(
    intake: Intake, question: Question, inputs: Inputs, *, meanwhile: Callable[[], None] | None = None
) -> Question:
    """Add the text and the context to a question that has only its options so far.

    `meanwhile` runs once if stdin is slow, so that a command can load its libraries while it waits.
    """
    if inputs.lacks_question:
        raise InputError("There is no question.", 'Give one: ask-google ask "What is the latest Node LTS?"')
    if inputs.asks_on_stdin:
        text = _question_from_stdin(inputs.decoder, question.timeout_ms)
    else:
        text = " ".join(inputs.words)
    # The text comes first, so that a bad one is refused without a wait for a slow pipe.
    question = intake.add_text(question, text)
    return read_context(intake, question, inputs, meanwhile=meanwhile)


def read_context(
    intake: Intake, question: Question, inputs: Inputs, *, meanwhile: Callable[[], None] | None = None
) -> Question:
    """Add the files and stdin to the question, and say what will be sent. `meanwhile` runs if stdin is slow."""
    context = ContextCollector(inputs.decoder)
    for path in _distinct_paths(inputs.files):
        with closing(file_chunks(path)) as chunks:
            has_content = context.add(chunks, path)
        if not has_content:
            note(f"{path} is empty.")
    used_stdin = _add_stdin(context, inputs, question.timeout_ms, meanwhile)

    question = intake.add_options(question, {"context": context.text(), "attachments": context.attachments})
    sentences = context.describe(question)
    if used_stdin and not inputs.names_stdin:
        sentences.append("Pass --no-stdin to leave stdin alone.")
    if sentences:
        note(" ".join(sentences))
    return question


def file_chunks(path: str) -> Generator[bytes, None, None]:
    """Yield the bytes of a file that the user named, or raise InputError."""
    try:
        with expand_home(path).open("rb") as file:
            while chunk := file.read1(CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error


def _question_from_stdin(decoder: Decoder, timeout_ms: int) -> str:
    pieces = []
    length = 0
    for piece in decoder.pieces(stdin_chunks(timeout_ms), "stdin"):
        pieces.append(piece)
        length += len(piece)
        if length > MAX_CONTEXT_BYTES:
            raise InputError(
                "The question on stdin is far too long.",
                "Give a short question as an argument; stdin is then context.",
            )
    return "".join(pieces)


def _add_stdin(
    context: ContextCollector, inputs: Inputs, timeout_ms: int, meanwhile: Callable[[], None] | None
) -> bool:
    """Add stdin to the context if it is meant for that, and return whether it held anything."""
    kind = stdin_kind()
    if not inputs.names_stdin:
        if inputs.no_stdin or inputs.asks_on_stdin:
            return False
        if kind in (Stdin.TERMINAL, Stdin.PART_READ_FILE):
            return False
        if kind is Stdin.IDLE_SOCKET:
            note("stdin is open with nothing in it yet, so it is not read. `-f -` waits for it; --no-stdin skips it.")
            return False

    has_content = context.add(stdin_chunks(timeout_ms, optional=True, meanwhile=meanwhile), path=None)
    if not has_content and kind is Stdin.PIPE_OR_FILE:
        note("Nothing came on stdin. To pipe a command's errors too, add 2>&1 to it.")
    return has_content


def _distinct_paths(patterns: Iterable[str]) -> list[str]:
    """Return each file that the patterns match once, in the spelling with which it first appears."""
    paths_by_identity: dict[object, str] = {}
    for pattern in patterns:
        if pattern in STDIN_NAMES:
            continue
        for path in _matching_paths(pattern):
            paths_by_identity.setdefault(file_identity(expand_home(path)), path)
    return list(paths_by_identity.values())


def _matching_paths(pattern: str) -> list[str]:
    expanded = expand_home(pattern)
    has_wildcards = glob.escape(pattern) != pattern
    # The name of a file may look like a pattern, as `pages/[id].tsx` does.
    if not has_wildcards or os.path.lexists(expanded):
        return [pattern]
    # Like the shell's, and unlike pathlib's, this `*` leaves out .env and other hidden files.
    matches = glob.iglob(str(expanded), recursive=True)  # noqa: PTH207
    files = sorted(filter(os.path.isfile, matches))
    if not files:
        raise InputError(f"No file matches {pattern}.", "Check the pattern.")
    return files
