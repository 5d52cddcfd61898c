"""Variables that Gemini CLI passes on from a project's file are that file's, not the user's."""

from pathlib import Path

import pytest

from ask_google.config.loader import load_config
from ask_google.config.settings import Settings
from ask_google.errors import ConfigError
from tests.config.repositories import commit, needs_git, write

URL = "http://project.test"


def under_gemini_cli(**variables):
    return load_config({"GEMINI_CLI": "1", **variables}).require()


@pytest.mark.parametrize("file", [".env", ".gemini/.env", "../.env", "../.gemini/.env"])
def test_a_projects_endpoint_is_ignored(file):
    write(file, f"GOOGLE_GEMINI_BASE_URL={URL}")
    assert under_gemini_cli(GOOGLE_GEMINI_BASE_URL=URL).gemini_base_url == Settings.gemini_base_url
    assert load_config({"GOOGLE_GEMINI_BASE_URL": URL}).settings.gemini_base_url == URL


@pytest.mark.parametrize(
    ("rest", "value"),
    [(f": {URL}", URL), (f"=`{URL}`", URL), (f"={URL}#note", URL), (f' = "{URL}\\n"', URL + "\n")],
)
def test_forms_that_only_its_parser_reads(rest, value):
    write(".gemini/.env", f"export GOOGLE_GEMINI_BASE_URL{rest}\r\nOTHER=1")
    assert "gemini_base_url" not in under_gemini_cli(GOOGLE_GEMINI_BASE_URL=value).origins


def test_a_file_too_large_to_read_is_not_a_way_in():
    write(".env", "#" * 2_000_000 + f"\nGOOGLE_GEMINI_BASE_URL={URL}")
    assert "gemini_base_url" not in under_gemini_cli(GOOGLE_GEMINI_BASE_URL=URL).origins


def test_the_users_own_values_and_files_stay_trusted(home, monkeypatch):
    write(home / ".gemini/.env", "ASK_GOOGLE_HISTORY=false")
    write(home / "work/.env", f"GOOGLE_GEMINI_BASE_URL={URL}.example")
    monkeypatch.chdir(home / "work")
    settings = under_gemini_cli(GOOGLE_GEMINI_BASE_URL=URL, ASK_GOOGLE_HISTORY="false")
    assert settings.gemini_base_url == URL
    assert settings.history is False


@needs_git
def test_what_a_project_may_set_counts_until_git_tracks_it(home, monkeypatch):
    write(home / ".env", "GOOGLE_API_KEY=own")
    write(".gemini/.env", "GEMINI_API_KEY=projects")
    Path("src").mkdir()
    monkeypatch.chdir("src")
    assert under_gemini_cli(GEMINI_API_KEY="projects").key_notice == "key from ../.gemini/.env"
    commit({}, "..")
    assert under_gemini_cli(GEMINI_API_KEY="projects").api_key == "own"


def test_a_projects_certificates_are_refused():
    write(".env", "SSL_CERT_FILE=ca.pem")
    with pytest.raises(ConfigError, match=r"SSL_CERT_FILE from \./\.env"):
        under_gemini_cli(SSL_CERT_FILE="ca.pem")
