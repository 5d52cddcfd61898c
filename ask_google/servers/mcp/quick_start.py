"""Answers a client's opening requests without the SDK, which takes longer to import than some clients wait.

A client opens in one of two ways, depending on its version of the protocol:

- With a handshake: `initialize`, `notifications/initialized`, and then `tools/list`.
- Stateless: an optional `server/discover`, and then `tools/list`. Each request names the version in its `_meta`.

Only a plain, valid opening is answered here. From the first line that is anything else, everything is left to the SDK.
A test checks that these replies equal the ones that the SDK would send.
"""

import json
from typing import Any, BinaryIO, TextIO

from ask_google import __version__
from ask_google.servers.mcp.definitions import INSTRUCTIONS, SERVER_NAME, JsonObject

# The SDK is given each answered request under one of these ids, so that its reply can be recognised and dropped.
ANSWERED_IDS = {
    method: f"{SERVER_NAME} answered {method}" for method in ("initialize", "server/discover", "tools/list")
}

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CLIENT_INFO_KEY = "io.modelcontextprotocol/clientInfo"
_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_MAX_BRACKETS = 100

_SERVER_INFO = {"name": SERVER_NAME, "version": __version__}
_INTRODUCTION = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
_STATELESS_RESULT_FIELDS = {
    "resultType": "complete",
    "ttlMs": 0,
    "cacheScope": "private",
    "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER_INFO},
}

# A shape describes a JSON value. A tuple lists the types that the value may have. A dict describes an object, by
# giving the shape of each key that it may have, where _ANY_KEY stands for every key that is not named.
_ANY_KEY = "*"
_CLIENT_INFO_SHAPE = dict.fromkeys(("name", "version", "title", "description", "websiteUrl"), (str,))
_CAPABILITIES_SHAPE = {
    "roots": {"listChanged": (bool,)},
    "tasks": {"list": {}, "cancel": {}, "requests": {_ANY_KEY: {_ANY_KEY: {}}}},
    "sampling": {_ANY_KEY: (dict,)},
    "elicitation": {_ANY_KEY: (dict,)},
    "experimental": {_ANY_KEY: (dict,)},
    "extensions": {_ANY_KEY: (dict,)},
}
_MESSAGE_SHAPE = {"jsonrpc": (str,), "id": (int, str), "method": (str,), "params": (dict,)}
_INITIALIZE_SHAPE = {"protocolVersion": (str,), "clientInfo": _CLIENT_INFO_SHAPE, "capabilities": _CAPABILITIES_SHAPE}
_LIST_AFTER_HANDSHAKE_SHAPE = {"_meta": {"progressToken": (int, str)}}
_STATELESS_SHAPE = {
    "_meta": {
        "progressToken": (int, str),
        _VERSION_KEY: (str,),
        _CLIENT_INFO_KEY: _CLIENT_INFO_SHAPE,
        _CAPABILITIES_KEY: _CAPABILITIES_SHAPE,
    }
}


def answer_opening(stdin: TextIO, stdout: BinaryIO, tools: list[JsonObject]) -> list[str]:
    """Answer requests until the tools are listed or a line needs the SDK. Return the lines to give to the SDK."""
    # Each early return hands the SDK the line that was just read, unanswered, after those that were answered here.
    lines: list[str] = []
    methods: list[str] = []
    while "tools/list" not in methods:
        line = stdin.readline()
        message = _parse_message(line)
        if message is None:
            return [*lines, line]
        method = message.get("method", "")
        methods.append(method)

        is_request = "id" in message  # A message without an id is a notification, which gets no reply.
        if is_request:
            result = _result_of_last_request(methods, message.get("params", {}), tools)
            if result is None:
                return [*lines, line]
            _send_result(stdout, message["id"], result)
            lines.append(json.dumps(message | {"id": ANSWERED_IDS[method]}))
        elif methods == ["initialize", "notifications/initialized"]:
            lines.append(line)
        else:
            return [*lines, line]
    return lines


def _parse_message(line: str) -> JsonObject | None:
    """Return the JSON-RPC message on a line, or None unless the SDK would surely read the same message there."""
    # The SDK's parser refuses lone surrogates and deep nesting, which Python's accepts.
    may_have_surrogates = "\\u" in line
    may_be_deeply_nested = line.count("{") + line.count("[") > _MAX_BRACKETS
    if may_have_surrogates or may_be_deeply_nested:
        return None
    try:
        message: JsonObject = json.loads(line)
    except ValueError:
        return None
    if _has_shape(message, _MESSAGE_SHAPE) and message.get("jsonrpc") == "2.0":
        return message
    return None


def _result_of_last_request(methods: list[str], params: JsonObject, tools: list[JsonObject]) -> JsonObject | None:
    """Return the result of the last of the methods that the client has called, or None to leave it to the SDK."""
    match methods:
        case ["initialize"] if _is_valid_handshake(params):
            return {**_INTRODUCTION, "protocolVersion": params["protocolVersion"], "serverInfo": _SERVER_INFO}
        case ["initialize", *_, "tools/list"] if _has_shape(params, _LIST_AFTER_HANDSHAKE_SHAPE):
            return {"tools": tools}
        case ["server/discover"] if _is_valid_stateless_request(params):
            return {**_INTRODUCTION, "supportedVersions": [_STATELESS_VERSION], **_STATELESS_RESULT_FIELDS}
        case ["tools/list"] | ["server/discover", "tools/list"] if _is_valid_stateless_request(params):
            return {"tools": tools, **_STATELESS_RESULT_FIELDS}
    return None


def _send_result(stdout: BinaryIO, request_id: int | str, result: JsonObject) -> None:
    reply = {"jsonrpc": "2.0", "id": request_id, "result": result}
    stdout.write(json.dumps(reply).encode() + b"\n")
    stdout.flush()


def _is_valid_handshake(params: JsonObject) -> bool:
    has_every_field = params.keys() == _INITIALIZE_SHAPE.keys()
    if not has_every_field or not _has_shape(params, _INITIALIZE_SHAPE):
        return False
    return params["protocolVersion"] in _HANDSHAKE_VERSIONS and _names_the_client(params["clientInfo"])


def _is_valid_stateless_request(params: JsonObject) -> bool:
    if not _has_shape(params, _STATELESS_SHAPE):
        return False
    meta = params.get("_meta", {})
    if _CLIENT_INFO_KEY in meta and not _names_the_client(meta[_CLIENT_INFO_KEY]):
        return False
    return meta.get(_VERSION_KEY) == _STATELESS_VERSION and _CAPABILITIES_KEY in meta


def _names_the_client(client_info: JsonObject) -> bool:
    return "name" in client_info and "version" in client_info


def _has_shape(value: Any, shape: Any) -> bool:
    if isinstance(shape, tuple):
        # isinstance would take a boolean for an integer.
        return type(value) in shape
    if not isinstance(value, dict):
        return False
    for key, item in value.items():
        item_shape = shape.get(key, shape.get(_ANY_KEY))
        if item_shape is None or not _has_shape(item, item_shape):
            return False
    return True
