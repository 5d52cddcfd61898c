"""Tests of reaching Gemini through Vertex AI, with credentials in place of a key."""

import json

import pytest

from ask_google import ask
from tests.certificates import private_key
from tests.conftest import ask_json, cli, spawn
from tests.fakes.gemini import failure
from tests.fakes.server import HANG, Reply, Server, json_reply


@pytest.fixture
def vertex(gemini, env):
    env(ASK_GOOGLE_PROVIDER="vertex", ASK_GOOGLE_VERTEX_PROJECT="my-project", GOOGLE_VERTEX_BASE_URL=gemini.url)
    return gemini


@pytest.fixture
def tokens(env, home):
    """Serve access tokens on loopback, and set up a service account that fetches them there."""
    with Server() as server:
        server.will(json_reply({"access_token": "access-token", "expires_in": 3600}))
        account = {
            "type": "service_account",
            "project_id": "my-project",
            "client_email": "test@my-project.example",
            "private_key": private_key()[1].decode(),
            "token_uri": f"{server.url}/token",
        }
        (home / "account.json").write_text(json.dumps(account))
        env(GOOGLE_APPLICATION_CREDENTIALS=home / "account.json")
        yield server


def test_a_question_goes_to_the_project_with_a_token_and_no_key(vertex, tokens):
    assert ask_json("-m", "flash", "q")["grounding_status"] == "grounded"
    (request,) = vertex.requests
    assert request.path.startswith("/v1beta1/projects/my-project/locations/global/publishers/google/models/gemini-3.8")
    assert request.headers["authorization"] == "Bearer access-token"
    assert request.headers.get("x-goog-api-key") is None
    assert "toolConfig" not in request.json
    assert "ready, with Vertex AI" in cli("check-env").stdout


def test_missing_credentials(vertex):
    result = cli("ask", "q")
    assert result.exit_code == 3
    assert "application-default login" in result.stderr
    assert cli("check-env").exit_code == 3


def test_refused_credentials(vertex, tokens):
    vertex.will(failure(403))
    assert "roles/aiplatform.user" in cli("ask", "-m", "flash", "q").stderr
    tokens.will(json_reply({"error": "invalid_grant"}, 400))
    assert cli("ask", "-m", "flash", "q").exit_code == 3


def test_a_stalled_token_refresh_does_not_outlast_the_deadline(vertex, tokens, env):
    tokens.will(Reply([HANG]))
    env(ASK_GOOGLE_TIMEOUT_MS=3000)
    with spawn("ask", "-m", "flash", "q") as process:
        assert process.wait(30) == 5


def test_a_missing_project_and_since_are_refused(vertex, env):
    assert "Vertex AI cannot honour --since.\nIt has no time filter" in cli("ask", "--since", "7d", "q").stderr
    env(ASK_GOOGLE_VERTEX_PROJECT=None)
    assert "Set ASK_GOOGLE_VERTEX_PROJECT" in cli("ask", "q").stderr


@pytest.mark.parametrize(("location", "suggests"), [("us-central1", True), ("global", False)])
def test_a_404_in_a_region_suggests_global(vertex, tokens, env, location, suggests):
    env(ASK_GOOGLE_VERTEX_LOCATION=location)
    vertex.will(failure(404))
    assert ("VERTEX_LOCATION=global" in cli("ask", "-m", "flash", "q").stderr) == suggests


def test_excluded_sites_use_vertex_ais_own_filter(vertex, tokens):
    ask("q", model="flash", exclude_sites=["https://www.medium.com/x"])
    search_options = vertex.requests[0].json["tools"][0]["googleSearch"]
    assert list(search_options.values()) == [["medium.com"]]


@pytest.mark.parametrize("command", [("ask", "q"), ("check-env",)])
@pytest.mark.parametrize("sign", ["none", "project", "named file", "gcloud's file", "moved gcloud folder"])
def test_without_a_key_vertex_is_suggested_only_where_google_cloud_is_set_up(env, home, command, sign):
    credentials = home / ".config" / "gcloud" / "application_default_credentials.json"
    credentials.parent.mkdir(parents=True)
    credentials.write_text("{}")
    variables = {
        "none": {},
        "project": {"GOOGLE_CLOUD_PROJECT": "my-project"},
        "named file": {"GOOGLE_APPLICATION_CREDENTIALS": credentials},
        "gcloud's file": {"GOOGLE_APPLICATION_CREDENTIALS": None, "APPDATA": home / ".config"},
        "moved gcloud folder": {
            "GOOGLE_APPLICATION_CREDENTIALS": None,
            "CLOUDSDK_CONFIG": credentials.parent,
            "HOME": home / "elsewhere",
        },
    }
    env(**variables[sign])
    result = cli(*command)
    assert result.exit_code == 3
    assert "No API key" in result.output
    for words in ("Vertex AI", "ASK_GOOGLE_PROVIDER=vertex", "ASK_GOOGLE_VERTEX_PROJECT"):
        assert (words in result.output) == (sign != "none")
