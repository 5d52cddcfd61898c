"""What Gemini is told about searching."""

from datetime import date

import pytest

from ask_google.engines.gemini import prompts
from ask_google.models import Question, Turn

LONG_TEXT = "A line of a log.\n" * 2000
REMINDER = "Search Google before you answer."


class NewYearsEve(date):
    @classmethod
    def today(cls):
        return cls(2031, 12, 31)


def test_the_instruction_asks_for_this_year_primary_sources_and_a_corrected_premise(monkeypatch):
    monkeypatch.setattr(prompts, "date", NewYearsEve)
    instruction = prompts.system_instruction(Question(text="q"))
    assert instruction.startswith("Search Google before you answer")
    assert "put 2031 in your queries" in instruction
    assert "Prefer primary sources." in instruction
    assert "Correct a false premise." in instruction


@pytest.mark.parametrize("task", ["chat", "json", "extract"])
def test_a_request_that_cannot_search_has_no_advice_on_searching(task):
    instruction = prompts.system_instruction(Question(text="q", task=task))
    assert "queries" not in instruction
    assert "primary sources" not in instruction


@pytest.mark.parametrize("insist_on_search", [False, True])
@pytest.mark.parametrize(
    "question",
    [
        Question(text="why?", context=LONG_TEXT),
        Question(text=f"{LONG_TEXT}why?"),
        Question(text="why?", earlier=(Turn("user", "what?", LONG_TEXT), Turn("model", "That."))),
    ],
    ids=["context", "pasted", "earlier turn"],
)
def test_a_long_request_ends_with_the_order_to_search(question, insist_on_search):
    *earlier, last = prompts.messages(question, insist_on_search=insist_on_search)
    assert last.text.endswith(f"why?\n\n{REMINDER}")
    assert not any(REMINDER in message.text for message in earlier)


@pytest.mark.parametrize(
    "question",
    [
        Question(text="why?", context="A short log."),
        Question(text="why?", context=LONG_TEXT, task="chat"),
        Question(text="why?", context=LONG_TEXT, task="extract"),
    ],
    ids=["short", "chat", "extract"],
)
def test_any_other_request_ends_with_the_question(question):
    (message,) = prompts.messages(question, insist_on_search=False)
    assert message.text.endswith("why?")
