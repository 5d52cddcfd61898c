"""What a whole `ask` adds to Gemini's own time, over TLS with a real round trip, beside a bare google-genai script."""

import asyncio
import ssl
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.bench.rig import PROGRAM
from tests.certificates import self_signed
from tests.fakes.gemini import Gemini, grounded

RUNS = 15
ROUND_TRIP_S = 0.05
THINKING_S = 1
# It skips Python's slow shutdown, as `ask` does. Otherwise it would take some 250 ms longer.
BARE_SCRIPT = """
import os
from google import genai
client = genai.Client(http_options={"api_version": "v1beta"})
for event in client.models.generate_content_stream(model="m", contents="q", config={"tools": [{"google_search": {}}]}):
    print(event.text or "", end="", flush=True)
os._exit(0)
"""


class DistantGemini(Gemini):
    """The fake behind TLS, and behind a relay that delays every packet by half a round trip."""

    def __init__(self, tls):
        super().__init__()
        self._secure_port = self._listen(self._serve, ssl=tls)
        self.url = f"https://localhost:{self._listen(self._relay)}"

    def _listen(self, handler, **options):
        server = self._loop.run_until_complete(asyncio.start_server(handler, "127.0.0.1", 0, **options))
        return server.sockets[0].getsockname()[1]

    async def _relay(self, client_reader, client_writer):
        with suppress(OSError, asyncio.CancelledError):
            await asyncio.sleep(ROUND_TRIP_S)  # TCP's own handshake takes no time on loopback.
            server_reader, server_writer = await asyncio.open_connection("127.0.0.1", self._secure_port)
            await asyncio.gather(
                self._forward_late(client_reader, server_writer), self._forward_late(server_reader, client_writer)
            )

    async def _forward_late(self, reader, writer):
        while data := await reader.read(1 << 16):
            self._loop.call_later(ROUND_TRIP_S / 2, writer.write, data)
        self._loop.call_later(ROUND_TRIP_S / 2, writer.close)


class Timing(NamedTuple):
    to_request_ms: float
    after_reply_ms: float
    added_ms: float


def with_system_authorities(certificate_file):
    """Return a file that holds the certificate and the system's authorities."""
    bundle = certificate_file.with_name("bundle.pem")
    system_file = ssl.get_default_verify_paths().cafile
    system_authorities = Path(system_file).read_bytes() if system_file else b""
    bundle.write_bytes(certificate_file.read_bytes() + system_authorities)
    return bundle


def time_command(bench, gemini, command, variables):
    started = time.monotonic()
    bench.run(command, **variables)
    ended = time.monotonic()
    requested = gemini.searches[-1].time
    last_byte_sent = requested + THINKING_S
    return Timing((requested - started) * 1000, (ended - last_byte_sent) * 1000, (ended - started - THINKING_S) * 1000)


def report(bench):
    tls, certificate_file = self_signed(bench.home, "localhost")
    # A real run waits for the system's authorities to load, so each command must trust those too. For `ask`,
    # SSL_CERT_FILE adds to them, but for the SDK alone it replaces them.
    commands = {
        "A bare google-genai script": ([sys.executable, "-c", BARE_SCRIPT], with_system_authorities(certificate_file)),
        "`ask`": ([PROGRAM, "ask", "latest Node LTS"], certificate_file),
    }
    timings = {name: [] for name in commands}
    with DistantGemini(tls) as gemini:
        gemini.will(grounded().after(THINKING_S))
        # The commands take turns, so that any drift hits them alike.
        for _ in range(RUNS):
            for name, (command, trusted_file) in commands.items():
                variables = {"GOOGLE_GEMINI_BASE_URL": gemini.url, "SSL_CERT_FILE": str(trusted_file)}
                timings[name].append(time_command(bench, gemini, command, variables))
    yield "Command", "Spawn to request", "Last byte to exit", "Added to Gemini's time"
    for name, runs in timings.items():
        yield name, *(f"{statistics.median(values):.0f} ms" for values in zip(*runs, strict=True))
