"""The two research tools. A run outlasts any client's timeout, so one tool starts it and the other fetches it."""

from functools import partial
from typing import Any, NamedTuple

from ask_google.answering.options import AskOptions
from ask_google.errors import DeadlineError, InputError
from ask_google.models import CitedAnswer, Event, Listener, Status
from ask_google.pipeline import Pipeline
from ask_google.render import markdown
from ask_google.servers.mcp.arguments import Arguments
from ask_google.servers.mcp.definitions import RESEARCH_WAIT_S
from ask_google.servers.mcp.failures import advising_research_tools, explaining_missing_key
from ask_google.servers.mcp.pages import split_into_pages
from ask_google.servers.mcp.results import UNTRUSTED_NOTICE, ToolResult, marked_untrusted
from ask_google.system.concurrency import run_in_thread

# Google ends a run after an hour, but some stay in progress for days.
_KEEP_WAITING = "Call get_research again. A run that is well over an hour old is stuck: tell the user."


class _PagedReport(NamedTuple):
    report: CitedAnswer
    pages: list[str]


class _StatusRecorder:
    """A listener that passes each event on, and remembers the statuses for a result. Models never see progress."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self.statuses: list[Status] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Status):
            self.statuses.append(event)
        self._listener(event)


class ResearchTools:
    """Starts runs and fetches their reports. The runs are in the store, so they outlive this server."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._scrubber = pipeline.settings.scrubber
        # These are kept by run id until their last page is read, so that a report is not fetched again for each page.
        self._reports_being_read: dict[str, _PagedReport] = {}

    async def start_research(self, arguments: Arguments, listener: Listener) -> ToolResult:
        """Start a run, or join the one that the same request has, and return its id."""
        # A warning would come after the money was spent on a run that ignores what the agent asked for.
        if arguments.warnings:
            raise InputError("No run was started.", "Say in the question what the other arguments were meant to do.")
        text = arguments.required_text("question", "Say what the report should cover.")
        options = AskOptions(context=arguments.text("context"))
        researcher = self._pipeline.researcher
        # Masking a long context would hold up every other call.
        question = await run_in_thread(partial(researcher.intake.question, text, options))

        recorder = _StatusRecorder(listener)
        with advising_research_tools(), explaining_missing_key(self._pipeline):
            run = await researcher.start(question, researcher.estimate(max_agent=False), None, recorder)

        warnings = [self._scrubber.line(status.message) for status in recorder.statuses if status.notable]
        warnings += markdown.masking_notice(question)
        next_step = "Call get_research with this run_id. The report takes minutes, so do other work meanwhile."
        return _status_result(run.id, run.status, next_step, warnings)

    async def get_research(self, arguments: Arguments, listener: Listener) -> ToolResult:
        """Return a page of a run's report, or its status if it does not end within the wait."""
        run_id = arguments.required_text("run_id", "Use the one that start_research returned.").strip()
        page_number = arguments.positive_integer("page") or 1

        paged = self._reports_being_read.get(run_id)
        if paged is None:
            recorder = _StatusRecorder(listener)
            try:
                paged = await self._fetch(run_id, recorder)
            except DeadlineError as error:
                # A status gives the run's age, and why the last poll failed if it did.
                progress = recorder.statuses[-1].message if recorder.statuses else error.message
                next_step = f"No report yet ({self._scrubber.line(progress)}). {_KEEP_WAITING}"
                return _status_result(run_id, "running", next_step, arguments.warnings)
            self._reports_being_read[run_id] = paged

        page_count = len(paged.pages)
        if page_number > page_count:
            raise InputError(f"The report has no page {page_number}.", f"Its last page is {page_count}.")
        if page_number == page_count:
            self._reports_being_read.pop(run_id, None)
            # From now on, the same request pays for a new run.
            await self._pipeline.researcher.record_delivery(run_id)
        return _page_result(paged, page_number, arguments.warnings)

    async def _fetch(self, run_id: str, listener: Listener) -> _PagedReport:
        # A user whose client gives up sooner has set a shorter deadline for questions, which holds here too.
        wait_s = min(RESEARCH_WAIT_S, self._pipeline.settings.timeout_ms / 1000)
        with advising_research_tools(), explaining_missing_key(self._pipeline):
            report = await self._pipeline.researcher.fetch_report(run_id, wait_s, None, listener)
        return _PagedReport(report, split_into_pages(markdown.body(report)))


def _status_result(run_id: str, status: str, next_step: str, warnings: list[str]) -> ToolResult:
    structured: dict[str, Any] = {"run_id": run_id, "status": status}
    if warnings:
        structured["warnings"] = warnings
    structured["next_step"] = next_step
    text = f"{markdown.warning_lines(warnings)}run_id: {run_id}\nstatus: {status}\n{next_step}"
    return ToolResult(text, structured)


def _page_result(paged: _PagedReport, page_number: int, argument_warnings: list[str]) -> ToolResult:
    report = paged.report
    page = paged.pages[page_number - 1]
    page_count = len(paged.pages)
    warnings = [*argument_warnings, *report.warnings]

    structured: dict[str, Any] = {
        "notice": UNTRUSTED_NOTICE,
        "run_id": report.run_id,
        "status": "incomplete" if report.cut_off else "completed",
        "grounding_status": report.grounding_status,
    }
    if warnings:
        structured["warnings"] = warnings
    structured["page"] = page_number
    structured["pages"] = page_count
    structured["report"] = page

    if page_number < page_count:
        footer = f"This is page {page_number} of {page_count}. Call get_research with page {page_number + 1}."
        structured["next_step"] = footer
    else:
        footer = markdown.summary_line(report, says_list_price=True)
        structured["summary"] = footer
    text = marked_untrusted(markdown.warning_lines(warnings) + page)
    return ToolResult(f"{text}\n{footer}", structured)
