"""Calls Quarry: retries that never risk a needless credit, and polling within the deadline."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
import tenacity

from ask_google.config.settings import Settings
from ask_google.engines.protocol import Capabilities, SearchEngine
from ask_google.engines.quarry.replies import malformed, read_account, read_error, read_results
from ask_google.errors import AskGoogleError, AuthError, Fault, deadline_passed
from ask_google.models import Listener, Status
from ask_google.models.listings import Account, Results, SearchQuery
from ask_google.system import network
from ask_google.system.backoff import retry_delay_s
from ask_google.system.certificates import create_tls_context
from ask_google.system.clock import RunningClock
from ask_google.system.concurrency import Background

T = TypeVar("T")
_SHORTEST_POLL_S = 0.05
_WIRE_NAMES = {name: name for name in ("type", "lang", "country", "cursor", "mode")} | {
    "text": "query",
    "resolve_links": "resolveLinks",
    "image_fallback": "imageFallback",
}
_HELD_BY_CURSOR = ("type", "lang", "country", "resolve_links")


@dataclass
class _Operation:
    clock: RunningClock
    deadline: float  # on that clock
    listener: Listener
    pending_id: str | None = None  # a search that is paid for, and can still be read


class QuarryEngine(SearchEngine):
    search_capabilities = Capabilities(
        "quarry", "Quarry", frozenset({*_WIRE_NAMES, "cache", "thumbnails", "id", "account"})
    )

    def __init__(self, settings: Settings) -> None:
        if not settings.quarry_api_key:
            raise AuthError(
                "search needs a Quarry key, and QUARRY_API_KEY is not in the environment, ./.env or ~/.env.",
                'For an answer with sources, use `ask-google ask "…"`, which needs only your Gemini key. '
                "For a list of results, put QUARRY_API_KEY=<key> in ~/.env, or use --engine browser.",
            )
        self._settings = settings
        self._scrubber = settings.scrubber
        self._http = Background(self._connect)

    def _connect(self) -> httpx2.AsyncClient:
        settings = self._settings
        tls = create_tls_context(settings.ssl_cert_file, settings.ssl_cert_dir, settings.origins.get("ssl_cert_file"))
        return network.http_client(tls)

    async def aclose(self) -> None:
        if http := self._http.if_built:
            await http.aclose()

    async def search(self, query: SearchQuery, listener: Listener) -> Results:
        async with self._call(listener) as call:

            async def submit_and_wait() -> Results:
                results = read_results(await self._submit(_parameters(query)))
                while results.pending_ms is not None:
                    call.pending_id = results.data["id"]
                    listener(Status("Waiting for Quarry"))
                    await asyncio.sleep(max(results.pending_ms / 1000, _SHORTEST_POLL_S))
                    results = await self._read(call, results.data["id"], thumbnails=query.thumbnails)
                return results

            # While a search is pending only its poll is retried. One that has failed is submitted again.
            return await self._retrying(call, submit_and_wait, unless=lambda _: call.pending_id is not None)

    async def earlier_search(self, search_id: str, listener: Listener, *, thumbnails: bool) -> Results:
        async with self._call(listener) as call:
            return await self._read(call, search_id, thumbnails=thumbnails)

    async def account(self, listener: Listener) -> Account:
        async with self._call(listener) as call:
            data = await self._retrying(call, lambda: self._request("GET", "/v1/account"))
        return Account(read_account(data), data)

    @asynccontextmanager
    async def _call(self, listener: Listener) -> AsyncIterator[_Operation]:
        timeout_s = self._settings.timeout_ms / 1000
        call = _Operation(RunningClock(), timeout_s, listener)
        try:
            try:
                async with call.clock.timeout(timeout_s):
                    yield call
            except TimeoutError:
                raise deadline_passed(self._settings.timeout_ms) from None
        except AskGoogleError as error:
            if call.pending_id:
                error.hint = f"Search {call.pending_id} may yet finish: read it by its id, for no new credit."
            raise

    async def _submit(self, parameters: Mapping[str, str | bool]) -> dict[str, Any]:
        try:
            if parameters.get("mode") == "async":
                return await self._request("POST", "/v1/searches", json=parameters)
            return await self._request("GET", "/v1/search", params=parameters)
        except AskGoogleError as error:
            # A repeat of a cached search is free. An uncached one may have been billed unseen.
            outcome_unknown = error.code in ("NETWORK_ERROR", "UPSTREAM_ERROR")
            if parameters.get("cache") is False and outcome_unknown and not network.was_never_sent(error.__cause__):
                error.fault = Fault.FINAL
                error.message = error.message.replace("(retryable)", "(not retried)")
                error.hint = "It may have cost a credit. Repeat it with the cache on to get that result free."
            raise

    async def _read(self, call: _Operation, search_id: str, *, thumbnails: bool) -> Results:
        # The reply's pollUrl is not used: it could send the key to another origin.
        path = f"/v1/searches/{quote(search_id, safe='')}"
        try:
            data = await self._retrying(
                call,
                lambda: self._request("GET", path, params={"thumbnails": thumbnails}),
                unless=lambda error: isinstance(error.__cause__, _SearchFailed),
            )
        except AskGoogleError as error:
            if isinstance(error.__cause__, _SearchFailed):
                call.pending_id = None
            raise
        return read_results(data)

    async def _retrying(
        self,
        call: _Operation,
        action: Callable[[], Awaitable[T]],
        unless: Callable[[AskGoogleError], bool] = lambda _: False,
    ) -> T:
        def wait_s(state: tenacity.RetryCallState) -> float:
            error = state.outcome and state.outcome.exception()
            return getattr(error, "retry_after_s", 0) or retry_delay_s(
                self._settings.initial_retry_delay_ms, retries_made=state.attempt_number - 1
            )

        async for attempt in tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, AskGoogleError) and error.retryable and not unless(error)
            ),
            wait=wait_s,
            stop=tenacity.stop_after_attempt(self._settings.max_retries + 1)
            | tenacity.stop_before_delay(call.deadline - call.clock.now()),
            before_sleep=lambda state: call.listener(
                Status(f"Retrying Quarry in {state.upcoming_sleep:.1f} s", notable=state.upcoming_sleep >= 1)
            ),
            reraise=True,
        ):
            with attempt:
                result = await action()
        return result

    async def _request(self, method: str, path: str, **content: Any) -> dict[str, Any]:
        http = await self._http.get()
        headers = {"Authorization": f"Bearer {self._settings.quarry_api_key}"}
        try:
            response = await http.request(method, self._settings.quarry_base_url + path, headers=headers, **content)
        except httpx2.RequestError as error:
            raise network.network_failure(error, "Quarry") from error
        data = None
        with suppress(ValueError, RecursionError):
            data = self._scrubber.json(response.json(parse_constant=lambda _: None))
        has_failed = isinstance(data, dict) and data.get("status") == "failed"
        if has_failed or not response.is_success:
            failure = read_error(response.status_code, data, _retry_after_s(response), self._settings)
            raise failure from (_SearchFailed() if has_failed else None)
        if not isinstance(data, dict):
            raise malformed("it is not a JSON object")
        return data


class _SearchFailed(Exception):
    """The cause of an error that is the search's final state, rather than one request's bad luck."""


def _parameters(query: SearchQuery) -> dict[str, str | bool]:
    fields = {
        wire_name: value
        for name, wire_name in _WIRE_NAMES.items()
        if (value := getattr(query, name)) and not (query.cursor and name in _HELD_BY_CURSOR)
    }
    return fields | {"thumbnails": query.thumbnails} | ({} if query.cache else {"cache": False})


def _retry_after_s(response: httpx2.Response) -> float:
    value = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0, float(value))
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return 0
