"""Prints an answer or a preview in each format."""

import io
from typing import Any

from ask_google.cli.console import current_scrubber, error_json, note_error, note_text, show, show_json
from ask_google.cli.formats import Format
from ask_google.errors import ExtractionError
from ask_google.models import CitedAnswer, Preview
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object
from ask_google.render.previews import preview_object, preview_text


def show_preview(preview: Preview, format: Format) -> None:
    if format is Format.JSON:
        show_json(preview_object(preview))
    else:
        show(preview_text(preview))


def show_answer(answer: CitedAnswer, format: Format, *, history_id: int | None) -> None:
    """Print the answer. `history_id` is None if the answer is not in the history."""
    open_command = "ask-google open N" if history_id else None
    if format is Format.JSON:
        show_json(answer_json(answer, history_id))
    elif format is Format.MARKDOWN:
        show(answer_markdown(answer))
    elif format is Format.TERMINAL:
        _show_in_terminal(answer, open_command)
    else:
        _show_value(answer)
        _note_footer(answer, format, open_command)


def show_unextracted(error: ExtractionError, format: Format, *, history_id: int | None) -> None:
    """Print an answer whose fields could not be read, together with the error."""
    if format is Format.JSON:
        show_json(answer_json(error.answer, history_id) | {"error": error_json(error)})
    else:
        # The prose was paid for, but a program that expects the object on stdout must not get it instead.
        note_text(answer_markdown(error.answer) + "\n")
    note_error(error)


def answer_json(answer: CitedAnswer, history_id: int | None) -> dict[str, Any]:
    """Return the object that `--json` prints for an answer."""
    return {"id": history_id} | answer_object(answer)


def _show_in_terminal(answer: CitedAnswer, open_command: str | None) -> None:
    # This loads Rich, which JSON and Markdown do not need.
    from ask_google.render.terminal.answers import make_console, print_answer, shows_hyperlinks

    print_answer(make_console(), answer, current_scrubber(), hyperlinks=shows_hyperlinks(), open_command=open_command)


def _show_value(answer: CitedAnswer) -> None:
    has_fields = answer.evidence is not None
    if has_fields:
        show_json(answer.data)
        return
    from ask_google.render.bare_text import bare_text  # This loads the Markdown parser.

    show(bare_text(answer.text))


def _note_footer(answer: CitedAnswer, format: Format, open_command: str | None) -> None:
    """Print the warnings, the sources and the summary on stderr."""
    from ask_google.render.terminal.answers import make_console, print_footer, shows_hyperlinks  # This loads Rich.

    console = make_console(stderr=True)
    if format is Format.VALUE:
        print_footer(console, answer, hyperlinks=shows_hyperlinks(), open_command=open_command)
        return
    # Rich exits on a broken pipe, so it writes to a buffer, and we print that.
    buffer = io.StringIO()
    console.file = buffer
    print_footer(console, answer, hyperlinks=shows_hyperlinks(), open_command=open_command)
    note_text(buffer.getvalue().rstrip())
