"""A question with `{Column}` in it, which is filled in from each row."""

import re

from ask_google.batch.grid import Cells, cell_at, folded, listed
from ask_google.errors import InputError

# Matches a doubled brace, which stands for a single one, or a column's name in braces, such as "{Vendor}".
_PLACEHOLDER = re.compile(r"(?P<brace>\{\{|\}\})|\{\s*+(?P<column>[^{}]+)\}")


def named_columns(template: str) -> list[str]:
    """Return the names that a template has in braces, once each and in order."""
    names = [match["column"].strip() for match in _PLACEHOLDER.finditer(template) if match["column"]]
    return list(dict.fromkeys(names))


class Template:
    """A question that names columns of a table. `source` is what an error calls that table."""

    def __init__(self, text: str, columns: Cells, source: str) -> None:
        self._text = text
        self.indexes = {name: _column_index(name, columns, source) for name in named_columns(text)}
        if not self.indexes:
            raise InputError(
                "With --batch, the question must name a column in braces, or every row would ask the same. "
                f"{source} has {listed(columns)}.",
                'Write it as "Is {Package} maintained?", or leave it out if the file holds the questions.',
            )

    def fill(self, cells: Cells) -> str:
        """Return the question for a row. It is filled in one pass, so braces in a cell stay as they are."""

        def replacement(match: re.Match[str]) -> str:
            if match["brace"]:
                return match["brace"][0]
            index = self.indexes[match["column"].strip()]
            return cell_at(cells, index).strip()

        return _PLACEHOLDER.sub(replacement, self._text)


def _column_index(name: str, columns: Cells, source: str) -> int:
    """Return the index of the column with this name. Case and spacing count only to choose among several."""
    exact_matches = [index for index, column in enumerate(columns) if column.strip() == name]
    matches = exact_matches or [index for index, column in enumerate(columns) if folded(column) == folded(name)]
    if not matches:
        raise InputError(
            f"{source} has no column `{name}`. Its columns are {listed(columns)}.",
            "Name one of them. For a brace that is only text, write {{ or }}.",
        )
    if len(matches) > 1:
        rivals = [columns[index] for index in matches]
        hint = "Rename all but one." if exact_matches else "Write it exactly as one of them is written."
        raise InputError(f"{source} has more than one column for {{{name}}}: {listed(rivals)}.", hint)
    return matches[0]
