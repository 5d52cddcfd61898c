"""The browser engine end to end, in a real Chromium that can reach only loopback."""

import json
import os
import shutil
import signal
import subprocess

import psutil
import pytest

from tests.conftest import COMMAND, ask_json, cli, eventually, spawn
from tests.fakes import google as pages
from tests.fakes.server import Reply, Script, html_reply
from tests.fakes.stdio import StdioServer


@pytest.fixture
def google(env, home):
    chromium = shutil.which("chromium")
    if os.name != "posix" or chromium is None:
        pytest.skip("needs Chromium on PATH")
    with pages.Google() as server:
        env(ASK_GOOGLE_ENGINE="browser", ASK_GOOGLE_BROWSER_BASE_URL=server.url, ASK_GOOGLE_BROWSER_PACE_MS=0)
        env(ASK_GOOGLE_BROWSER_EXECUTABLE=pages.offline_browser(chromium, home), HEADLESS=1)
        yield server


def browser_ids(home):
    return [int(line) for line in (home / "browser.pids").read_text().split()]


def is_gone(process_id):
    return not psutil.pid_exists(process_id) or psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE


def test_an_answer_that_is_still_being_written_is_waited_for(google):
    finish = f"<script>setTimeout(() => document.body.innerHTML = {json.dumps(pages.ai_mode())}, 800)</script>"
    google.ai_mode = Script(html_reply(pages.ai_mode("Node", ready="") + finish))
    result = cli("ask", "--json", "--verbose", "latest Node & npm?")
    answer = json.loads(result.stdout)
    assert answer["answer"].startswith("Node **24** is the LTS.[1]\n\n## More")
    assert answer["grounding_status"] == "grounded"
    assert answer["warnings"] == []
    assert answer["usage"]["cost_usd"] == 0
    assert [request.query for request in google.queries] == [{"q": "latest Node & npm?", "hl": "en", "udm": "50"}]
    assert "mail.example" not in result.output


@pytest.mark.parametrize("page", [pages.UNAVAILABLE, pages.CAPTCHA])
def test_organic_results_replace_ai_mode_and_say_so(google, page):
    google.ai_mode = Script(html_reply(page))
    answer = ask_json("q")
    assert "not a synthesized answer" in answer["warnings"][0]
    assert answer["answer"] == "".join(f"- Result {n}: About it.[{n}]\n" for n in range(1, 6))


def test_headless_and_challenged_twice_fails_at_once(google):
    google.ai_mode = google.organic = Script(html_reply(pages.CAPTCHA))
    result = cli("ask", "q")
    assert result.exit_code == 3
    assert "browser-setup" in result.stderr
    assert len(google.queries) == 2


def test_with_a_window_a_challenge_waits_for_the_person_until_the_deadline(google, env):
    env(HEADLESS=0)
    solve = "<script>setTimeout(() => location.reload(), 1000)</script>"
    google.ai_mode = Script(html_reply(pages.CAPTCHA + solve), html_reply(pages.ai_mode()), html_reply(pages.CONSENT))
    result = cli("ask", "q")
    assert result.exit_code == 0
    assert "Google shows a CAPTCHA" in result.stderr
    env(ASK_GOOGLE_TIMEOUT_MS=8000)
    result = cli("ask", "q")
    assert result.exit_code == 5
    assert "browser-setup" in result.stderr
    assert len(google.queries) == 3


def test_an_unrecognised_page_is_an_error(google, env):
    env(ASK_GOOGLE_STALL_MS=300)
    google.ai_mode = Script(html_reply("<p>Something new</p>"))
    result = cli("ask", "q")
    assert result.exit_code == 1
    assert "do not recognise" in result.stderr
    assert len(google.queries) == 1


def test_search_unwraps_links_one_at_a_time_and_stops_at_a_challenge(google):
    wrapped_results = [pages.result("T", f"/goto?url={n}") for n in range(3)]
    google.organic = Script(html_reply(pages.results(*wrapped_results)))
    google.will(Reply([], 302, {"location": "https://real.example/"}), Reply([], 302, {"location": "/sorry/index"}))
    output = json.loads(cli("search", "--json", "--country", "de", "q").stdout)
    listings = output["results"]["organic"]
    assert [listing["url"] for listing in listings] == [
        "https://real.example/",
        f"{google.url}/goto?url=1",
        f"{google.url}/goto?url=2",
    ]
    assert [listing.get("unresolved") for listing in listings] == [None, True, True]
    assert [request.query["url"] for request in google.requests if request.path == "/goto"] == ["0", "1"]
    assert google.queries[0].query == {"hl": "en", "gl": "de", "q": "q"}


def test_a_server_reuses_paces_locks_restarts_and_closes_its_browser(google, env, home):
    env(ASK_GOOGLE_BROWSER_PACE_MS=1500)
    with StdioServer([*COMMAND, "serve"]) as server:
        for _ in range(2):
            server.start_call(question="q")
        assert not any(server.reply()["result"]["isError"] for _ in range(2))
        assert google.queries[1].time - google.queries[0].time > 1

        env(ASK_GOOGLE_TIMEOUT_MS=3000)
        assert "Another ask-google process" in cli("ask", "q").stderr

        (first_browser,) = browser_ids(home)
        os.kill(first_browser, signal.SIGKILL)
        eventually(lambda: is_gone(first_browser))
        assert not server.call(question="q")["isError"]

        server.process.terminate()
        eventually(lambda: is_gone(browser_ids(home)[1]))


def test_browser_setup_stays_open_until_the_window_closes(google, home):
    with spawn("browser-setup") as process:
        eventually(lambda: google.queries)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        os.kill(browser_ids(home)[0], signal.SIGTERM)
        assert process.wait(30) == 0
    assert (home / "state" / "browser-profile" / "Default").is_dir()


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["ask", "-m", "flash"], "--model"),
        (["ask", "--since", "7d"], "--since"),
        (["ask", "--thinking", "low"], "--thinking"),
        (["ask", "--resolve-links"], "--resolve-links"),
        (["search", "--type", "news", "--no-cache"], "--type, --no-cache"),
    ],
)
def test_options_that_it_cannot_honour_are_refused_by_name(arguments, name):
    result = cli(*arguments, "--engine", "browser", "q")
    assert f"[INPUT_ERROR] The browser engine cannot honour {name}." in result.stderr


def test_a_missing_browser_or_extra_says_what_to_install(env, home, monkeypatch):
    env(ASK_GOOGLE_ENGINE="browser", ASK_GOOGLE_BROWSER_EXECUTABLE=home / "none")
    assert "There is no browser at" in cli("ask", "q").stderr
    assert cli("check-env").exit_code == 2
    monkeypatch.setattr("ask_google.engines.browser.discovery.find_spec", lambda name: None)
    assert "[browser]" in cli("ask", "q").stderr
