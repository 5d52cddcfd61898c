import json
from pathlib import Path

import pytest

from ask_google.config.settings import SPECS
from tests.conftest import KEY, cli
from tests.fakes.gemini import failure, over_quota
from tests.fakes.server import CUT, Reply


def test_the_report_shows_origins_and_mistakes_but_no_secret(home, env):
    (home / ".env").write_text(f"GOOGLE_API_KEY={KEY}\nASK_GOOGLE_TIMEOUT_MS=5\nASK_GOOGLE_TIMOUT_MS=6")
    Path(".env").write_text("GOOGLE_API_KEY=your_api_key_here\nASK_GOOGLE_HISTORY=false")
    env(ASK_GOOGLE_TIMEOUT_MS=7, GEMINI_MODEL="x", QUARRY_BASE_URL="http://user:hunter2@127.0.0.1")
    text = cli("check-env")
    report = json.loads(cli("check-env", "--json").stdout)
    assert text.exit_code == 0
    assert report["ok"] is True
    assert report["env_files"] == {"./.env": "found", "~/.env": "found"}
    assert report["settings"][0] == {"name": "GOOGLE_API_KEY", "value": "set, 22 characters", "origin": "~/.env"}
    for words in (
        "is a placeholder",
        "~/.env is shadowed",
        "./.env is ignored",
        "mean ASK_GOOGLE_TIMEOUT_MS?",
        "use ASK_GOOGLE_MODEL",
    ):
        assert words in text.stdout
    for secret in (KEY, "hunter2"):
        assert secret not in text.output
        assert secret not in str(report)


def test_exit_codes(env):
    assert cli("check-env").exit_code == 3
    env(QUARRY_API_KEY="quarry-key")
    result = cli("check-env")
    assert result.exit_code == 0
    assert "ask: needs a Gemini key" in result.stdout
    env(GOOGLE_API_KEY=KEY, ASK_GOOGLE_MAX_RETRIES="many", ASK_GOOGLE_HISTORY="never")
    result = cli("check-env")
    assert result.exit_code == 2
    assert result.stdout.count("[CONFIG_ERROR]") == 2


def test_live_makes_one_grounded_call(gemini):
    assert "answered (grounded)" in cli("check-env", "--live").stdout
    assert [request.json["tools"] for request in gemini.requests] == [[{"googleSearch": {}}]]


@pytest.mark.parametrize(
    ("reply", "at_fault"),
    [
        (failure(403), "key"),
        (failure(429, details=[{"links": []}]), "billing"),
        (over_quota("PerDay"), "quota"),
        (failure(404), "model"),
        (Reply([CUT]), "network"),
    ],
)
def test_live_says_what_is_at_fault(gemini, reply, at_fault):
    gemini.will(reply)
    result = cli("check-env", "--live", "--json")
    assert result.exit_code != 0
    assert json.loads(result.stdout)["live"]["at_fault"] == at_fault


def test_the_verdict_leads_and_only_what_is_set_follows(home, env):
    env(QUARRY_BASE_URL=None, GOOGLE_VERTEX_BASE_URL=None, ASK_GOOGLE_BROWSER_BASE_URL=None)
    assert cli("check-env").stdout.startswith("Not ready: 1 problem.\n[AUTH_ERROR] No API key")
    (home / ".env").write_text(f"GOOGLE_API_KEY={KEY}\nASK_GOOGLE_MODEL=flash")
    lines = cli("check-env").stdout.splitlines()
    assert lines[0] == "Ready."
    assert len(lines) <= 15
    assert ["ASK_GOOGLE_MODEL", "flash", "(~/.env)"] in [line.split() for line in lines]
    everything = cli("check-env", "--all").stdout
    assert [spec.name for spec in SPECS.values() if spec.name not in everything] == []


def test_a_bad_proxy_is_a_problem_only_if_it_would_be_used(env):
    env(GOOGLE_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL="https://gemini.test", ALL_PROXY="socks://me:hunter2@127.0.0.1:1")
    result = cli("check-env")
    assert result.exit_code == 2
    assert "ALL_PROXY is not a valid proxy" in result.stdout
    assert "hunter2" not in result.output
    env(HTTPS_PROXY="http://127.0.0.1:1")
    assert cli("check-env").exit_code == 0


def test_the_choice_of_links_is_always_shown(env):
    assert "links: Google's, which expire after about 30 days; ASK_GOOGLE_RESOLVE_LINKS" in cli("check-env").stdout
    env(ASK_GOOGLE_RESOLVE_LINKS="true")
    assert "links: the pages' own URLs\n" in cli("check-env").stdout


@pytest.mark.parametrize("quarry_key", [None, "quarry-key"])
def test_without_a_key_a_cloud_project_brings_up_vertex_ai(env, quarry_key):
    env(QUARRY_API_KEY=quarry_key)
    assert "Vertex AI" not in cli("check-env").stdout
    env(GOOGLE_CLOUD_PROJECT="my-project")
    assert "ASK_GOOGLE_PROVIDER=vertex" in cli("check-env").stdout
