"""Runs `cite` on a text, for the tests of citations and of all that displays them."""

from typing import NamedTuple

from ask_google.citations.cited_text import CitedText, cite
from ask_google.engines.protocol import Page, Support
from ask_google.models import with_markers
from ask_google.safety.scrubbing import Scrubber

PAGES = [Page("https://a.example/", "a"), Page("https://b.example/", "b"), Page("https://c.example/", "c")]


class CitingOutput(NamedTuple):
    markdown: str
    """The text with its markers in place."""
    result: CitedText


def cited(text, supports, pages=PAGES, secrets=(), **options):
    result = cite(text, pages, supports, Scrubber(secrets), **options)
    return CitingOutput(with_markers(result.text, result.markers), result)


def marked(template):
    """Return the Markdown for a text in which the first source supports everything up to each ^."""
    pieces = template.split("^")
    claims = ["".join(pieces[:count]) for count in range(1, len(pieces))]
    supports = [Support(0, claim, (0,)) for claim in claims]
    return cited("".join(pieces), supports).markdown


def claim_texts(result):
    """Return the text that each citation covers."""
    return [result.text[citation.start : citation.end] for citation in result.citations]


def unchanged(text):
    """Return the input and the expected output for a text that must stay as it is."""
    return text, text


def all_tokens(parser, text):
    """Return a text's block tokens, each followed by the inline tokens inside it."""
    tokens = []
    for block in parser.parse(text):
        tokens.append(block)
        tokens += block.children or []
    return tokens
