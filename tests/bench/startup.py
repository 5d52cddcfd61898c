"""Time from spawning a process, each beside its floor. Runs alternate, so that drift hits both alike."""

import statistics
import subprocess
import sys
import time

from tests.bench.rig import PROGRAM, SERVE, elapsed_ms
from tests.fakes.gemini import grounded

RUNS = 15
BARE_SCRIPT = """
from google import genai
client = genai.Client(http_options={"api_version": "v1beta"})
list(client.models.generate_content_stream(model="m", contents="q", config={"tools": [{"google_search": {}}]}))
"""


def report(bench, peers):
    bench.gemini.will(grounded())

    def to_tool_list(command):
        started = time.monotonic()
        with bench.server(command) as server:
            server.request("tools/list", {})
            return (time.monotonic() - started) * 1000

    def to_import(module):
        started = time.monotonic()
        command = [sys.executable, "-c", f"import {module}; print(flush=True)"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **bench.options()) as process:
            process.stdout.readline()  # leaves out the time that exiting takes
            return (time.monotonic() - started) * 1000

    def to_request(command):
        started = time.monotonic()
        bench.run(command)
        return (bench.gemini.requests[-1].time - started) * 1000

    def to_exit(*arguments, **variables):
        return lambda: elapsed_ms(lambda: bench.run([PROGRAM, *arguments], **variables))

    completion = {"_ASK_GOOGLE_COMPLETE": "complete_zsh", "_TYPER_COMPLETE_ARGS": "ask-google ask -m fl"}
    mcp, typer = ("import mcp", lambda: to_import("mcp")), ("import typer", lambda: to_import("typer"))
    script = ("a bare google-genai script", lambda: to_request([sys.executable, "-c", BARE_SCRIPT]))
    cases = [
        ("Spawn to `tools/list`", lambda: to_tool_list(SERVE), *mcp),
        *((f"The same, peer {n}", lambda peer=peer: to_tool_list(peer), *mcp) for n, peer in enumerate(peers, 1)),
        ("`ask`: spawn to request sent", lambda: to_request([PROGRAM, "ask", "latest Node LTS"]), *script),
        ("`--version`", to_exit("--version"), *typer),
        ("Completion", to_exit(**completion), *typer),
        ("`check-env`", to_exit("check-env"), *typer),
        ("A local `route`", to_exit("route", "latest Node LTS"), *typer),
    ]
    yield "Measure", "Time", "Floor", "Ratio"
    for name, ours, floor_name, floor in cases:
        time_ms, floor_ms = map(statistics.median, zip(*((ours(), floor()) for _ in range(RUNS)), strict=True))
        yield name, f"{time_ms:.0f} ms", f"{floor_name}: {floor_ms:.0f} ms", f"{time_ms / floor_ms:.2f}"
