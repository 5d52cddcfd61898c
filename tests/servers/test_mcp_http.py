"""The MCP server over HTTP, through the SDK's client and through bare requests."""

import asyncio
import json
import signal
import socket
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from ask_google.config.loader import load_config
from ask_google.models import MAX_CONTEXT_BYTES
from ask_google.servers.listening import HttpListener
from ask_google.servers.mcp.definitions import tool_definitions
from ask_google.servers.mcp.streamable_http import MAX_BODY_BYTES, _header_checks
from tests.conftest import cli, eventually, posix_only, sent_text, spawn
from tests.fakes.gemini import event, grounded, searching
from tests.fakes.server import HANG, Reply

# The SDK's client speaks the stateless protocol in auto mode, and the one with a handshake in legacy mode.
MODES = ["auto", "legacy"]
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
}


class HttpServer(NamedTuple):
    process: subprocess.Popen
    url: str
    token: str

    @property
    def headers(self):
        return {"authorization": f"Bearer {self.token}", "accept": "application/json, text/event-stream"}

    @asynccontextmanager
    async def client(self, mode):
        # There is no TLS here, and verify=False spares each client the loading of the certificates.
        async with (
            httpx2.AsyncClient(headers=self.headers, timeout=120, verify=False) as http,
            mcp.Client(streamable_http_client(self.url, http_client=http), mode=mode) as client,
        ):
            yield client

    def status_with(self, **headers):
        return httpx2.post(self.url, json=INITIALIZE, headers=self.headers | headers, timeout=60).status_code


@contextmanager
def serving():
    with spawn("serve", "--http", "--port", 0) as process:
        try:
            url = process.stderr.readline().decode().split()[-1]
            token = process.stderr.readline().decode().split()[-1]
            yield HttpServer(process, url, token)
        finally:
            process.terminate()
            process.wait(20)


async def ask(client, question, **arguments):
    return await client.call_tool("ask_google", {"question": question, "model": "flash", **arguments})


def counted_searches():
    return json.loads(cli("usage", "--json").stdout)["total"]["searches"]


@pytest.mark.parametrize("mode", MODES)
def test_the_sdks_client_gets_the_same_tools_progress_and_an_answer(gemini, mode):
    gemini.will(grounded().after(searching("node lts"), 0.2))
    progress = []

    async def on_progress(count, total, message):
        progress.append(message)

    async def talk(server):
        async with server.client(mode) as client:
            listed = await client.list_tools()
            result = await client.call_tool("ask_google", {"question": "latest Node"}, progress_callback=on_progress)
            return listed.tools, result

    with serving() as server:
        tools, result = asyncio.run(talk(server))
    assert server.url.startswith("http://127.0.0.1:")
    assert server.url.endswith("/mcp")
    assert tools == [mcp.types.Tool.model_validate(tool) for tool in tool_definitions(load_config().settings)]
    assert "Searching: node lts" in progress
    assert result.structured_content["answer"] == "Node 24 is the current LTS.[1]"


def test_every_request_needs_the_token(env):
    env(ASK_GOOGLE_SERVER_TOKEN="my-own-token")
    with serving() as server:
        assert server.token != "my-own-token"
        assert server.status_with(authorization="Bearer my-own-token") == 200
        for authorization in ("", "Bearer", "Bearer wrong", "Basic my-own-token"):
            assert server.status_with(authorization=authorization) == 401
        for method in ("GET", "DELETE", "OPTIONS"):
            response = httpx2.request(method, server.url)
            assert response.status_code == 401
            assert response.headers["www-authenticate"] == "Bearer"


def test_a_foreign_host_or_origin_is_refused_even_with_the_token():
    with serving() as server:
        for host in ("localhost", "localhost:9", "[::1]:9", "host.docker.internal:9"):
            assert server.status_with(host=host) == 200
        for host in ("a.example", "localhost.a.example:9"):
            assert server.status_with(host=host) == 421
        assert server.status_with(origin="http://localhost:3000") == 200
        for origin in ("https://a.example", "http://localhost.a.example", "null"):
            assert server.status_with(origin=origin) == 403


def test_on_an_outside_address_any_host_name_is_taken_but_the_origin_is_still_checked():
    class SocketOnEveryAddress:
        def getsockname(self):
            return "0.0.0.0", 8081

    checks = _header_checks(HttpListener(SocketOnEveryAddress(), "0.0.0.0", "token"))
    assert not checks.validate_host
    assert checks.validate_origin


