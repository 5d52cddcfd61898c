"""The history as a command that asks uses it: read before a follow-up, and written after an answer."""

from contextlib import closing
from pathlib import Path

from ask_google.answering.intake import AskOptions
from ask_google.cli.console import counted, note
from ask_google.client import Client
from ask_google.config.settings import Settings
from ask_google.models import Answer, Question
from ask_google.store import conversations
from ask_google.store.database import Store, StoreError


def continued(settings: Settings, options: AskOptions, from_id: int | None) -> tuple[AskOptions, int]:
    """The options with a conversation's turns added, and the id of its end. With no id, it is this folder's last."""
    with closing(Store(settings)) as store:
        last_id = conversations.latest_id(store) if from_id is None else from_id
        exchanges = conversations.conversation(store, last_id)
    earlier = conversations.as_turns(exchanges)
    note(f"Continuing {last_id}: {settings.scrubber.line(exchanges[-1].question, 70)}")
    if left_out := len(exchanges) - len(earlier) // 2:
        note(f"The conversation is over 1 MB, so this leaves out its first {counted(left_out, 'answer')}.")
    attached = {Path(each.name).name for each in options.get("attachments") or ()}
    if gone := dict.fromkeys(name for turn in earlier for name in turn.attachments if name not in attached):
        verb, pronoun = ("is", "it") if len(gone) == 1 else ("are", "them")
        note(settings.scrubber.line(f"{', '.join(gone)} {verb} no longer attached; -f sends {pronoun} again."))
    return options | {"earlier": earlier}, last_id


def as_kept(client: Client, text: str, options: AskOptions) -> Question:
    """The question for the store, which is masked even after --no-mask."""
    return client.check(text, context=options.get("context"), attachments=options.get("attachments"))


def keep(client: Client, text: str, options: AskOptions, answer: Answer, *, follows: int | None = None) -> int | None:
    """Make this the folder's last answer, and return its id, or None if it is not in the history."""
    settings = client.settings
    try:
        with closing(Store(settings)) as store:
            if not settings.history:
                conversations.forget_latest(store)
                return None
            return conversations.remember(store, as_kept(client, text, options), answer, follows=follows)
    except StoreError as error:
        effect = "This answer is not in the history, so --continue and `open` would find an earlier one."
        note(settings.scrubber.line(f"Warning: {error.message} {effect}"))
        return None
