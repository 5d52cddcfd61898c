"""A bare JSON-RPC client for a stdio MCP server, for what the SDK's client hides: signals, stray output, timing."""

import itertools
import json
import subprocess


class StdioServer:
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

    def notify(self, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def start(self, method, params):
        self.notify(method, params, id=(number := next(self._ids)))
        return number

    def start_call(self, name="ask_google", **arguments):
        return self.start("tools/call", {"name": name, "arguments": arguments, "_meta": {"progressToken": 0}})

    def next_message(self):
        return json.loads(self.process.stdout.readline())

    def reply(self):
        return next(message for message in iter(self.next_message, None) if "id" in message)

    def request(self, method, params):
        self.start(method, params)
        return self.reply()["result"]

    def call(self, name="ask_google", **arguments):
        self.start_call(name, **arguments)
        return self.reply()["result"]
