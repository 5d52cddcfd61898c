"""The words with which a language writes numbers, from the Unicode CLDR by way of Babel and unicode-rbnf."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from babel import Locale
from babel.units import format_unit
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from ask_google.fields.languages import ENGLISH
from ask_google.fields.patterns import fold, without_accents
from ask_google.fields.text import NormalizedText

_POWERS_OF_TEN = [10**exponent for exponent in range(2, 13)]
# A scale word changes with the number before it, as in the Russian for 1, 2 and 5 thousand.
_COUNTS = (1, 2, 3, 5)
# Only this ruleset has the "and" of "one thousand and one", and unicode-rbnf leaves it out unless it is named.
_VERBOSE_RULESET = "spellout-cardinal-verbose"
# Financial news has these scale words, but CLDR lacks them. Without them, "5 bn" would be read as 5.
_SCALES_MISSING_FROM_CLDR = {
    "en": {"mm": 10**6, "mn": 10**6, "mln": 10**6, "bn": 10**9, "tn": 10**12},
    "fr": {"mds": 10**9},
    "hi": {"मिलियन": 10**6, "बिलियन": 10**9, "ट्रिलियन": 10**12},
    "ar": {"تريليون": 10**12},
}


@dataclass
class NumberWords:
    """A language's number words, in lower case and with spaces for hyphens.

    CLDR has no list of them. They are recovered by having it spell sample numbers, and taking the results apart.
    """

    cardinals: dict[str, int] = field(default_factory=dict)  # These are numbers by themselves, such as "eight".
    scales: dict[str, int] = field(default_factory=dict)  # These multiply what precedes them, such as "million".
    abbreviations: dict[str, int] = field(default_factory=dict)  # These are scales that follow digits, such as "bn".
    conjunctions: set[str] = field(default_factory=set)  # These may follow a scale, as in "a hundred and one".
    minus_words: set[str] = field(default_factory=set)
    percent_words: set[str] = field(default_factory=set)  # These stand for "%", as "percent" and "pour cent" do.

    def with_fallback(self, fallback: "NumberWords") -> "NumberWords":
        """Return these words together with the fallback's. A word that both have keeps the meaning that it has here."""
        defined = {*self.cardinals, *self.scales, *self.abbreviations}
        return NumberWords(
            cardinals=_without(fallback.cardinals, defined) | self.cardinals,
            scales=_without(fallback.scales, defined) | self.scales,
            abbreviations=_without(fallback.abbreviations, defined) | self.abbreviations,
            conjunctions=fallback.conjunctions | self.conjunctions,
            minus_words=fallback.minus_words | self.minus_words,
            percent_words=fallback.percent_words | self.percent_words,
        )

    def add_scale(self, word: str, scale: int) -> None:
        """Add a scale word, unless it is a compound such as "mil millones", which is read as two words."""
        if self.is_compound(word):
            return
        self.scales[word] = scale
        # Writers leave out accents, and a scale word that is not recognised would leave its number unscaled.
        self.scales.setdefault(without_accents(word), scale)

    def is_compound(self, phrase: str) -> bool:
        """Return whether a phrase is a known number followed by a scale word, as "two hundred" is."""
        for scale in self.scales:
            count = phrase.removesuffix(scale).strip()
            # Thai doubles "million" for a trillion, which has to be one word since no scale may repeat in a number.
            if not phrase.endswith(scale) or count == scale:
                continue
            if count in self.cardinals or count in self.scales or self.is_compound(count):
                return True
        return False


@lru_cache(maxsize=16)
def number_words(locale: Locale) -> NumberWords:
    """Return the number words of a locale, and the English ones to which it gives no meaning of its own."""
    missing_scales = _SCALES_MISSING_FROM_CLDR.get(locale.language, {})
    words = _read_words(locale).with_fallback(NumberWords(abbreviations=missing_scales))
    if locale == ENGLISH:
        return words
    return words.with_fallback(number_words(ENGLISH))


def word_key(phrase: str) -> str:
    """Return a word or phrase in the form in which `NumberWords` holds it."""
    return fold(phrase).replace("-", " ").strip()


def _read_words(locale: Locale) -> NumberWords:
    words = NumberWords()
    engines = _spelling_engines(locale)
    scales = _compact_suffixes(locale, "long")
    for engine in engines:
        for number in range(100):
            words.cardinals |= dict.fromkeys(_spellings(engine, number), number)
        scales = _spelled_scales(engine) | scales
    # A compound is longer than the scale word in which it ends, so that word is added first.
    for word in sorted(scales, key=len):
        words.add_scale(word, scales[word])
    for engine in engines:
        _add_round_numbers(words, engine)
        _add_connecting_words(words, engine)
    words.abbreviations = _without(_compact_suffixes(locale, "short"), words.scales)
    words.percent_words = _percent_words(locale)
    return words


