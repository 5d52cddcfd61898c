"""Prints what `research` has to show: a report, the links that it replaced, or the runs."""

import time
from pathlib import Path
from typing import Any, NamedTuple

from ask_google.answering.options import AskOptions
from ask_google.cli.answers import show_answer
from ask_google.cli.console import counted, note, one_line, show, show_json
from ask_google.cli.formats import Format
from ask_google.errors import InputError
from ask_google.models import CitedAnswer, Run
from ask_google.render.markdown import answer_markdown, summary_line
from ask_google.render.objects import answer_object, to_json, utc_time
from ask_google.research.records import Records
from ask_google.research.report_files import ReportFile
from ask_google.system.files import unused_path


class Delivery(NamedTuple):
    """How a report is waited for, and where it goes."""

    records: Records
    format: Format
    file: ReportFile | None
    names_output: bool  # `--output -` names no file, but replaces the one that was stored
    options: AskOptions


def deliver(run_id: str, report: CitedAnswer, delivery: Delivery) -> int:
    """Writes the report to its file, or else prints it. Returns the exit code."""
    records, format = delivery.records, delivery.format
    file = delivery.file or records.pending_file(run_id)
    report, history_id = records.remember(run_id, report)
    is_written = file is not None and _write(file, report, history_id)
    if format is Format.JSON or not is_written:
        show_answer(report, format, history_id=history_id)
    if not is_written:
        flags = " --resolve-links" if delivery.options.get("resolve_links") else ""
        note(f"To save this report: ask-google research --resume {run_id}{flags} -o {unused_path(Path('report.md'))}")
    if file and not is_written:
        return 1
    records.record_delivery(run_id, file)
    return 0


def _write(file: ReportFile, report: CitedAnswer, history_id: int | None) -> bool:
    try:
        file.write(to_json({"id": history_id} | answer_object(report)) if file.as_json else answer_markdown(report))
    except InputError as error:
        note(f"{error.message} The report is on stdout instead.")
        return False
    for line in [
        *(f"Warning: {each}" for each in report.warnings),
        f"Wrote {file.path}",
        summary_line(report, says_list_price=True),
    ]:
        note(line)
    return True


def note_replaced_links(path: Path, replaced: int, left: int) -> None:
    if replaced or left:
        note(f"Replaced {counted(replaced, 'link')} in {path}.")
    else:
        note(f"{path} has none of Google's expiring links, so it is unchanged.")
    if left:
        note(f"{counted(left, 'link')} could not be resolved. A link that has expired never can.")


def show_runs(runs: list[Run], questions: dict[str, str], format: Format) -> None:
    if format is Format.JSON:
        show_json([run_object(each) | {"question": questions.get(each.id)} for each in runs])
    elif runs:
        show("\n".join(_line(each, one_line(questions.get(each.id, ""), 70)) for each in runs))
    else:
        note("There are no runs.")


def _line(run: Run, question: str) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started_at))
    return f"{when}  {run.status:<10}  {run.id or '(no id)'}  {question}".rstrip()


def run_object(run: Run) -> dict[str, Any]:
    return {"run_id": run.id or None, "agent": run.agent, "status": run.status, "started_at": utc_time(run.started_at)}
