"""What the command line keeps beside a run: its question, its report's file, and its place in the history."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from ask_google.answering.intake import Intake
from ask_google.answering.redirects import count_redirect_links
from ask_google.config.settings import Settings
from ask_google.models import CitedAnswer, Question
from ask_google.research.report_files import ReportFile, SavedReport, existing_report
from ask_google.research.researcher import checked_run_id
from ask_google.store.database import StoreError
from ask_google.store.run_history import RunHistory


class RunNotes:
    """Keeps and looks up the question and the output file of each run, so that a later `--resume` has them.

    The report matters more than these do, so a failing store causes at most a call of `warn`. The exception is looking
    up the last run, as `run_id` and `saved_report` may do, which raises `StoreError`.
    """

    def __init__(self, settings: Settings, intake: Intake, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._intake = intake
        self._warn = warn

    def run_id(self, typed_id: str | None) -> str:
        """Return the id that the user typed, or else that of the last run."""
        if typed_id is not None:
            return checked_run_id(typed_id)
        with RunHistory(self._settings) as history:
            return history.last_run_id()

    def keep_question(self, run_id: str, question: Question) -> None:
        """Store a run's question with its secrets masked, unless the history is off."""
        if self._settings.history:
            with self._history_if_usable("The history will lack this run's context.") as history:
                history.keep_question(run_id, self._intake.masked(question))

    def questions(self) -> dict[str, str]:
        """Return the question of each run whose text is still stored, by the run's id."""
        with self._history_if_usable() as history:
            return history.questions()
        return {}  # The store has failed.

    def keep_file(self, run_id: str, file: ReportFile | None) -> None:
        """Store the file that a run's report is to go to, or None if it is to be printed."""
        destination = asdict(file) if file else None
        with self._history_if_usable("A later --resume needs its own --output.") as history:
            history.set_destination(run_id, destination)

    def pending_file(self, run_id: str) -> ReportFile | None:
        """Return the file that a run's report has yet to be written to. Once it is written, it is the user's."""
        file = self._file_of(run_id)
        if file is None or file.is_written:
            return None
        return file

    def saved_report(self, typed_id: str | None, name: str | None) -> SavedReport | None:
        """Return the existing file that holds a report: the named one, or else the one that the run wrote."""
        if name is None:
            return self._report_written_by(self.run_id(typed_id))

        report = existing_report(name)
        if report is None:
            return None
        with self._history_if_usable() as history:
            # A file that we did not write may be a copy of a report, but not of one that has yet to come.
            if not _was_written_by_a_run(report.path, history) and history.is_open(typed_id):
                return None
        return report

    def remember(self, run_id: str, report: CitedAnswer) -> tuple[CitedAnswer, int | None]:
        """Add a report to the history.

        Return the report with the question that was stored for its run, and its id in the history if it got one.
        """
        if stored_question := self.questions().get(run_id):
            report = replace(report, question=self._settings.scrubber.text(stored_question))

        history_id = None
        effect = "This report is not in the history, so --continue and `open` would find an earlier answer."
        with self._history_if_usable(effect) as history:
            masked_question = self._intake.question(report.question, {"allow_long": True})
            if self._settings.history:
                history_id = history.remember_once(run_id, masked_question, report)
            if history_id is None:
                history.forget_latest()
            else:
                _keep_resolved_links(history, history_id, report)
        return report, history_id

    def record_delivery(self, run_id: str, file: ReportFile | None) -> None:
        """Note that the user has the report, in this file if one is given, and close the run."""
        with self._history_if_usable() as history:
            if file:
                history.set_destination(run_id, asdict(replace(file, is_written=True)))
            history.close_run(run_id)

    def _report_written_by(self, run_id: str) -> SavedReport | None:
        file = self._file_of(run_id)
        if file and file.is_written and Path(file.path).is_file():
            return SavedReport(Path(file.path))
        return None

    def _file_of(self, run_id: str) -> ReportFile | None:
        destination = None
        with self._history_if_usable() as history:
            destination = history.destinations().get(run_id)
        return ReportFile(**destination) if destination else None

    @contextmanager
    def _history_if_usable(self, effect_of_failure: str = "") -> Iterator[RunHistory]:
        """Yield the history. If the store fails, skip the rest of the block, and warn of the effect if one is given."""
        try:
            with RunHistory(self._settings) as history:
                yield history
        except StoreError as error:
            if effect_of_failure:
                self._warn(f"{error.message} {effect_of_failure}")


def _keep_resolved_links(history: RunHistory, history_id: int, report: CitedAnswer) -> None:
    """Store the report again if it has been fetched anew with more of the pages' own URLs."""
    stored = history.conversation(history_id)[-1]
    if count_redirect_links(report.sources) < count_redirect_links(stored.sources):
        # The text goes with the sources, because links that lead to one page have become one source.
        history.update_links(
            replace(
                stored, sources=report.sources, text=report.text, cited_text=report.cited_text, warnings=report.warnings
            )
        )


def _was_written_by_a_run(path: Path, history: RunHistory) -> bool:
    for destination in history.destinations().values():
        file = ReportFile(**destination)
        if file.is_written and file.path == str(path):
            return True
    return False
