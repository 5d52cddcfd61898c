"""What the command keeps beside a run: its question, its file, and its place in the history."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ask_google.answering.intake import Intake
from ask_google.config.settings import Settings
from ask_google.models import CitedAnswer, Question
from ask_google.research.report_files import ReportFile, SavedReport, existing_report
from ask_google.research.researcher import checked_run_id
from ask_google.store.database import StoreError
from ask_google.store.run_history import RunHistory


class RunNotes:
    """Once a run exists, a failing store is only a warning."""

    def __init__(self, settings: Settings, intake: Intake, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._intake = intake
        self._warn = warn

    def run_id(self, typed: str | None) -> str:
        """The id that the user typed, or else the last run's."""
        if typed is not None:
            return checked_run_id(typed)
        with RunHistory(self._settings) as history:
            return history.last_run_id()

    def keep_question(self, run_id: str, question: Question) -> None:
        if self._settings.history:
            with self._history("The history will lack this run's context.") as history:
                history.keep_question(run_id, self._intake.masked(question))

    def questions(self) -> dict[str, str]:
        """By run id, for those whose text is still kept."""
        with self._history() as history:
            return history.questions()
        return {}

    def keep_file(self, run_id: str, file: ReportFile | None) -> None:
        with self._history("A later --resume needs its own --output.") as history:
            history.set_destination(run_id, vars(file) if file else None)

    def pending_file(self, run_id: str) -> ReportFile | None:
        """Where the report is to go, unless it has been written there: from then on the file is the user's."""
        file = self._file(run_id)
        return file if file and not file.is_written else None

    def saved_report(self, typed_id: str | None, name: str | None) -> SavedReport | None:
        """The existing file that holds a report: the named one, or else the one that the run's was written to."""
        if name is None:
            file = self._file(self.run_id(typed_id))
            return SavedReport(Path(file.path)) if file and file.is_written and Path(file.path).is_file() else None
        if saved := existing_report(name):
            with self._history() as history:
                files = (ReportFile(**each) for each in history.destinations().values())
                is_ours = any(each.is_written and each.path == str(saved.path) for each in files)
                # Any other file may be a copy, but not of a report that has yet to come.
                if not is_ours and history.is_open(typed_id):
                    return None
        return saved

    def remember(self, run_id: str, report: CitedAnswer) -> tuple[CitedAnswer, int | None]:
        """Returns the report with the question as it was kept, and its id in the history."""
        if question := self.questions().get(run_id):
            report = replace(report, question=self._settings.scrubber.text(question))
        effect = "This report is not in the history, so --continue and `open` would find an earlier answer."
        with self._history(effect) as history:
            masked = self._intake.question(report.question, {"allow_long": True})
            if self._settings.history and (history_id := history.remember_once(run_id, masked, report)):
                return report, history_id
            history.forget_latest()
        return report, None

    def record_delivery(self, run_id: str, file: ReportFile | None) -> None:
        with self._history() as history:
            if file:
                history.set_destination(run_id, vars(replace(file, is_written=True)))
            history.close_run(run_id)

    def _file(self, run_id: str) -> ReportFile | None:
        with self._history() as history:
            return ReportFile(**stored) if (stored := history.destinations().get(run_id)) else None
        return None

    @contextmanager
    def _history(self, effect_of_failure: str = "") -> Iterator[RunHistory]:
        try:
            with RunHistory(self._settings) as history:
                yield history
        except StoreError as error:
            if effect_of_failure:
                self._warn(f"{error.message} {effect_of_failure}")
