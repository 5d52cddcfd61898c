"""The value that a table shows for each field of a result."""

import json
from contextlib import suppress
from datetime import date

from ask_google.batch.grid import Cell, Value
from ask_google.batch.job import Job
from ask_google.batch.output.json_records import Record
from ask_google.batch.output.merge import is_same, is_within
from ask_google.batch.output.plain_answers import without_markdown
from ask_google.batch.output.table_columns import ALL_DATA


def field_value(job: Job, field: str, record: Record) -> Value:
    """Return a field of a result as a cell's value. Prose loses its Markdown, and a list or an object becomes JSON."""
    if job.schema is None:
        return without_markdown(record["answer"]) if "answer" in record else None
    value = record.get("data")
    if field != ALL_DATA and isinstance(value, dict):
        value = value.get(field)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    field_schema = (job.schema.get("properties") or {}).get(field)
    is_date_field = isinstance(field_schema, dict) and field_schema.get("format") == "date"
    if is_date_field and isinstance(value, str):
        with suppress(ValueError):
            return date.fromisoformat(value)
    return value


def shows_value(job: Job, field: str, record: Record, text: str) -> bool:
    """Return whether a saved cell's text is this field of a result, rather than something that the user typed."""
    # Batch table 1 and 2 have prose with its Markdown.
    if job.schema is None and is_same(Cell(record.get("answer")), text):
        return True
    return is_same(Cell(field_value(job, field, record)), text)


def shows_prose_with_remark(job: Job, record: Record, text: str) -> bool:
    """Return whether a saved cell has the whole of a written answer, and words of the user's before or after it."""
    if shows_value(job, "answer", record, text):
        return False
    markdown = record.get("answer", "")  # Batch table 1 and 2 have it in this form.
    return is_within(Cell(markdown), text) or is_within(Cell(without_markdown(markdown)), text)
