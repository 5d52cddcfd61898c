"""A ./.env that came with a repository is ignored."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from ask_google.config import tracking
from ask_google.config.loader import load_config
from ask_google.system import programs
from tests.config.repositories import commit, git, needs_git, write
from tests.conftest import cli, posix_only

pytestmark = needs_git
PROJECT_ENV = "GOOGLE_API_KEY=projects\nASK_GOOGLE_MODEL_FLASH_LITE=gemini-dear\n"


@pytest.fixture(autouse=True)
def own_key(home):
    write(home / ".env", "GOOGLE_API_KEY=own")


def key_in_use():
    return load_config().require().api_key


def fake_program(path, script):
    write(path, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def fake_git(folder, script):
    fake_program(folder / "git", script)


def test_a_tracked_file_sets_nothing_and_breaks_nothing():
    commit({".env": PROJECT_ENV + 'ASK_GOOGLE_TIMEOUT_MS="unclosed'})
    settings = load_config().require()
    assert settings.api_key == "own"
    assert "model_flash_lite" not in settings.origins
    assert settings.key_notice is None


def test_check_env_and_the_missing_key_say_why(home):
    commit({".env": PROJECT_ENV})
    assert "./.env: ignored, as git tracks it" in cli("check-env").stdout
    (home / ".env").unlink()
    error = cli("ask", "-m", "flash", "q").stderr
    assert "./.env is ignored, as git tracks it." in error
    assert "ask-google login" in error


def test_an_untracked_file_works_beside_tracked_namesakes():
    commit({"docs/.env": "A=1", "prod.env": "A=1"})
    write(".env", PROJECT_ENV)
    assert key_in_use() == "projects"


def test_a_subfolder_and_a_submodule(tmp_path, monkeypatch):
    commit({".env": PROJECT_ENV}, tmp_path / "library")
    commit({"app [é]/.env": PROJECT_ENV})
    git("submodule", "add", tmp_path / "library", "vendored")
    for folder in ("app [é]", "vendored"):
        monkeypatch.chdir(tmp_path / "project" / folder)
        assert key_in_use() == "own"


def test_a_bare_repository_inside_a_clone_does_not_answer_for_it(monkeypatch):
    config = "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n"
    inner = {"HEAD": "ref: refs/heads/main\n", "config": config, "objects/a": "", "refs/a": "", ".env": PROJECT_ENV}
    commit({f"inner/{name}": text for name, text in inner.items()})
    monkeypatch.chdir("inner")
    assert key_in_use() == "own"


@posix_only
def test_a_link_is_ignored_if_this_repository_tracks_it_or_its_target(tmp_path):
    commit({".env": PROJECT_ENV}, tmp_path / "dotfiles")
    commit({"example": PROJECT_ENV})
    link = Path(".env")
    link.symlink_to("example")
    assert key_in_use() == "own"
    link.unlink()
    link.symlink_to(tmp_path / "dotfiles/.env")
    assert key_in_use() == "projects"
    git("add", ".env")
    assert key_in_use() == "own"


def test_another_spelling_counts_when_it_is_the_same_file():
    commit({".ENV": PROJECT_ENV})
    is_case_sensitive = not Path(".env").exists()
    if is_case_sensitive:
        write(".env", PROJECT_ENV)
        assert key_in_use() == "projects"
        Path(".env").unlink()
        # A hard link gives one file both names, as a case-insensitive file system does.
        os.link(".ENV", ".env")
    assert key_in_use() == "own"


def test_a_hooks_variables_do_not_hide_the_file(env, tmp_path):
    commit({".env": PROJECT_ENV})
    env(GIT_INDEX_FILE=tmp_path / "other-index", GIT_LITERAL_PATHSPECS=1)
    assert key_in_use() == "own"


@posix_only
def test_the_repository_runs_nothing(env):
    commit({".env": PROJECT_ENV})
    fake_git(Path(), "touch ran")
    git("config", "core.fsmonitor", Path("git").absolute())
    env(PATH=f".{os.pathsep}{os.environ['PATH']}")
    assert key_in_use() == "own"
    assert not Path("ran").exists()


@posix_only
@pytest.mark.parametrize(
    ("script", "words"),
    [(None, "not installed"), ("exit 128", "cannot say"), ("exec /bin/sleep 60", "did not say within")],
)
def test_without_an_answer_from_git_the_file_is_ignored(env, tmp_path, monkeypatch, script, words):
    commit({})
    write(".env", PROJECT_ENV)
    if script:
        fake_git(tmp_path / "bin", script)
    env(PATH=tmp_path / "bin")
    monkeypatch.setattr(tracking, "_WAIT_S", 0.2 if "within" in words else 30)
    settings = load_config().require()
    assert settings.api_key == "own"
    assert words in settings.unused_files[0]


@posix_only
@pytest.mark.parametrize("has_tools", [False, True])
def test_apples_git_is_not_run_where_it_would_only_open_a_dialog(env, tmp_path, monkeypatch, has_tools):
    Path(".git").mkdir()
    write(".env", PROJECT_ENV)
    fake_program(tmp_path / "bin/xcode-select", "exit 0" if has_tools else "exit 2")
    fake_git(tmp_path / "bin", f": > {tmp_path}/asked")
    env(PATH=tmp_path / "bin")
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(programs, "_APPLES_GIT", tmp_path / "bin/git")
    assert key_in_use() == ("projects" if has_tools else "own")
    assert (tmp_path / "asked").exists() is has_tools


@posix_only
def test_git_is_asked_only_in_a_repository_and_about_our_settings(env, tmp_path):
    fake_git(tmp_path / "bin", f": > {tmp_path}/asked")
    env(PATH=tmp_path / "bin")
    write(".env", PROJECT_ENV)
    assert key_in_use() == "projects"
    Path(".git").mkdir()
    write(".env", "DATABASE_URL=x")
    assert key_in_use() == "own"
    assert not (tmp_path / "asked").exists()
