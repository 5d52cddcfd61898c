"""What `research` keeps of a run, lists, and delivers. Once a run exists, a failing store is only a warning."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from ask_google.cli.answers import OutputOptions, show_answer
from ask_google.cli.console import note, show, show_json
from ask_google.client import Client
from ask_google.config.settings import Settings
from ask_google.models import Answer, Question, Run
from ask_google.render.markdown import answer_markdown, summary_line
from ask_google.render.objects import answer_object, to_json, utc_time
from ask_google.research.report_files import ReportFile, why
from ask_google.store import conversations, run_notes, runs
from ask_google.store.database import Store, StoreError


@contextmanager
def _store(settings: Settings, effect: str = "") -> Iterator[Store]:
    try:
        with closing(Store(settings)) as store:
            yield store
    except StoreError as error:
        if effect:
            note(settings.scrubber.line(f"Warning: {error.message} {effect}"))


def note_question(settings: Settings, run_id: str, question: Question) -> None:
    if settings.history:
        with _store(settings, "The history will lack this run's context.") as store:
            run_notes.keep_question(store, run_id, question)


def note_file(settings: Settings, run_id: str, file: ReportFile | None) -> None:
    with _store(settings, "A later --resume needs its own --output.") as store:
        run_notes.set_destination(store, run_id, vars(file) if file else None)


def last_id(settings: Settings) -> str:
    with closing(Store(settings)) as store:
        return runs.last(store).id


def kept_question(settings: Settings, run_id: str) -> str:
    with _store(settings) as store:
        return run_notes.questions(store).get(run_id, "")
    return ""


def deliver(client: Client, run_id: str, answer: Answer, file: ReportFile | None, shown: OutputOptions) -> int:
    settings, scrubber = client.settings, client.settings.scrubber
    if question := kept_question(settings, run_id):
        answer = replace(answer, question=scrubber.text(question))
    if not file:
        with _store(settings) as store:
            file = ReportFile(**saved) if (saved := run_notes.destination(store, run_id)) else None
    kept_as = _keep(client, run_id, answer)
    is_written = file is not None and _write(file, answer, kept_as, settings)
    if is_written:
        with _store(settings) as store:
            run_notes.set_destination(store, run_id, None)  # from now on the file is the user's
    if shown.as_json or not is_written:
        show_answer(answer, shown, scrubber, kept_as=kept_as)
    return 1 if file and not is_written else 0


def _keep(client: Client, run_id: str, answer: Answer) -> int | None:
    effect = "This report is not in the history, so --continue and `open` would find an earlier answer."
    with _store(client.settings, effect) as store:
        masked = client.check(answer.question, allow_long=True)
        if client.settings.history and (kept_as := run_notes.remember_once(store, run_id, masked, answer)):
            return kept_as
        conversations.forget_latest(store)
    return None


def _write(file: ReportFile, answer: Answer, kept_as: int | None, settings: Settings) -> bool:
    try:
        file.write(to_json({"id": kept_as} | answer_object(answer)) if file.as_json else answer_markdown(answer))
    except (OSError, RuntimeError) as error:
        note(settings.scrubber.line(f"{file.path} was not written: {why(error)}. The report is on stdout instead."))
        return False
    for line in [*(f"Warning: {each}" for each in answer.warnings), f"Wrote {file.path}", summary_line(answer)]:
        note(settings.scrubber.line(line))
    return True


def show_runs(client: Client, *, as_json: bool) -> None:
    known = client.research_runs()
    with closing(Store(client.settings)) as store:
        questions = run_notes.questions(store)
    if as_json:
        show_json([run_object(each) | {"question": questions.get(each.id)} for each in known])
    elif known:
        show("\n".join(_line(each, client.settings.scrubber.line(questions.get(each.id, ""), 70)) for each in known))
    else:
        note("There are no runs.")


def _line(run: Run, question: str) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started_at))
    return f"{when}  {run.status:<10}  {run.id or '(no id)'}  {question}".rstrip()


def run_object(run: Run) -> dict[str, Any]:
    return {"run_id": run.id or None, "agent": run.agent, "status": run.status, "started_at": utc_time(run.started_at)}
