"""A chat completion request, and the form of reply that it asks for."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from ask_google.errors import InputError
from ask_google.fields.schemas import Schema
from ask_google.servers.openai.conversation import ChatMessage


class ReplyFormat(NamedTuple):
    is_json: bool = False
    schema: Schema | None = None
    is_strict: bool = False
    tool_name: str | None = None  # of the call whose arguments the JSON is
    tool_description: str | None = None


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _JsonSchema(BaseModel):
    document: Schema = Field(alias="schema")
    strict: bool | None = None


class _ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _JsonSchema | None = None


class _Function(BaseModel):
    name: str
    description: str | None = None
    parameters: Schema | None = None


class _Tool(BaseModel):
    function: _Function | None = None  # other types of tool have no schema


class _AllowedTools(BaseModel):
    mode: Literal["auto", "required"]
    tools: list[_Tool]


class _ToolChoice(_Tool):
    allowed_tools: _AllowedTools | None = None


class ChatRequest(BaseModel):
    """Other fields, such as temperature, are ignored: front ends send them unasked."""

    messages: list[ChatMessage]
    model: str | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: _ResponseFormat | None = None
    tools: list[_Tool] | None = None
    tool_choice: Literal["none", "auto", "required"] | _ToolChoice | None = None
    function_call: Literal["none", "auto"] | None = None  # a forced one, in this deprecated form, would get prose

    @classmethod
    def read(cls, body: bytes | bytearray) -> "ChatRequest":
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            field = ".".join(map(str, first["loc"][:3])) or "The body"
            raise InputError(f"{field}: {first['msg']}.", "Send a chat completion request.") from None

    def reply_format(self) -> ReplyFormat:
        if tool := self._forced_tool():
            # Clients validate a call's arguments even where they do not say `strict`.
            return ReplyFormat(True, tool.parameters or {}, True, tool.name, tool.description)
        wanted = self.response_format or _ResponseFormat(type="text")
        if wanted.type != "json_schema":
            return ReplyFormat(is_json=wanted.type == "json_object")
        if not wanted.json_schema:
            raise InputError("response_format has no json_schema.", 'Add {"json_schema": {"schema": …}}.')
        return ReplyFormat(True, wanted.json_schema.document, bool(wanted.json_schema.strict))

    def _forced_tool(self) -> _Function | None:
        """A tool that is only offered is never called: the question is answered from the web."""
        choice, tools = self.tool_choice, self.tools or []
        if isinstance(choice, _ToolChoice):
            if choice.allowed_tools and choice.allowed_tools.mode == "auto":
                return None
            named = choice.allowed_tools.tools if choice.allowed_tools else [choice]
            names = {each.function.name for each in named if each.function}
            tools = [each for each in tools if each.function and each.function.name in names]
        elif choice != "required":
            return None
        if len(tools) > 1:
            raise InputError(
                f"tool_choice requires one of {len(tools)} tools, and this server cannot choose among them.",
                "Name one in tool_choice, or give the schema as response_format.",
            )
        if not (tools and tools[0].function):
            raise InputError("tool_choice requires a function that is not in tools.", "Add it, with its parameters.")
        return tools[0].function
