"""The replies that are sent before the SDK has loaded must be those that it would send."""

import asyncio
import io
import json
import signal
import sys
import threading
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path

import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, KNOWN_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION

from ask_google.config.loader import load_config
from ask_google.servers.mcp.definitions import tool_definitions
from ask_google.servers.mcp.handover import serve_with_sdk
from ask_google.servers.mcp.quick_start import answer_opening
from tests.conftest import COMMAND, posix_only
from tests.fakes.stdio import StdioServer

LATEST = KNOWN_PROTOCOL_VERSIONS[-1]
PREFIX = "io.modelcontextprotocol/"
# These hold all that Claude Code, Codex and Gemini CLI send, and the specification's other capabilities.
CLIENT = {"name": "a", "version": "1", "title": "Á", "description": "An agent", "websiteUrl": "https://a.example"}
CAPABILITIES = {
    "roots": {"listChanged": True},
    "elicitation": {"form": {}, "url": {}},
    "sampling": {"tools": {}},
    "experimental": {"codex/auth-change": {}},
    "extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html"]}},
    "tasks": {"list": {}, "requests": {"sampling": {"createMessage": {}}}},
}
DEEP = json.loads("[" * 250 + "]" * 250)
ODD_VALUES = [None, True, 1, 1.5, 10**30, "", "\ud800", [], {}, {"x": 1}, DEEP]
# This program imitates a slow import: the SDK and the pipeline load only once the file "load" exists.
HELD_BACK = """
import os, sys, time

def hold_back(event, details):
    while event == "import" and details[0] in ("mcp", "pydantic", "ask_google.pipeline") and not os.path.exists("load"):
        time.sleep(0.01)

sys.addaudithook(hold_back)
from ask_google.cli import entry
getattr(entry, sys.argv.pop(1))()
"""


