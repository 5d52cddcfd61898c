"""Calls the Quarry API within a deadline.

Each new search costs a credit, and reading one again is free. So a search that Quarry has accepted is polled, and is
submitted again only if Quarry says that it has failed.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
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
# A wait before a retry is worth telling the user about from this length on.
_NOTABLE_WAIT_S = 1
# This maps each text field of a SearchQuery to the name of Quarry's parameter.
_PARAMETER_NAMES = {
    "type": "type",
    "lang": "lang",
    "country": "country",
    "cursor": "cursor",
    "mode": "mode",
    "text": "query",
    "resolve_links": "resolveLinks",
    "image_fallback": "imageFallback",
}
# A cursor remembers these fields from its first search, so they are not sent beside it.
_FIELDS_IN_CURSOR = ("type", "lang", "country", "resolve_links")


@dataclass
class _Operation:
    """The state that all the requests for one search, or for one other call of the engine, share."""

    clock: RunningClock
    timeout_s: float
    listener: Listener
    pending_id: str | None = None  # This is the id of a search that is paid for, and may still finish.

    def time_left_s(self) -> float:
        return self.timeout_s - self.clock.now()


class _SearchFailed(Exception):
    """Set as an error's cause if the search itself has failed, rather than one request about it."""


class QuarryEngine(SearchEngine):
    """Lists search results through the Quarry API."""

    search_capabilities = Capabilities(
        id="quarry",
        name="Quarry",
        options=frozenset({*_PARAMETER_NAMES, "cache", "thumbnails", "id", "account"}),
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
        self._http = Background(self._create_http_client)

    async def search(self, query: SearchQuery, listener: Listener) -> Results:
        async with self._operation(listener) as operation:

            def has_pending_search(error: AskGoogleError) -> bool:
                return operation.pending_id is not None

            submit_and_wait = partial(self._submit_and_wait, operation, query)
            return await self._with_retries(operation, submit_and_wait, unless=has_pending_search)

    async def earlier_search(self, search_id: str, listener: Listener, *, thumbnails: bool) -> Results:
        async with self._operation(listener) as operation:
            return await self._read_search(operation, search_id, thumbnails=thumbnails)

    async def account(self, listener: Listener) -> Account:
        async with self._operation(listener) as operation:
            data = await self._with_retries(operation, partial(self._request, "GET", "/v1/account"))
        return Account(lines=read_account(data), data=data)

    async def aclose(self) -> None:
        if http := self._http.if_built:
            await http.aclose()

    def _create_http_client(self) -> httpx2.AsyncClient:
        settings = self._settings
        tls = create_tls_context(settings.ssl_cert_file, settings.ssl_cert_dir, settings.origins.get("ssl_cert_file"))
        return network.http_client(tls)

    @asynccontextmanager
    async def _operation(self, listener: Listener) -> AsyncIterator[_Operation]:
        """Run a block within the deadline. If it fails while a search is pending, the hint says how to read that."""
        operation = _Operation(RunningClock(), timeout_s=self._settings.timeout_ms / 1000, listener=listener)
        try:
            async with operation.clock.timeout(operation.timeout_s):
                yield operation
        except TimeoutError:
            timeout_error = deadline_passed(self._settings.timeout_ms)
            _point_to_pending_search(timeout_error, operation)
            raise timeout_error from None
        except AskGoogleError as error:
            _point_to_pending_search(error, operation)
            raise

    async def _submit_and_wait(self, operation: _Operation, query: SearchQuery) -> Results:
        data = await self._submit(_parameters(query))
        results = read_results(data)
        # Quarry may answer "pending" even to a search that did not ask for the async mode.
        while results.pending_ms is not None:
            search_id = results.data["id"]
            operation.pending_id = search_id
            operation.listener(Status("Waiting for Quarry"))
            await asyncio.sleep(max(results.pending_ms / 1000, _SHORTEST_POLL_S))
            results = await self._read_search(operation, search_id, thumbnails=query.thumbnails)
        return results

    async def _submit(self, parameters: Mapping[str, str | bool]) -> dict[str, Any]:
        try:
            if parameters.get("mode") == "async":
                return await self._request("POST", "/v1/searches", json=parameters)
            return await self._request("GET", "/v1/search", params=parameters)
        except AskGoogleError as error:
            # With the cache on, a repeat of a search is free. With it off, a retry could be billed a second time.
            is_cache_off = parameters.get("cache") is False
            if is_cache_off and _may_have_been_billed(error):
                error.fault = Fault.FINAL
                error.message = error.message.replace("(retryable)", "(not retried)")
                error.hint = "It may have cost a credit. Repeat it with the cache on to get that result free."
            raise

    async def _read_search(self, operation: _Operation, search_id: str, *, thumbnails: bool) -> Results:
        # The path is built from the id, because the `pollUrl` in a reply could send the key to another host.
        path = f"/v1/searches/{quote(search_id, safe='')}"
        request = partial(self._request, "GET", path, params={"thumbnails": thumbnails})
        try:
            # Reading a failed search again would only give the same failure.
            data = await self._with_retries(operation, request, unless=_is_failed_search)
        except AskGoogleError as error:
            if _is_failed_search(error):
                operation.pending_id = None
            raise
        return read_results(data)

    async def _with_retries(
        self,
        operation: _Operation,
        action: Callable[[], Awaitable[T]],
        unless: Callable[[AskGoogleError], bool] | None = None,
    ) -> T:
        """Run the action, and run it again after each retryable error, except one for which `unless` is true."""

        def should_retry(error: BaseException) -> bool:
            if not isinstance(error, AskGoogleError) or not error.retryable:
                return False
            return unless is None or not unless(error)

        def announce_retry(state: tenacity.RetryCallState) -> None:
            wait_s = state.upcoming_sleep
            operation.listener(Status(f"Retrying Quarry in {wait_s:.1f} s", notable=wait_s >= _NOTABLE_WAIT_S))

        out_of_retries = tenacity.stop_after_attempt(self._settings.max_retries + 1)
        out_of_time = tenacity.stop_before_delay(operation.time_left_s())
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(should_retry),
            wait=self._retry_wait_s,
            stop=out_of_retries | out_of_time,
            before_sleep=announce_retry,
            reraise=True,
        )
        return await retrying(action)

    def _retry_wait_s(self, state: tenacity.RetryCallState) -> float:
        """Return the wait that Quarry asked for, or else our own, which grows with each retry."""
        error = state.outcome.exception() if state.outcome else None
        if isinstance(error, AskGoogleError) and error.retry_after_s:
            return error.retry_after_s
        return retry_delay_s(self._settings.initial_retry_delay_ms, retries_made=state.attempt_number - 1)

    async def _request(self, method: str, path: str, **content: Any) -> dict[str, Any]:
        """Make one request, and return the scrubbed JSON of its reply. Raise if the request or its search failed."""
        http = await self._http.get()
        headers = {"Authorization": f"Bearer {self._settings.quarry_api_key}"}
        try:
            response = await http.request(method, self._settings.quarry_base_url + path, headers=headers, **content)
        except httpx2.RequestError as error:
            raise network.network_failure(error, "Quarry") from error

        data = self._scrubbed_json(response)
        # Only the body tells that a search has failed, since its HTTP status may be 200.
        has_search_failed = isinstance(data, dict) and data.get("status") == "failed"
        if has_search_failed or not response.is_success:
            failure = read_error(response.status_code, data, _retry_after_s(response), self._settings)
            cause = _SearchFailed() if has_search_failed else None
            raise failure from cause
        if not isinstance(data, dict):
            raise malformed("it is not a JSON object")
        return data

    def _scrubbed_json(self, response: httpx2.Response) -> object:
        """Return the response's JSON with its text scrubbed, or None if the body is not JSON."""
        try:
            # NaN and Infinity become null, because they are not valid in the JSON that we pass on.
            data = response.json(parse_constant=lambda _name: None)
            return self._scrubber.json(data)
        except (ValueError, RecursionError):
            return None


