"""`ask` connects while it imports the SDK. The named host is reached only through a proxy on loopback."""

import threading
from pathlib import Path

import pytest

from tests.certificates import self_signed
from tests.conftest import KEY, cli, eventually, spawn
from tests.fakes.gemini import grounded

HOST = "gemini.test"


@pytest.fixture(autouse=True)
def over_tls(gemini, env):
    gemini.tls, certificate = self_signed(Path.cwd(), HOST)
    env(GOOGLE_GEMINI_BASE_URL=f"https://{HOST}", HTTPS_PROXY=gemini.url, SSL_CERT_FILE=certificate)


def test_the_early_connection_carries_no_key_and_no_question(gemini):
    may_answer = threading.Event()
    gemini.will(grounded().after(may_answer))
    with spawn("ask", "latest Node LTS") as process:
        (opener,) = eventually(lambda: gemini.early_connections)
        may_answer.set()
        process.communicate(timeout=60)
    assert process.returncode == 0
    assert KEY not in str(opener.headers)
    assert opener.target == "/"
    assert opener.body == b""


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        (["--dry-run"], {}),
        (["--since", "never"], {}),
        ([], {"GOOGLE_API_KEY": None}),
        ([], {"ASK_GOOGLE_DAILY_SEARCH_LIMIT": 1}),
    ],
)
def test_nothing_connects_unless_a_request_will_follow(gemini, env, arguments, variables):
    # This search uses up a limit of 1. Over plain HTTP, it makes no early connection of its own.
    env(GOOGLE_GEMINI_BASE_URL=gemini.url)
    assert cli("ask", "latest Node LTS").exit_code == 0
    env(GOOGLE_GEMINI_BASE_URL=f"https://{HOST}", **variables)
    with spawn("ask", *arguments, "latest Node LTS") as process:
        process.communicate(timeout=60)
    assert len(gemini.requests) == 1
    assert gemini.early_connections == []
