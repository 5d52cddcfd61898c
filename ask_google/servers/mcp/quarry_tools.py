"""The three Quarry tools."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from ask_google.errors import InputError, OptionError
from ask_google.models import Listener
from ask_google.models.listings import Results
from ask_google.pipeline import Pipeline
from ask_google.render.search_results import brief_object, closing_lines, listings_markdown
from ask_google.searching.queries import CHOICES, SearchOptions
from ask_google.servers.mcp.definitions import to_camel
from ask_google.servers.mcp.tools import NOTICE, Result, switch_argument, text_argument, untrusted


class QuarryTools:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    async def call(self, name: str, arguments: Mapping[str, Any], listener: Listener) -> Result:
        if name == "quarry_account":
            account = await self._pipeline.searcher("quarry").account(listener)
            return Result(untrusted("\n".join(account.lines)), _structured(account.data, account.lines, pictures=False))
        if name == "quarry_get_search":
            if not (search_id := text_argument(arguments, "id")):
                raise InputError("id is required.", "Use the id of an earlier search.")
            results = await self._pipeline.searcher("quarry").earlier_search(search_id, listener)
        else:
            results = await self._search(arguments, listener)
        summary = closing_lines(replace(results, next_cursor=None))
        text = untrusted(listings_markdown(results, brief=True))
        return Result(text, _structured(results.data, summary, pictures=bool(switch_argument(arguments, "thumbnails"))))

    async def _search(self, arguments: Mapping[str, Any], listener: Listener) -> Results:
        options: dict[str, Any] = {name: switch_argument(arguments, name) for name in ("cache", "thumbnails")}
        options |= {name: text_argument(arguments, to_camel(name)) for name in (*CHOICES, "cursor", "lang", "country")}
        try:
            query = text_argument(arguments, "query")
            return await self._pipeline.searcher("quarry").search(query, cast(SearchOptions, options), listener)
        except OptionError as error:
            error.respell(to_camel)
            raise


def _structured(data: dict[str, Any], summary: list[str], *, pictures: bool) -> dict[str, Any]:
    ours = {"notice": NOTICE, "summary": "\n".join(summary)}
    return {
        **ours,
        **brief_object(data, pictures=pictures),
        **ours,
    }  # ours come first, and are not overwritten
