"""What `research` keeps of a run, lists, and delivers. Once a run exists, a failing store is only a warning."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ask_google.cli.answers import show_answer
from ask_google.cli.console import note, one_line, show, show_json
from ask_google.cli.formats import Format
from ask_google.config.settings import Settings
from ask_google.models import Answer, Question, Run
from ask_google.pipeline import Pipeline
from ask_google.render.markdown import answer_markdown, summary_line
from ask_google.render.objects import answer_object, to_json, utc_time
from ask_google.research.report_files import ReportFile, why
from ask_google.store.database import StoreError
from ask_google.store.run_history import RunHistory


@contextmanager
def _history(settings: Settings, effect: str = "") -> Iterator[RunHistory]:
    try:
        with RunHistory(settings) as history:
            yield history
    except StoreError as error:
        if effect:
            note(f"Warning: {error.message} {effect}")


def note_question(settings: Settings, run_id: str, question: Question) -> None:
    if settings.history:
        with _history(settings, "The history will lack this run's context.") as history:
            history.keep_question(run_id, question)


def note_file(settings: Settings, run_id: str, file: ReportFile | None) -> None:
    with _history(settings, "A later --resume needs its own --output.") as history:
        history.set_destination(run_id, vars(file) if file else None)


def last_id(settings: Settings) -> str:
    with RunHistory(settings) as history:
        return history.last_run_id()


def kept_question(settings: Settings, run_id: str) -> str:
    with _history(settings) as history:
        return history.questions().get(run_id, "")
    return ""


def deliver(pipeline: Pipeline, run_id: str, answer: Answer, file: ReportFile | None, format: Format) -> int:
    settings, scrubber = pipeline.settings, pipeline.settings.scrubber
    if question := kept_question(settings, run_id):
        answer = replace(answer, question=scrubber.text(question))
    if not file:
        with _history(settings) as history:
            file = ReportFile(**saved) if (saved := history.destination(run_id)) else None
    history_id = _keep(pipeline, run_id, answer)
    is_written = file is not None and _write(file, answer, history_id)
    if is_written:
        with _history(settings) as history:
            history.set_destination(run_id, None)  # from now on the file is the user's
    if format is Format.JSON or not is_written:
        show_answer(answer, format, history_id=history_id)
    return 1 if file and not is_written else 0


def _keep(pipeline: Pipeline, run_id: str, answer: Answer) -> int | None:
    effect = "This report is not in the history, so --continue and `open` would find an earlier answer."
    with _history(pipeline.settings, effect) as history:
        masked = pipeline.intake.question(answer.question, {"allow_long": True})
        if pipeline.settings.history and (history_id := history.remember_once(run_id, masked, answer)):
            return history_id
        history.forget_latest()
    return None


def _write(file: ReportFile, answer: Answer, history_id: int | None) -> bool:
    try:
        file.write(to_json({"id": history_id} | answer_object(answer)) if file.as_json else answer_markdown(answer))
    except (OSError, RuntimeError) as error:
        note(f"{file.path} was not written: {why(error)}. The report is on stdout instead.")
        return False
    for line in [*(f"Warning: {each}" for each in answer.warnings), f"Wrote {file.path}", summary_line(answer)]:
        note(line)
    return True


def show_runs(pipeline: Pipeline, *, as_json: bool) -> None:
    known = pipeline.researcher.runs()
    with RunHistory(pipeline.settings) as history:
        questions = history.questions()
    if as_json:
        show_json([run_object(each) | {"question": questions.get(each.id)} for each in known])
    elif known:
        show("\n".join(_line(each, one_line(questions.get(each.id, ""), 70)) for each in known))
    else:
        note("There are no runs.")


def _line(run: Run, question: str) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started_at))
    return f"{when}  {run.status:<10}  {run.id or '(no id)'}  {question}".rstrip()


def run_object(run: Run) -> dict[str, Any]:
    return {"run_id": run.id or None, "agent": run.agent, "status": run.status, "started_at": utc_time(run.started_at)}
