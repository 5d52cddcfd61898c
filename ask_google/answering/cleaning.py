"""Makes text fit to leave the machine: no control characters, none of the user's keys, and secrets masked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, CitedAnswer, Turn
from ask_google.safety.masking import MASK, mask_secrets
from ask_google.safety.redraws import without_redraws
from ask_google.safety.scrubbing import REDACTED, Scrubber, strip_controls, tidy

_MAX_TYPED_CHARS = 4000  # A longer text has a log or a file pasted into it, and is masked as context is.
_MAX_FILE_NAME_CHARS = 200


def too_much_context() -> InputError:
    return InputError("The context is larger than 1 MB.", "Send the part that matters, for example with `tail -n 200`.")


def _as_turns(conversation: Sequence[Turn | CitedAnswer]) -> list[Turn]:
    """Return a conversation as turns. An answer stands for two: its question, and its text."""
    turns = []
    for item in conversation:
        if isinstance(item, CitedAnswer):
            turns.append(Turn("user", item.question))
            turns.append(Turn("model", item.text, answer=item))
        elif isinstance(item, Turn):
            turns.append(item)
        else:
            raise InputError(f"An earlier turn cannot be a {type(item).__name__}.", "Give an Answer or a Turn.")
    return turns


class Cleaner:
    """Cleans the parts of one question, and notes how many secrets it takes out, and where.

    With `mask` off, it still takes out the user's own keys.
    """

    def __init__(self, scrubber: Scrubber, *, mask: bool) -> None:
        self._scrubber = scrubber
        self._mask = mask
        self.masked_count = 0
        self.masked_places: list[str] = []

    def typed(self, text: str, part: str = "the question") -> str:
        """Clean text that a person typed, in which only what is certainly a secret is masked."""
        text = self._scrubber.secrets.sub(REDACTED, tidy(text))
        return self.without_secrets(text, part, typed=len(text) <= _MAX_TYPED_CHARS)

    def instruction(self, text: str) -> str:
        return self.typed(text, "the instructions")

    def context(self, text: str, *, is_earlier: bool = False) -> str:
        """Clean a log or a file. Raise InputError if it is too large."""
        text = strip_controls(without_redraws(text))
        text = text.lstrip("\n").rstrip()  # The first line keeps its indentation.
        counted_text = text
        if is_earlier:
            # It was within the limit before it was masked, and a placeholder can be longer than its secret.
            counted_text = text.replace(MASK, "").replace(REDACTED, "")
        if len(counted_text.encode()) > MAX_CONTEXT_BYTES:
            raise too_much_context()
        return self.without_secrets(text, "an earlier context" if is_earlier else "the context")

    def turns(self, conversation: Sequence[Turn | CitedAnswer]) -> tuple[Turn, ...]:
        """Clean the conversation before a follow-up, and leave out its empty turns."""
        cleaned = []
        for turn in _as_turns(conversation):
            if turn.role not in ("user", "model"):
                raise InputError(f"An earlier turn cannot have the role {turn.role!r}.", "Use user or model.")
            text = self.typed(turn.text, "an earlier message")
            if not text:
                continue
            file_names = tuple(self.file_name(name) for name in turn.attachments)
            context = self.context(turn.context, is_earlier=True)
            cleaned.append(replace(turn, text=text, context=context, attachments=file_names))
        return tuple(cleaned)

    def schema(self, node: Any) -> Any:
        """Clean every text in a JSON Schema, at any depth."""
        if isinstance(node, dict):
            # The caller looks for the fields under their own names, so those are not masked.
            key_cleaner = Cleaner(self._scrubber, mask=False)
            return {key_cleaner.schema(key): self.schema(value) for key, value in node.items()}
        if isinstance(node, list):
            return [self.schema(item) for item in node]
        if isinstance(node, str):
            return self.without_secrets(strip_controls(node), "the schema", typed=True)
        return node

    def file_name(self, name: str) -> str:
        """Clean the name of an attachment. It is always masked, and its secrets are not counted."""
        line = self._scrubber.line(name, _MAX_FILE_NAME_CHARS)
        return Cleaner(self._scrubber, mask=True).typed(line)

    def without_secrets(self, text: str, part: str, *, typed: bool = False) -> str:
        """Take the secrets out of a text. `part` names the text for the user, as in "the context".

        In a `typed` text, only what is certainly a secret is masked.
        """
        if not text:
            return text
        if not self._mask:
            redacted, count = self._scrubber.secrets.subn(REDACTED, text)
            self.masked_count += count
            return redacted

        masked, labels = mask_secrets(text, self._scrubber, typed=typed)
        self.masked_count += len(labels)
        has_lines = "\n" in text
        for label in dict.fromkeys(labels):
            # A label is the secret's name or, if it has none, its line number.
            if isinstance(label, str):
                self.masked_places.append(label)
            elif has_lines:
                self.masked_places.append(f"line {label} of {part}")
            else:
                self.masked_places.append(f"in {part}")
        return masked
