"""Ctrl-C as Windows delivers it: to another thread, while the main one waits."""

import subprocess
import sys

import pytest

from tests.conftest import eventually
from tests.fakes.server import HANG, Reply

SCRIPT = """
import asyncio, os, signal, sys, threading, time, ask_google
from ask_google.cli import entry

def interrupt():
    while not os.path.exists("now"):
        time.sleep(0.02)
    signal.raise_signal(signal.{name})

async def ask_async():
    async with ask_google.Client() as client:
        await client.ask("q", model="flash")

threading.Thread(target=interrupt, daemon=True).start()
sys.argv[1:] = ["ask", "-m", "flash", "q"]
try:
    {call}
except KeyboardInterrupt:
    sys.exit(130)
"""
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="elsewhere, signals reach the main thread")


@pytest.mark.parametrize(
    ("call", "name", "status"),
    [
        ("ask_google.ask('q', model='flash')", "SIGINT", 130),
        ("entry.main()", "SIGINT", 130),
        pytest.param("asyncio.run(ask_async())", "SIGINT", 130, marks=on_windows),
        pytest.param("entry.main()", "SIGBREAK", 149, marks=on_windows),
    ],
)
def test_an_interrupt_ends_the_request_and_sends_no_other(gemini, env, home, call, name, status):
    env(ASK_GOOGLE_HEDGE_MS=0)
    gemini.will(Reply([HANG]))
    script = SCRIPT.format(call=call, name=name)
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.DEVNULL, cwd=home) as process:
        try:
            eventually(lambda: gemini.searches)
            (home / "now").touch()
            assert process.wait(30) == status
        finally:
            process.kill()
    assert len(gemini.searches) == 1
