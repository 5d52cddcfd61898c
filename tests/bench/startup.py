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

    def to_exit(*arguments, **variables):
        return lambda: elapsed_ms(lambda: bench.run([PROGRAM, *arguments], **variables))

    completion = {"_ASK_GOOGLE_COMPLETE": "complete_zsh", "_TYPER_COMPLETE_ARGS": "ask-google ask -m fl"}
    cases = {
        "`--version`": to_exit("--version"),
        "`--help`": to_exit("--help"),
        "Completion": to_exit(**completion),
        "`check-env`": to_exit("check-env"),
        "A local `route`": to_exit("route", "latest Node LTS"),
    }
    yield "Measure", "Time", "`import typer` alone", "Ratio"
    for name, time_command in cases.items():
        times_ms = []
        floors_ms = []
        for _ in range(RUNS):
            times_ms.append(time_command())
            floors_ms.append(to_import("typer"))
        time_ms = statistics.median(times_ms)
        floor_ms = statistics.median(floors_ms)
        yield name, f"{time_ms:.0f} ms", f"{floor_ms:.0f} ms", f"{time_ms / floor_ms:.2f}"
