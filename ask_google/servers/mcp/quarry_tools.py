"""The three tools that list Google's results through Quarry, a paid search service."""

from dataclasses import replace
from typing import Any, cast

from ask_google.errors import OptionError
from ask_google.models import Listener
from ask_google.models.listings import Results
from ask_google.pipeline import Pipeline
from ask_google.render.markdown import warning_lines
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
    search_id = arguments.required_text("id", "Use the id of an earlier search.")
    results = await pipeline.searcher(_ENGINE).earlier_search(search_id, listener)
    return _listings_result(results, arguments)


async def quarry_account(pipeline: Pipeline, arguments: Arguments, listener: Listener) -> ToolResult:
    """Report the limits of the user's plan, and this month's use."""
    account = await pipeline.searcher(_ENGINE).account(listener)
    return _result("\n".join(account.lines), account.lines, account.data, arguments.warnings)


def _search_options(arguments: Arguments) -> SearchOptions:
    options: dict[str, Any] = {"cache": arguments.switch("cache"), "thumbnails": arguments.switch("thumbnails")}
    for name in (*CHOICES, "cursor", "lang", "country"):
        options[name] = arguments.text(to_camel(name))
    return cast(SearchOptions, options)


def _listings_result(results: Results, arguments: Arguments) -> ToolResult:
    text = listings_markdown(results, brief=True)
    # The structured form has the cursor in a field, so its summary need not repeat it.
    summary = closing_lines(replace(results, next_cursor=None))
    with_pictures = bool(arguments.switch("thumbnails"))
    return _result(text, summary, results.data, arguments.warnings, with_pictures=with_pictures)


def _result(
    text: str, summary: list[str], data: dict[str, Any], warnings: list[str], *, with_pictures: bool = False
) -> ToolResult:
    structured: dict[str, Any] = {"notice": UNTRUSTED_NOTICE, "summary": "\n".join([*warnings, *summary])}
    for name, value in brief_object(data, pictures=with_pictures).items():
        # Quarry's fields follow ours, and cannot overwrite them.
        structured.setdefault(name, value)
    return ToolResult(marked_untrusted(warning_lines(warnings) + text), structured)
