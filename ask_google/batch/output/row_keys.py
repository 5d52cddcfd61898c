"""The keys in a table's key column, which say what question we last asked for each row.

A key is a digest of the row's id and question, and of its place among the rows that have the same ones.
"""

import hashlib
from collections.abc import Container, Iterable, Iterator
from itertools import count, takewhile

from ask_google.batch.output.merge import STAMP_SEPARATOR


def keys_for(identity: str) -> Iterator[str]:
    """Yield the keys of the first, the second and every later row with this identity."""
    for occurrence in count(1):
        digest = hashlib.sha256(f"{identity}{occurrence}".encode()).hexdigest()
        yield f"k{digest[:12]}"  # The letter keeps a spreadsheet from taking it for a number.


def issued_keys(identity: str, known_keys: Container[str]) -> Iterator[str]:
    """Yield those of the known keys that belong to this identity. Keys are issued in order, so there is no gap."""
    return takewhile(lambda key: key in known_keys, keys_for(identity))


def stamped_key(key: str, stamp: str) -> str:
    """Return the text of a key cell. The stamp names the answer that the row holds, and is empty if it holds none."""
    return f"{key}{STAMP_SEPARATOR}{stamp}" if stamp else key


class KeyIssuer:
    """Gives each new row the first key of its identity that no other row has."""

    def __init__(self, taken_keys: Iterable[str] = ()) -> None:
        self._taken_keys = set(taken_keys)
        self._unissued_keys: dict[str, Iterator[str]] = {}

    def issue(self, identity: str) -> str:
        keys = self._unissued_keys.setdefault(identity, keys_for(identity))
        return next(key for key in keys if key not in self._taken_keys)
