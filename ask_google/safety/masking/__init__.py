"""Masks secrets in text before it leaves the machine. Start with `mask_secrets`, below.

Several finders each yield the spans of one kind of secret:

- named.py: a value beside a *telling name*, which is one that suggests a secret, as in `DB_PASSWORD=…`. This is the
  largest finder. Read it next, since it says what the files that are not listed here do.
- places.py: a value that its place gives away, such as the password in a URL.
- command_lines.py: a password that a well-known command takes, as in `mysql -p…`.
- kubernetes.py: the values of a Kubernetes Secret.
- token_shapes.py: a secret that shows what it is, such as `ghp_…` or a private key.

They judge a value with literals.py (is it written out, or does it stand for something?) and randomness.py (does it
read as words?). Text that a person typed loses only what is certainly a secret, and other text also what likely is.

The finders take the same text in two forms, in which a position means the same. `source` is the text as it was given.
`text` is a copy that patterns written for ASCII can read, which unspaced.py makes. spans.py has what all finders share.

Every finder takes linear time. Patterns are kept as strings and compiled only after a substring test has passed, so
that an ordinary question compiles none.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ask_google.safety.masking.command_lines import command_secrets
from ask_google.safety.masking.kubernetes import manifest_secrets
from ask_google.safety.masking.named import named_secrets
from ask_google.safety.masking.names import lower_keeping_length
from ask_google.safety.masking.places import placed_secrets
from ask_google.safety.masking.spans import Secret
from ask_google.safety.masking.token_shapes import encoded_texts, long_words, prefixed_tokens, private_keys
from ask_google.safety.masking.unspaced import with_plain_signs
from ask_google.safety.scrubbing import REDACTED, Scrubber

MASK = "[masked]"


class MaskedText(NamedTuple):
    """A text without its secrets, and a label for each one: its name, or else the number of its line."""

    text: str
    labels: list[str | int]


def mask_secrets(text: str, scrubber: Scrubber, *, typed: bool = False) -> MaskedText:
    """Replace each secret in the text with `[masked]`, including the user's own keys, which the scrubber knows.

    Set `typed` for text that a person typed, which loses only what is certainly a secret.
    """
    secrets = list(_find_secrets(text, typed))
    for own_key in scrubber.secrets.finditer(text):
        secrets.append(Secret(own_key.start(), own_key.end()))
    secrets.sort(key=lambda secret: secret.start)

    parts: list[str] = []
    labels: list[str | int] = []
    position = 0  # Everything before this is in `parts`.
    line_number = 1  # This is the line that `position` is in.
    for start, end, name in secrets:
        is_masked_already = text.startswith((MASK, REDACTED), start)
        if is_masked_already:
            continue
        # A secret that overlaps the one before it only makes that one's mask cover more.
        needs_new_mask = start >= position
        if needs_new_mask:
            text_before = text[position:start]
            parts += [text_before, MASK]
            # A name is reported only if it is sent, since it could be part of another secret.
            if name and name in text_before:
                labels.append(name)
            else:
                labels.append(line_number + text_before.count("\n"))
        line_number += text.count("\n", position, end)
        position = max(position, end)
    parts.append(text[position:])
    return MaskedText("".join(parts), labels)


def _find_secrets(source: str, typed: bool) -> Iterator[Secret]:
    """Yield what every finder finds, in no order and with overlaps. Named secrets come first, to win the label."""
    text = with_plain_signs(source)
    lowered_text = lower_keeping_length(text)
    # For ASCII, `text` and `source` are the same string, which need not be lowered twice.
    lowered_source = lowered_text if text is source else lower_keeping_length(source)
    yield from named_secrets(source, text, lowered_source, typed)

    spans = [
        *placed_secrets(text, lowered_text, typed),
        *command_secrets(source, text, typed),
        *manifest_secrets(source),
        *private_keys(text),
    ]
    if words := long_words(text):
        spans += prefixed_tokens(text, words)
        for encoded in encoded_texts(text, words):
            holds_a_secret = any(_find_secrets(encoded.decoded, typed))
            if holds_a_secret:
                spans.append(encoded.span)
    for start, end in spans:
        yield Secret(start, end)
