"""A question with `{Column}` in it, filled in from each row."""

import re

from ask_google.batch.grid import Cells, cell_at, folded, listed
from ask_google.errors import InputError

_PART = re.compile(r"\{\{|\}\}|\{\s*+([^{}]+)\}")


def named_columns(template: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in _PART.findall(template) if name))


class Template:
    def __init__(self, text: str, columns: Cells, source: str) -> None:
        self._text = text
        self.indexes = {name: _index(name, columns, source) for name in named_columns(text)}
        if not self.indexes:
            raise InputError(
                "With --batch, the question must name a column in braces, or every row would ask the same. "
                f"{source} has {listed(columns)}.",
                'Write it as "Is {Package} maintained?", or leave it out if the file holds the questions.',
            )

    def fill(self, cells: Cells) -> str:
        """One pass, so braces in a cell stay as they are."""

        def replacement(part: re.Match[str]) -> str:
            return cell_at(cells, self.indexes[part[1].strip()]).strip() if part[1] else part[0][0]

        return _PART.sub(replacement, self._text)


def _index(name: str, columns: Cells, source: str) -> int:
    exact = [index for index, column in enumerate(columns) if column.strip() == name]
    found = exact or [index for index, column in enumerate(columns) if folded(column) == folded(name)]
    if not found:
        raise InputError(
            f"{source} has no column `{name}`. Its columns are {listed(columns)}.",
            "Name one of them. For a brace that is only text, write {{ or }}.",
        )
    if len(found) > 1:
        raise InputError(
            f"{source} has more than one column for {{{name}}}: {listed([columns[index] for index in found])}.",
            "Rename all but one." if exact else "Write it exactly as one of them is written.",
        )
    return found[0]
