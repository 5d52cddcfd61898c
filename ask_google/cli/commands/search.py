"""`search`: Google's result listings, without an answer."""

from typing import Annotated

import typer

from ask_google.cli.console import command
from ask_google.cli.options import AsJson, Plain, Verbose, completing, examples

EXAMPLES = examples(
    "ask-google search rust async runtime",
    "ask-google search --type news --country gb --json interest rates",
    "ask-google search --account",
)


def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words are joined.")] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--type",
            "-t",
            metavar="TYPE",
            autocompletion=completing("SEARCH_TYPES"),
            help="web (the default), news, videos, images, shopping or places.",
        ),
    ] = None,
    lang: Annotated[str | None, typer.Option(metavar="CODE", help="Such as en or zh-CN.")] = None,
    country: Annotated[str | None, typer.Option(metavar="CODE", help="Such as us or gb.")] = None,
    cursor: Annotated[str | None, typer.Option(help="The next page of an earlier search.")] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Search anew, for a credit.")] = False,
    mode: Annotated[str | None, typer.Option(help="sync (the default) or async; both wait.")] = None,
    resolve_links: Annotated[str | None, typer.Option(help="organic (the default), all or none.")] = None,
    thumbnails: Annotated[bool, typer.Option("--thumbnails", help="Include thumbnails in --json.")] = False,
    image_fallback: Annotated[str | None, typer.Option(help="none (the default) or page.")] = None,
    search_id: Annotated[str | None, typer.Option("--id", help="Read an earlier search.")] = None,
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
        from ask_google.cli.commands.search_work import find, show_found

        found = find(
            config.require(),
            " ".join(words or ()),
            {
                "type": kind,
                "lang": lang,
                "country": country,
                "cursor": cursor,
                "mode": mode,
                "resolve_links": resolve_links,
                "image_fallback": image_fallback,
                "cache": not no_cache,
                "thumbnails": thumbnails,
            },
            engine=engine,
            search_id=search_id,
            account=account,
        )
        show_found(found, as_json=as_json, plain=plain)
