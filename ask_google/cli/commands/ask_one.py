"""`ask` with one question: its conversation, its progress and its printed answer."""

import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ask_google.answering.intake import AskOptions
from ask_google.cli.console import note, show, show_json
from ask_google.cli.entry import preload
from ask_google.cli.event_loop import run
from ask_google.cli.progress import progress
from ask_google.client import Client
from ask_google.config.settings import Settings
from ask_google.errors import EXIT_NO_SOURCES
from ask_google.models import Answer, Listener, Preview, Question
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object, to_json
from ask_google.render.previews import preview_object, preview_text
from ask_google.safety.scrubbing import Scrubber
from ask_google.store import conversations
from ask_google.store.database import Store, StoreError

_PRELOAD_AFTER_S = 1  # by then the request has left


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    as_json: bool
    plain: bool
    dry_run: bool


def show_preview(preview: Preview, *, as_json: bool) -> None:
    show(to_json(preview_object(preview)) if as_json else preview_text(preview))


def ask_one(
    client: Client, text: str, options: AskOptions, shown: OutputOptions, *, follows_up: bool, from_id: int | None
) -> int:
    settings, follows = client.settings, None
    scrubber = settings.scrubber
    if follows_up:
        with closing(Store(settings)) as store:
            exchanges = conversations.conversation(
                store, conversations.latest_id(store, Path.cwd()) if from_id is None else from_id
            )
        earlier, follows = conversations.as_turns(exchanges), exchanges[-1].id
        options = options | {"earlier": earlier}
        note(f"Continuing {follows}: {scrubber.line(exchanges[-1].question, 70)}")
        if left_out := len(exchanges) - len(earlier) // 2:
            note(f"The conversation is over 1 MB, so its first {left_out} exchange(s) are left out.")
    if shown.dry_run:
        show_preview(client.preview(text, **options), as_json=shown.as_json)
        return 0

    async def ask(listener: Listener) -> Answer:
        async with client:
            return await client.ask(text, on_progress=listener, **options)

    if is_rich := sys.stdout.isatty() and not (shown.plain or shown.as_json):
        preload("ask_google.render.rich_markdown", after_s=_PRELOAD_AFTER_S)
    with progress(scrubber, show_words=is_rich) as listener:
        answer = run(ask(listener))
    try:
        _print(answer, scrubber, as_json=shown.as_json, is_rich=is_rich)
    finally:
        if settings.history:
            masked = client.check(text, context=options.get("context"))  # also after --no-mask
            _remember(masked, answer, follows, settings)
    return EXIT_NO_SOURCES if options.get("require_sources") and not answer.sources else 0


def _print(answer: Answer, scrubber: Scrubber, *, as_json: bool, is_rich: bool) -> None:
    if is_rich:
        from ask_google.render.terminal import make_console, print_answer, shows_hyperlinks

        print_answer(make_console(), answer, scrubber, hyperlinks=shows_hyperlinks())
    elif as_json:
        show_json(answer_object(answer))
    else:
        show(answer_markdown(answer))


def _remember(question: Question, answer: Answer, follows: int | None, settings: Settings) -> None:
    try:
        with closing(Store(settings)) as store:
            conversations.remember(store, question, answer, follows=follows, folder=Path.cwd())
    except StoreError as error:
        note(settings.scrubber.line(f"Warning: {error.message} This answer is not in the history."))
