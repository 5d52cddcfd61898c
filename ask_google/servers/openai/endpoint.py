"""The routes of the OpenAI-compatible endpoint, and the life of each call from its request to its reply."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ask_google.config.settings import Settings
from ask_google.pipeline import Pipeline
from ask_google.servers.listening import HttpListener
from ask_google.servers.openai.chat_request import ChatRequest
from ask_google.servers.openai.completer import Completer
from ask_google.servers.openai.completion import Completion
from ask_google.servers.openai.conversation import read_conversation
from ask_google.servers.openai.error_replies import reply_to_failure, reply_to_http_error
from ask_google.servers.openai.model_names import ModelNames
from ask_google.servers.openai.request_body import read_body
from ask_google.system.concurrency import cancel_all, run_in_thread

_LONG_BODY_BYTES = 50_000
_KEEP_ALIVE_S = 2
# This is nginx's status for a client that left before its reply. Only a log ever shows it.
_CLIENT_CLOSED_REQUEST = 499


async def serve_http(settings: Settings, listener: HttpListener) -> None:
    """Serve until this call is cancelled."""
    endpoint = _Endpoint(settings, listener)
    app = Starlette(
        routes=[
            Route("/v1/models", endpoint.list_models),
            Route("/v1/models/{name}", endpoint.get_model),
            Route("/v1/responses{rest:path}", _refuse_responses_api, methods=["GET", "POST", "DELETE"]),
            Route("/v1/chat/completions", endpoint.complete_chat, methods=["POST"]),
        ],
        exception_handlers={HTTPException: _send_http_error},
    )
    async with endpoint.running():
        await listener.serve(app)


class _Endpoint:
    """The request handlers, which share one pipeline."""

    def __init__(self, settings: Settings, listener: HttpListener) -> None:
        self._listener = listener
        self._scrubber = settings.scrubber
        self._pipeline = Pipeline(settings)
        self._model_names = ModelNames(self._pipeline)
        self._completer = Completer(self._pipeline, self._model_names)
        self._calls: set[asyncio.Task[Completion]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Warm the pipeline up at the start, and close it at the end."""
        warm_up = asyncio.create_task(self._pipeline.warm_up())
        try:
            yield
        finally:
            # A cancelled call still records its spending, so it has to end before the pipeline closes.
            await cancel_all([warm_up, *self._calls])
            await self._pipeline.aclose()

    async def list_models(self, request: Request) -> Response:
        self._require_token(request)
        models = [_model_object(name) for name in self._model_names.listed]
        return JSONResponse({"object": "list", "data": models})

    async def get_model(self, request: Request) -> Response:
        self._require_token(request)
        name = request.path_params["name"]
        if name not in self._model_names:
            raise HTTPException(404, "There is no such model; /v1/models lists them.")
        return JSONResponse(_model_object(name))

    async def complete_chat(self, request: Request) -> Response:
        self._require_token(request)
        body = await read_body(request)
        try:
            return await self._reply(request, body)
        except Exception as failure:
            reply = reply_to_failure(failure, self._scrubber)
            # We have retried already, and each repeat by the client would be billed again.
            return JSONResponse(reply.body, reply.status, {"x-should-retry": "false"})

    def _require_token(self, request: Request) -> None:
        self._listener.require_token(request, "Send this server's token as the API key.")

    async def _reply(self, request: Request, body: bytearray) -> Response:
        """Start the call that answers a request, and return its whole reply or the stream that will carry it."""
        chat = ChatRequest.from_body(body)
        call = asyncio.create_task(self._answer(chat, is_long=len(body) > _LONG_BODY_BYTES))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)

        # Even a stream waits a moment before it begins, so that an early failure still gets its HTTP status.
        timeout_s = _KEEP_ALIVE_S if chat.stream else None
        is_connected = await _wait_while_connected(call, request, timeout_s)
        if not is_connected:
            return Response(status_code=_CLIENT_CLOSED_REQUEST)
        if not chat.stream:
            return JSONResponse(call.result().body())
        early_failure = call.exception() if call.done() else None
        if early_failure:
            raise early_failure
        return _CallStream(self._stream_events(call, include_usage=chat.wants_usage_in_stream), call)

    async def _answer(self, chat: ChatRequest, *, is_long: bool) -> Completion:
        if is_long:
            # Reading the Markdown of a long chat would hold up every other call on the loop.
            conversation = await run_in_thread(partial(read_conversation, chat.messages))
        else:
            conversation = read_conversation(chat.messages)
        return await self._completer.complete(conversation, chat.reply_format(), chat.model)

    async def _stream_events(self, call: asyncio.Task[Completion], *, include_usage: bool) -> AsyncIterator[str]:
        """Yield keep-alive comments until the call has ended, and then its whole reply or its failure."""
        while not call.done():
            yield ": keep-alive\n\n"
            await asyncio.wait([call], timeout=_KEEP_ALIVE_S)
        try:
            chunks = list(call.result().chunks(include_usage=include_usage))
        except Exception as failure:
            chunks = [reply_to_failure(failure, self._scrubber).body]
        for chunk in chunks:
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"


class _CallStream(StreamingResponse):
    """A streamed response that cancels its call when it ends, as it does when the client leaves."""

    def __init__(self, events: AsyncIterator[str], call: asyncio.Task[Completion]) -> None:
        super().__init__(events, media_type="text/event-stream", headers={"cache-control": "no-store"})
        self._call = call

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._call.cancel()


async def _wait_while_connected(call: asyncio.Task[Completion], request: Request, timeout_s: float | None) -> bool:
    """Wait for the call to end or the timeout to pass. If the client leaves first, cancel the call and return False."""
    # The body has been read, so the next message can only be the disconnect.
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


async def _refuse_responses_api(request: Request) -> Response:
    raise HTTPException(
        404,
        'This server has no Responses API. Choose chat completions in your client: .chat("auto") in the AI SDK, '
        '"openai-chat:auto" in pydantic-ai, or set_default_openai_api("chat_completions") in openai-agents.',
    )


async def _send_http_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    reply = reply_to_http_error(error)
    return JSONResponse(reply.body, reply.status, error.headers)
