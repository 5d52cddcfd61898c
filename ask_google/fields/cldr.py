"""How the world's languages write numbers and dates, from Babel's copy of the Unicode CLDR."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from babel import core, localedata

_KEPT = ("compact_decimal_formats", "number_symbols", "months", "eras", "date_formats", "datetime_skeletons")


@cache
def languages() -> list[list[dict[str, Any]]]:
    """The locales of each official language that CLDR covers in full, the language's own first.

    In some of the other languages, "Jan" or "Mar" is another month.
    """
    spoken = (each for territory in core.get_global("territory_languages").values() for each in territory.items())
    official = {name.partition("_")[0] for name, facts in spoken if facts["official_status"]}
    official.discard("to")  # Tongan's thousand is "a", which would scale "$20 a year" and "de 5 a 10"
    # Bokmål and Nynorsk inherit from Norwegian.
    parents = {name: parent for name, parent in core.get_global("parent_exceptions").items() if "_" not in name}
    locales = defaultdict(list)
    for name in sorted(localedata.locale_identifiers(), key=lambda name: (name in parents, "_" in name, name)):
        if (language := parents.get(name, name).partition("_")[0]) in official:
            data = load(name)
            locales[language].append({key: data.get(key, {}) for key in _KEPT})
    return [group for group in locales.values() if any(each["compact_decimal_formats"] for each in group)]


def load(locale: str) -> Any:
    """What a locale adds to its parent. Babel's own loader would keep all of each in memory, 150 MB together."""
    return pickle.loads(Path(localedata.resolve_locale_filename(locale)).read_bytes())


def entries(locales: list[dict[str, Any]], *tables: str) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each entry of these nested tables, with its keys."""
    return (entry for locale in locales for table in tables for entry in _flattened(locale[table], ()))


def _flattened(tree: Any, keys: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(tree, tuple):  # an alias, and what overrides it
        yield from _flattened(tree[1], keys)
    elif isinstance(tree, dict):
        for key, branch in tree.items():
            yield from _flattened(branch, (*keys, key))
    elif not isinstance(tree, localedata.Alias):
        yield keys, tree