def test_a_context_of_1_mb_is_taken_however_json_escapes_it_and_a_larger_one_is_refused(gemini):
    def call_with_every_character_escaped(server, size):
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        arguments = {"question": "q", "model": "flash", "context": ">" * size}
        params = {"name": "ask_google", "arguments": arguments, "_meta": meta}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        headers = server.headers | {
            "content-type": "application/json",
            "mcp-protocol-version": "2026-07-28",
            "mcp-method": "tools/call",
            "mcp-name": "ask_google",
        }
        return httpx2.post(server.url, content=body.replace(">", "\\u003e"), headers=headers, timeout=120).text

    with serving() as server:
        assert "Node 24" in call_with_every_character_escaped(server, MAX_CONTEXT_BYTES)
        assert "larger than 1 MB" in call_with_every_character_escaped(server, MAX_CONTEXT_BYTES + 1)
    (request,) = gemini.searches
    assert ">" * MAX_CONTEXT_BYTES in sent_text(request)


def test_a_body_that_is_too_large_is_refused_before_it_is_sent():
    with serving() as server, socket.create_connection(("127.0.0.1", httpx2.URL(server.url).port), 60) as connection:
        head = [
            "POST /mcp HTTP/1.1",
            "host: localhost",
            f"authorization: Bearer {server.token}",
            f"content-length: {MAX_BODY_BYTES + 1}",
        ]
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413 ")


@pytest.mark.parametrize("mode", MODES)
def test_a_cancelled_call_closes_its_request_to_google(gemini, mode):
    gemini.will(Reply([event("Part"), HANG]), grounded())

    async def talk(server):
        async with server.client(mode) as client:
            call = asyncio.create_task(ask(client, "first"))
            (request,) = await asyncio.to_thread(eventually, lambda: gemini.searches)
            call.cancel()
            assert await asyncio.to_thread(request.closed.wait, 20)
            assert not (await ask(client, "second")).is_error

    with serving() as server:
        asyncio.run(talk(server))


def ask_from_many_clients(server, client_count, calls_per_client):
    """Make all the calls at once, from clients of both protocols, and return each result by its question."""
    results = {}

    async def ask_and_note(client, question):
        results[question] = await ask(client, question)

    async def run_client(number):
        async with server.client(MODES[number % 2]) as client:
            await asyncio.gather(*(ask_and_note(client, f"q{number}-{call}") for call in range(calls_per_client)))

    async def run_all():
        await asyncio.gather(*(run_client(number) for number in range(client_count)))

    asyncio.run(run_all())
    return results


def test_200_calls_from_20_clients_are_held_at_once_and_each_gets_its_own_answer(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=10_000, ASK_GOOGLE_HEDGE_MS=0)
    all_have_arrived = threading.Event()

    def answer_once_all_have_arrived(request):
        if len(gemini.searches) == 200:
            all_have_arrived.set()
        return grounded(sent_text(request)).after(searching("node lts"), all_have_arrived)

    gemini.will(answer_once_all_have_arrived)
    with serving() as server:
        results = ask_from_many_clients(server, client_count=20, calls_per_client=10)
    assert len(results) == 200
    for question, result in results.items():
        assert result.structured_content["answer"] == f"{question}[1]"
    # A connection carries one request at a time, and would have been used again if its request had ended.
    assert len({request.connection for request in gemini.searches}) == 200
    assert counted_searches() == 200


def test_clients_share_the_search_limit(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=30)
    with serving() as server:
        results = ask_from_many_clients(server, client_count=6, calls_per_client=10)
    refusals = [result.content[0].text for result in results.values() if result.is_error]
    assert len(refusals) == 30
    assert all(refusal.startswith("[QUOTA_ERROR]") for refusal in refusals)
    assert len(gemini.searches) == 30


@posix_only
@pytest.mark.parametrize("mode", MODES)
def test_a_signal_in_mid_call_stops_the_server_quietly_and_the_spending_is_recorded(gemini, mode):
    gemini.will(Reply([event("Part"), HANG]))

    async def call_and_stop(server):
        async with server.client(mode) as client:
            call = asyncio.create_task(ask(client, "q"))
            await asyncio.to_thread(eventually, lambda: gemini.searches)
            server.process.send_signal(signal.SIGTERM)
            await asyncio.to_thread(server.process.wait, 20)
            await asyncio.gather(call, return_exceptions=True)

    with serving() as server:
        # The client may complain that its server has gone.
        with suppress(ExceptionGroup):
            asyncio.run(call_and_stop(server))
        assert server.process.poll() == 128 + signal.SIGTERM
        assert server.process.stderr.read() == b""
    assert counted_searches() > 0


def test_what_would_keep_it_from_working_is_an_error_at_the_start(env):
    assert "Add --http" in cli("serve", "--port", 0).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in cli("serve", "--http", "--port", taken.getsockname()[1]).stderr
    env(ASK_GOOGLE_MAX_RETRIES="x")
    assert "[CONFIG_ERROR]" in cli("serve", "--http", "--port", 0).stderr
