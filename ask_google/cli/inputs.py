"""Gathers the question and its context from arguments, stdin and files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import webencodings

from ask_google.answering.intake import too_much_context
from ask_google.cli.console import note
from ask_google.cli.stdin import CHUNK_BYTES, is_piped, stdin_chunks
from ask_google.config.settings import Settings, expand_home
from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, Question
from ask_google.safety.scrubbing import strip_controls

_TAIL_HINT = "Send text, such as the end of a log with `tail -n 200`."


def read_question(words: list[str] | None, settings: Settings) -> str:
    if not comes_from_stdin(words):
        return " ".join(words or ())
    if not words and not is_piped():
        raise InputError("There is no question.", 'Give one: ask-google ask "What is the latest Node LTS?"')
    too_long = InputError(
        "The question on stdin is far too long.",
        "Give a short question as an argument; stdin is then context.",
    )
    data = _text_bytes(stdin_chunks(settings.timeout_ms), "stdin", MAX_CONTEXT_BYTES, too_long)
    return _decoded(data, "stdin")


def comes_from_stdin(words: list[str] | None) -> bool:
    return not words or words == ["-"]


def read_context(
    files: list[str] | None, settings: Settings, *, use_stdin: bool, meanwhile: Callable[[], object] | None = None
) -> str:
    inputs = [(path, file_chunks(path)) for path in files or () if path != "-"]
    if "-" in (files or ()) or (use_stdin and is_piped()):
        inputs.append(("stdin", stdin_chunks(settings.timeout_ms, optional=True, meanwhile=meanwhile)))
    texts, room = {}, MAX_CONTEXT_BYTES
    for name, chunks in inputs:
        data = _text_bytes(chunks, name, room, too_much_context())
        room -= len(data)
        if text := strip_controls(_decoded(data, name)).lstrip("\n").rstrip():
            texts[name] = text
    if list(texts) == ["stdin"]:
        return texts["stdin"]
    # The folders above a file tell Google about the user, and nothing about the question.
    return "\n\n".join(f"--- {strip_controls(Path(name).name)} ---\n{text}" for name, text in texts.items())


def tell_what_leaves(question: Question, *, is_masked: bool) -> None:
    if context := question.context:
        size = f"{len(context):,} characters in {context.count(chr(10)) + 1:,} line(s)"
        note(f"Context: {size}; {f'{question.masked} secret(s) masked' if is_masked else 'not masked'}.")
    elif question.masked:
        note(f"{question.masked} secret(s) masked.")


def file_chunks(path: str) -> Iterator[bytes]:
    try:
        with expand_home(path).open("rb") as file:
            while chunk := file.read1(CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error


def _text_bytes(chunks: Iterable[bytes], name: str, room: int, too_long: InputError) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) - len(chunk) < CHUNK_BYTES and b"\0" in chunk:
            _decoded(bytes(data), name)  # refuses binary input without reading on
        if len(data) > room:
            raise too_long
    return bytes(data)


def _decoded(data: bytes, name: str) -> str:
    text: str = webencodings.decode(data, "utf-8")[0]
    if "\0" in text or text.count("\ufffd") > max(16, len(text) // 4):
        raise InputError(f"{name} is binary, or neither UTF-8 nor UTF-16 with a BOM.", _TAIL_HINT)
    return text
