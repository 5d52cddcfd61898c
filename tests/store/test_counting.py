"""How many searches a request counts as, for each way in which it can end."""

import socketserver
import threading
from contextlib import contextmanager

import pytest

from tests.conftest import ask_json, cli, eventually, spawn
from tests.fakes.gemini import REDIRECT, chunk, event, failure, grounded, metadata, searching, ungrounded
from tests.fakes.server import CUT, HANG, Reply, html_reply
from tests.store.conftest import total

ERROR_EVENT = b'data: {"error": {"code": 503, "message": "High demand."}}\r\n\r\n'
ASK = ("ask", "-m", "flash", "q")


@pytest.fixture(autouse=True)
def one_request(env):
    env(ASK_GOOGLE_MAX_RETRIES=0, ASK_GOOGLE_ASK_AGAIN="false", ASK_GOOGLE_HEDGE_MS=0)


@pytest.mark.parametrize(
    ("reply", "searches", "assumed"),
    [
        (failure(409), 0, 0),
        (failure(429), 0, 0),
        (failure(500), 0, 0),
        (failure(503), 0, 0),
        (failure(504), 0, 0),
        (html_reply("<p>Gateway Timeout", 504), 0, 0),
        (html_reply("<p>Sign in"), 0, 0),
        (Reply([ERROR_EVENT]), 0, 0),
        (Reply([event(""), *failure(500).steps]), 0, 0),
        (Reply([event("Part"), ERROR_EVENT]), 0, 0),
        (ungrounded(), 0, 0),
        (grounded(), 1, 0),
        (Reply([searching("a"), event("Part"), CUT]), 1, 0),
        (Reply([searching("a", "b"), event("Part"), ERROR_EVENT]), 2, 0),
        (Reply([CUT]), 3, 3),
        (Reply([b"", CUT]), 3, 3),
        (Reply([]), 3, 3),
        (Reply([b'data: {"candi']), 3, 3),
        (Reply([event("Part"), CUT]), 3, 3),
        (Reply([event("Text.", "STOP", metadata([chunk(f"{REDIRECT}a")], queries=()))]), 3, 3),
        (Reply([searching("a"), CUT]), 3, 2),
        (Reply([searching("a"), ERROR_EVENT]), 3, 2),
        (Reply([searching(*"abcde"), CUT]), 5, 0),
    ],
)
def test_what_a_request_counts_as(gemini, reply, searches, assumed):
    gemini.will(reply)
    cli(*ASK)
    assert len(gemini.searches) == 1
    assert total()["searches"] == searches
    assert total()["assumed_searches"] == assumed


@contextmanager
def proxy_without_a_tunnel(*, hangs):
    """Serve as a proxy that never answers CONNECT, and yield its URL and the requests that it gets."""
    requests = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(4096))
            if hangs:
                self.request.recv(1)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", requests
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("arguments", "hangs", "words"),
    [
        (ASK, False, "Could not connect"),
        (("research", "-y", "q"), False, "Could not connect"),
        ((*ASK, "--timeout", 2), True, "No result within"),
    ],
)
def test_a_request_that_a_proxy_never_let_out_counts_as_nothing(gemini, env, arguments, hangs, words):
    ask_json("-m", "flash", "load the SDK")
    with proxy_without_a_tunnel(hangs=hangs) as (proxy_url, requests):
        env(HTTPS_PROXY=proxy_url, GOOGLE_GEMINI_BASE_URL=f"https://127.0.0.1:{gemini.port}")
        result = cli(*arguments)
    assert words in result.stderr
    assert requests[0].startswith(b"CONNECT")
    assert total()["searches"] == 1


def test_a_killed_request_counts_as_what_it_reported_if_that_is_more(gemini):
    gemini.will(Reply([searching(*"abcdefg"), HANG]))
    with spawn(*ASK) as process:
        try:
            eventually(lambda: total()["searches"])
        finally:
            process.kill()
    assert total()["searches"] == 7


def test_assumed_searches_stop_the_retries_of_a_question(gemini, env):
    env(ASK_GOOGLE_MAX_RETRIES=10)
    gemini.will(Reply([CUT]))
    cli(*ASK)
    assert len(gemini.searches) == 4
    assert total()["searches"] == 12


def test_a_refusal_at_the_limit_says_how_many_searches_were_assumed(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=4)
    gemini.will(Reply([CUT]), grounded())
    cli(*ASK)
    cli(*ASK)
    for refused in (cli(*ASK), cli("research", "-y", "q")):
        assert refused.exit_code == 4
        assert "Of the searches so far, 3 are assumed" in refused.stderr


def test_an_answer_and_usage_agree_on_assumed_searches(gemini, env):
    env(ASK_GOOGLE_MAX_RETRIES=1)
    gemini.will(Reply([CUT]), grounded())
    answer_usage = ask_json("-m", "flash", "q")["usage"]
    assert answer_usage["searches"] == 4
    assert total()["searches"] == 4
    assert answer_usage["cost_usd"] == pytest.approx(total()["cost_usd"], abs=1e-5)
    assert "3 of these searches are assumed" in cli("usage").stdout


def test_a_refusal_does_not_call_the_reported_searches_of_an_open_question_assumed(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=4, ASK_GOOGLE_MAX_RETRIES=1)
    gemini.will(Reply([searching(*"abcde"), CUT]))
    refused = cli(*ASK)
    assert "Today's 5 searches have reached the daily limit" in refused.stderr
    assert "assumed" not in refused.stderr


def test_usage_does_not_call_the_reported_searches_of_a_running_process_assumed(gemini):
    gemini.will(Reply([searching(*"abcdefg"), HANG]))
    with spawn(*ASK) as process:
        try:
            eventually(lambda: total()["searches"])
            so_far = total()
        finally:
            process.kill()
    assert so_far["assumed_searches"] == 0
    assert so_far["cost_usd"] == pytest.approx(so_far["searches"] * 0.014)


def test_a_refusal_between_retries_counts_the_questions_own_assumed_searches(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=4, ASK_GOOGLE_MAX_RETRIES=3)
    gemini.will(Reply([CUT]))
    assert "Of the searches so far, 6 are assumed" in cli(*ASK).stderr
