"""Answers a client's opening requests without the SDK, which takes longer to import than some clients wait.

Only a plain, valid opening is answered here; from the first line that is anything else, all is left to the SDK.
test_quick_start.py holds the replies equal to the SDK's.
"""

import json
from typing import Any, BinaryIO, TextIO

from ask_google import __version__
from ask_google.servers.mcp.definitions import INSTRUCTIONS, NAME, Json

# The SDK gets each answered request under one of these ids, by which its own reply is then dropped.
ANSWERED_IDS = {method: f"{NAME} answered {method}" for method in ("initialize", "server/discover", "tools/list")}

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"
_PREFIX = "io.modelcontextprotocol/"
_SERVER_INFO = {"name": NAME, "version": __version__}
_INTRODUCTION = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
_STATELESS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_STATELESS_META = {"_meta": {f"{_PREFIX}serverInfo": _SERVER_INFO}}
_REQUIRED_INFO = {"name", "version"}
_MOST_BRACKETS = 100

# A shape is the tuple of types that a value may have, or a shape for each key that an object may have ("*": any).
_CLIENT_INFO = dict.fromkeys(("name", "version", "title", "description", "websiteUrl"), (str,))
_CAPABILITIES = {
    "roots": {"listChanged": (bool,)},
    "tasks": {"list": {}, "cancel": {}, "requests": {"*": {"*": {}}}},
    **{name: {"*": (dict,)} for name in ("sampling", "elicitation", "experimental", "extensions")},
}
_META = {"progressToken": (int, str)}
_ENVELOPE = {
    f"{_PREFIX}protocolVersion": (str,),
    f"{_PREFIX}clientInfo": _CLIENT_INFO,
    f"{_PREFIX}clientCapabilities": _CAPABILITIES,
}
_INITIALIZE = {"protocolVersion": (str,), "clientInfo": _CLIENT_INFO, "capabilities": _CAPABILITIES}
_MESSAGE = {"jsonrpc": (str,), "id": (int, str), "method": (str,), "params": (dict,)}


def answer_opening(stdin: TextIO, stdout: BinaryIO, tools: list[Json]) -> list[str]:
    """Reads until the tools are listed, or a line needs the SDK. Returns the lines that were read, for the SDK."""
    lines: list[str] = []
    methods: list[str] = []
    while "tools/list" not in methods:
        message = _parse(line := stdin.readline())
        method, params = message.get("method", ""), message.get("params", {})
        if "id" in message and (result := _result([*methods, method], params, tools)):
            stdout.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode() + b"\n")
            stdout.flush()
            line = json.dumps(message | {"id": ANSWERED_IDS[method]})
        elif "id" in message or [*methods, method] != ["initialize", "notifications/initialized"]:
            return [*lines, line]
        lines.append(line)
        methods.append(method)
    return lines


def _parse(line: str) -> Json:
    """Empty unless it is a message that the SDK's parser, which refuses lone surrogates and deep nesting, reads too."""
    if "\\u" in line or line.count("{") + line.count("[") > _MOST_BRACKETS:
        return {}
    try:
        message: Json = json.loads(line)
    except ValueError:
        return {}
    return message if _has_shape(message, _MESSAGE) and message.get("jsonrpc") == "2.0" else {}


def _result(methods: list[str], params: Json, tools: list[Json]) -> Json | None:
    """For the last of the methods that the client has called."""
    match methods:
        case ["initialize"] if _is_handshake(params):
            return _INTRODUCTION | {"protocolVersion": params["protocolVersion"], "serverInfo": _SERVER_INFO}
        case ["initialize", *_, "tools/list"] if _has_shape(params, {"_meta": _META}):
            return {"tools": tools}
        case ["server/discover"] if _is_stateless(params):
            return {**_INTRODUCTION, "supportedVersions": [_STATELESS_VERSION], **_STATELESS, **_STATELESS_META}
        case ["tools/list"] | ["server/discover", "tools/list"] if _is_stateless(params):
            return {"tools": tools, **_STATELESS, **_STATELESS_META}
    return None


def _is_handshake(params: Json) -> bool:
    return (
        _has_shape(params, _INITIALIZE)
        and params.keys() == _INITIALIZE.keys()
        and params["protocolVersion"] in _HANDSHAKE_VERSIONS
        and params["clientInfo"].keys() >= _REQUIRED_INFO
    )


def _is_stateless(params: Json) -> bool:
    meta = params.get("_meta", {})
    return (
        _has_shape(params, {"_meta": _META | _ENVELOPE})
        and meta.get(f"{_PREFIX}protocolVersion") == _STATELESS_VERSION
        and f"{_PREFIX}clientCapabilities" in meta
        and all(name in meta.get(f"{_PREFIX}clientInfo", _REQUIRED_INFO) for name in _REQUIRED_INFO)
    )


def _has_shape(value: Any, shape: Any) -> bool:
    if not isinstance(shape, dict):
        return type(value) in shape
    return isinstance(value, dict) and all(
        _has_shape(item, shape.get(key, shape.get("*", ()))) for key, item in value.items()
    )
