"""Hands a stdio connection over to the SDK, after `quick_start` has answered the client's opening requests."""

import asyncio
import sys
from contextlib import redirect_stdout
from typing import Any, TextIO

import anyio
from anyio.abc import ObjectSendStream
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from ask_google.config.loader import Config
from ask_google.servers.mcp.definitions import JsonObject
from ask_google.servers.mcp.quick_start import ANSWERED_IDS
from ask_google.servers.mcp.server import ToolServer


async def serve_with_sdk(config: Config, tools: list[JsonObject], opening_lines: list[str], stdin: TextIO) -> None:
    """Serve until the input ends. The SDK reads the opening lines too, so that it knows what the client agreed on."""
    server = ToolServer(config, tools)
    serving = asyncio.create_task(_run_on_stdio(server.sdk_server, _ReplayingInput(opening_lines, stdin)))
    try:
        # The SDK's reader of stdin cannot be cancelled, so when we are told to stop, it is left behind.
        await asyncio.shield(serving)
    finally:
        await server.aclose()


async def _run_on_stdio(server: Server[Any], stdin: anyio.AsyncFile[str]) -> None:
    async with stdio_server(stdin) as (incoming, outgoing):
        # Without this, a library's buffered print would reach the client when the process exits.
        with redirect_stdout(sys.stderr):
            await server.run(incoming, _WithoutRepeatedReplies(outgoing), server.create_initialization_options())


class _ReplayingInput(anyio.AsyncFile[str]):
    """An input that gives the lines that were read already, and then the rest of the file."""

    def __init__(self, first_lines: list[str], rest: TextIO) -> None:
        super().__init__(rest)
        self._first_lines = first_lines

    async def readline(self) -> str:
        if self._first_lines:
            return self._first_lines.pop(0)
        return await super().readline()


class _WithoutRepeatedReplies(ObjectSendStream[SessionMessage]):
    """An output that drops the SDK's replies to the requests that were answered before it loaded."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def send(self, item: SessionMessage) -> None:
        # A notification has no id.
        request_id = getattr(item.message, "id", None)
        if request_id not in ANSWERED_IDS.values():
            await self._stream.send(item)

    async def aclose(self) -> None:
        await self._stream.aclose()
