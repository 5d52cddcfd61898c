"""PATH holds only this test's recording stubs, so no real client is ever run."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from ask_google.install.catalog import clients, server_command
from tests.conftest import KEY, cli, posix_only

PROGRAM = server_command()[0]
ENTRY = {"command": PROGRAM, "args": ["serve"]}
HURRIED = {"ASK_GOOGLE_TIMEOUT_MS": "55000"}
pytestmark = posix_only  # on Windows the clients' folders do not follow HOME


@pytest.fixture(autouse=True)
def stubs(home, env):
    folder = home / "bin"
    folder.mkdir()
    env(PATH=folder)

    def add(name, exit_code=0):
        log = folder / f"{name}.log"
        log.touch()
        record = f"open({str(log)!r}, 'a').write(json.dumps(sys.argv[1:]) + '\\n')"
        (folder / name).write_text(f"#!{sys.executable}\nimport json, sys\n{record}\nsys.exit({exit_code})\n")
        (folder / name).chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return add


def file_of(name, content=None):
    path = clients()[name].file
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    ("name", "program", "arguments"),
    [
        ("claude-code", "claude", ["mcp", "add", "ask-google", "--scope", "user", "--", PROGRAM, "serve"]),
        ("codex", "codex", ["mcp", "add", "ask-google", "--", PROGRAM, "serve"]),
        ("gemini-cli", "gemini", ["mcp", "add", "-s", "user", "ask-google", PROGRAM, "serve"]),
        ("vscode", "code", ["--add-mcp", json.dumps({"name": "ask-google", **ENTRY, "type": "stdio"})]),
    ],
)
def test_the_clients_own_command_is_used_and_gets_no_key(stubs, env, name, program, arguments):
    env(GOOGLE_API_KEY=KEY)
    calls = stubs(program)
    result = cli("install", name)
    assert (result.exit_code, calls(), file_of(name).exists()) == (0, [arguments], False)
    assert Path(PROGRAM).is_absolute()
    assert result.stdout.endswith("lists: ask_google\n")
    assert "GOOGLE_API_KEY in the environment may not reach the server" in result.stderr


def test_a_registered_entry_is_left_as_it_is_and_can_be_removed(stubs):
    calls = stubs("codex")
    file_of("codex", cli("install", "codex", "--print").stdout)
    assert tomllib.loads(file_of("codex").read_text()) == {"mcp_servers": {"ask-google": ENTRY}}
    assert (cli("install", "codex").stdout.startswith("Already registered"), calls()) == (True, [])
    cli("install", "codex", "--remove")
    assert calls() == [["mcp", "remove", "ask-google"]]


def test_a_merge_keeps_everything_else_the_mode_and_a_symlink(home):
    (home / ".env").write_text(f"GOOGLE_API_KEY={KEY}")
    before = {"theme": "é", "mcpServers": {"other": {"command": "x"}}}
    real = home / "dotfiles.json"
    real.write_text(json.dumps(before, indent=4), encoding="utf-8-sig")
    real.chmod(0o640)
    file_of("cursor").parent.mkdir()
    file_of("cursor").symlink_to(real)

    assert cli("install", "cursor").stderr == ""
    merged, stamp = json.loads(real.read_bytes()), real.stat().st_mtime_ns
    assert merged == {"theme": "é", "mcpServers": {"other": {"command": "x"}, "ask-google": ENTRY | {"env": HURRIED}}}
    assert (file_of("cursor").is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    cli("install", "cursor")
    assert real.stat().st_mtime_ns == stamp
    cli("install", "cursor", "--remove")
    assert real.read_text(encoding="utf-8") == json.dumps(before, indent=4, ensure_ascii=False) + "\n"
    assert "was not registered" in cli("install", "cursor", "--remove").stdout


def test_a_new_file_and_no_key_yet():
    assert "There is no API key yet" in cli("install", "claude-desktop").stderr
    assert json.loads(file_of("claude-desktop").read_text())["mcpServers"]["ask-google"]["env"] == HURRIED


def test_an_older_entrys_own_settings_survive(stubs):
    calls = stubs("claude")
    old = {"command": "npx", "args": ["old"], "env": {"GOOGLE_API_KEY": KEY}}
    path = file_of("claude-code", json.dumps({"mcpServers": {"ask-google": old}}))
    result = cli("install", "claude-code")
    assert (json.loads(path.read_text())["mcpServers"]["ask-google"], calls()) == (old | ENTRY, [])
    assert (KEY in result.output, result.stderr) == (False, "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *[("cursor", text) for text in ("{ // note\n}", "[]", '{"mcpServers": []}', '{"a": 1, "a": 2}', b"\xe9")],
        ("codex", ""),
    ],
)
def test_a_file_that_cannot_be_changed_safely_is_left_alone(name, content):
    path = file_of(name, content)
    before = path.read_bytes()
    result = cli("install", name)
    assert (result.exit_code, path.read_bytes(), PROGRAM in result.stdout) == (2, before, True)


def test_a_clients_command_is_not_run_on_a_file_that_cannot_be_parsed(stubs):
    calls = stubs("claude")
    file_of("claude-code", '{"mcpServers": {')
    result = cli("install", "claude-code")
    assert (result.exit_code, calls(), PROGRAM in result.stdout) == (2, [], True)


def test_print_changes_nothing_and_failures_are_reported(stubs, home):
    calls = stubs("claude", exit_code=1)
    assert json.loads(cli("install", "claude-code", "--print").stdout) == {"mcpServers": {"ask-google": ENTRY}}
    assert (calls(), [path.name for path in home.iterdir()]) == ([], ["bin"])
    assert [cli("install", name).exit_code for name in ("claude-code", "emacs")] == [2, 2]
