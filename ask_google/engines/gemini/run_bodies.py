"""Writes the JSON that starts a research run, and reads the JSON that describes one.

A run is paid for by the time that we read it, so a field that is missing or has the wrong type is read as empty.
"""

import base64
import re
from datetime import datetime
from typing import Any

from ask_google.engines.protocol import RUN_ID, Annotation, Page, RunState, Tokens
from ask_google.errors import ApiError, Fault
from ask_google.models import Attachment, Question, RunStatus

_STATUSES: dict[str, RunStatus] = {
    "queued": "running",
    "in_progress": "running",
    "completed": "completed",
    "incomplete": "incomplete",
    "budget_exceeded": "incomplete",
    "failed": "failed",
    "cancelled": "cancelled",
}
_SECONDS_PER_DAY = 86_400

_PARAGRAPH_BREAK = "\n\n"
# This matches the start of a heading ("## "), a code block, the list of sources, a bullet ("- a") or a numbered list.
_BLOCK_START = re.compile(r"#{1,6} |```|\*\*Sources|[*-] +\S|1\. ")
# This matches the end of a text that finishes with ".", "!", "?" or a citation marker such as "[cite: 5, 6]".
_SENTENCE_END = re.compile(r"(?:[.!?]|\[cite: [\d, ]+\])\Z")
# Only this much of a text's end is searched for the end of a sentence, which is enough for a long marker.
_SENTENCE_END_CHARS = 200


def start_body(agent: str, preamble: str, question: Question) -> dict[str, Any]:
    """Return the body of the request that starts a run."""
    items = [_file_item(attachment) for attachment in question.attachments]
    items.append({"type": "text", "text": preamble})
    # A poll repeats the input. The question is the last item, by itself, so that it can be read back from there.
    items.append({"type": "text", "text": question.text})
    return {
        "agent": agent,
        "input": items,
        "agent_config": {"type": "deep-research", "visualization": "off", "collaborative_planning": False},
        # The agent runs only in the background, which requires that Google store the run.
        "background": True,
        "store": True,
    }


def read_run_id(body: object) -> str:
    """Return the id in the reply that a new run got, or raise if it has none that is safe to put in a URL."""
    run_id = _string(body, "id")
    if not run_id:
        raise ApiError("Gemini's reply had no usable id.", "Try again.")
    try:
        return str(RUN_ID.parse(run_id))
    except ValueError:
        raise ApiError(f"Gemini's reply had no usable id: {run_id}.", "Try again.") from None


def read_run(body: object) -> RunState:
    """Return the state of a run from the reply to a poll."""
    google_status = _string(body, "status")
    if not google_status:
        raise ApiError("Gemini's reply had no status.", "Try again.", fault=Fault.TRANSIENT)
    status = _STATUSES.get(google_status, "unknown")

    reasons = _error_messages(body)
    # Google's word is passed on where ours differs, as "budget_exceeded" says more than "incomplete".
    if google_status != status:
        reasons.insert(0, f"Its status is {google_status}.")

    input_items = _text_items(body, step_type="user_input")
    question = _string(input_items[-1], "text") if input_items else ""
    report, annotations = _read_report(_text_items(body, step_type="model_output"))
    usage = _field(body, "usage")
    return RunState(
        status=status,
        reason=" ".join(reasons),
        agent=_string(body, "agent"),
        started_at=_unix_time(_string(body, "created")),
        question=question,
        text=report,
        annotations=tuple(annotations),
        tokens=_token_counts(usage) if usage else None,
        searches=_search_count(usage),
    )


def _file_item(attachment: Attachment) -> dict[str, str]:
    return {
        "type": "image" if attachment.mime_type.startswith("image/") else "document",
        "mime_type": attachment.mime_type,
        "data": base64.b64encode(attachment.data).decode(),
    }


def _error_messages(body: object) -> list[str]:
    """Return the distinct messages of a run's errors, which may be on the run itself or on any of its steps."""
    errors = [*_list(body, "errors"), _field(body, "error")]
    errors += [_field(step, "error") for step in _list(body, "steps")]
    messages = [_string(error, "message") for error in errors]
    return [message for message in dict.fromkeys(messages) if message]


