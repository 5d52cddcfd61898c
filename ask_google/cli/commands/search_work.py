"""What `search` does. It loads only when `search` runs."""

import sys

from ask_google.cli.console import show, show_json
from ask_google.cli.event_loop import run_and_close
from ask_google.cli.progress import progress
from ask_google.client import Client
from ask_google.config.settings import Settings
from ask_google.errors import InputError
from ask_google.listings import Account, Results
from ask_google.models import Listener
from ask_google.render.search_results import listings_markdown, print_listings
from ask_google.searching import SearchOptions


def find(
    settings: Settings, query: str, options: SearchOptions, *, engine: str | None, search_id: str | None, account: bool
) -> Results | Account:
    if sum(map(bool, (query or options.get("cursor"), search_id, account))) > 1:
        raise InputError("A query, --id and --account do not go together.", "Give one of them.")

    client = Client(settings)

    async def call(listener: Listener) -> Results | Account:
        if account:
            return await client.search_account(engine=engine, on_progress=listener)
        if search_id:
            thumbnails = bool(options.get("thumbnails"))
            return await client.earlier_search(search_id, thumbnails=thumbnails, engine=engine, on_progress=listener)
        return await client.search(query, engine=engine, on_progress=listener, **options)

    with progress(settings.scrubber) as listener:
        return run_and_close(client, lambda: call(listener))


def show_found(found: Results | Account, *, as_json: bool, plain: bool) -> None:
    if as_json:
        show_json(found.data)
    elif isinstance(found, Account):
        show("\n".join(found.lines))
    elif plain or not sys.stdout.isatty():
        show(listings_markdown(found))
    else:
        from ask_google.render.terminal import make_console, shows_hyperlinks

        print_listings(make_console(), found, hyperlinks=shows_hyperlinks())
