"""Builds the query parameters of the Google pages that we open."""

from ask_google.engines.browser import selectors
from ask_google.models import Question
from ask_google.models.listings import SearchQuery
from ask_google.safety.scrubbing import shorten

# A recap has at most this many earlier messages, and cuts each to this length.
_RECAP_TURNS = 6
RECAP_CHARS = 300


def ai_mode_parameters(question: Question) -> dict[str, str]:
    """Return the parameters that put a question to AI Mode."""
    # The page is asked for in English, because some of its states can be recognised only by their wording.
    return {"q": _with_recap(question), "hl": "en", selectors.MODE_PARAMETER: selectors.AI_MODE}


def result_parameters(query: SearchQuery) -> dict[str, str]:
    """Return the parameters of an ordinary page of search results."""
    parameters = {"q": query.text or "", "hl": query.lang or "en"}
    if query.country:
        parameters["gl"] = query.country
    return parameters


def _with_recap(question: Question) -> str:
    """Put a short recap of any instructions and earlier messages before the question, since it must all fit a URL."""
    recap = []
    if question.instruction:
        recap.append(_recap_line("instructions", question.instruction))
    for turn in question.earlier[-_RECAP_TURNS:]:
        if turn.text:
            recap.append(_recap_line(turn.role, turn.text))

    if not recap:
        return question.text
    return "\n".join([*recap, f"Now answer: {question.text}"])


def _recap_line(label: str, text: str) -> str:
    one_line = " ".join(text.split())
    return f"{label}: {shorten(one_line, RECAP_CHARS)}"
