"""The OpenAI-compatible endpoint."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ask_google.config.settings import Settings
from ask_google.errors import as_known_error
from ask_google.pipeline import Pipeline
from ask_google.servers.listening import HttpListener
from ask_google.servers.openai.chat_request import ChatRequest
from ask_google.servers.openai.completer import Completer
from ask_google.servers.openai.completion import Completion, error_body, plain_error
from ask_google.servers.openai.conversation import read_conversation
from ask_google.servers.openai.model_names import ModelNames
from ask_google.system.concurrency import Background, cancel_all

# A front end sends every image of the chat again with each message.
MAX_BODY_BYTES = 100 << 20
MAX_TEXT_BYTES = 1 << 20
# Within a JSON string these quotes would be escaped, so no text can match.
_FILE_DATA = re.compile(rb'"(?:url|file_data|data)"\s*:\s*"')
_LONG_BODY_BYTES = 50_000
_KEEP_ALIVE_S = 2


class _Endpoint:
    def __init__(self, settings: Settings, listener: HttpListener) -> None:
        self._listener = listener
        self._scrubber = settings.scrubber
        self._pipeline = Pipeline(settings)
        self._models = ModelNames(self._pipeline)
        self._completer = Completer(self._pipeline, self._models)
        self._running: set[asyncio.Task[Completion]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        warm_up = asyncio.create_task(self._pipeline.warm_up())
        try:
            yield
        finally:
            await cancel_all([warm_up, *self._running])  # they still record their spending
            await self._pipeline.aclose()

    async def models(self, request: Request) -> Response:
        self._authorize(request)
        return JSONResponse({"object": "list", "data": list(map(_model_object, self._models.listed))})

    async def model(self, request: Request) -> Response:
        self._authorize(request)
        if (name := request.path_params["name"]) not in self._models:
            raise HTTPException(404, "There is no such model; /v1/models lists them.")
        return JSONResponse(_model_object(name))

    async def complete(self, request: Request) -> Response:
        self._authorize(request)
        body = await _capped_body(request)
        try:
            chat = ChatRequest.read(body)
            call = asyncio.create_task(self._answer(chat, is_long=len(body) > _LONG_BODY_BYTES))
            self._running.add(call)
            call.add_done_callback(self._running.discard)
            # A stream waits a moment too, so that an early failure gets its HTTP status.
            if not await _wait_while_connected(call, request, _KEEP_ALIVE_S if chat.stream else None):
                return Response(status_code=499)
            if not chat.stream:
                return JSONResponse(call.result().body())
            if call.done():
                call.result()
        except Exception as error:
            status, failure = error_body(as_known_error(error), self._scrubber)
            # We have retried already, and each repeat by the client would be billed again.
            return JSONResponse(failure, status, {"x-should-retry": "false"})
        include_usage = bool(chat.stream_options and chat.stream_options.include_usage)
        events = self._events(call, include_usage=include_usage)
        return _CallStream(events, call)

    async def _answer(self, chat: ChatRequest, *, is_long: bool) -> Completion:
        # Reading a long chat's Markdown would hold up every other call on the loop.
        read = partial(read_conversation, chat.messages)
        conversation = await Background(read).get() if is_long else read()
        return await self._completer.complete(conversation, chat.reply_format(), chat.model)

    async def _events(self, call: asyncio.Task[Completion], *, include_usage: bool) -> AsyncIterator[str]:
        while not call.done():
            yield ": keep-alive\n\n"
            await asyncio.wait([call], timeout=_KEEP_ALIVE_S)
        try:
            chunks = list(call.result().chunks(include_usage=include_usage))
        except Exception as error:
            chunks = [error_body(as_known_error(error), self._scrubber)[1]]
        for chunk in chunks:
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"

    def _authorize(self, request: Request) -> None:
        self._listener.require_token(request, "Send this server's token as the API key.")


class _CallStream(StreamingResponse):
    """A stream that cancels its call however it ends."""

    def __init__(self, events: AsyncIterator[str], call: asyncio.Task[Completion]) -> None:
        super().__init__(events, media_type="text/event-stream", headers={"cache-control": "no-store"})
        self._call = call

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._call.cancel()


async def _capped_body(request: Request) -> bytearray:
    too_large = HTTPException(413, "The request is larger than 100 MB. Start a new chat, or send smaller images.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut off.") from None
    if _has_too_much_text(body):
        raise HTTPException(413, "The request has more than 1 MB beside its images and files.")
    return body


def _has_too_much_text(body: bytearray) -> bool:
    """Measured before parsing, since many small messages take far more memory than one image of their size."""
    room, position = MAX_TEXT_BYTES, 0
    while (key := _FILE_DATA.search(body, position, position + room)) and (end := body.find(b'"', key.end())) >= 0:
        room -= key.end() - position
        position = end
    return len(body) - position > room


async def _wait_while_connected(call: asyncio.Task[Completion], request: Request, timeout_s: float | None) -> bool:
    """Wait for the call; if the client leaves first, cancel it and return False."""
    # With the body read, the next message can only be the disconnect.
    disconnect = asyncio.ensure_future(request.receive())
    is_connected = False
    try:
        await asyncio.wait([call, disconnect], timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
        is_connected = not disconnect.done()
    finally:
        disconnect.cancel()
        if not is_connected:
            call.cancel()
    return is_connected


def _model_object(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "ask-google"}


async def _no_responses_api(request: Request) -> Response:
    raise HTTPException(
        404,
        'This server has no Responses API. Choose chat completions in your client: .chat("auto") in the AI SDK, '
        '"openai-chat:auto" in pydantic-ai, or set_default_openai_api("chat_completions") in openai-agents.',
    )


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    code = "invalid_api_key" if error.status_code == 401 else f"http_{error.status_code}"
    return JSONResponse(plain_error(error.detail, "invalid_request_error", code), error.status_code, error.headers)


async def serve_http(settings: Settings, listener: HttpListener) -> None:
    endpoint = _Endpoint(settings, listener)
    app = Starlette(
        routes=[
            Route("/v1/models", endpoint.models),
            Route("/v1/models/{name}", endpoint.model),
            Route("/v1/responses{rest:path}", _no_responses_api, methods=["GET", "POST", "DELETE"]),
            Route("/v1/chat/completions", endpoint.complete, methods=["POST"]),
        ],
        exception_handlers={HTTPException: _refuse},
    )
    async with endpoint.running():
        await listener.serve(app)
