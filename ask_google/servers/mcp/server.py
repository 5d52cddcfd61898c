"""The MCP server on the SDK: its life cycle, progress and errors. The tools are in their own modules."""

import asyncio
import sys
from contextlib import redirect_stdout, suppress
from typing import Any, TextIO

import anyio
from anyio.abc import ObjectSendStream
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from ask_google import __version__
from ask_google.config.loader import Config
from ask_google.errors import as_known_error
from ask_google.models import Event, Status, Words
from ask_google.pipeline import Pipeline
from ask_google.render.objects import error_text
from ask_google.servers.mcp.ask_tool import AskTool
from ask_google.servers.mcp.definitions import ASK_TOOL, INSTRUCTIONS, NAME, Json
from ask_google.servers.mcp.quarry_tools import QuarryTools
from ask_google.servers.mcp.quick_start import ANSWERED_IDS
from ask_google.servers.mcp.tools import Result, Toolset
from ask_google.system.concurrency import cancel_all

_HEARTBEAT_S = 2
_SHUTDOWN_S = 1.5
_REPLY_FIRST_S = 0.02


class _Handlers:
    def __init__(self, config: Config, tools: list[Json]) -> None:
        self._config = config
        self._pipeline = Pipeline(config.settings)
        self._tools = [types.Tool.model_validate(tool) for tool in tools]
        self._toolsets: dict[str, Toolset] = {
            tool.name: (AskTool if tool.name == ASK_TOOL else QuarryTools)(self._pipeline) for tool in self._tools
        }
        self._running: set[asyncio.Task[Any]] = set()

    async def list_tools(self, ctx: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        # The stateless era has no handshake, so this is the first sign of a client that means to stay.
        self._track(asyncio.create_task(self._warm_up()))
        return types.ListToolsResult(tools=self._tools)

    async def call_tool(
        self, ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in self._toolsets:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {self._config.scrubber.line(params.name, 80)}")
        try:
            text, structured = await self._with_progress(ctx, params.name, params.arguments or {})
        except Exception as error:
            text = error_text(as_known_error(error), self._config.scrubber)
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=structured)

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SHUTDOWN_S):
                await cancel_all(task for task in self._running if not task.cancelling())
                await asyncio.gather(*self._running, return_exceptions=True)
                await self._pipeline.aclose()

    async def _warm_up(self) -> None:
        await asyncio.sleep(_REPLY_FIRST_S)
        if not self._config.problems:
            await self._pipeline.warm_up()

    def _track(self, task: asyncio.Task[Any]) -> None:
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def _with_progress(self, ctx: ServerRequestContext[Any], name: str, arguments: dict[str, Any]) -> Result:
        self._config.require()
        status = "Starting"
        updates: asyncio.Queue[str] = asyncio.Queue()

        def listen(event: Event) -> None:
            nonlocal status
            if isinstance(event, Words):
                status = "Answering"
            else:
                status = event.message if isinstance(event, Status) else f"Searching: {event.query}"
                updates.put_nowait(status)

        # The SDK cancels a handler at every await, which would also cancel the closing of its sockets.
        # A task of its own is cancelled once, and can clean up.
        call = asyncio.create_task(self._toolsets[name].call(name, arguments, listen))
        call.add_done_callback(lambda _: updates.put_nowait(""))
        self._track(call)
        try:
            count = 0
            while True:
                try:
                    async with asyncio.timeout(_HEARTBEAT_S):
                        message = await updates.get()
                except TimeoutError:
                    message = status
                if call.done():
                    return call.result()
                count += 1
                await ctx.session.report_progress(count, None, self._config.scrubber.line(message, 200))
        finally:
            call.cancel()


class _ReplayingInput(anyio.AsyncFile[str]):
    def __init__(self, first_lines: list[str], rest: TextIO) -> None:
        super().__init__(rest)
        self._first_lines = first_lines

    async def readline(self) -> str:
        return self._first_lines.pop(0) if self._first_lines else await super().readline()


class _WithoutRepeatedReplies(ObjectSendStream[SessionMessage]):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def send(self, item: SessionMessage) -> None:
        if getattr(item.message, "id", None) not in ANSWERED_IDS.values():
            await self._stream.send(item)

    async def aclose(self) -> None:
        await self._stream.aclose()


async def serve_with_sdk(config: Config, tools: list[Json], opening: list[str], stdin: TextIO) -> None:
    """The SDK reads the opening lines too, so that it knows what the client has agreed on."""
    handlers = _Handlers(config, tools)
    server: Server[Any] = Server(
        NAME,
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )

    async def serve() -> None:
        async with stdio_server(_ReplayingInput(opening, stdin)) as (incoming, outgoing):
            with redirect_stdout(sys.stderr):  # or a buffered print would reach the wire at exit
                await server.run(incoming, _WithoutRepeatedReplies(outgoing), server.create_initialization_options())

    # The SDK's stdin reader cannot be cancelled, so when we are told to stop it is left behind.
    serving = asyncio.create_task(serve())
    try:
        await asyncio.shield(serving)
    finally:
        await handlers.close()
