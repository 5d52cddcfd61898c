"""Time from spawning a process, each beside its floor. Runs alternate, so that drift hits both alike."""

import math
import statistics
import subprocess
import sys
import time

import psutil

from tests.bench.rig import PROGRAM, SERVE, answered, elapsed_ms
from tests.fakes.gemini import grounded

RUNS = 15
BARE_SCRIPT = """
from google import genai
client = genai.Client(http_options={"api_version": "v1beta"})
list(client.models.generate_content_stream(model="m", contents="q", config={"tools": [{"google_search": {}}]}))
"""


def _server_start(bench, command):
    """Milliseconds to the tool list, of CPU until then, and to the answer of a call that follows at once."""
    started = time.monotonic()
    with bench.server(command) as server:
        tool = server.request("tools/list", {})["tools"][0]
        listed_s, cpu = time.monotonic() - started, psutil.Process(server.process.pid).cpu_times()
        if tool["name"] != "ask_google":
            return listed_s * 1000, (cpu.user + cpu.system) * 1000, math.nan
        answered(server.call(question="q", model="flash"))
        return listed_s * 1000, (cpu.user + cpu.system) * 1000, (time.monotonic() - started) * 1000


def servers_report(bench, peers):
    bench.gemini.will(grounded())
    commands = {"`ask-google serve`": SERVE, "`ask-google-mcp`": [f"{PROGRAM}-mcp"]}
    commands |= {f"Peer {number}": peer for number, peer in enumerate(peers, 1)}
    rounds = [{name: _server_start(bench, command) for name, command in commands.items()} for _ in range(RUNS)]
    yield "From spawn", "To `tools/list`", "CPU until then", "To the first answer"
    for name in commands:
        medians = map(statistics.median, zip(*(each[name] for each in rounds), strict=True))
        yield name, *("not asked" if math.isnan(value) else f"{value:.0f} ms" for value in medians)


def report(bench):
    bench.gemini.will(grounded())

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
    typer = ("import typer", lambda: to_import("typer"))
    script = ("a bare google-genai script", lambda: to_request([sys.executable, "-c", BARE_SCRIPT]))
    cases = [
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
