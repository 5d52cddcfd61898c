"""A chat completion request, and the form of reply that it asks for."""

from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field, ValidationError

from ask_google.errors import InputError
from ask_google.fields.schemas import Schema
from ask_google.servers.openai.conversation import ChatMessage

# An error names the field as far as `messages.0.content`. Deeper parts of its path are Pydantic's own terms.
_FIELD_PATH_DEPTH = 3


class ReplyFormat(NamedTuple):
    """The form of reply that a request asks for. The default is prose."""

    is_json: bool = False
    schema: Schema | None = None
    # Whether the reply must fit the schema exactly, so that a required field cannot be null.
    is_strict: bool = False
    # These two are set if the JSON is to be the arguments of a tool call.
    tool_name: str | None = None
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
    """A tool in a request. Only a function has a schema, so nothing is read from the other types of tool."""

    function: _Function | None = None


class _AllowedTools(BaseModel):
    mode: Literal["auto", "required"]
    tools: list[_Tool]


class _ToolChoice(_Tool):
    """A `tool_choice` that names either one tool or a list of allowed ones."""

    allowed_tools: _AllowedTools | None = None

    @property
    def requires_a_call(self) -> bool:
        return self.allowed_tools is None or self.allowed_tools.mode == "required"

    @property
    def function_names(self) -> set[str]:
        named_tools = self.allowed_tools.tools if self.allowed_tools else [self]
        return {tool.function.name for tool in named_tools if tool.function}


class ChatRequest(BaseModel):
    """The fields of a request that we read. Others, such as temperature, are ignored: front ends send them unasked."""

    messages: list[ChatMessage]
    model: str | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: _ResponseFormat | None = None
    tools: list[_Tool] | None = None
    tool_choice: Literal["none", "auto", "required"] | _ToolChoice | None = None
    # This deprecated field is declared only to refuse a forced call in it, which would otherwise get prose.
    function_call: Literal["none", "auto"] | None = None

    @classmethod
    def from_body(cls, body: bytes | bytearray) -> Self:
        """Parse a request, or raise InputError naming its first bad field."""
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            first_fault = error.errors(include_input=False)[0]
            field_path = ".".join(str(part) for part in first_fault["loc"][:_FIELD_PATH_DEPTH])
            message = f"{field_path or 'The body'}: {first_fault['msg']}."
            raise InputError(message, "Send a chat completion request.") from None

    @property
    def wants_usage_in_stream(self) -> bool:
        return self.stream_options is not None and bool(self.stream_options.include_usage)

    def reply_format(self) -> ReplyFormat:
        """Return the form of reply that is asked for. A required tool call takes precedence over `response_format`."""
        function = self._required_function()
        if function:
            return ReplyFormat(
                is_json=True,
                schema=function.parameters or {},
                # Clients validate a call's arguments even where they do not say `strict`.
                is_strict=True,
                tool_name=function.name,
                tool_description=function.description,
            )
        if self.response_format is None or self.response_format.type == "text":
            return ReplyFormat()
        if self.response_format.type == "json_object":
            return ReplyFormat(is_json=True)
        json_schema = self.response_format.json_schema
        if json_schema is None:
            raise InputError("response_format has no json_schema.", 'Add {"json_schema": {"schema": …}}.')
        return ReplyFormat(is_json=True, schema=json_schema.document, is_strict=bool(json_schema.strict))

    def _required_function(self) -> _Function | None:
        """Return the function that the reply must call, if any. A tool that is only offered is never called."""
        choice = self.tool_choice
        offered_tools = self.tools or []
        if choice == "required":
            candidates = offered_tools
        elif isinstance(choice, _ToolChoice) and choice.requires_a_call:
            names = choice.function_names
            candidates = [tool for tool in offered_tools if tool.function and tool.function.name in names]
        else:
            return None

        if len(candidates) > 1:
            raise InputError(
                f"tool_choice requires one of {len(candidates)} tools, and this server cannot choose among them.",
                "Name one in tool_choice, or give the schema as response_format.",
            )
        if not candidates or candidates[0].function is None:
            raise InputError("tool_choice requires a function that is not in tools.", "Add it, with its parameters.")
        return candidates[0].function
