"""Turns a request's messages into a question and its history. No address in them is ever fetched."""

import base64
from collections.abc import Iterable, Sequence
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


class _ContentPart(BaseModel):
    """One part of a message: text, a refusal, an image or a file."""

    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: _ImageUrl | None = None
    file: _File | None = None

    @property
    def url(self) -> str:
        """The URL of an image or a file, which may hold its data. It is empty for any other part."""
        if self.image_url:
            return self.image_url.url
        if self.file and self.file.file_data:
            return self.file.file_data
        return ""


class _CalledFunction(BaseModel):
    name: str = ""
    arguments: str = ""


class _ToolCall(BaseModel):
    function: _CalledFunction = _CalledFunction()


class ChatMessage(BaseModel):
    """One message of a chat, as OpenAI's clients send it."""

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[_ContentPart] = []
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: object) -> object:
        """Read content that is a string or null as a single text part."""
        if content is None or isinstance(content, str):
            return [{"type": "text", "text": content or ""}]
        return content

    @property
    def is_instruction(self) -> bool:
        return self.role in ("system", "developer")

    @property
    def is_tool_result(self) -> bool:
        return self.role in ("tool", "function")

    @property
    def called_functions(self) -> list[_CalledFunction]:
        return [call.function for call in self.tool_calls or ()]

    @property
    def text(self) -> str:
        """The message's text, as Gemini should see it."""
        text = join_texts("\n", (part.text or part.refusal for part in self.content))
        if not text and self.refusal:
            text = self.refusal
        if self.role == "assistant":
            return without_citations(text)
        if self.role == "user" and self.files and not text.strip():
            return _ATTACHMENT_ONLY_QUESTION
        return text

    @property
    def files(self) -> dict[str, _ContentPart]:
        """The parts that are not text, each under a name such as `image 1`."""
        file_parts = [part for part in self.content if part.type not in ("text", "refusal")]
        parts_by_name = {}
        for number, part in enumerate(file_parts, 1):
            kind = "image" if part.image_url else "file"
            parts_by_name[f"{kind} {number}"] = part
        return parts_by_name


class Conversation(NamedTuple):
    """A chat, divided at the last message from the user, which is the question."""

    system: str
    earlier: list[Turn]
    question: str
    attachments: Sequence[Attachment] = ()
    # When a client sends a tool call back, this is what follows the question: our reply, its calls and their results.
    tool_exchange: str = ""
    # This is how many of our replies that exchange has.
    tool_rounds: int = 0


def read_conversation(messages: Sequence[ChatMessage]) -> Conversation:
    """Return the messages as a conversation, or raise InputError if they leave nothing to answer."""
    system = "\n".join(message.text for message in messages if message.is_instruction)
    dialogue = [message for message in messages if not message.is_instruction]
    user_positions = [position for position, message in enumerate(dialogue) if message.role == "user"]
    if not user_positions:
        raise InputError("messages has none from the user.", "Add the question as a user message.")
    if dialogue[-1].role == "assistant":
        # LangChain's agents send a refusal straight back, and their user sees only this error, so it quotes the text.
        raise InputError(
            f"messages must end with a question or a tool result, not the assistant's: {dialogue[-1].text}",
            "Add the question as a user message.",
        )

    question_position = user_positions[-1]
    earlier = [_as_turn(message) for message in dialogue[:question_position] if not message.is_tool_result]
    question = dialogue[question_position]
    exchange = dialogue[question_position + 1 :]
    if not exchange:
        attachments = [_as_attachment(name, part) for name, part in question.files.items()]
        return Conversation(system, earlier, question.text, attachments)

    exchange_text = "\n\n".join(_as_exchange_text(message) for message in exchange)
    our_replies = [message for message in exchange if message.role == "assistant"]
    return Conversation(system, earlier, question.text, tool_exchange=exchange_text, tool_rounds=len(our_replies))


def join_texts(separator: str, texts: Iterable[str | None]) -> str:
    """Join the texts, leaving out those that are empty or None."""
    return separator.join(text for text in texts if text)


def _as_turn(message: ChatMessage) -> Turn:
    """Return an earlier message. Its files and calls are only named, or each later turn would pay for them again."""
    paragraphs = [message.text]
    if message.called_functions:
        names = ", ".join(function.name for function in message.called_functions)
        paragraphs.append(f"(Called {names}; the result is left out.)")
    text = join_texts("\n\n", paragraphs)
    return Turn("user" if message.role == "user" else "model", text, attachments=tuple(message.files))


def _as_exchange_text(message: ChatMessage) -> str:
    if message.is_tool_result:
        return f"Tool result: {message.text}"
    calls = [f"Called {function.name} with {function.arguments}" for function in message.called_functions]
    return join_texts("\n\n", [message.text, *calls])


def _as_attachment(name: str, part: _ContentPart) -> Attachment:
    header, _, encoded = part.url.partition(",")
    header = header.lower()
    is_base64_data_url = header.startswith("data:") and header.endswith(";base64")
    if not is_base64_data_url:
        raise InputError(
            f"In the last message, {name} is not a base64 data: URL, and this server fetches nothing.",
            "Send the image or PDF itself, as data:image/png;base64,…",
        )
    # Some encoders wrap their lines.
    unwrapped = "".join(encoded.split())
    try:
        return Attachment(name, base64.b64decode(unwrapped, validate=True))
    except ValueError:
        raise InputError(f"In the last message, {name} is not valid base64.", "Encode it again.") from None
