"""`ask` with one question: its conversation, its progress and its printed answer."""

import sys
from contextlib import aclosing, closing
from dataclasses import replace
from typing import NamedTuple

from ask_google.cli.console import note, show, show_json
from ask_google.cli.entry import preload
from ask_google.cli.progress import progress
from ask_google.config.settings import Settings
from ask_google.errors import EXIT_NO_SOURCES
from ask_google.models import Answer, Listener, Question
from ask_google.safety.masking import mask_secrets
from ask_google.safety.scrubbing import Scrubber

_PRELOAD_AFTER_S = 1  # by then the request has left


class Wishes(NamedTuple):
    as_json: bool
    plain: bool
    dry_run: bool
    require_sources: bool
    no_mask: bool


def outgoing(context: str, scrubber: Scrubber, *, mask: bool) -> str:
    if not context:
        return ""
    size = f"{len(context):,} characters in {context.count(chr(10)) + 1:,} line(s)"
    context, count = mask_secrets(context, scrubber) if mask else (context, None)
    note(f"Context: {size}; {'not masked' if count is None else f'{count} secret(s) masked'}.")
    return context


def ask_one(
    question: Question,
    follows_up: bool,
    from_id: int | None,
    wishes: Wishes,
    settings: Settings,
) -> int:
    from ask_google.store import conversations as history
    from ask_google.store.database import Store

    scrubber, follows = settings.scrubber, None
    if follows_up:
        with closing(Store(settings)) as store:
            exchanges = history.conversation(store, from_id)
        question, follows = replace(question, earlier=history.as_turns(exchanges)), exchanges[-1].id
        note(f"Continuing {follows}: {scrubber.line(exchanges[-1].question, 70)}")
        if left_out := len(exchanges) - len(question.earlier) // 2:
            note(f"The conversation is over 1 MB, so its first {left_out} exchange(s) are left out.")
    if wishes.dry_run:
        from ask_google.render.previews import show_request

        show_request(question, settings, as_json=wishes.as_json)
        return 0

    is_rich = sys.stdout.isatty() and not (wishes.plain or wishes.as_json)
    with progress(scrubber, show_words=is_rich) as listener:
        answer = _answer(question, settings, listener, is_rich=is_rich)
    try:
        _print(answer, scrubber, as_json=wishes.as_json, is_rich=is_rich)
    finally:
        if settings.history:
            context = mask_secrets(question.context, scrubber)[0] if wishes.no_mask else question.context
            _remember(answer, context, follows, settings)
    return EXIT_NO_SOURCES if wishes.require_sources and not answer.sources else 0


def _answer(question: Question, settings: Settings, listener: Listener, *, is_rich: bool) -> Answer:
    from ask_google.answering.answerer import Asker
    from ask_google.cli.event_loop import run

    async def ask() -> Answer:
        if is_rich:
            preload("ask_google.render.rich_markdown", after_s=_PRELOAD_AFTER_S)
        async with aclosing(Asker(settings)) as asker:
            return await asker.ask(question, listener)

    return run(ask())


def _print(answer: Answer, scrubber: Scrubber, *, as_json: bool, is_rich: bool) -> None:
    if is_rich:
        from ask_google.render.terminal import make_console, print_answer, shows_hyperlinks

        print_answer(make_console(), answer, scrubber, hyperlinks=shows_hyperlinks())
    elif as_json:
        from ask_google.render.objects import answer_object

        show_json(answer_object(answer))
    else:
        from ask_google.render.markdown import answer_markdown

        show(answer_markdown(answer))


def _remember(answer: Answer, context: str, follows: int | None, settings: Settings) -> None:
    from ask_google.store import conversations as history
    from ask_google.store.database import Store, StoreError

    try:
        with closing(Store(settings)) as store:
            history.remember(store, answer, context, follows)
    except StoreError as error:
        note(settings.scrubber.line(f"Warning: {error.message} This answer is not in the history."))
