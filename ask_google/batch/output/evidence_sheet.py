"""The sheet that has a row for each value: its quote, how it was checked, and its sources."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from ask_google.batch.grid import Cell, Formatting, Sheet, Value, cell_at, folded
from ask_google.batch.output.json_records import Record, citations_of, sources_of
from ask_google.batch.output.merge import Merge, Written, is_same
from ask_google.batch.output.saved_table import RowResult, asked_at, asked_on, field_of, header_row
from ask_google.batch.xlsx.editing import SheetEditor
from ask_google.batch.xlsx.filters import Growth
from ask_google.fields.evidence import leaves
from ask_google.models import Source
from ask_google.render.find_again import FIND_AGAIN, expiry_notice, find_again_url, passages_by_source
from ask_google.safety.scrubbing import shorten

HEADER_ROW = 2
_WIDTHS = {"Row": 7, "Question": 44, "Field": 16, "Value": 20, "Check": 22, "Quote": 64, "Asked on": 12}
_PROSE_WIDTHS = {"Value": 70, "Quote": 10}
_SOURCE_WIDTH, _SEARCH_WIDTH, _LONGEST_TITLE = 22, 14, 40
_LEGEND = "A quote is Gemini's wording, not the page's."
_PROSE_CHECKS = {"grounded": "Cited by Google", "model_cited": "Cited by the model"}


class Claim(NamedTuple):
    """A field's value, or one of those in its list or object."""

    field: str
    pointer: str
    value: Value
    check: str
    quote: str | None = None
    sources: tuple[Source, ...] = ()
    is_unsourced: bool = False


def claims_of(result: RowResult) -> Iterator[Claim]:
    record = result.record
    if not record or "error" in record:
        return
    sources = {each.n: each for each in sources_of(record)}
    if "data" not in record:
        check = _PROSE_CHECKS.get(record["grounding_status"], "Not tied to its sources") if sources else "No source"
        found = [Claim("answer", "", record["answer"], check, None, tuple(sources.values()), not sources)]
    else:
        found = []
        for pointer, leaf in leaves(record["data"]):
            field, evidence = field_of(pointer, result.values), record["evidence"].get(pointer, {})
            cited = tuple(sources[n] for n in evidence.get("sources", ()) if n in sources)
            check = (
                "No source" if not cited else "Model's reading" if evidence.get("derived") else "Checked in the quote"
            )
            value = result.values.get(field) if pointer.count("/") == 1 and field else leaf
            found.append(Claim(field, pointer, value, check, evidence.get("quote"), cited, not cited))  # type: ignore[arg-type]
    for field in result.values:
        own = [each for each in found if each.field == field] or [Claim(field, f"/{field}", None, "Not found")]
        if field in result.edits:
            yield Claim(field, own[0].pointer, result.edits[field], "Edited by hand")
        else:
            yield from own


def source_cell(source: Source, before: str = "", after: str = "") -> Cell:
    return Cell(f"{before}{shorten(source.title, _LONGEST_TITLE)}{after}", source.url)


class EvidenceSheet:
    def __init__(
        self, editor: SheetEditor, found: Sheet | None, key_column: str, written: Written, *, is_prose: bool
    ) -> None:
        self._widths = _WIDTHS | (_PROSE_WIDTHS if is_prose else {})
        self._editor, self._found = editor, found or Sheet({})
        top = (found and header_row(found, [key_column])) or HEADER_ROW
        self.merge = Merge(self._found, top, key_column, written, is_new=found is None)
        self._first_redirect: float | None = None  # when the oldest was asked
        self.has_changed = False
        for name in () if found else (*_WIDTHS, key_column):
            self.merge.column_index(name)

    def add(self, result: RowResult, row_number: int) -> None:
        for claim in claims_of(result):
            key = f"{result.key}.{zlib.crc32(claim.pointer.encode()):x}"
            if not self.merge.is_deleted(key):
                if key not in self.merge.places:
                    self.merge.add_row(key)
                self._set(key, self._cells(claim, result.record, row_number))

    def finish(self, row_keys: set[str]) -> None:
        """Empties the rows of values that are gone, and writes what stands above them."""
        merge = self.merge
        for key in merge.places.keys() - merge.written.keys():
            if key.partition(".")[0] in row_keys:
                self._set(key, {})
        expiry = "" if self._first_redirect is None else f" {expiry_notice(self._first_redirect)}"
        legend, present = Cell(_LEGEND + expiry), cell_at(self._found.rows.get(1, []), 0)
        if (
            merge.record(merge.key_column, "", legend, present)
            and merge.header_row > 1
            and not is_same(legend, present)
        ):
            self._editor.set_cells(1, {0: legend})
            self.has_changed = True
        widths = {
            name: _SEARCH_WIDTH if name.startswith("Find") else _SOURCE_WIDTH for name in merge.added_columns.values()
        }
        growth = Growth(merge.header_row, merge.added_columns, merge.last_row, merge.added_rows)
        self._editor.add_columns(growth, widths | self._widths, merge.key_column, 0 if self._found.rows else None)
        self._editor.finish()

    def _set(self, key: str, cells: dict[str, Cell]) -> None:
        named = set(map(folded, cells))
        others = {name: Cell() for name in self.merge.header if folded(name) not in named}  # emptied if they are ours
        if changes := self.merge.changes(key, others | cells | {self.merge.key_column: Cell(key)}):
            self._editor.set_cells(self.merge.places[key], changes)
            self.has_changed = True

    def _cells(self, claim: Claim, record: Record, row_number: int) -> dict[str, Cell]:
        alert = Formatting.ALERT if claim.is_unsourced else Formatting.PLAIN
        inner = claim.pointer.split("/")[2 if claim.field else 1 :]
        field = " ".join([claim.field, *(str(int(each) + 1) if each.isdecimal() else each for each in inner)]).strip()
        cells = {
            "Row": Cell(row_number, formatting=Formatting.LEFT),
            "Question": Cell(record["question"], wrap_at=_WIDTHS["Question"]),
            "Field": Cell(field),
            "Value": Cell(claim.value, formatting=alert | Formatting.LEFT, wrap_at=self._widths["Value"]),
            "Check": Cell(claim.check, formatting=alert),
            "Quote": Cell(claim.quote, wrap_at=_WIDTHS["Quote"]),
            "Asked on": Cell(asked_on(record), formatting=Formatting.LEFT),
        }
        passages = passages_by_source(record["text"], citations_of(record)) if claim.sources and not claim.quote else {}
        for place, source in enumerate(claim.sources, 1):
            cells[f"Source {place}"] = source_cell(source, "" if "data" in record else f"[{source.n}] ")
            if url := find_again_url(source, claim.quote or passages.get(source.n, str(record["question"]))):
                cells[f"Find again {place}"] = Cell(FIND_AGAIN, url)
                if moment := asked_at(record):
                    self._first_redirect = min(moment.timestamp(), self._first_redirect or float("inf"))
        return cells
