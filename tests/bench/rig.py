"""The fake, the clean environment and the clocks that every measurement shares."""

import compileall
import os
import statistics
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import ask_google
from tests.fakes.gemini import Gemini, grounded
from tests.fakes.stdio import StdioServer

PROGRAM = str(Path(sysconfig.get_path("scripts"), "ask-google"))
SERVE = [PROGRAM, "serve"]


class Rig:
    def __init__(self, gemini, home):
        self.gemini, self.home = gemini, home
        self.env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE", "ASK_GOOGLE_STATE_DIR"), str(home))
        self.env |= {"GOOGLE_GEMINI_BASE_URL": gemini.url} | dict.fromkeys(
            ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "fake-key"
        )
        # The limits are out of reach, but are still checked on every call.
        self.env |= dict.fromkeys(("ASK_GOOGLE_DAILY_SEARCH_LIMIT", "ASK_GOOGLE_MONTHLY_SEARCH_LIMIT"), "1000000")

    def options(self, **variables):
        return {"env": self.env | variables, "cwd": self.home}

    def run(self, command, stdin=b"", **variables):
        subprocess.run(command, input=stdin, capture_output=True, check=True, **self.options(**variables))

    def server(self, command, **variables):
        return StdioServer(command, stderr=subprocess.DEVNULL, **self.options(**variables))

    @contextmanager
    def warm_server(self, command, **variables):
        self.gemini.will(grounded())
        with self.server(command, **variables) as server:
            server.request("tools/list", {})
            for _ in range(5):
                answered(server.call(question="q", model="flash"))
            self.gemini.requests.clear()
            yield server


def answered(result):
    assert not result.get("isError"), result
    return result


def elapsed_ms(action):
    started = time.monotonic()
    action()
    return (time.monotonic() - started) * 1000


def median_ms(action, runs):
    return statistics.median(elapsed_ms(action) for _ in range(runs))


@contextmanager
def rig():
    compileall.compile_dir(Path(ask_google.__file__).parent, quiet=2)  # as pip does when it installs
    with Gemini() as gemini, tempfile.TemporaryDirectory() as home:
        yield Rig(gemini, Path(home))
