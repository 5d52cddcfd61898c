"""Masks secrets in text before it leaves the machine.

Each finder yields spans in linear time, and compiles a pattern only after a substring test has passed.
"""

from collections.abc import Iterator

from ask_google.safety.masking.command_lines import command_secrets
from ask_google.safety.masking.kubernetes import manifest_secrets
from ask_google.safety.masking.literals import MASK, Span
from ask_google.safety.masking.named import named_secrets
from ask_google.safety.masking.places import placed_secrets
from ask_google.safety.masking.token_shapes import encoded_texts, long_words, prefixed_tokens, private_keys
from ask_google.safety.scrubbing import REDACTED, Scrubber

__all__ = ["MASK", "mask_secrets"]


def mask_secrets(text: str, scrubber: Scrubber) -> tuple[str, int]:
    """The text with its secrets masked, and how many there were."""
    own_keys = (match.span() for match in scrubber.secrets.finditer(text))
    parts, done, count = [], 0, 0
    for start, end in sorted([*own_keys, *_secrets(text)]):
        if text.startswith((MASK, REDACTED), start):
            continue
        if start >= done:
            parts += [text[done:start], MASK]
            count += 1
        done = max(done, end)
    return "".join([*parts, text[done:]]), count


def _secrets(text: str) -> Iterator[Span]:
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    yield from named_secrets(text, lowered)
    yield from placed_secrets(text, lowered)
    yield from command_secrets(text)
    yield from manifest_secrets(text)
    yield from private_keys(text)
    if words := long_words(text):
        yield from prefixed_tokens(text, words)
        yield from (span for span, decoded in encoded_texts(text, words) if any(_secrets(decoded)))
