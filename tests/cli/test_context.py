import json
import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.conftest import KEY, ask_json, cli, posix_only, sent_text, spawn


def sent_context(gemini):
    return sent_text(gemini.searches[-1]).removeprefix("<context>\n").partition("\n</context>")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_input_is_context_without_colours(gemini, encoding):
    result = cli("ask", "why?", stdin="\x1b[31merror\x1b[0m: café\r\nline 2\r\n".encode(encoding))
    assert sent_text(gemini.searches[0]) == "<context>\nerror: café\nline 2\n</context>\n\nwhy?"
    assert result.stderr == "Context: 18 characters in 2 line(s); 0 secret(s) masked.\n"


def test_files_and_stdin_together(gemini, home):
    (home / "a.log").write_bytes(b"stray \xff byte")
    Path("b.log").write_text("second")
    ask_json("-f", home / "a.log", "-f", "b.log", "why?", stdin="third")
    assert sent_context(gemini) == "--- a.log ---\nstray \ufffd byte\n\n--- b.log ---\nsecond\n\n--- stdin ---\nthird"


@pytest.mark.parametrize(("options", "stdin"), [([], ""), ([], " \n"), (["--no-stdin"], "ignored")])
def test_no_context(gemini, options, stdin):
    assert cli("ask", *options, "why?", stdin=stdin).stderr == ""
    assert sent_text(gemini.searches[0]) == "why?"


@pytest.mark.parametrize("data", [b"\x7fELF\0\0", b"x" * (2**20 + 1), bytes(range(128, 256)) * 9], ids=len)
def test_binary_or_oversized_context_is_refused(gemini, data):
    result = cli("ask", "why?", stdin=data)
    assert (result.exit_code, "tail" in result.stderr, gemini.requests) == (2, True, [])


def test_a_missing_file_and_a_folder(gemini):
    assert [cli("ask", "-f", path, "q").exit_code for path in ("missing", ".")] == [2, 2]


def test_secrets_are_masked_unless_asked_and_never_stored(gemini, home):
    log = f"key {KEY}\nDB_PASSWORD=hunter2"
    assert "2 secret(s) masked" in cli("ask", "why?", stdin=log).stderr
    assert sent_context(gemini) == "key [masked]\nDB_PASSWORD=[masked]"
    cli("ask", "--no-mask", "why?", stdin=log)
    assert sent_context(gemini) == "key [redacted]\nDB_PASSWORD=hunter2"
    assert not any(b"hunter2" in path.read_bytes() for path in (home / "state").iterdir())


def test_dry_run_shows_what_is_then_sent(gemini):
    shown = json.loads(cli("ask", "--dry-run", "--json", "why?", stdin="password=hunter2").stdout)
    assert "password=[masked]" in cli("ask", "--dry-run", "why?", stdin="password=hunter2").stdout
    assert gemini.requests == []
    ask_json("why?", stdin="password=hunter2")
    (request,) = gemini.requests
    assert shown["messages"] == [{"role": "user", "text": sent_text(request)}]
    assert shown["system_instruction"] == request.json["systemInstruction"]["parts"][0]["text"]
    assert shown["model"] == gemini.models[0]


def test_a_slow_producer_is_waited_for(gemini):
    with spawn("ask", "why?", stdin=subprocess.PIPE) as process:
        assert b"--no-stdin" in process.stderr.readline()
        process.communicate(b"late", timeout=60)
    assert sent_context(gemini) == "late"


def test_a_pipe_that_stays_silent_is_an_error(gemini, env):
    env(ASK_GOOGLE_TIMEOUT_MS=200)
    with spawn("ask", "why?", stdin=subprocess.PIPE) as process:
        assert (process.wait(60), b"--no-stdin" in process.stderr.read(), gemini.requests) == (5, True, [])


def test_endless_input_is_refused_before_its_end(gemini):
    with spawn("ask", "why?", stdin=subprocess.PIPE, bufsize=0) as process:
        with suppress(OSError):
            for _ in range(200):
                os.write(process.stdin.fileno(), b"y\n" * 32768)
        assert process.wait(60) == 2


@posix_only
@pytest.mark.parametrize("data", [b"", b"from node"])
def test_a_socket_is_read_only_if_it_has_something(gemini, data):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if data:
            ours.sendall(data)
            ours.shutdown(socket.SHUT_WR)
        with spawn("ask", "why?", stdin=theirs) as process:
            assert process.wait(60) == 0
    assert sent_context(gemini) == (data.decode() or "why?")
