"""The three tools that list Google's results through Quarry, a paid search service."""

from dataclasses import replace
from typing import Any, cast

from ask_google.errors import InputError, OptionError
from ask_google.models import Listener
from ask_google.models.listings import Results
from ask_google.pipeline import Pipeline
from ask_google.render.search_results import brief_object, closing_lines, listings_markdown
from ask_google.searching.queries import CHOICES, SearchOptions
from ask_google.servers.mcp.arguments import Arguments
from ask_google.servers.mcp.definitions import to_camel
from ask_google.servers.mcp.results import UNTRUSTED_NOTICE, ToolResult, marked_untrusted

_ENGINE = "quarry"


async def quarry_search(pipeline: Pipeline, arguments: Arguments, listener: Listener) -> ToolResult:
    """Run a search, or fetch the next page of one."""
    options = _search_options(arguments)
    try:
        results = await pipeline.searcher(_ENGINE).search(arguments.text("query"), options, listener)
    except OptionError as error:
        error.respell(to_camel)
        raise
    return _listings_result(results, arguments)


async def quarry_get_search(pipeline: Pipeline, arguments: Arguments, listener: Listener) -> ToolResult:
    """Read the results of an earlier search."""
    search_id = arguments.text("id")
    if not search_id:
        raise InputError("id is required.", "Use the id of an earlier search.")
    results = await pipeline.searcher(_ENGINE).earlier_search(search_id, listener)
    return _listings_result(results, arguments)


async def quarry_account(pipeline: Pipeline, arguments: Arguments, listener: Listener) -> ToolResult:
    """Report the limits of the user's plan, and this month's use."""
    account = await pipeline.searcher(_ENGINE).account(listener)
    text = marked_untrusted("\n".join(account.lines))
    return ToolResult(text, _structured_form(account.data, account.lines, with_pictures=False))


def _search_options(arguments: Arguments) -> SearchOptions:
    options: dict[str, Any] = {"cache": arguments.switch("cache"), "thumbnails": arguments.switch("thumbnails")}
    for name in (*CHOICES, "cursor", "lang", "country"):
        options[name] = arguments.text(to_camel(name))
    return cast(SearchOptions, options)


def _listings_result(results: Results, arguments: Arguments) -> ToolResult:
    text = marked_untrusted(listings_markdown(results, brief=True))
    # The structured form has the cursor in a field, so its summary need not repeat it.
    summary = closing_lines(replace(results, next_cursor=None))
    with_pictures = bool(arguments.switch("thumbnails"))
    return ToolResult(text, _structured_form(results.data, summary, with_pictures=with_pictures))


def _structured_form(data: dict[str, Any], summary: list[str], *, with_pictures: bool) -> dict[str, Any]:
    """Return our notice and summary, followed by Quarry's fields, which cannot overwrite them."""
    result: dict[str, Any] = {"notice": UNTRUSTED_NOTICE, "summary": "\n".join(summary)}
    for name, value in brief_object(data, pictures=with_pictures).items():
        result.setdefault(name, value)
    return result
