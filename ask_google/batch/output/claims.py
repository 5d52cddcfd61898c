"""Splits a row's result into its single values, each with its quote, its sources and how it was checked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ask_google.batch.grid import Value
from ask_google.batch.output.json_records import sources_of
from ask_google.batch.output.plain_answers import without_markdown
from ask_google.batch.output.result_merge import RowResult
from ask_google.batch.output.table_columns import field_of
from ask_google.fields.evidence import leaves
from ask_google.models import Source

# These are the words of the evidence sheet's `Check` column.
IN_QUOTE = "Found in the quote"
DERIVED = "Model's reading"
NO_SOURCE = "No source"
NOT_FOUND = "Not found"
EDITED = "Edited by hand"
_PROSE_CHECKS = {"grounded": "Cited by Google", "model_cited": "Cited by the model"}  # by `grounding_status`
_NOT_TIED = "Not tied to its sources"


class Claim(NamedTuple):
    """A field's value, or one of the values in its list or object. An answer without fields is one claim."""

    field: str
    pointer: str  # a JSON Pointer to the value in the answer's data
    value: Value
    check: str
    quote: str = ""  # in plain text
    sources: tuple[Source, ...] = ()


def claims_of(result: RowResult) -> Iterator[Claim]:
    """Yield at least one claim for each field of an answered row, in the order of the fields."""
    record = result.record
    if not record or "error" in record:
        return
    claims = _data_claims(result) if "data" in record else [_prose_claim(result)]
    for field in result.values:
        field_claims = [claim for claim in claims if claim.field == field]
        if not field_claims:
            field_claims = [Claim(field, f"/{field}", None, NOT_FOUND)]
        if field in result.edits:
            yield Claim(field, field_claims[0].pointer, result.edits[field], EDITED)
        else:
            yield from field_claims


def _prose_claim(result: RowResult) -> Claim:
    record = result.record
    sources = tuple(sources_of(record))
    check = _PROSE_CHECKS.get(record["grounding_status"], _NOT_TIED) if sources else NO_SOURCE
    return Claim("answer", "", result.values["answer"], check, sources=sources)


def _data_claims(result: RowResult) -> list[Claim]:
    record = result.record
    sources_by_number = {source.n: source for source in sources_of(record)}
    claims = []
    for pointer, leaf in leaves(record["data"]):
        field = field_of(pointer, result.values)
        evidence = record["evidence"].get(pointer, {})
        source_numbers = evidence.get("sources", ())
        sources = tuple(sources_by_number[number] for number in source_numbers if number in sources_by_number)
        if not sources:
            check = NO_SOURCE
        elif evidence.get("derived"):
            check = DERIVED
        else:
            check = IN_QUOTE
        # The table's value of a whole field has its type, such as a date, where the data has only text.
        is_whole_field = bool(field) and pointer.count("/") == 1
        value: Any = result.values.get(field) if is_whole_field else leaf
        quote = without_markdown(evidence.get("quote") or "")
        claims.append(Claim(field, pointer, value, check, quote, sources))
    return claims
