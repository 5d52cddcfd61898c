"""Resolves the redirect links of a result that is already finished: a report, or a row of a batch."""

from collections.abc import Sequence

from ask_google.engines.protocol import Engine
from ask_google.safety.scrubbing import Scrubber


async def real_urls(urls: Sequence[str], engine: Engine, scrubber: Scrubber, timeout_s: float) -> dict[str, str]:
    """Where each link leads, as far as that can still be found. There may be more than the engine takes at once."""
    real: dict[str, str] = {}
    while found := await engine.real_urls([url for url in urls if url not in real], timeout_s):
        real |= found
    return {url: scrubbed for url in real if (scrubbed := scrubber.url(real[url]))}
