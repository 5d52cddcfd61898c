"""Masks secrets in text before it leaves the machine.

Each finder yields spans in linear time, and compiles a pattern only after a substring test has passed.
"""

from collections.abc import Iterator

from ask_google.safety.masking.command_lines import command_secrets
from ask_google.safety.masking.kubernetes import manifest_secrets
from ask_google.safety.masking.literals import MASK, delimited
from ask_google.safety.masking.named import named_secrets
from ask_google.safety.masking.places import placed_secrets
from ask_google.safety.masking.token_shapes import encoded_texts, long_words, prefixed_tokens, private_keys
from ask_google.safety.scrubbing import REDACTED, Scrubber

__all__ = ["MASK", "mask_secrets"]


def mask_secrets(text: str, scrubber: Scrubber, *, typed: bool = False) -> tuple[str, list[str | int]]:
    """The masked text, and each secret's name or else its line. Typed text loses only what is certainly a secret."""
    own_keys = ((*match.span(), "") for match in scrubber.secrets.finditer(text))
    parts: list[str] = []
    labels: list[str | int] = []
    done, line = 0, 1
    for start, end, name in sorted([*_secrets(text, typed), *own_keys], key=lambda secret: secret[0]):
        if text.startswith((MASK, REDACTED), start):
            continue
        if start >= done:
            parts += [kept := text[done:start], MASK]
            # A name is reported only if it is sent, since it could be part of another secret.
            labels.append(name if name and name in kept else line + kept.count("\n"))
        line += text.count("\n", done, end)
        done = max(done, end)
    return "".join([*parts, text[done:]]), labels


def _secrets(source: str, typed: bool) -> Iterator[tuple[int, int, str]]:
    text = delimited(source)
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    yield from named_secrets(source, text, lowered if text is source else source.replace("İ", "i").lower(), typed)
    spans = [*placed_secrets(text, lowered, typed), *command_secrets(source, text, typed), *manifest_secrets(source)]
    if words := long_words(text):
        spans += prefixed_tokens(text, words)
        spans += (span for span, decoded in encoded_texts(text, words) if any(_secrets(decoded, typed)))
    yield from ((*span, "") for span in (*spans, *private_keys(text)))
