"""The three Quarry tools, under the names and arguments that Quarry's own server uses."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mcp import types

from ask_google.answering.intake import checked
from ask_google.config.loader import Config
from ask_google.errors import InputError
from ask_google.listings import CHOICES, SEARCH_ID, search_parameters
from ask_google.models import Listener
from ask_google.render.search_results import brief_object, closing_lines, listings_markdown
from ask_google.servers.mcp.tools import NOTICE, READ_ONLY, Result, text_argument, text_property, untrusted

if TYPE_CHECKING:
    from ask_google.engines.quarry.quarry_engine import QuarryClient


def _tool(name: str, description: str, properties: dict[str, Any], **more: Any) -> types.Tool:
    schema = {"type": "object", "properties": properties, **more}
    return types.Tool(name=name, description=description, input_schema=schema, annotations=READ_ONLY)


_TOOLS = [
    _tool(
        "quarry_search",
        "List Google's results, without an answer. A new search costs one Quarry credit, a cached one none.",
        {
            "query": text_property("Required unless there is a cursor."),
            "cursor": text_property("The next page; replaces query, type, lang, country and resolveLinks."),
            "lang": text_property("Google language code, such as en or zh-CN."),
            "country": text_property("Two-letter code, such as us or gb."),
            **{name: text_property(f"Default {values[0]}.", values) for name, values in CHOICES.items()},
            "cache": {"type": "boolean", "description": "Default true."},
            "thumbnails": {"type": "boolean", "description": "Default false; they are large."},
        },
    ),
    _tool(
        "quarry_get_search",
        "Read an earlier search, for no credit.",
        {"id": {"type": "string"}},
        required=["id"],
    ),
    _tool("quarry_account", "Quarry plan limits and this month's use.", {}),
]


class QuarryTools:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.tools = _TOOLS

    @cached_property
    def _client(self) -> "QuarryClient":
        from ask_google.engines.quarry.quarry_engine import QuarryClient

        return QuarryClient(self._config.settings)

    async def aclose(self) -> None:
        if "_client" in vars(self):
            await self._client.aclose()

    async def call(self, name: str, arguments: Mapping[str, Any], listener: Listener) -> Result:
        if name == "quarry_account":
            lines, data = await self._client.account(listener)
            return Result(untrusted("\n".join(lines)), _structured(data, lines, pictures=False))
        thumbnails = _switch(arguments, "thumbnails", default=False)
        if name == "quarry_get_search":
            if not (search_id := checked("id", text_argument(arguments, "id"), SEARCH_ID)):
                raise InputError("id is required.", f"Use {SEARCH_ID.allowed}.")
            results = await self._client.get_search(search_id, listener)
        else:
            parameters = search_parameters(
                text_argument(arguments, "query"),
                lambda option, kind: text_argument(arguments, option, kind.allowed),
                self._config.settings,
                cache=_switch(arguments, "cache", default=True),
                thumbnails=thumbnails,
            )
            results = await self._client.search(parameters, listener)
        summary = closing_lines(results._replace(next_cursor=None))
        text = untrusted(listings_markdown(results, brief=True))
        return Result(text, _structured(results.data, summary, pictures=thumbnails))


def _structured(data: dict[str, Any], summary: list[str], *, pictures: bool) -> dict[str, Any]:
    ours = {"notice": NOTICE, "summary": "\n".join(summary)}
    return {
        **ours,
        **brief_object(data, pictures=pictures),
        **ours,
    }  # ours come first, and are not overwritten


def _switch(arguments: Mapping[str, Any], name: str, *, default: bool) -> bool:
    value = arguments.get(name)
    if value is None or value == "":
        return default
    if not isinstance(value, bool):
        raise InputError(f"{name} is not a boolean.", "Use true or false.")
    return value
