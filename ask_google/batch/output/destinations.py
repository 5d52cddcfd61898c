"""Chooses the kind of output by the name that `--output` gives."""

from collections.abc import Callable
from pathlib import Path

from ask_google.batch.job import Job
from ask_google.batch.output.csv_writer import CsvWriter
from ask_google.batch.output.lines_output import LinesOutput, has_content
from ask_google.batch.output.merge import Written
from ask_google.batch.output.table_output import TableOutput, TableWriter
from ask_google.errors import InputError

# Someone who names one of these expects a document, and could not open JSON Lines under that name.
_DOCUMENT_SUFFIXES = (
    ".xls",
    ".xlsb",
    ".xltx",
    ".ods",
    ".numbers",
    ".doc",
    ".docx",
    ".odt",
    ".pdf",
    ".html",
    ".parquet",
)


def output_for(path: Path, job: Job, notify: Callable[[str], None]) -> LinesOutput:
    """Return the output that a file's ending asks for. `notify` gets what it has to say to the user."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return TableOutput(path, job, notify, CsvWriter)
    if suffix in (".xlsx", ".xlsm"):
        return TableOutput(path, job, notify, _open_workbook)
    # A batch that already has JSON Lines in the file goes on, whatever its name.
    if not has_content(path):
        if suffix in _DOCUMENT_SUFFIXES:
            raise InputError(f"A batch cannot write a {suffix} file.", "End --output in .xlsx, .csv, .tsv or .jsonl.")
        if suffix == ".json":
            notify(f"{path} gets JSON Lines, one object on each line; `jq -s .` makes an array of them.")
    return LinesOutput(path, job, notify)


def _open_workbook(job: Job, path: Path, is_saved_by_user: bool, written: Written) -> TableWriter:
    # Its libraries are slow to load, and only a workbook needs them.
    from ask_google.batch.output.workbook_writer import WorkbookWriter

    return WorkbookWriter(job, path, is_saved_by_user, written)
