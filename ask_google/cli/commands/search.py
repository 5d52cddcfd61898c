"""The `search` command, which lists Google's results without an answer."""

from typing import Annotated

import typer

from ask_google.cli.console import command, show, show_json
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.formats import Format
from ask_google.cli.options import AsJson, Plain, Verbose, completing, examples
from ask_google.cli.parsing import Command
from ask_google.cli.progress import progress
from ask_google.config.value_types import SEARCH_TYPES
from ask_google.errors import InputError
from ask_google.models import Listener
from ask_google.models.listings import Account, Results
from ask_google.pipeline import Pipeline
from ask_google.render.search_results import listings_markdown
from ask_google.searching.queries import SearchOptions

app = typer.Typer(add_completion=False)
EXAMPLES = examples(
    "ask-google search rust async runtime",
    "ask-google search --type news --country gb --json interest rates",
    "ask-google search --account",
)


@app.command(cls=Command, epilog=EXAMPLES)
def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words are joined.")] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--type",
            "-t",
            metavar="TYPE",
            autocompletion=completing(SEARCH_TYPES),
            help="web (the default), news, videos, images, shopping or places.",
        ),
    ] = None,
    lang: Annotated[str | None, typer.Option(metavar="CODE", help="Such as en or zh-CN.")] = None,
    country: Annotated[str | None, typer.Option(metavar="CODE", help="Such as us or gb.")] = None,
    cursor: Annotated[str | None, typer.Option(metavar="CURSOR", help="The next page of an earlier search.")] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Search anew, for a credit.")] = False,
    mode: Annotated[str | None, typer.Option(metavar="MODE", help="sync (the default) or async; both wait.")] = None,
    resolve_links: Annotated[
        str | None, typer.Option(metavar="WHICH", help="organic (the default), all or none.")
    ] = None,
    thumbnails: Annotated[bool, typer.Option("--thumbnails", help="Include thumbnails in --json.")] = False,
    image_fallback: Annotated[str | None, typer.Option(metavar="SOURCE", help="none (the default) or page.")] = None,
    search_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="Read an earlier search.")] = None,
    account: Annotated[bool, typer.Option("--account", help="Show the plan and this month's use.")] = False,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="quarry, or browser: experimental, web results only, no key.")
    ] = None,
    as_json: AsJson = False,
    plain: Plain = False,
    verbose: Verbose = False,
) -> None:
    """List Google's results, through Quarry or your own browser."""
    with command(as_json=as_json, verbose=verbose) as config:
        pipeline = Pipeline(config.require())
        query = " ".join(words or ())
        requests = [request for request in (query or cursor, search_id, account) if request]
        if len(requests) > 1:
            raise InputError("A query, --id and --account do not go together.", "Give one of them.")
        options: SearchOptions = {
            "type": kind,
            "lang": lang,
            "country": country,
            "cursor": cursor,
            "mode": mode,
            "resolve_links": resolve_links,
            "image_fallback": image_fallback,
            "cache": not no_cache,
            "thumbnails": thumbnails,
        }

        async def fetch(listener: Listener) -> Results | Account:
            searcher = pipeline.searcher(engine)
            if account:
                return await searcher.account(listener)
            if search_id:
                return await searcher.earlier_search(search_id, listener, thumbnails=thumbnails)
            return await searcher.search(query, options, listener)

        with progress() as listener:
            reply = run_and_close(pipeline, lambda: fetch(listener))
        _show_reply(reply, Format.choose(as_json=as_json, plain=plain))


def _show_reply(reply: Results | Account, format: Format) -> None:
    if format is Format.JSON:
        show_json(reply.data)
    elif isinstance(reply, Account):
        show("\n".join(reply.lines))
    elif format is Format.MARKDOWN:
        show(listings_markdown(reply))
    else:
        # These load Rich, which JSON and Markdown do not need.
        from ask_google.render.terminal.answers import make_console, shows_hyperlinks
        from ask_google.render.terminal.listings import print_listings

        print_listings(make_console(), reply, hyperlinks=shows_hyperlinks())
