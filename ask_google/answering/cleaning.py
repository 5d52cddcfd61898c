"""Makes text fit to leave the machine: no control characters, none of the user's keys, and secrets masked."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ask_google.errors import InputError
from ask_google.models import MAX_CONTEXT_BYTES, CitedAnswer, Turn
from ask_google.safety.masking import MASK, mask_secrets
from ask_google.safety.redraws import without_redraws
from ask_google.safety.scrubbing import REDACTED, Scrubber, strip_controls, tidy

_LONGEST_TYPED = 4000  # characters; a longer text has a log or a file pasted into it


def too_much_context() -> InputError:
    return InputError("The context is larger than 1 MB.", "Send the part that matters, for example with `tail -n 200`.")


def _as_turns(earlier: Turn | CitedAnswer) -> list[Turn]:
    if isinstance(earlier, CitedAnswer):
        return [Turn("user", earlier.question), Turn("model", earlier.text, answer=earlier)]
    if not isinstance(earlier, Turn):
        raise InputError(f"An earlier turn cannot be a {type(earlier).__name__}.", "Give an Answer or a Turn.")
    return [earlier]


class Cleaner:
    """Cleans the parts of one question, and notes where it takes secrets out."""

    def __init__(self, scrubber: Scrubber, *, mask: bool) -> None:
        self._scrubber = scrubber
        self._mask = mask
        self.masked = 0
        self.places: list[str] = []

    def typed(self, text: str, part: str = "the question") -> str:
        text = self._scrubber.secrets.sub(REDACTED, tidy(text))
        return self.without_secrets(text, part, typed=len(text) <= _LONGEST_TYPED)

    def instruction(self, text: str) -> str:
        return self.typed(text, "the instructions")

    def context(self, text: str, *, is_earlier: bool = False) -> str:
        text = strip_controls(without_redraws(text)).lstrip("\n").rstrip()  # the first line keeps its indentation
        # An earlier context was within the limit before it was masked, and a placeholder can be longer than its secret.
        counted = text.replace(MASK, "").replace(REDACTED, "") if is_earlier else text
        if len(counted.encode()) > MAX_CONTEXT_BYTES:
            raise too_much_context()
        return self.without_secrets(text, "an earlier context" if is_earlier else "the context")

    def turns(self, turns: Sequence[Turn | CitedAnswer]) -> tuple[Turn, ...]:
        cleaned = []
        for turn in chain.from_iterable(map(_as_turns, turns)):
            if turn.role not in ("user", "model"):
                raise InputError(f"An earlier turn cannot have the role {turn.role!r}.", "Use user or model.")
            if text := self.typed(turn.text, "an earlier message"):
                names = tuple(map(self.file_name, turn.attachments))
                context = self.context(turn.context, is_earlier=True)
                cleaned.append(replace(turn, text=text, context=context, attachments=names))
        return tuple(cleaned)

    def schema(self, part: Any) -> Any:
        if isinstance(part, dict):
            names = Cleaner(self._scrubber, mask=False)
            return {names.schema(key): self.schema(each) for key, each in part.items()}
        if isinstance(part, list):
            return [self.schema(each) for each in part]
        return self.without_secrets(strip_controls(part), "the schema", typed=True) if isinstance(part, str) else part

    def file_name(self, name: str) -> str:
        return Cleaner(self._scrubber, mask=True).typed(self._scrubber.line(name, 200))

    def without_secrets(self, text: str, part: str, *, typed: bool = False) -> str:
        if not (text and self._mask):
            text, count = self._scrubber.secrets.subn(REDACTED, text)
            self.masked += count
            return text
        masked, labels = mask_secrets(text, self._scrubber, typed=typed)
        self.masked += len(labels)
        has_lines = "\n" in text
        self.places += (
            label if isinstance(label, str) else f"line {label} of {part}" if has_lines else f"in {part}"
            for label in dict.fromkeys(labels)
        )
        return masked
