"""Replaces Google's redirect links in a stored conversation with the pages' own URLs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ask_google.answering.redirects import (
    count_redirect_links,
    redirect_links,
    with_page_urls,
    with_unresolved_links_warning,
)
from ask_google.cli.console import counted, note
from ask_google.cli.event_loop import run_and_close
from ask_google.config.loader import Config
from ask_google.config.settings import Settings
from ask_google.pipeline import Pipeline
from ask_google.render.saved_links import with_real_links
from ask_google.store.database import StoreError
from ask_google.store.history import Exchange, History


def resolve_stored_links(config: Config, history: History, exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Resolve the links, save the result in the history, and return the exchanges as they now are."""
    links = _distinct_links(exchanges)
    if not links:
        note("This conversation has none of Google's expiring links, so it is unchanged.")
        return list(exchanges)

    # These links come from the default engine, whichever one is chosen now.
    pipeline = Pipeline(config.require(engine=Settings.engine))
    real_urls = run_and_close(pipeline, lambda: pipeline.real_urls(links))

    updated = [_with_real_urls(exchange, real_urls) for exchange in exchanges]
    for exchange in updated:
        history.update_links(exchange)
    note(f"Replaced {len(real_urls):,} of {counted(len(links), 'link')} in the history.")
    return updated


def update_stored_links(settings: Settings, real_urls: Mapping[str, str]) -> None:
    """Put URLs that have been resolved for a file into the history too, wherever it has their links."""
    try:
        with History(settings) as history:
            for exchange in history.with_links(real_urls):
                history.update_links(_with_real_urls(exchange, real_urls))
    except StoreError as error:
        note(f"Warning: {error.message} The history keeps Google's links.")


def _distinct_links(exchanges: Sequence[Exchange]) -> list[str]:
    links = []
    for exchange in exchanges:
        links += redirect_links(exchange.sources)
    return list(dict.fromkeys(links))


def _with_real_urls(exchange: Exchange, real_urls: Mapping[str, str]) -> Exchange:
    sources = with_page_urls(exchange.sources, real_urls)
    warnings = with_unresolved_links_warning(exchange.warnings, count_redirect_links(sources))
    return replace(
        exchange,
        sources=sources,
        text=with_real_links(exchange.text, real_urls),
        cited_text=with_real_links(exchange.cited_text, real_urls),
        warnings=tuple(warnings),
    )
