"""Prints or saves what `research` has to show: a report, or the list of runs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ask_google.cli.answers import answer_json, show_answer
from ask_google.cli.console import note, one_line, show, show_json
from ask_google.cli.formats import Format
from ask_google.errors import InputError
from ask_google.models import CitedAnswer, Run
from ask_google.render.markdown import answer_markdown, summary_line
from ask_google.render.objects import to_json, utc_time
from ask_google.research.report_files import ReportFile
from ask_google.research.run_notes import RunNotes
from ask_google.system.files import unused_path

_LONGEST_LISTED_QUESTION = 70


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """How a report is waited for, and where it goes.

    Attributes:
        file: The file that --output names, or None for stdout.
        has_output_option: Whether --output was given. `--output -` names no file, but it still replaces the one that
            was stored with the run.
    """

    run_notes: RunNotes
    format: Format
    timeout_s: float | None
    resolve_links: bool
    file: ReportFile | None = None
    has_output_option: bool = False


def deliver(run_id: str, report: CitedAnswer, delivery: Delivery) -> int:
    """Write the report to its file, or print it if that is not possible. Return the exit code."""
    run_notes = delivery.run_notes
    file = delivery.file or run_notes.pending_file(run_id)
    report, history_id = run_notes.remember(run_id, report)

    is_written = False
    if file:
        is_written = _write(file, report, history_id)
    # A program that passes --json always expects the report on stdout.
    if not is_written or delivery.format is Format.JSON:
        show_answer(report, delivery.format, history_id=history_id)
    if not is_written:
        _note_how_to_save(run_id, delivery)

    if file and not is_written:
        return 1  # No delivery is recorded, so --resume tries the file again.
    run_notes.record_delivery(run_id, file)
    return 0


def show_runs(runs: Sequence[Run], questions: Mapping[str, str], format: Format) -> None:
    """Print the list of runs. `questions` has their questions by run id, as far as those are still kept."""
    if format is Format.JSON:
        show_json([run_object(run) | {"question": questions.get(run.id)} for run in runs])
    elif runs:
        show("\n".join(_run_line(run, questions.get(run.id, "")) for run in runs))
    else:
        note("There are no runs.")


def run_object(run: Run) -> dict[str, Any]:
    """Return the object that `--json` prints for a run."""
    return {
        "run_id": run.id or None,
        "agent": run.agent,
        "status": run.status,
        "started_at": utc_time(run.started_at),
    }


def _write(file: ReportFile, report: CitedAnswer, history_id: int | None) -> bool:
    """Write the report to the file, say how that went, and return whether it worked."""
    if file.as_json:
        text = to_json(answer_json(report, history_id))
    else:
        text = answer_markdown(report)
    try:
        file.write(text)
    except InputError as error:
        note(f"{error.message} The report is on stdout instead.")
        return False
    for warning in report.warnings:
        note(f"Warning: {warning}")
    note(f"Wrote {file.path}")
    note(summary_line(report, says_list_price=True))
    return True


def _note_how_to_save(run_id: str, delivery: Delivery) -> None:
    command = f"ask-google research --resume {run_id}"
    if delivery.resolve_links:
        command += " --resolve-links"
    note(f"To save this report: {command} -o {unused_path(Path('report.md'))}")


def _run_line(run: Run, question: str) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started_at))
    run_id = run.id or "(no id)"
    return f"{when}  {run.status:<10}  {run_id}  {one_line(question, _LONGEST_LISTED_QUESTION)}".rstrip()
