"""A bare JSON-RPC client for a stdio MCP server, for what the SDK's client hides: signals, stray output, timing."""

import itertools
import json
import subprocess


class StdioServer:
    """A server process. Entering it as a context manager makes the handshake, and leaving it kills the process."""

    def __init__(self, command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, **pipes | options)
        self._ids = itertools.count(1)

    def __enter__(self):
        client = {"name": "test", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self.notify("notifications/initialized", {})
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.__exit__(*exception)

    def _send(self, **fields):
        message = {"jsonrpc": "2.0", **fields}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def notify(self, method, params):
        self._send(method=method, params=params)

    def start(self, method, params):
        """Send a request without waiting for its reply, and return its id."""
        request_id = next(self._ids)
        self._send(method=method, params=params, id=request_id)
        return request_id

    def start_call(self, name="ask_google", **arguments):
        return self.start("tools/call", {"name": name, "arguments": arguments, "_meta": {"progressToken": 0}})

    def next_message(self):
        return json.loads(self.process.stdout.readline())

    def reply(self):
        """Return the next reply, skipping any notifications before it."""
        while True:
            message = self.next_message()
            if "id" in message:
                return message

    def request(self, method, params):
        self.start(method, params)
        return self.reply()["result"]

    def call(self, name="ask_google", **arguments):
        """Call a tool, and return its result."""
        self.start_call(name, **arguments)
        return self.reply()["result"]
