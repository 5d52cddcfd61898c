"""The history as a command that asks uses it: read before a follow-up, and written after an answer."""

from ask_google.cli.console import counted, note, one_line
from ask_google.models import CitedAnswer, Question
from ask_google.pipeline import Pipeline
from ask_google.store.database import StoreError
from ask_google.store.history import History, as_turns


def add_conversation(pipeline: Pipeline, question: Question, from_id: int | None) -> tuple[Question, int]:
    """The question with a conversation's turns, and the id of its end. With no id, it is this folder's last."""
    with History(pipeline.settings) as history:
        last_id = history.latest_id() if from_id is None else from_id
        exchanges = history.conversation(last_id)
    earlier = as_turns(exchanges)
    note(f"Continuing {last_id}: {one_line(exchanges[-1].question, 70)}")
    if left_out := len(exchanges) - len(earlier) // 2:
        note(f"The conversation is over 1 MB, so this leaves out its first {counted(left_out, 'answer')}.")
    attached = {each.name for each in question.attachments}
    if gone := dict.fromkeys(name for turn in earlier for name in turn.attachments if name not in attached):
        verb, pronoun = ("is", "it") if len(gone) == 1 else ("are", "them")
        note(f"{', '.join(gone)} {verb} no longer attached; -f sends {pronoun} again.")
    return pipeline.intake.add_options(question, {"earlier": earlier}), last_id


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
