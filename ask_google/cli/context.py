"""Collects the files and piped input that go with a question, and describes them to the user."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ask_google.answering.attachments import (
    MAX_ATTACHMENT_BYTES,
    SIGNATURE_BYTES,
    attachment_type,
    refuse_other_image,
    too_many_bytes,
)
from ask_google.answering.cleaning import too_much_context
from ask_google.cli.console import counted
from ask_google.cli.decoding import Decoder
from ask_google.cli.office_files import refuse_office_file
from ask_google.config.paths import expand_home
from ask_google.models import MAX_CONTEXT_BYTES, Attachment, Question
from ask_google.safety.redraws import Screen
from ask_google.safety.scrubbing import first_few, strip_controls

_STDIN = "stdin"
_MOST_NAMED_ATTACHMENTS = 2
# Matches how masking names the place of a secret, such as "line 12 of the context".
_CONTEXT_LINE = re.compile(r"line (\d+) of the context")


class _TextInput(NamedTuple):
    """The text of one file, or of stdin if `path` is None."""

    path: str | None
    text: str

    @property
    def line_count(self) -> int:
        return self.text.count("\n") + 1


class ContextCollector:
    """Reads inputs into texts and attachments, and stops as soon as either exceeds its limit."""

    def __init__(self, decoder: Decoder) -> None:
        self.attachments: list[Attachment] = []
        self._decoder = decoder
        self._texts: list[_TextInput] = []
        self._redrawn_frames = 0
        # These count down what the limits still have room for.
        self._text_room = MAX_CONTEXT_BYTES
        self._attachment_room = MAX_ATTACHMENT_BYTES

    def add(self, chunks: Iterator[bytes], path: str | None) -> bool:
        """Read a file, or stdin if `path` is None, and return whether it held anything."""
        first_bytes = _read_signature(chunks)
        all_chunks = chain([first_bytes], chunks)
        if attachment_type(first_bytes):
            self._add_attachment(all_chunks, path or _STDIN)
            return True

        name = strip_controls(path or _STDIN)
        refuse_other_image(first_bytes, name)
        refuse_office_file(first_bytes, name)
        text = self._read_text(all_chunks, name)
        if not text:
            return False
        self._texts.append(_TextInput(path, text))
        return True

    def text(self) -> str:
        """Return all the texts as one. If any is from a file, each stands under a heading with its name."""
        if not self._paths:
            return "".join(text_input.text for text_input in self._texts)
        sections = [f"--- {name} ---\n{text_input.text}" for name, text_input in self._named_texts()]
        return "\n\n".join(sections)

    def describe(self, question: Question) -> list[str]:
        """Return sentences that say what will leave the machine with this question."""
        sentences = []
        if self._texts:
            sentences.append(self._describe_texts(is_masked=question.mask))
        if self._redrawn_frames:
            sentences.append(f"Left out {counted(self._redrawn_frames, 'redrawn frame')}.")
        if question.masked:
            sentences.append(self._describe_secrets(question))
        if question.attachments:
            sentences.append(_describe_attachments(question.attachments))
        return sentences

    @property
    def _paths(self) -> list[str]:
        return [text_input.path for text_input in self._texts if text_input.path]

    def _named_texts(self) -> Iterator[tuple[str, _TextInput]]:
        names = _shortest_names(self._paths)
        for text_input in self._texts:
            name = names[text_input.path] if text_input.path else _STDIN
            yield name, text_input

    def _add_attachment(self, chunks: Iterable[bytes], name: str) -> None:
        data = bytearray()
        for chunk in chunks:
            data += chunk
            if len(data) > self._attachment_room:
                raise too_many_bytes()
        self._attachment_room -= len(data)
        self.attachments.append(Attachment(name, bytes(data)))

    def _read_text(self, chunks: Iterable[bytes], name: str) -> str:
        """Return the text as a terminal would show it, without the frames that a progress bar has drawn over."""
        screen = Screen(self._text_room)
        for piece in self._decoder.pieces(chunks, name):
            screen.write(piece)
            if screen.is_full:
                raise too_much_context()
        visible = screen.close()
        if visible is None:
            raise too_much_context()
        self._text_room -= len(visible)
        self._redrawn_frames += screen.dropped
        return strip_controls(visible).lstrip("\n").rstrip()

    def _describe_texts(self, *, is_masked: bool) -> str:
        paths = self._paths
        if len(paths) > 1:
            places = [counted(len(paths), "file")]
        else:
            places = list(_shortest_names(paths).values())
        if any(text_input.path is None for text_input in self._texts):
            places.append(_STDIN)
        lines = counted(sum(text_input.line_count for text_input in self._texts), "line")
        ending = "." if is_masked else ", unmasked."
        return f"Using {lines} from {' and '.join(places)} as context{ending}"

    def _describe_secrets(self, question: Question) -> str:
        secrets = counted(question.masked, "secret")
        # The user's own keys are removed even with --no-mask.
        if not question.mask:
            return f"Removed {secrets}."
        places = first_few(question.masked_places)
        # People know their files, and not the context that joins them under headings.
        if self._paths:
            places = _CONTEXT_LINE.sub(self._line_in_file, places)
        return f"Masked {secrets}: {places}."

    def _line_in_file(self, context_line: re.Match[str]) -> str:
        """Turn "line 12 of the context" into, for example, "line 3 of build.log"."""
        line = int(context_line[1])
        for name, text_input in self._named_texts():
            line -= 1  # Skip the heading.
            if line <= text_input.line_count:
                return f"line {line} of {name}"
            line -= text_input.line_count + 1  # Skip the text, and the blank line after it.
        return context_line[0]


def _read_signature(chunks: Iterator[bytes]) -> bytes:
    """Return enough of the first chunks to tell the type of the file."""
    first_bytes = b""
    for chunk in chunks:
        first_bytes += chunk
        if len(first_bytes) >= SIGNATURE_BYTES:
            break
    return first_bytes


def _describe_attachments(attachments: Sequence[Attachment]) -> str:
    if len(attachments) > _MOST_NAMED_ATTACHMENTS:
        names = counted(len(attachments), "file")
    else:
        names = " and ".join(attachment.name for attachment in attachments)
    return f"Attaching {names}; secrets in an image or PDF cannot be masked."


def _shortest_names(paths: Iterable[str]) -> dict[str, str]:
    """Return the name to send for each path.

    Folders tell Google about the user, so a name has only those that tell files of the same name apart.
    """
    paths_by_file_name = defaultdict(list)
    for path in paths:
        paths_by_file_name[Path(path).name].append(path)

    names = {}
    for namesakes in paths_by_file_name.values():
        absolute_paths = {path: expand_home(path).absolute() for path in namesakes}
        shared_depth = _shared_folder_depth(absolute_paths.values())
        for path, absolute in absolute_paths.items():
            names[path] = strip_controls("/".join(absolute.parts[shared_depth:]))
    return names


def _shared_folder_depth(paths: Iterable[Path]) -> int:
    """Return how many leading folders all the paths have in common."""
    folders = [path.parent.parts for path in paths]
    depth = 0
    for folders_at_depth in zip(*folders, strict=False):
        if len(set(folders_at_depth)) > 1:
            break
        depth += 1
    return depth