def _spelling_engines(locale: Locale) -> list[RbnfEngine]:
    """Return an engine for each variety of a language. A tag often omits that the text has "crore" or 萬."""
    language = "no" if locale.language == "nb" else locale.language  # Bokmål's rules are filed under Norwegian.
    names = [name for name in RbnfEngine.get_supported_languages() if name.partition("_")[0] == language]
    return [RbnfEngine.for_language(name) for name in names]


def _compact_suffixes(locale: Locale, length: str) -> dict[str, int]:
    """Return the scales that follow a number in a compact format. Swahili's, which precede it, are not read."""
    suffixes: dict[str, int] = {}
    for patterns in locale.compact_decimal_formats.get(length, {}).values():
        for magnitude, pattern in patterns.items():
            suffix = _cleaned(pattern.suffix[0].replace("'", "")).rstrip(".")
            # The pattern for 10000 is "00K", so K is 10000 less one zero. A pattern with no digits is a whole phrase.
            digit_count = pattern.int_prec[0]
            if suffix and digit_count and not _cleaned(pattern.prefix[0]):
                scale = int(magnitude) // 10 ** (digit_count - 1)
                # Bengali reuses a suffix for a higher scale, but the lowest is what the word means.
                suffixes[suffix] = min(scale, suffixes.get(suffix, scale))
    return suffixes


def _percent_words(locale: Locale) -> set[str]:
    """Return each form of "percent". It is what remains of "5 percent" without the 5."""
    words = set()
    for count in _COUNTS:
        phrase = format_unit(count, "concentr-percent", locale=locale)
        words.add(_cleaned(phrase.replace(str(count), "")))
    return words - {""}


def _spelled_scales(engine: RbnfEngine) -> dict[str, int]:
    """Return each scale word with its value. It is what remains of "two million" without "two"."""
    scales: dict[str, int] = {}
    for scale in _POWERS_OF_TEN:
        scale_words = _spellings(engine, scale)  # The French for 100 is "cent", with no count.
        for count in _COUNTS:
            scale_words |= _after_prefix(_spellings(engine, count * scale), _spellings(engine, count))
        scales |= dict.fromkeys(scale_words, scale)
    return scales


def _add_round_numbers(words: NumberWords, engine: RbnfEngine) -> None:
    """Add the round numbers that have a word of their own, such as "quinientos", or "mil" with no count."""
    for number in (*range(100, 1000, 100), *_POWERS_OF_TEN):
        phrases = _spellings(engine, number)
        if number == 100:
            # A hundred may have another name when more follows it: "cien", but "ciento uno".
            phrases |= _before_suffix(_spellings(engine, 101), _spellings(engine, 1))
        for phrase in phrases:
            if not words.is_compound(phrase):
                words.cardinals.setdefault(phrase, number)


def _add_connecting_words(words: NumberWords, engine: RbnfEngine) -> None:
    """Add the "minus" of "minus one" and the "and" of "one thousand and one"."""
    one = _spellings(engine, 1)
    words.minus_words |= _before_suffix(_spellings(engine, -1), one)
    thousand_and_one = _spellings(engine, 1001) | _spellings(engine, 1001, _VERBOSE_RULESET)
    words.conjunctions |= _after_prefix(_before_suffix(thousand_and_one, one), _spellings(engine, 1000))


def _spellings(engine: RbnfEngine, number: int, ruleset: str | None = None) -> set[str]:
    """Return a number in words, in each gender and case. The set is empty if the language has no rule for it."""
    try:
        result = engine.format_number(number, ruleset_names=[ruleset] if ruleset else None)
    except RbnfError:
        return set()
    phrases = {_cleaned(phrase) for phrase in set(result.text_by_ruleset.values())}
    # Where a language runs out of words, its rules write digits.
    return {phrase for phrase in phrases if phrase and not any(map(str.isdecimal, phrase))}


def _after_prefix(phrases: set[str], prefixes: set[str]) -> set[str]:
    """Return what follows the longest of the prefixes in each phrase that begins with one."""
    remainders = set()
    for phrase in phrases:
        if lengths := [len(prefix) for prefix in prefixes if phrase.startswith(prefix)]:
            remainders.add(phrase[max(lengths) :].strip(" ,"))
    return remainders - {""}


def _before_suffix(phrases: set[str], suffixes: set[str]) -> set[str]:
    """Return what precedes the longest of the suffixes in each phrase that ends with one."""
    remainders = set()
    for phrase in phrases:
        if lengths := [len(suffix) for suffix in suffixes if phrase.endswith(suffix)]:
            remainders.add(phrase[: -max(lengths)].strip(" ,"))
    return remainders - {""}


def _cleaned(phrase: str) -> str:
    return word_key(NormalizedText(phrase).text)


def _without(values: Mapping[str, int], words: Iterable[str]) -> dict[str, int]:
    excluded = set(words)
    return {word: value for word, value in values.items() if word not in excluded}
