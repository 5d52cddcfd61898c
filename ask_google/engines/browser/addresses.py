"""The parameters of the Google pages that we open."""

from ask_google.engines.browser import selectors
from ask_google.models import Question
from ask_google.models.listings import SearchQuery
from ask_google.safety.scrubbing import shorten

_RECAP_TURNS = 6
RECAP_CHARS = 300


def ai_mode_parameters(question: Question) -> dict[str, str]:
    return {"q": _with_recap(question), "hl": "en"} | dict([selectors.AI_MODE_PARAMETER])


def result_parameters(query: SearchQuery) -> dict[str, str]:
    return {"q": query.text or "", "hl": query.lang or "en"} | ({"gl": query.country} if query.country else {})


def _with_recap(question: Question) -> str:
    """AI Mode takes one query in a URL, so a conversation travels as a short recap."""
    recap = [
        ("instructions", question.instruction),
        *((turn.role, turn.text) for turn in question.earlier[-_RECAP_TURNS:]),
    ]
    lines = [f"{role}: {shorten(' '.join(text.split()), RECAP_CHARS)}" for role, text in recap if text]
    return "\n".join([*lines, f"Now answer: {question.text}"]) if lines else question.text
