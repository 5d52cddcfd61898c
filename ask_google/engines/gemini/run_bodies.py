"""The JSON of the Interactions API: what starts a research run, and what tells of one."""

import base64
import re
from datetime import datetime
from typing import Any

from ask_google.engines.protocol import RUN_ID, Page, RunState, Tokens
from ask_google.errors import ApiError, Fault
from ask_google.models import Question, RunStatus

_STATUSES: dict[str, RunStatus] = {
    "queued": "running",
    "in_progress": "running",
    "completed": "completed",
    "incomplete": "incomplete",
    "budget_exceeded": "incomplete",
    "failed": "failed",
    "cancelled": "cancelled",
}
_BLOCK_START = re.compile(r"#{1,6} |```|\*\*Sources|[*-] +\S|1\. ")
_SENTENCE_END = re.compile(r"(?:[.!?]|\[cite: [\d, ]+\])\Z")


def start_body(agent: str, preamble: str, question: Question) -> dict[str, Any]:
    files = [
        {
            "type": "image" if each.mime_type.startswith("image/") else "document",
            "mime_type": each.mime_type,
            "data": base64.b64encode(each.data).decode(),
        }
        for each in question.attachments
    ]
    return {
        "agent": agent,
        # The question is an item of its own, so that it can be told apart in the echo.
        "input": [*files, {"type": "text", "text": preamble}, {"type": "text", "text": question.text}],
        "agent_config": {"type": "deep-research", "visualization": "off", "collaborative_planning": False},
        "background": True,
        "store": True,
    }


def read_run_id(body: object) -> str:
    text = _string(body, "id")
    try:
        return str(RUN_ID.parse(text))
    except ValueError:
        raise ApiError(f"Gemini's reply had no usable id{text and ': '}{text}.", "Try again.") from None


def read_run(body: object) -> RunState:
    if not (word := _string(body, "status")):
        raise ApiError("Gemini's reply had no status.", "Try again.", fault=Fault.TRANSIENT)
    steps, usage = _items(body, "steps"), _field(body, "usage")
    errors = [*_items(body, "errors"), *(_field(each, "error") for each in (body, *steps))]
    reasons = dict.fromkeys(filter(None, (_string(error, "message") for error in errors)))
    counts = [each for each in _items(usage, "grounding_tool_count") if _string(each, "type") == "google_search"]
    text, annotations = _joined(_texts(steps, "model_output"))
    status = _STATUSES.get(word, "unknown")
    return RunState(
        status=status,
        reason=" ".join([*([] if word == status else [f"Its status is {word}."]), *reasons]),
        agent=_string(body, "agent"),
        started_at=_time(_string(body, "created")),
        question="".join(_string(each, "text") for each in _texts(steps, "user_input")[-1:]),
        text=text,
        annotations=tuple(annotations),
        tokens=_tokens(usage) if usage else None,
        searches=sum(_count(each, "count") for each in counts) if counts else None,
    )


def _time(text: str) -> float | None:
    try:
        timestamp = datetime.fromisoformat(text).timestamp()
    except (ValueError, OSError):
        return None
    return timestamp if timestamp > 86_400 else None  # a time that was never set can come as the epoch


def _tokens(usage: object) -> Tokens:
    return Tokens(
        _count(usage, "total_input_tokens") + _count(usage, "total_tool_use_tokens"),
        _count(usage, "total_output_tokens") + _count(usage, "total_thought_tokens"),
        _count(usage, "total_cached_tokens"),
    )


def _texts(steps: list[object], kind: str) -> list[object]:
    contents = (item for step in steps if _string(step, "type") == kind for item in _items(step, "content"))
    return [item for item in contents if _string(item, "text") and _string(item, "type") in ("text", "")]


def _joined(items: list[object]) -> tuple[str, list[tuple[int, Page]]]:
    pieces: list[str] = []
    annotations, size = [], 0
    for item in items:
        text = _string(item, "text")
        if pieces and _needs_break(pieces[-1], text):
            pieces.append("\n\n")
            size += 2
        data = text.encode(errors="surrogatepass")
        for each in _items(item, "annotations"):
            if _string(each, "type") == "url_citation":
                # Google does not say whether a later piece counts from its own start, so the marker decides.
                start = _count(each, "start_index")
                offset = size + start if data.startswith(b"[cite", start) else start
                annotations.append((offset, Page(_string(each, "url"), _string(each, "title"))))
        pieces.append(text)
        size += len(data)
    return "".join(pieces), annotations


def _needs_break(before: str, after: str) -> bool:
    """A report may be split between two blocks, with no line break at the seam, or inside a sentence."""
    if before.endswith("\n") or after[0].isspace():
        return False
    is_new_sentence = after[0].isupper() and _SENTENCE_END.search(before[-200:])
    return bool(is_new_sentence or (_BLOCK_START.match(after) and before[-1] not in "#* "))


def _field(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, dict) else None


def _string(value: object, name: str) -> str:
    return found if isinstance(found := _field(value, name), str) else ""


def _items(value: object, name: str) -> list[object]:
    return found if isinstance(found := _field(value, name), list) else []


def _count(value: object, name: str) -> int:
    """Google writes some integers as strings."""
    return int(found) if re.fullmatch(r"[0-9]{1,12}", found := str(_field(value, name))) else 0
