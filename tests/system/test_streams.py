"""Real processes, with the standard streams that shells and agents give them."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.conftest import sent_text, spawn


@contextmanager
def stdin_from_node(data):
    """Yield a stdin such as Node gives a child. It is left open if there is no data."""
    if sys.platform != "win32":
        ours, theirs = socket.socketpair()
        with ours, theirs:
            if data:
                ours.sendall(data)
                ours.shutdown(socket.SHUT_WR)
            yield theirs
        return
    import _winapi
    import msvcrt

    name = rf"\\.\pipe\uv\{len(data)}-{os.getpid()}"
    server = _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_DUPLEX, 0, 1, 65536, 65536, 0, 0)
    with open(msvcrt.open_osfhandle(server, 0), "wb", buffering=0) as ours, open(name, "rb") as theirs:  # noqa: PTH123
        if data:
            ours.write(data)
            ours.close()
        yield theirs


@pytest.mark.parametrize("data", [b"", b"from node"])
def test_what_node_leaves_as_stdin_is_read_only_if_it_has_something(gemini, env, data):
    env(ASK_GOOGLE_TIMEOUT_MS=50_000)
    with stdin_from_node(data) as stdin, spawn("ask", "why?", stdin=stdin) as process:
        assert process.wait(90) == 0
        has_warned = b"open with nothing in it" in process.stderr.read()
    was_sent = "from node" in sent_text(gemini.searches[-1])
    has_data = data != b""
    assert has_warned != has_data
    assert was_sent == has_data


@pytest.mark.parametrize(("arguments", "stream"), [(["login"], "stdin"), (["research", "q"], "stderr")])
def test_the_null_device_is_not_a_terminal_to_wait_on(gemini, arguments, stream):
    with spawn(*arguments, **{stream: subprocess.DEVNULL}) as process:
        try:
            assert process.wait(60) == 2
        finally:
            process.kill()
    assert gemini.requests == []


def test_the_hint_names_this_systems_end_of_input(gemini, env):
    env(ASK_GOOGLE_TIMEOUT_MS=100)
    with spawn("ask", "-", stdin=subprocess.PIPE) as process:
        assert (b"Ctrl-Z" if sys.platform == "win32" else b"Ctrl-D") in process.stderr.read()
