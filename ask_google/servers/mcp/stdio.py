"""Starts the MCP server on stdio: the opening requests are answered while the SDK loads."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TextIO

from ask_google.config.loader import Config
from ask_google.servers.mcp.definitions import Json, tool_definitions
from ask_google.servers.mcp.quick_start import answer_opening
from ask_google.system.concurrency import Background

# Loading competes for the interpreter, so a prompt client is answered before it begins.
_HEAD_START_S = 0.05


async def serve_stdio(config: Config) -> None:
    """Returns at the end of the input, or when cancelled. All that blocks is in threads, so a signal acts at once."""
    tools, stdin = tool_definitions(config.settings), _detach_stdin()
    with suppress(asyncio.CancelledError):
        opening = asyncio.wrap_future(Background(lambda: answer_opening(stdin, sys.stdout.buffer, tools)).start())
        await asyncio.wait([opening], timeout=_HEAD_START_S)
        serve_with_sdk = await Background(_load_sdk).get()
        await serve_with_sdk(config, tools, await opening, stdin)


def _load_sdk() -> Callable[[Config, list[Json], list[str], TextIO], Awaitable[None]]:
    from ask_google.servers.mcp.server import serve_with_sdk

    return serve_with_sdk


def _detach_stdin() -> TextIO:
    """Leaves the null device in its place, as the SDK would.

    A child process could read the client's messages; on Windows it can hang on a pipe that we are reading.
    """
    stdin = os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8", errors="replace", closefd=False)
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, sys.stdin.fileno())
    os.close(null)
    return stdin