def _unix_time(iso_time: str) -> float | None:
    try:
        timestamp = datetime.fromisoformat(iso_time).timestamp()
    except (ValueError, OSError):
        return None
    # A time that was never set can come as the first day of 1970.
    if timestamp <= _SECONDS_PER_DAY:
        return None
    return timestamp


def _token_counts(usage: object) -> Tokens:
    return Tokens(
        input=_count(usage, "total_input_tokens") + _count(usage, "total_tool_use_tokens"),
        output=_count(usage, "total_output_tokens") + _count(usage, "total_thought_tokens"),
        cached=_count(usage, "total_cached_tokens"),
    )


def _search_count(usage: object) -> int | None:
    """Return how many searches a run has made, or None if its usage does not say."""
    tool_counts = _list(usage, "grounding_tool_count")
    search_counts = [_count(tool, "count") for tool in tool_counts if _string(tool, "type") == "google_search"]
    if not search_counts:
        return None
    return sum(search_counts)


def _text_items(body: object, step_type: str) -> list[object]:
    """Return the items that hold text, in order, from all of a run's steps of one type."""
    text_items = []
    for step in _list(body, "steps"):
        if _string(step, "type") != step_type:
            continue
        for item in _list(step, "content"):
            # An item of text does not always state its type.
            if _string(item, "text") and _string(item, "type") in ("text", ""):
                text_items.append(item)
    return text_items


def _read_report(items: list[object]) -> tuple[str, list[Annotation]]:
    """Join the items into which a report was split, and return its text and its annotations."""
    pieces: list[str] = []
    annotations = []
    bytes_so_far = 0
    for item in items:
        text = _string(item, "text")
        if pieces and _needs_paragraph_break(pieces[-1], text):
            pieces.append(_PARAGRAPH_BREAK)
            bytes_so_far += len(_PARAGRAPH_BREAK)

        encoded_text = text.encode(errors="surrogatepass")
        annotations += _read_annotations(item, encoded_text, item_offset=bytes_so_far)
        pieces.append(text)
        bytes_so_far += len(encoded_text)
    return "".join(pieces), annotations


def _read_annotations(item: object, encoded_text: bytes, item_offset: int) -> list[Annotation]:
    """Return the annotations of one item of a report, with offsets that count from the start of the whole report."""
    annotations = []
    for annotation in _list(item, "annotations"):
        if _string(annotation, "type") != "url_citation":
            continue
        offset = _count(annotation, "start_index")
        # Google does not say whether an offset counts from the start of the item or of the report.
        # If the item has a marker at that offset, it counts from the item.
        if encoded_text.startswith(b"[cite", offset):
            offset += item_offset
        page = Page(url=_string(annotation, "url"), title=_string(annotation, "title"))
        annotations.append(Annotation(offset, page))
    return annotations


def _needs_paragraph_break(before: str, after: str) -> bool:
    """Return whether two pieces of a report were split between blocks, with no line break left between them.

    A report may also be split inside a sentence, and those pieces must be joined as they are.
    """
    if before.endswith("\n") or after[0].isspace():
        return False
    if after[0].isupper() and _SENTENCE_END.search(before[-_SENTENCE_END_CHARS:]):
        return True
    # After one of these characters, what looks like a new block is the rest of a heading, an emphasis or a line.
    if before.endswith(("#", "*", " ")):
        return False
    return _BLOCK_START.match(after) is not None


def _field(parent: object, name: str) -> object:
    return parent.get(name) if isinstance(parent, dict) else None


def _string(parent: object, name: str) -> str:
    value = _field(parent, name)
    return value if isinstance(value, str) else ""


def _list(parent: object, name: str) -> list[object]:
    value = _field(parent, name)
    return value if isinstance(value, list) else []


def _count(parent: object, name: str) -> int:
    """Return a field as a count, or zero if it is not one. Google writes some integers as strings."""
    digits = str(_field(parent, name))
    return int(digits) if re.fullmatch(r"[0-9]{1,12}", digits) else 0
