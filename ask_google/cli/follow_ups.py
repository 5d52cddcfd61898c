"""Reads a conversation from the history before a follow-up, and writes each answer to it."""

from collections.abc import Sequence
from typing import NamedTuple

from ask_google.cli.console import counted, note, one_line
from ask_google.models import CitedAnswer, Question, Turn
from ask_google.pipeline import Pipeline
from ask_google.store.database import StoreError
from ask_google.store.history import History, as_turns

_LONGEST_QUOTED_QUESTION = 70
_TURNS_PER_EXCHANGE = 2


class StoredConversation(NamedTuple):
    """What a follow-up continues: the turns to send, and the id of the last answer in the history."""

    turns: tuple[Turn, ...]
    last_id: int


def read_conversation(pipeline: Pipeline, question: Question, from_id: int | None) -> StoredConversation:
    """Return the conversation that ends at this id, or else this folder's last one, and say what it leaves out."""
    with History(pipeline.settings) as history:
        last_id = history.latest_id() if from_id is None else from_id
        exchanges = history.conversation(last_id)
    turns = as_turns(exchanges)

    note(f"Continuing {last_id}: {one_line(exchanges[-1].question, _LONGEST_QUOTED_QUESTION)}")
    left_out = len(exchanges) - len(turns) // _TURNS_PER_EXCHANGE
    if left_out:
        note(f"The conversation is over 1 MB, so this leaves out its first {counted(left_out, 'answer')}.")
    _note_missing_attachments(turns, question)
    return StoredConversation(turns, last_id)


def remember(pipeline: Pipeline, question: Question, answer: CitedAnswer, *, follows: int | None) -> int | None:
    """Make this the folder's last answer, and return its id, or None if it is not in the history."""
    try:
        with History(pipeline.settings) as history:
            if pipeline.settings.history:
                return history.remember(pipeline.intake.masked(question), answer, follows=follows)
            history.forget_latest()
    except StoreError as error:
        effect = "This answer is not in the history, so --continue and `open` would find an earlier one."
        note(f"Warning: {error.message} {effect}")
    return None


def _note_missing_attachments(turns: Sequence[Turn], question: Question) -> None:
    """Name the earlier images and PDFs that the question lacks. The history has only their names."""
    attached = {attachment.name for attachment in question.attachments}
    missing = []
    for turn in turns:
        for name in turn.attachments:
            if name not in attached and name not in missing:
                missing.append(name)
    if len(missing) == 1:
        note(f"{missing[0]} is no longer attached; -f sends it again.")
    elif missing:
        note(f"{', '.join(missing)} are no longer attached; -f sends them again.")
