"""Which value each setting gets, and what is said about those that are bad or unused."""

from pathlib import Path

import pytest

from ask_google.config.loader import load_config
from ask_google.config.settings import SPECS
from ask_google.errors import ConfigError
from tests.conftest import KEY, posix_only


def test_the_environment_wins_then_the_project_then_home(home, env):
    (home / ".env").write_text("ASK_GOOGLE_TIMEOUT_MS=1\nASK_GOOGLE_MAX_RETRIES=1\nASK_GOOGLE_MODEL=pro\n")
    Path(".env").write_text("ASK_GOOGLE_TIMEOUT_MS=2\nASK_GOOGLE_MAX_RETRIES=0\n")
    env(ASK_GOOGLE_TIMEOUT_MS=3)
    settings = load_config().require()
    assert settings.timeout_ms == 3
    assert settings.max_retries == 0
    assert settings.model == "flash"
    assert settings.origins["max_retries"] == "ASK_GOOGLE_MAX_RETRIES in ./.env"


@pytest.mark.parametrize(
    ("variables", "project", "in_home", "expected"),
    [
        ({"GOOGLE_API_KEY": "google", "GEMINI_API_KEY": "gemini"}, "", "", "google"),
        ({"GEMINI_API_KEY": "gemini"}, "GOOGLE_API_KEY=project", "", "gemini"),
        ({"GOOGLE_API_KEY": "google"}, "", "ASK_GOOGLE_API_KEY=own", "own"),
        ({}, "ASK_GOOGLE_API_KEY=stranger", "GOOGLE_API_KEY=home", "home"),
        ({"GOOGLE_API_KEY": "${GOOGLE_API_KEY}"}, "GOOGLE_API_KEY=your_api_key_here", "GEMINI_API_KEY=real", "real"),
        ({"GEMINI_API_KEY": "gemini"}, "", "ASK_GOOGLE_LOGIN_KEY=saved", "gemini"),
        ({}, "GEMINI_API_KEY=project", "ASK_GOOGLE_LOGIN_KEY=saved", "project"),
        ({"ASK_GOOGLE_LOGIN_KEY": "saved"}, "GEMINI_API_KEY=project", "", "project"),
        ({"ASK_GOOGLE_LOGIN_KEY": "saved"}, "", "GOOGLE_API_KEY=home", "saved"),
        ({}, "", "ASK_GOOGLE_LOGIN_KEY=saved\nGOOGLE_API_KEY=home", "saved"),
        ({"GOOGLE_API_KEY": " "}, "GOOGLE_API_KEY=", "", None),
        ({"OTHER": "leak"}, "GOOGLE_API_KEY=a${OTHER}", "", "a${OTHER}"),
    ],
)
def test_which_key_is_used(home, env, variables, project, in_home, expected):
    env(**variables)
    Path(".env").write_text(project)
    (home / ".env").write_text(in_home)
    assert load_config().require().api_key == expected


def test_a_project_file_sets_only_keys_models_and_timing():
    Path(".env").write_text("".join(f"{spec.name}=1\n{spec.foreign_name}=1\n" for spec in SPECS.values()))
    keys = {"google_api_key", "quarry_api_key"}
    models = {"model", "model_flash", "model_flash_lite", "thinking_flash", "thinking_flash_lite"}
    routing = {"router_enabled", "router_mode", "router_model", "router_timeout_ms", "router_fallback"}
    limits = {"timeout_ms", "max_retries", "initial_retry_delay_ms", "max_question_length"}
    assert set(load_config({}).settings.origins) == keys | models | routing | limits


def test_in_the_home_folder_the_file_is_trusted(home, monkeypatch):
    (home / ".env").write_text("ASK_GOOGLE_HISTORY=false")
    monkeypatch.chdir(home)
    config = load_config()
    assert config.settings.history is False
    assert config.passed_over == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "line",
    [
        "GOOGLE_API_KEY=k1\r\n",
        "export GOOGLE_API_KEY='k1'",
        '  GOOGLE_API_KEY = " k1 " # é\n',
        "GOOGLE_API_KEY=k1\rA=b",
    ],
)
def test_files_as_people_save_them(line, encoding):
    Path(".env").write_bytes(line.encode(encoding))
    assert load_config().require().api_key == "k1"


@pytest.mark.parametrize(
    "line",
    [
        'GOOGLE_API_KEY="k1',
        "GOOGLE_API_KEY: k1",
        "set GOOGLE_API_KEY=k1",
        '$env:GOOGLE_API_KEY="k1"',
        "GOOGLE_API_KEY=“k1”",
    ],
)
def test_a_line_that_cannot_be_read_is_named_without_its_value(line):
    Path(".env").write_text(line, encoding="utf-8")
    with pytest.raises(ConfigError, match=r"GOOGLE_API_KEY in \./\.env") as raised:
        load_config().require()
    assert "k1" not in raised.value.message