def _parameters(query: SearchQuery) -> dict[str, str | bool]:
    parameters: dict[str, str | bool] = {}
    for field, parameter_name in _PARAMETER_NAMES.items():
        if query.cursor and field in _FIELDS_IN_CURSOR:
            continue
        if value := getattr(query, field):
            parameters[parameter_name] = value
    # Quarry sends thumbnails by default, and they are large, so this is always stated.
    parameters["thumbnails"] = query.thumbnails
    if not query.cache:
        parameters["cache"] = False
    return parameters


def _is_failed_search(error: AskGoogleError) -> bool:
    return isinstance(error.__cause__, _SearchFailed)


def _may_have_been_billed(error: AskGoogleError) -> bool:
    """Return whether a search may have reached Quarry, although no reply of Quarry's came back."""
    has_no_reply = error.code in ("NETWORK_ERROR", "UPSTREAM_ERROR")
    return has_no_reply and not network.was_never_sent(error.__cause__)


def _point_to_pending_search(error: AskGoogleError, operation: _Operation) -> None:
    if operation.pending_id:
        error.hint = f"Search {operation.pending_id} may yet finish: read it by its id, for no new credit."


def _retry_after_s(response: httpx2.Response) -> float:
    """Return the wait in the Retry-After header, which is a number of seconds or a date. It is zero without one."""
    header = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0, float(header))
    with suppress(ValueError):
        retry_at = parsedate_to_datetime(header).timestamp()
        return max(0, retry_at - time.time())
    return 0
