"""Tells an MCP client how its call is going."""

import asyncio
from typing import Any

from mcp.server import ServerRequestContext

from ask_google.models import Event, Status, Words
from ask_google.safety.scrubbing import Scrubber

# Some clients end a call that has been silent for a while, so the last message is repeated this often.
_HEARTBEAT_S = 2
_MAX_MESSAGE_CHARS = 200


class ProgressReporter:
    """Turns the pipeline's events for one call into MCP progress notifications."""

    def __init__(self, context: ServerRequestContext[Any], scrubber: Scrubber) -> None:
        self._session = context.session
        self._scrubber = scrubber
        self._latest_message = "Starting"
        self._unsent_messages: asyncio.Queue[str] = asyncio.Queue()

    def listen(self, event: Event) -> None:
        if isinstance(event, Words):
            # Words arrive many times a second, so they are left to the next heartbeat.
            self._latest_message = "Answering"
            return
        self._latest_message = event.message if isinstance(event, Status) else f"Searching: {event.query}"
        self._unsent_messages.put_nowait(self._latest_message)

    async def report_until_done(self, call: asyncio.Task[Any]) -> None:
        """Send notifications while the call runs, and return as soon as it has ended."""
        # This empty message is never sent. It only ends the wait for the next one.
        call.add_done_callback(lambda _: self._unsent_messages.put_nowait(""))
        sent_count = 0
        while True:
            message = await self._next_message()
            if call.done():
                return
            sent_count += 1
            await self._session.report_progress(sent_count, message=self._scrubber.line(message, _MAX_MESSAGE_CHARS))

    async def _next_message(self) -> str:
        try:
            async with asyncio.timeout(_HEARTBEAT_S):
                return await self._unsent_messages.get()
        except TimeoutError:
            return self._latest_message