def request(number, method, params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def envelope(version):
    fields = {"protocolVersion": version, "clientInfo": CLIENT, "clientCapabilities": CAPABILITIES}
    return {"_meta": {"progressToken": 0} | {PREFIX + name: value for name, value in fields.items()}}


def opening(version):
    """Return the messages with which a client of this version of the protocol gets the list of tools."""
    if version not in HANDSHAKE_PROTOCOL_VERSIONS:
        return [request("probe", "server/discover", envelope(version)), request(0, "tools/list", envelope(version))]
    return [
        request(0, "initialize", {"protocolVersion": version, "capabilities": CAPABILITIES, "clientInfo": CLIENT}),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        request(1, "tools/list", {"_meta": {"progressToken": 0}}),
    ]


def as_lines(messages):
    lines = []
    for message in messages:
        # A lone surrogate can be written only as an escape.
        has_surrogate = "\\ud800" in json.dumps(message)
        lines.append(json.dumps(message, ensure_ascii=has_surrogate) + "\n")
    return lines


def parsed(output):
    return [json.loads(line) for line in output.splitlines()]


def quick_replies(config, lines):
    """Return the replies that are sent without the SDK, and the number of lines that were read for them."""
    output = io.BytesIO()
    read = answer_opening(io.StringIO("".join(lines)), output, tool_definitions(config.settings))
    return parsed(output.getvalue()), len(read)


class Wire(io.BytesIO):
    """Both the SDK's output and its input. The input ends only after the replies, or the SDK would drop them."""

    def __init__(self, reply_count):
        super().__init__()
        self.reply_count = reply_count
        self.is_complete = threading.Event()

    def flush(self):
        if self.getvalue().count(b"\n") >= self.reply_count:
            self.is_complete.set()

    def readline(self):
        self.is_complete.wait(20)
        return ""


def sdk_replies(config, lines, count):
    wire = Wire(count)
    with redirect_stdout(io.TextIOWrapper(wire, encoding="utf-8")):
        asyncio.run(serve_with_sdk(config, tool_definitions(config.settings), list(lines), wire))
        return parsed(wire.getvalue())


def by_id(replies):
    return sorted(replies, key=lambda reply: repr(reply["id"]))


def assert_agrees_with_the_sdk(config, messages):
    """Check that each quick reply equals the SDK's, and return how many there were."""
    lines = as_lines(messages)
    replies, read_count = quick_replies(config, lines)
    if replies:
        # Unless the tools were listed, the last line that was read was left to the SDK.
        has_listed_tools = "tools" in replies[-1]["result"]
        answered = lines[:read_count] if has_listed_tools else lines[: read_count - 1]
        assert by_id(replies) == by_id(sdk_replies(config, answered, len(replies))), messages
    return len(replies)


def variations(value):
    """Yield each way to replace, remove or add one value, at any depth."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        yield from (value | {name: 1} for name in ("cursor", "icons", "id", "params", "_meta"))
        for name, item in value.items():
            yield {key: value[key] for key in value if key != name}
            yield from (value | {name: changed} for changed in variations(item))


@pytest.mark.parametrize("settings", [{}, {"QUARRY_API_KEY": "quarry-key", "ASK_GOOGLE_ENGINE": "browser"}])
@pytest.mark.parametrize("version", KNOWN_PROTOCOL_VERSIONS)
def test_every_revision_that_the_sdk_knows_gets_its_replies(env, version, settings):
    env(**settings)
    config = load_config()
    messages = opening(version)
    assert assert_agrees_with_the_sdk(config, messages) == 2
    if version not in HANDSHAKE_PROTOCOL_VERSIONS:
        assert assert_agrees_with_the_sdk(config, messages[1:]) == 1


@pytest.mark.parametrize("index", [0, -1])
@pytest.mark.parametrize("version", [LATEST_HANDSHAKE_VERSION, LATEST])
def test_an_altered_request_gets_the_sdks_reply_or_waits_for_it(version, index):
    config = load_config()
    messages = opening(version)
    counts = set()
    for altered in variations(opening(version)[index]):
        messages[index] = altered
        counts.add(assert_agrees_with_the_sdk(config, messages))
    assert len(counts) > 1  # Some of the requests were answered early, and others were left to the SDK.


def test_requests_in_any_order_and_of_mixed_versions_get_the_sdks_replies():
    config = load_config()
    messages = [*opening(LATEST_HANDSHAKE_VERSION), *opening(LATEST), *opening("2099-01-01")]
    for number, message in enumerate(messages):
        if "id" in message:
            message["id"] = number
    list_tools = messages[2]
    counts = {assert_agrees_with_the_sdk(config, [*pair, list_tools]) for pair in product(messages, repeat=2)}
    assert counts == {0, 1, 2}


@pytest.mark.parametrize(
    "line", ["", "\n", "{\n", "5\n", "[]\n", "\ufeff{}\n", '{"id": ' + "1" * 5000 + "}\n"], ids=len
)
def test_a_line_that_is_no_request_is_handed_on_as_it_is(line):
    output = io.BytesIO()
    assert answer_opening(io.StringIO(line), output, []) == [line]
    assert output.getvalue() == b""


@pytest.fixture
def loading():
    """Give a function that starts a server whose SDK is held back, and sends it messages."""
    servers = []

    def start(messages, arguments=("main", "serve")):
        server = StdioServer([sys.executable, "-c", HELD_BACK, *arguments])
        servers.append(server)
        server.process.stdin.write("".join(as_lines(messages)).encode())
        server.process.stdin.flush()
        return server

    # A server that does wait for its SDK must fail the test, not hang it.
    rescue = threading.Timer(60, Path("load").absolute().touch)
    rescue.start()
    yield start
    rescue.cancel()
    for server in servers:
        server.__exit__(None, None, None)


@pytest.mark.parametrize(
    ("version", "arguments"), [(LATEST_HANDSHAKE_VERSION, ["main", "serve"]), (LATEST, ["main_mcp"])]
)
def test_the_tools_are_listed_without_the_sdk_and_a_pipelined_call_waits_for_it(gemini, loading, version, arguments):
    messages = opening(version)
    params = messages[-1]["params"] | {"name": "ask_google", "arguments": {"question": "é?", "model": "flash"}}
    # The id 0 has been answered, so it is free to be used again.
    server = loading([*messages, request(0, "tools/call", params)], arguments)
    assert "instructions" in server.reply()["result"]
    assert server.reply()["result"]["tools"][0]["name"] == "ask_google"
    assert not Path("load").exists()
    Path("load").touch()
    assert server.reply()["result"]["structuredContent"]["grounding_status"] == "grounded"
    stdout, stderr = server.process.communicate(timeout=60)
    assert stdout == b""
    assert stderr == b""
    assert server.process.returncode == 0


def test_the_first_request_still_fixes_the_version_of_the_protocol(loading):
    Path("load").touch()
    server = loading([opening(LATEST)[0], opening(LATEST_HANDSHAKE_VERSION)[0]])
    assert "result" in server.reply()
    assert server.reply()["error"]["code"] == -32022


@pytest.mark.parametrize(("sent", "replies"), [(0, 0), (1, 1), (3, 2)])
def test_the_end_of_input_during_loading_is_a_clean_exit(sent, replies):
    server = StdioServer([*COMMAND, "serve"])
    lines = as_lines(opening(LATEST_HANDSHAKE_VERSION)[:sent])
    output, errors = server.process.communicate("".join(lines).encode().rstrip(), timeout=60)
    assert len(parsed(output)) == replies
    assert errors == b""
    assert server.process.returncode == 0


@posix_only
@pytest.mark.parametrize(("name", "sent"), [("SIGINT", 1), ("SIGTERM", 2), ("SIGHUP", 2)])
def test_a_signal_during_loading_is_a_clean_exit_at_once(loading, name, sent):
    server = loading(opening(LATEST)[:sent])
    assert all("result" in server.reply() for _ in range(sent))
    server.process.send_signal(getattr(signal, name))
    assert server.process.wait(20) == 0
    assert server.process.stderr.read() == b""
