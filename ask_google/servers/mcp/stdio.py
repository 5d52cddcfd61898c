"""Starts the MCP server on stdio. One thread answers the opening requests while another loads the SDK."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TextIO

from ask_google.config.loader import Config
from ask_google.servers.mcp.definitions import JsonObject, tool_definitions
from ask_google.servers.mcp.quick_start import answer_opening
from ask_google.system.concurrency import Background, run_in_thread

# Loading the SDK competes for the interpreter, so a prompt client gets this long to be answered first.
_HEAD_START_S = 0.05


async def serve_stdio(config: Config) -> None:
    """Serve until the input ends or this is cancelled. Whatever blocks runs in a thread, so a signal acts at once."""
    tools = tool_definitions(config.settings)
    stdin = _detach_stdin()
    with suppress(asyncio.CancelledError):
        answering = Background(partial(answer_opening, stdin, sys.stdout.buffer, tools))
        opening = asyncio.wrap_future(answering.start())
        await asyncio.wait([opening], timeout=_HEAD_START_S)
        serve_with_sdk = await run_in_thread(_load_sdk)
        opening_lines = await opening
        await serve_with_sdk(config, tools, opening_lines, stdin)


def _load_sdk() -> Callable[[Config, list[JsonObject], list[str], TextIO], Awaitable[None]]:
    from ask_google.servers.mcp.handover import serve_with_sdk

    return serve_with_sdk


def _detach_stdin() -> TextIO:
    """Return a private copy of stdin, and put the null device in its place, as the SDK would.

    Otherwise a child process could read the client's messages, or on Windows hang on the pipe that we are reading.
    """
    private_descriptor = os.dup(sys.stdin.fileno())
    null_descriptor = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null_descriptor, sys.stdin.fileno())
    os.close(null_descriptor)
    return os.fdopen(private_descriptor, encoding="utf-8", errors="replace", closefd=False)
