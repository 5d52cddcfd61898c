"""The MCP server on any transport: it lists the tools, runs their calls, and turns failures into results."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from ask_google import __version__
from ask_google.config.loader import Config
from ask_google.errors import as_known_error
from ask_google.models import Listener
from ask_google.pipeline import Pipeline
from ask_google.render.objects import error_text
from ask_google.servers.mcp.arguments import Arguments
from ask_google.servers.mcp.ask_tool import ask_google
from ask_google.servers.mcp.definitions import INSTRUCTIONS, SERVER_NAME, JsonObject
from ask_google.servers.mcp.progress import ProgressReporter
from ask_google.servers.mcp.quarry_tools import quarry_account, quarry_get_search, quarry_search
from ask_google.servers.mcp.research_tools import ResearchTools
from ask_google.servers.mcp.results import ToolResult
from ask_google.system.concurrency import cancel_all

T = TypeVar("T")
ToolFunction = Callable[[Arguments, Listener], Coroutine[Any, Any, ToolResult]]

_SHUTDOWN_TIMEOUT_S = 1.5
# Warming up competes for the interpreter, so it waits until the list of tools has been sent.
_WARM_UP_DELAY_S = 0.02
_MAX_NAME_CHARS = 80


class ToolServer:
    """Serves the given tools from one pipeline. A transport runs `sdk_server`, and then calls `aclose`."""

    def __init__(self, config: Config, definitions: list[JsonObject]) -> None:
        self._config = config
        self._pipeline = Pipeline(config.settings)
        self._listed_tools = {tool["name"]: types.Tool.model_validate(tool) for tool in definitions}
        self._functions = _tool_functions(self._pipeline)
        self._tasks: set[asyncio.Task[Any]] = set()
        self.sdk_server: Server[Any] = Server(
            SERVER_NAME,
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    def start_warm_up(self) -> None:
        """Begin to load what the first call would otherwise wait for."""
        self._start_task(self._warm_up())

    async def aclose(self) -> None:
        """Cancel the running calls, and give them a moment to close their sockets and record their spending."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SHUTDOWN_TIMEOUT_S):
                # A second cancellation would interrupt the clean-up of a task that has had its first.
                await cancel_all(task for task in self._tasks if not task.cancelling())
                await asyncio.gather(*self._tasks, return_exceptions=True)
                await self._pipeline.aclose()

    async def _list_tools(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        # Newer clients skip the handshake, so this request is the first sign of a client that means to stay.
        self.start_warm_up()
        return types.ListToolsResult(tools=list(self._listed_tools.values()))

    async def _warm_up(self) -> None:
        await asyncio.sleep(_WARM_UP_DELAY_S)
        if not self._config.problems:
            await self._pipeline.warm_up()

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        scrubber = self._config.scrubber
        if params.name not in self._listed_tools:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {scrubber.line(params.name, _MAX_NAME_CHARS)}")
        arguments = Arguments(params.arguments or {}, self._listed_tools[params.name], scrubber)
        try:
            # The server starts even with bad settings, because only a result can show the problem to the user.
            self._config.require()
            result = await self._run(self._functions[params.name], arguments, ProgressReporter(context, scrubber))
        except Exception as failure:
            # A misnamed argument may be the very cause of the failure.
            text = "\n".join([error_text(as_known_error(failure), scrubber), *arguments.warnings])
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)
        content = types.TextContent(type="text", text=result.text)
        return types.CallToolResult(content=[content], structured_content=result.structured)

    async def _run(self, function: ToolFunction, arguments: Arguments, reporter: ProgressReporter) -> ToolResult:
        # The SDK cancels a handler again at every await, which would also cancel the closing of its sockets.
        # A separate task is cancelled only once, so it can clean up.
        call = self._start_task(function(arguments, reporter.listen))
        try:
            await reporter.report_until_done(call)
            return call.result()
        finally:
            call.cancel()

    def _start_task(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _tool_functions(pipeline: Pipeline) -> dict[str, ToolFunction]:
    """Return the function behind each tool that the server could list."""
    research_tools = ResearchTools(pipeline)
    return {
        "ask_google": partial(ask_google, pipeline),
        "start_research": research_tools.start_research,
        "get_research": research_tools.get_research,
        "quarry_search": partial(quarry_search, pipeline),
        "quarry_get_search": partial(quarry_get_search, pipeline),
        "quarry_account": partial(quarry_account, pipeline),
    }
