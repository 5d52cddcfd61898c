"""What Gemini is told about searching."""

from datetime import date

import pytest

from ask_google.engines.gemini import prompts
from ask_google.models import Question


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
