"""What the interfaces do with result listings: run a search, fetch an earlier one, or read the account."""

from ask_google.answering.values import checked, refuse_unsupported
from ask_google.config.settings import Settings
from ask_google.engines.protocol import SearchEngine
from ask_google.models import Listener
from ask_google.models.listings import Account, Results
from ask_google.searching.queries import SEARCH_ID, SearchOptions, search_query


class Searcher:
    """Checks each request against what its search engine supports, and then passes it on."""

    def __init__(self, settings: Settings, engine: SearchEngine) -> None:
        self._settings = settings
        self._engine = engine

    async def search(self, text: str | None, options: SearchOptions, listener: Listener) -> Results:
        query = search_query(text, options, self._settings, self._engine.search_capabilities)
        return await self._engine.search(query, listener)

    async def earlier_search(self, search_id: str, listener: Listener, *, thumbnails: bool = False) -> Results:
        """Fetch the results of a search that has already been made."""
        # `checked` takes an empty text for a value that was left out, but the id is required.
        search_id = checked("id", search_id or " ", SEARCH_ID)
        refuse_unsupported(["id"], self._engine.search_capabilities)
        return await self._engine.earlier_search(search_id, listener, thumbnails=thumbnails)

    async def account(self, listener: Listener) -> Account:
        refuse_unsupported(["account"], self._engine.search_capabilities)
        return await self._engine.account(listener)
