"""Finds the rows of a table that hold totals. It goes by structure and arithmetic, so it works in any language."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal

from ask_google.batch.grid import Cells, Sheet, SheetCell, cell_at

# An ordinary last row can equal the sum of the others by chance, as the last of the ids 1, 2 and 3 does.
_LEAST_ODDS_AGAINST_CHANCE = 1000
# A totals row tends to leave out something that every other row has, such as a country.
_ODDS_OF_A_GAP = 100
_MOST_COUNTED_TERMS = 10  # A sum of this many numbers is proof enough.
# A sum of rounded numbers may miss the rounded total by this share of it.
_ROUNDING_TOLERANCE = Decimal("0.002")
# Matches a number with any sign and currency around it, such as "-$1,200.50", "1 200,50 EUR" or "1.2E+3".
_AMOUNT = re.compile(r"(?P<before>\D{0,5}?)(?P<digits>\d[\d.,'’\s]{0,30})(?P<exponent>[eE][-+]?\d\d?)?\D{0,4}")
_MINUS_SIGNS = "-−("  # Accountants put a negative number in brackets.


def totals_rows(sheet: Sheet, header_row: int, question_column: int) -> list[int]:
    """Return the numbers of the totals rows below a header.

    `question_column` is the index of a column that the question uses. It tells our table from one beside it, whose
    totals may stand on an ordinary row of ours.
    """
    columns = _adjoining_columns(sheet.rows.get(header_row, []), question_column)
    totals = {number for number, index in sheet.sum_cells if number > header_row and index in columns}
    for table in sheet.tables:
        if table.has_totals_row and table.area.top <= header_row and table.area.has_column(question_column):
            totals.add(table.area.bottom)
    rows = {number: cells for number, cells in sheet.rows.items() if number > header_row and any(cells)}
    if not totals and last_row_adds_up(list(rows.values())):
        totals.add(max(rows))
    return sorted(totals)


def last_row_above_totals(row_numbers: Iterable[int], totals: Collection[int]) -> int | None:
    """Return the row after which new rows belong, or None if the table has no totals and they go at its end."""
    last_totals_row = max(totals, default=0)
    return max((number for number in row_numbers if number < last_totals_row and number not in totals), default=None)


def last_row_adds_up(rows: Sequence[Cells]) -> bool:
    """Return whether each number in the last row is the sum of its column, and chance is unlikely to explain that."""
    if len(rows) < 3:
        return False
    *rows_above, last_row = rows
    odds_of_sums = []
    for index, total in enumerate(last_row):
        if _amount(total, ".") or _amount(total, ","):
            column = [cell_at(cells, index) for cells in rows_above]
            odds = max(_odds_of_sum(column, total, decimal_mark) for decimal_mark in ".,")
            if not odds:
                return False
            odds_of_sums.append(odds)
    if not odds_of_sums:
        return False
    odds = math.prod(odds_of_sums)
    if _has_gap(last_row, rows_above):
        odds *= _ODDS_OF_A_GAP
    return odds >= _LEAST_ODDS_AGAINST_CHANCE


def _adjoining_columns(header: Cells, index: int) -> range:
    """Return the indexes of the columns around this one, as far as an empty header on either side."""
    first = index
    while first > 0 and cell_at(header, first - 1).strip():
        first -= 1
    last = index
    while cell_at(header, last + 1).strip():
        last += 1
    return range(first, last + 1)


def _has_gap(last_row: Cells, rows_above: Sequence[Cells]) -> bool:
    """Return whether the last row has an empty cell in a column that all the other rows fill."""
    empty_indexes = [index for index in range(len(rows_above[0])) if not cell_at(last_row, index).strip()]
    for index in empty_indexes:
        if all(cell_at(cells, index).strip() for cells in rows_above):
            return True
    return False


def _odds_of_sum(column: Cells, total_cell: str, decimal_mark: str) -> int:
    """Return the odds against an ordinary number being the sum of the column, or 0 if `total_cell` is not the sum.

    If a column's numbers are drawn evenly from `k` possible values, one of them equals the sum of `n` others about
    once in `k * n!` tables. So 600 below 100, 200 and 300 proves little, and 1,873 below 1,204 and 669 proves a lot.
    """
    total = _amount(total_cell, decimal_mark)
    amounts = (_amount(cell, decimal_mark) for cell in column)
    terms = [amount for amount in amounts if amount]
    if not total or len(terms) < 2:
        return 0
    # Counting in the smallest decimal place makes whole numbers of them all.
    scale = 10 ** max(_decimal_places(amount) for amount in [total, *terms])
    whole_terms = [int(term * scale) for term in terms]
    whole_total = int(total * scale)
    error = abs(sum(whole_terms) - whole_total)
    if error > len(terms) or error > abs(whole_total) * _ROUNDING_TOLERANCE:
        return 0
    # Round numbers, and a sum that is only nearly right, both leave fewer values to tell apart.
    step = max(math.gcd(*whole_terms), 2 * error + 1)
    possible_values = max(abs(whole_total) // step, 1)
    return possible_values * math.factorial(min(len(terms), _MOST_COUNTED_TERMS))


def _decimal_places(amount: Decimal) -> int:
    return len(f"{amount:f}".partition(".")[2])


def _amount(cell: str, decimal_mark: str) -> Decimal | None:
    """Return the number in a cell, or None if it holds something else."""
    if isinstance(cell, SheetCell):
        if isinstance(cell.value, float) and math.isfinite(cell.value):
            return Decimal(f"{cell.value:.12g}")  # without the noise of binary fractions
        return None
    match = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell).strip())  # NFKC makes full-width forms plain.
    if not match or match["digits"].count(decimal_mark) > 1:
        return None
    whole, _, fraction = match["digits"].partition(decimal_mark)
    whole = re.sub(r"\D", "", whole)
    fraction = re.sub(r"\D", "", fraction)
    amount = Decimal(f"{whole}.{fraction}{match['exponent'] or ''}")
    is_negative = any(sign in match["before"] for sign in _MINUS_SIGNS)
    return -amount if is_negative else amount