def test_other_peoples_lines_and_folders_are_left_alone(home):
    Path(".env").mkdir()
    (home / ".env").write_text("not a setting at all\nPATH=/nowhere\nGOOGLE_API_KEY=k1\n")
    assert load_config().require().api_key == "k1"


@posix_only
def test_a_file_that_never_ends_is_skipped():
    Path(".env").symlink_to("/dev/zero")
    assert load_config().layers[1].state == "not a file, skipped"


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("ASK_GOOGLE_TIMEOUT_MS", "5s", "a whole number from 1"),
        ("ASK_GOOGLE_MAX_RETRIES", "-1", "from 0 to 10"),
        ("ASK_GOOGLE_ROUTER_ENABLED", "maybe", "true or false"),
        ("ASK_GOOGLE_MODEL", "flash-light", "auto, flash or flash-lite"),
        ("ASK_GOOGLE_MODEL_FLASH", "../../files?x", "a model id"),
        ("GOOGLE_GEMINI_BASE_URL", "localhost:80", "an http or https URL"),
        ("ASK_GOOGLE_STATE_DIR", "here", "an absolute path"),
    ],
)
def test_a_bad_value_names_the_variable_its_origin_and_what_is_allowed(env, name, value, allowed):
    env(**{name: value})
    with pytest.raises(ConfigError, match=f"{name} in the environment") as raised:
        load_config().require()
    assert allowed in raised.value.hint


def test_other_tools_names_count_only_in_the_environment(home, env):
    (home / ".env").write_text("HEADLESS=1\nGEMINI_TIMEOUT_MS=5")
    env(GEMINI_PROVIDER="vertex", VERTEX_PROJECT_ID="p-1", VERTEX_LOCATION="us-east1", RESOLVE_SOURCE_URLS="true")
    env(GEMINI_MODEL="gemini-2.5-pro", BROWSER_CHANNEL="msedge")
    settings = load_config().require()
    assert settings.provider == "vertex"
    assert settings.vertex_project == "p-1"
    assert settings.vertex_location == "us-east1"
    assert settings.resolve_links is True
    assert settings.browser_headless is False
    assert settings.timeout_ms == 300_000
    assert settings.model == "auto"
    assert settings.browser_channel == "msedge"


@posix_only
def test_an_unknown_users_home_is_a_bad_value(env):
    env(ASK_GOOGLE_STATE_DIR="~no-such-user/state")
    assert load_config().problems[0].hint == "Set it to an absolute path."


def test_an_endpoints_password_is_a_secret_only_inside_a_url(env):
    env(GOOGLE_GEMINI_BASE_URL="http://user:long-password@127.0.0.1")
    text = load_config().scrubber.text("long-password at http://user:long-password@host")
    assert text == "long-password at http://user:[redacted]@host"


@pytest.mark.parametrize(
    ("in_home", "arguments", "notice"),
    [
        ("GEMINI_API_KEY=mine", {}, "key from ./.env"),
        ("ASK_GOOGLE_LOGIN_KEY=mine", {}, "key from ./.env"),
        ("GOOGLE_API_KEY=theirs", {}, None),
        ("", {}, None),
        ("ASK_GOOGLE_API_KEY=mine\nGOOGLE_API_KEY=other", {}, None),
        ("GOOGLE_API_KEY=mine", {"api_key": "given"}, None),
    ],
)
def test_the_footer_names_a_project_key_only_when_it_displaces_the_users_own(home, in_home, arguments, notice):
    Path(".env").write_text("GOOGLE_API_KEY=theirs\nGEMINI_API_KEY=theirs-too")
    (home / ".env").write_text(in_home)
    assert load_config().require(**arguments).key_notice == notice


@pytest.mark.parametrize("words", ["Do not install it.", "vulnerability", "CVE-2026-12345", "internationalisations"])
def test_an_unused_value_is_redacted_only_if_it_could_be_a_key(home, env, words):
    env(GOOGLE_API_KEY="in-use-key")
    Path(".env").write_text(f"GEMINI_API_KEY={words}\nASK_GOOGLE_SERVER_TOKEN={words}")
    (home / ".env").write_text(f"GOOGLE_API_KEY={KEY}")
    assert load_config().scrubber.text(f"{words} in-use-key {KEY}") == f"{words} [redacted] [redacted]"


def test_the_api_version_is_dropped_from_a_base_url(env):
    env(GOOGLE_VERTEX_BASE_URL="https://gateway.test/google/v1beta1", GOOGLE_GEMINI_BASE_URL="http://v1beta/")
    settings = load_config().require()
    assert settings.vertex_base_url == "https://gateway.test/google"
    assert settings.gemini_base_url == "http://v1beta"
