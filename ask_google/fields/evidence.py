"""Gives each value the sources of the passage that it came from. The model supplies quotes, and never sources."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from ask_google.fields.languages import locale_for
from ask_google.fields.mentions import Field, find_support
from ask_google.fields.text import MARKUP, IsLiteral, NormalizedText, Span, everywhere
from ask_google.models import Citation, Evidence

# An ASCII stop ends a sentence only before a space, since "24.1" has one too. A stop such as 。 always does.
_SENTENCE_END = regex.compile(r"(?<=[.!?]) |(?<=\p{Sentence_Terminal})(?<![.!?])|\n")
_PREVIOUS_SENTENCE_END = regex.compile(_SENTENCE_END.pattern, regex.REVERSE)


def json_pointer(keys: Iterable[object]) -> str:
    """Return the JSON Pointer, such as /items/0/name, for a path of property names and list indexes."""
    escaped_keys = [str(key).replace("~", "~0").replace("/", "~1") for key in keys]
    return "".join(f"/{key}" for key in escaped_keys)


def leaves(data: object, pointer: str = "") -> Iterator[tuple[str, object]]:
    """Yield the JSON Pointer and the value of each string, number and boolean in the data."""
    if isinstance(data, dict | list):
        children = data.items() if isinstance(data, dict) else enumerate(data)
        for key, child in children:
            yield from leaves(child, pointer + json_pointer([key]))
    elif data is not None:
        yield pointer, data


def find_evidence(
    data: object,
    quotes: Mapping[str, str],
    text: str,
    citations: Sequence[Citation],
    choices: Mapping[str, Sequence[object]],
    is_literal: IsLiteral,
    *,
    hints: Mapping[str, str] | None = None,
    language: str = "",
) -> dict[str, Evidence]:
    """Return the evidence for each value in the data, by JSON Pointer.

    `quotes`, `choices` and `hints` are by JSON Pointer too. A value with choices is the model's pick among them.
    `is_literal` tells where the answer's text has code or a formula, and `language` is the text's BCP 47 tag.
    """
    answer = _CitedText(text, citations, is_literal)
    locale = locale_for(language)
    hints = hints or {}
    evidence = {}
    for pointer, value in leaves(data):
        ancestry = _with_ancestors(pointer)
        applicable_hints = [hints[path] for path in ancestry if path in hints]
        label = "\n".join([pointer, *applicable_hints])
        field = Field(value, choices.get(pointer, ()), label, locale)
        evidence[pointer] = answer.evidence_for(field, _nearest_quote(ancestry, quotes))
    return evidence


def _with_ancestors(pointer: str) -> list[str]:
    """Return a pointer and those of all that contain it, innermost first: /a/0, /a and the empty pointer."""
    return [pointer.rsplit("/", depth)[0] for depth in range(pointer.count("/") + 1)]


def _nearest_quote(ancestry: list[str], quotes: Mapping[str, str]) -> str:
    """Return a value's quote, or else the one that stands for the whole list or object that holds it."""
    for pointer in ancestry:
        # The model sometimes starts its pointers from the root of its reply.
        for path in (pointer, f"/data{pointer}"):
            if path in quotes:
                return quotes[path]
    return ""


class _Passage(NamedTuple):
    """One occurrence of a quote in the answer."""

    start: int
    content: NormalizedText


class _CitedText:
    """The text of an answer with its citations, in which quotes are looked up."""

    def __init__(self, text: str, citations: Sequence[Citation], is_literal: IsLiteral) -> None:
        self._text = text
        self._normalized = NormalizedText(text)
        self._citations = citations
        self._is_literal = is_literal
        # One quote may stand for a long list of values, so each is looked up and normalized only once.
        self._spans: dict[str, list[Span]] = {}
        self._passages: dict[tuple[str, IsLiteral | None], list[_Passage]] = {}

    def evidence_for(self, field: Field, quote: str) -> Evidence:
        """Return the best evidence that any occurrence of the quote gives for the field's value."""
        candidates = []
        for passage in self._passages_for(field, quote):
            for mention in find_support(field, passage.content):
                sources = self._sources_of_sentence(passage, mention.span)
                candidates.append(Evidence(passage.content.original, sources, mention.is_derived))
            # A quote that is in the answer is reported even if it does not support the value.
            candidates.append(Evidence(passage.content.original, ()))
        return max(candidates, key=_strength, default=Evidence(None, ()))

    def _passages_for(self, field: Field, quote: str) -> list[_Passage]:
        """Return each occurrence of the quote, with as much of its Markdown as the value has to match."""
        if not isinstance(field.value, str) or field.value in field.choices:
            return self._find_passages(quote, keeps_markup=None)
        # Copied text may leave out the Markdown around code, but no character of the code, and it adds none.
        passages = self._find_passages(quote, keeps_markup=self._is_in_code)
        # A value with Markdown characters of its own, such as pkg[extra], may match them outside code too.
        if MARKUP.search(field.value):
            return passages + self._find_passages(quote, keeps_markup=everywhere)
        return passages

    def _find_passages(self, quote: str, keeps_markup: IsLiteral | None) -> list[_Passage]:
        """Return each occurrence of the quote. Its Markdown is dropped, except where `keeps_markup` returns true."""
        if quote not in self._spans:
            self._spans[quote] = [self._normalized.span_with_markup(span) for span in self._normalized.find(quote)]
        key = (quote, keeps_markup)
        if key not in self._passages:
            self._passages[key] = [self._passage_at(span, keeps_markup) for span in self._spans[quote]]
        return self._passages[key]

    def _passage_at(self, span: Span, keeps_markup: IsLiteral | None) -> _Passage:
        original = self._text[span.start : span.end]
        if keeps_markup is None:
            return _Passage(span.start, NormalizedText(original))
        return _Passage(span.start, NormalizedText(original, lambda position: keeps_markup(span.start + position)))

    def _is_in_code(self, position: int) -> bool:
        return self._text[position] != "`" and self._is_literal(position)

    def _sources_of_sentence(self, passage: _Passage, mention: Span) -> tuple[int, ...]:
        """Return the sources cited over the sentence of a mention. The rest of a longer quote does not count."""
        sentence = passage.content.original_span(_sentence_around(mention, passage.content.text))
        start = passage.start + sentence.start
        end = passage.start + sentence.end
        sources: set[int] = set()
        for citation in self._citations:
            overlap = self._text[max(citation.start, start) : min(citation.end, end)]
            if any(character.isalnum() for character in overlap):
                sources.update(citation.sources)
        return tuple(sorted(sources))


def _strength(evidence: Evidence) -> int:
    """Rank a copied value above a derived one, and both above a value without sources."""
    if not evidence.sources:
        return 0
    return 1 if evidence.derived else 2


def _sentence_around(span: Span, text: str) -> Span:
    previous_end = _PREVIOUS_SENTENCE_END.search(text, 0, span.start)
    next_end = _SENTENCE_END.search(text, span.end)
    start = previous_end.end() if previous_end else 0
    end = next_end.end() if next_end else len(text)
    return Span(start, end)
