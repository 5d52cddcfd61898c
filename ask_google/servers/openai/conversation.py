"""A request's messages as a question and its history. No address in them is ever fetched."""

import base64
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, field_validator

from ask_google.errors import InputError
from ask_google.models import Attachment, Turn
from ask_google.servers.openai.earlier_answers import without_citations

_ATTACHMENT_ONLY_QUESTION = "Tell me about what is attached."


class _ImageUrl(BaseModel):
    url: str


class _File(BaseModel):
    file_data: str | None = None


class _Part(BaseModel):
    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: _ImageUrl | None = None
    file: _File | None = None

    @property
    def url(self) -> str:
        return self.image_url.url if self.image_url else (self.file and self.file.file_data) or ""


class _CalledFunction(BaseModel):
    name: str = ""
    arguments: str = ""


class _ToolCall(BaseModel):
    function: _CalledFunction = _CalledFunction()


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[_Part] = []
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: object) -> object:
        return [{"type": "text", "text": content or ""}] if isinstance(content, str | None) else content

    @property
    def is_tool_result(self) -> bool:
        return self.role in ("tool", "function")

    @property
    def text(self) -> str:
        text = "\n".join(filter(None, (part.text or part.refusal for part in self.content))) or self.refusal or ""
        if self.role == "assistant":
            return without_citations(text)
        return _ATTACHMENT_ONLY_QUESTION if self.role == "user" and self.files and not text.strip() else text

    @property
    def files(self) -> dict[str, _Part]:
        """The parts that are not text, each under a name such as `image 1`."""
        parts = (part for part in self.content if part.type not in ("text", "refusal"))
        return {f"{'image' if part.image_url else 'file'} {number}": part for number, part in enumerate(parts, 1)}


class Conversation(NamedTuple):
    system: str
    earlier: list[Turn]
    question: str
    attachments: list[Attachment]
    # What follows the question when a client sends a tool call back: the reply, its calls and their results.
    tool_exchange: str = ""
    tool_rounds: int = 0


def read_conversation(messages: Sequence[ChatMessage]) -> Conversation:
    system = "\n".join(each.text for each in messages if each.role in ("system", "developer"))
    dialogue = [each for each in messages if each.role not in ("system", "developer")]
    position = max((index for index, each in enumerate(dialogue) if each.role == "user"), default=None)
    if position is None:
        raise InputError("messages has none from the user.", "Add the question as a user message.")
    if dialogue[-1].role == "assistant":
        # LangChain's agents send a refusal straight back, and their user sees only this error.
        raise InputError(
            f"messages must end with a question or a tool result, not the assistant's: {dialogue[-1].text}",
            "Add the question as a user message.",
        )
    earlier = [_turn(each) for each in dialogue[:position] if not each.is_tool_result]
    question, *exchange = dialogue[position:]
    if not exchange:
        return Conversation(system, earlier, question.text, [_attachment(*each) for each in question.files.items()])
    rounds = sum(each.role == "assistant" for each in exchange)
    return Conversation(system, earlier, question.text, [], "\n\n".join(map(_exchange_text, exchange)), rounds)


def _turn(message: ChatMessage) -> Turn:
    """Files and tool results of earlier turns are only mentioned, or each later turn would pay for them again."""
    names = ", ".join(call.function.name for call in message.tool_calls or ())
    note = f"(Called {names}; the result is left out.)" if message.tool_calls else ""
    text = "\n\n".join(filter(None, [message.text, note]))
    return Turn("user" if message.role == "user" else "model", text, attachments=tuple(message.files))


def _exchange_text(message: ChatMessage) -> str:
    if message.is_tool_result:
        return f"Tool result: {message.text}"
    calls = (f"Called {call.function.name} with {call.function.arguments}" for call in message.tool_calls or ())
    return "\n\n".join(filter(None, [message.text, *calls]))


def _attachment(name: str, part: _Part) -> Attachment:
    header, _, encoded = part.url.partition(",")
    if not (header.lower().startswith("data:") and header.lower().endswith(";base64")):
        raise InputError(
            f"In the last message, {name} is not a base64 data: URL, and this server fetches nothing.",
            "Send the image or PDF itself, as data:image/png;base64,…",
        )
    try:
        return Attachment(name, base64.b64decode("".join(encoded.split()), validate=True))
    except ValueError:
        raise InputError(f"In the last message, {name} is not valid base64.", "Encode it again.") from None
