"""Waits for one answer, and prints it."""

import io
import sys
from dataclasses import dataclass

from ask_google.answering.intake import AskOptions
from ask_google.cli.console import note, show, show_json
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.follow_ups import keep
from ask_google.cli.progress import progress
from ask_google.client import Client
from ask_google.errors import EXIT_NO_SOURCES, ExtractionError
from ask_google.models import Answer, Preview
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object, error_object, error_text, to_json
from ask_google.render.previews import preview_object, preview_text
from ask_google.safety.scrubbing import Scrubber

_OPEN = "ask-google open N"


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    as_json: bool
    plain: bool
    dry_run: bool
    value_only: bool = False  # stdout has the text or the data, and stderr the rest

    @property
    def is_rich(self) -> bool:
        return sys.stdout.isatty() and not (self.plain or self.as_json or self.value_only)


def ask_one(client: Client, text: str, options: AskOptions, shown: OutputOptions, *, follows: int | None) -> int:
    if shown.dry_run:
        show_preview(client.preview(text, **options), as_json=shown.as_json)
        return 0
    scrubber = client.settings.scrubber
    try:
        answer = _wait_for_answer(client, text, options, shown)
    except ExtractionError as error:
        _show_unextracted(error, shown, scrubber, keep(client, text, options, error.answer, follows=follows))
        return error.exit_code
    show_answer(answer, shown, scrubber, kept_as=keep(client, text, options, answer, follows=follows))
    return EXIT_NO_SOURCES if options.get("require_sources") and not answer.is_sourced else 0


def show_preview(preview: Preview, *, as_json: bool) -> None:
    show(to_json(preview_object(preview)) if as_json else preview_text(preview))


def _wait_for_answer(client: Client, text: str, options: AskOptions, shown: OutputOptions) -> Answer:
    with progress(client.settings.scrubber, show_words=shown.is_rich, on_stderr=shown.value_only) as listener:
        return run_and_close(client, lambda: client.ask(text, on_progress=listener, **options))


def show_answer(answer: Answer, shown: OutputOptions, scrubber: Scrubber, *, kept_as: int | None) -> None:
    """`kept_as` is its id in the history."""
    if shown.as_json:
        show_json({"id": kept_as} | answer_object(answer))
    elif shown.value_only:
        show(answer.text.lstrip("\n").rstrip() if answer.evidence is None else to_json(answer.data))
        _note_footer(answer, shown, kept_as)
    elif shown.is_rich:
        from ask_google.render.terminal import make_console, print_answer, shows_hyperlinks

        open_command = _OPEN if kept_as else None
        print_answer(make_console(), answer, scrubber, hyperlinks=shows_hyperlinks(), open_command=open_command)
    else:
        show(answer_markdown(answer))


def _note_footer(answer: Answer, shown: OutputOptions, kept_as: int | None) -> None:
    from ask_google.render.terminal import make_console, print_footer, shows_hyperlinks

    console, lines = make_console(stderr=True), io.StringIO()
    if shown.plain or not sys.stderr.isatty():
        console.file = lines  # Rich would exit on a broken pipe
    print_footer(console, answer, hyperlinks=shows_hyperlinks(), open_command=_OPEN if kept_as else None)
    if lines.getvalue():
        note(lines.getvalue().rstrip())


def _show_unextracted(error: ExtractionError, shown: OutputOptions, scrubber: Scrubber, kept_as: int | None) -> None:
    """The prose was paid for, but a program that expects the object must not get it instead."""
    if shown.as_json:
        show_json({"id": kept_as} | answer_object(error.answer) | {"error": error_object(error, scrubber)})
    else:
        note(answer_markdown(error.answer) + "\n")
    note(error_text(error, scrubber))
