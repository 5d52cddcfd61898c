"""Real calls to Google, for a few cents. They run only with RUN_LIVE_TESTS=1 and a key in the environment."""

import json

import pytest

from tests.conftest import REAL_ENVIRONMENT, ask_json, cli

KEY = REAL_ENVIRONMENT.get("GOOGLE_API_KEY") or REAL_ENVIRONMENT.get("GEMINI_API_KEY")
pytestmark = pytest.mark.skipif(
    REAL_ENVIRONMENT.get("RUN_LIVE_TESTS") != "1" or not KEY, reason="needs RUN_LIVE_TESTS=1 and a key"
)


@pytest.fixture(autouse=True)
def google(env):
    network = {
        name: value for name, value in REAL_ENVIRONMENT.items() if name.upper().endswith("_PROXY") or "SSL_CERT" in name
    }
    env(GOOGLE_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL=None, **network)


@pytest.mark.parametrize("options", [["-m", "flash"], ["-m", "flash-lite"], ["--since", "1d"]])
def test_a_current_question_is_searched(options):
    answer = ask_json(*options, "What is in the news about space today?")
    assert answer["search_queries"]
    assert answer["usage"]["input_tokens"] > 0


def test_the_router_model_answers_in_its_format(env):
    env(ASK_GOOGLE_ROUTER_MODE="model")
    assert json.loads(cli("route", "--json", "Compare Postgres and MySQL").stdout)["decided_by"] == "model"
