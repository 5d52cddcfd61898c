"""Prints an answer or a preview in each format."""

import io

from ask_google.cli.console import current_scrubber, error_json, note_error, note_text, show, show_json
from ask_google.cli.formats import Format
from ask_google.errors import ExtractionError
from ask_google.models import CitedAnswer, Preview
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object, to_json
from ask_google.render.previews import preview_object, preview_text


def show_preview(preview: Preview, format: Format) -> None:
    show(to_json(preview_object(preview)) if format is Format.JSON else preview_text(preview))


def show_answer(answer: CitedAnswer, format: Format, *, history_id: int | None) -> None:
    if format is Format.JSON:
        show_json({"id": history_id} | answer_object(answer))
    elif format is Format.MARKDOWN:
        show(answer_markdown(answer))
    else:
        _show_with_rich(answer, format, "ask-google open N" if history_id else None)


def show_unextracted(error: ExtractionError, format: Format, *, history_id: int | None) -> None:
    """The prose was paid for, but a program that expects the object must not get it instead."""
    if format is Format.JSON:
        show_json({"id": history_id} | answer_object(error.answer) | {"error": error_json(error)})
    else:
        note_text(answer_markdown(error.answer) + "\n")
    note_error(error)


def _show_with_rich(answer: CitedAnswer, format: Format, open_command: str | None) -> None:
    from ask_google.render.terminal.answers import (  # loads Rich
        make_console,
        print_answer,
        print_footer,
        shows_hyperlinks,
    )

    hyperlinks = shows_hyperlinks()
    if format is Format.TERMINAL:
        print_answer(make_console(), answer, current_scrubber(), hyperlinks=hyperlinks, open_command=open_command)
        return
    if answer.evidence is None:
        from ask_google.render.bare_text import bare_text  # This loads the Markdown parser.

        show(bare_text(answer.text))
    else:
        show_json(answer.data)
    console, lines = make_console(stderr=True), io.StringIO()
    if format is Format.PLAIN_VALUE:
        console.file = lines  # Rich would exit on a broken pipe
    print_footer(console, answer, hyperlinks=hyperlinks, open_command=open_command)
    if lines.getvalue():
        note_text(lines.getvalue().rstrip())
