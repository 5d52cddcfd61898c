"""Turns the language tag that a model wrote into the locale in which its answer is read."""

import re
from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.localedata import locale_identifiers

ENGLISH = Locale("en")
# The tag "en" means American English, but English answers also have "Sept" and "28/10/2026".
BRITISH_ENGLISH = Locale("en", "GB")

# This matches the language, script and region that begin a BCP 47 tag, as in "zh-Hant-TW". Babel makes a file name of
# what it is given, so nothing else of the tag reaches it.
_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?(?=[-_]|\Z)", re.ASCII | re.IGNORECASE)


def locale_for(tag: str) -> Locale:
    """Return the closest locale that Babel has for a BCP 47 tag, or English if the tag is malformed or unknown."""
    match = _TAG.match(tag.strip())
    if not match:
        return ENGLISH
    return _closest_locale(tuple(subtag for subtag in match.groups() if subtag))


def regional_variants(locale: Locale) -> list[Locale]:
    """Return the regional locales of a locale's language, since a tag such as "ar" seldom names its region."""
    if locale.language == ENGLISH.language:
        return []  # English has over a hundred, and they add nothing to American and British English.
    identifiers = [name for name in locale_identifiers() if name.startswith(f"{locale.language}_")]
    return [Locale.parse(name) for name in sorted(identifiers)]


@lru_cache(maxsize=32)
def _closest_locale(subtags: tuple[str, ...]) -> Locale:
    if not subtags:
        return ENGLISH
    try:
        return Locale.parse("_".join(subtags))
    except (UnknownLocaleError, ValueError):
        return _closest_locale(subtags[:-1])
