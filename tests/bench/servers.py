"""The same cases for our server and a peer's."""

import statistics
import time

import psutil

from tests.bench.rig import SERVE, answered, elapsed_ms, median_ms
from tests.bench.router import QUESTIONS, rows_of
from tests.fakes.gemini import grounded, routed
from tests.fakes.server import HANG, Reply, Script

ROUTER_S = 0.45
BURST = 200


def added_wait(bench, server):
    bench.gemini.router = Script(routed("flash").after(ROUTER_S))
    questions = [row[-1] for row in rows_of(QUESTIONS / "held_out.tsv")]
    waits = [elapsed_ms(lambda text=text: answered(server.call(question=text))) for text in questions]
    yield "Mean wait added to an `auto` question", f"{statistics.mean(waits):.0f} ms"
    for name, arguments in (("a clear `auto` lookup", {}), ("a lookup, pinned", {"model": "flash"})):
        wait = median_ms(lambda more=arguments: answered(server.call(question="latest Node LTS", **more)), 31)
        yield f"Wait added to {name}", f"{wait:.1f} ms"


def after_silence(bench, server):
    bench.gemini.will(Reply([HANG]), grounded())
    wait = elapsed_ms(lambda: answered(server.call(question="q", model="flash-lite")))
    yield "Answer after a silent first request, flash-lite", f"{wait / 1000:.1f} s"


def memory_mb(server):
    process = psutil.Process(server.process.pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6


def many_calls(server, count):
    for _ in range(count):
        server.start("tools/call", {"name": "ask_google", "arguments": {"question": "q", "model": "flash"}})
    return sum(bool(server.reply().get("result", {"isError": True}).get("isError")) for _ in range(count))


def under_load(bench, server):
    bench.gemini.will(grounded().after(2))
    started = time.monotonic()
    lost = many_calls(server, BURST)
    yield (
        f"{BURST} calls at once, 2 s each",
        f"{time.monotonic() - started:.2f} s, {memory_mb(server):.0f} MB, {lost} lost",
    )
    bench.gemini.will(grounded())
    readings = []
    for _ in range(5):
        assert not sum(many_calls(server, 20) for _ in range(50))
        bench.gemini.requests.clear()
        readings.append(memory_mb(server))
    yield "Memory after 1,000 and 5,000 more calls", f"{readings[0]:.0f} MB, {readings[-1]:.0f} MB"


def report(bench, peer):
    commands = [SERVE, *([peer] if peer else [])]
    yield ("Measure", "ask-google", "Peer")[: len(commands) + 1]
    for case in (added_wait, after_silence, under_load):
        columns = []
        for command in commands:
            with bench.warm_server(command) as server:
                columns.append(dict(case(bench, server)))
        for measure in columns[0]:
            yield measure, *(column[measure] for column in columns)
