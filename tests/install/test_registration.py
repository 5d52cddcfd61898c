"""No real client is ever run: `install` only edits files, here under a throwaway HOME."""

import json
import tomllib
from pathlib import Path

import pytest

from ask_google.install import json_editing
from ask_google.install.catalog import clients, server_command
from ask_google.install.registration import register
from tests.conftest import KEY, cli, posix_only

PROGRAM = server_command()[0]
ESCAPED_PROGRAM = PROGRAM.replace("\\", "\\\\")  # JSON and TOML both write it like this.
ENTRY = {"command": PROGRAM, "args": ["serve"]}
CLAUDE_CODE_ENTRY = ENTRY | {"alwaysLoad": True}
DEADLINE = {"ASK_GOOGLE_TIMEOUT_MS": "55000"}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_client_file(name, content):
    return write(clients()[name].file, content)


def parse(path):
    text = path.read_text(encoding="utf-8")
    return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)


@pytest.mark.parametrize(
    ("name", "file", "section", "entry"),
    [
        ("claude-code", ".claude.json", "mcpServers", CLAUDE_CODE_ENTRY),
        ("claude-desktop", "Claude/claude_desktop_config.json", "mcpServers", ENTRY | {"env": DEADLINE}),
        ("cursor", ".cursor/mcp.json", "mcpServers", ENTRY | {"env": DEADLINE}),
        ("vscode", "Code/User/mcp.json", "servers", ENTRY | {"type": "stdio"}),
        ("codex", ".codex/config.toml", "mcp_servers", ENTRY),
        ("gemini-cli", ".gemini/settings.json", "mcpServers", ENTRY),
        ("antigravity", ".gemini/config/mcp_config.json", "mcpServers", ENTRY),
        ("opencode", ".config/opencode/opencode.jsonc", "mcp", {"type": "local", "command": [PROGRAM, "serve"]}),
    ],
)
def test_each_client_gets_the_printed_entry_once_and_can_lose_it(home, name, file, section, entry):
    printed = cli("install", name, "--print").stdout
    assert cli("install", name, "--remove").stdout == f"It was not registered with {name}.\n"
    assert list(home.iterdir()) == []

    assert register(clients()[name]).is_changed
    [path] = home.rglob(file)
    assert parse(path) == {section: {"ask-google": entry}}
    assert path.read_text() == printed
    inode = path.stat().st_ino
    assert not register(clients()[name]).is_changed
    assert path.stat().st_ino == inode

    assert cli("install", name, "--remove").stdout == f"Removed from {name}.\n"
    assert not parse(path).get(section)


def test_the_server_is_started_and_a_key_in_the_shell_is_not_written(env):
    env(GOOGLE_API_KEY=KEY)
    result = cli("install", "opencode")
    assert Path(PROGRAM).is_absolute()
    assert result.stdout == f"Registered with opencode: {PROGRAM}\nThe server starts, and lists: ask_google\n"
    assert "GOOGLE_API_KEY in the environment may not reach the server" in result.stderr
    assert "`ask-google login`" in result.stderr
    assert KEY not in clients()["opencode"].file.read_text()


def test_with_no_key_the_advice_is_to_log_in():
    advice = cli("install", "claude-desktop").stderr
    assert "There is no API key yet" in advice
    assert "`ask-google login`" in advice


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.jsonc"),
    ],
)
def test_a_clients_own_variable_moves_its_file(env, tmp_path, name, variable, file):
    env(**{variable: tmp_path / "moved"})
    register(clients()[name])
    assert ESCAPED_PROGRAM in (tmp_path / "moved" / file).read_text()


def test_claude_desktops_msix_file_wins_but_is_never_made_to_hide_the_usual_one(env, home):
    usual = clients()["claude-desktop"].file
    package = home / "Local" / "Packages" / "Claude_pzs8sxrjxfjjc"
    package.mkdir(parents=True)
    env(LOCALAPPDATA=home / "Local")
    private = package / "LocalCache" / "Roaming" / "Claude" / usual.name
    assert clients()["claude-desktop"].file == private

    write(usual, "{}")
    register(clients()["claude-desktop"])
    assert not private.exists()

    write(private, "{}")
    register(clients()["claude-desktop"])
    assert list(parse(private)["mcpServers"]) == list(parse(usual)["mcpServers"]) == ["ask-google"]
    cli("install", "claude-desktop", "--remove")
    assert parse(private) == parse(usual) == {"mcpServers": {}}


def test_claude_codes_early_file_wins_unless_it_is_empty(home):
    early = write(home / ".claude" / ".config.json", "")
    assert clients()["claude-code"].file == home / ".claude.json"
    early.write_text("{}")
    register(clients()["claude-code"])
    assert parse(early) == {"mcpServers": {"ask-google": CLAUDE_CODE_ENTRY}}


def test_opencodes_existing_file_is_used(home):
    old = {"type": "local", "command": ["old"], "environment": {"A": "b"}}
    path = write(home / ".config" / "opencode" / "opencode.json", json.dumps({"mcp": {"ask-google": old}}))
    assert register(clients()["opencode"]).environment == {"A": "b"}
    assert parse(path)["mcp"]["ask-google"] == old | {"command": [PROGRAM, "serve"]}


@pytest.mark.parametrize("version_1", [{}, {"ask-google": {"type": "local", "command": ["older"]}}])
def test_opencode_2s_entry_is_updated_where_it_is_and_both_are_removed(version_1):
    old = {"type": "local", "command": ["old"], "environment": {"A": "b"}}
    other = {"other": {"command": ["x"]}}
    path = write_client_file("opencode", json.dumps({"mcp": version_1 | {"servers": other | {"ask-google": old}}}))
    assert register(clients()["opencode"]).environment == {"A": "b"}
    new = old | {"command": [PROGRAM, "serve"]}
    assert parse(path) == {"mcp": version_1 | {"servers": other | {"ask-google": new}}}
    assert cli("install", "opencode", "--remove").stdout == "Removed from opencode.\n"
    assert parse(path) == {"mcp": {"servers": other}}


def test_a_user_who_turned_always_load_off_keeps_it_off():
    write_client_file("claude-code", json.dumps({"mcpServers": {"ask-google": ENTRY | {"alwaysLoad": False}}}))
    assert not register(clients()["claude-code"]).is_changed


def test_the_help_names_every_client():
    assert [name for name in clients() if name not in cli("install", "--help").stdout] == []


def test_a_merge_keeps_everything_else():
    before = {"theme": "é", "mcpServers": {"other": {"command": "x"}}}
    path = write_client_file("cursor", json.dumps(before, indent=4).encode("utf-8-sig"))
    register(clients()["cursor"])
    assert parse(path) == before | {"mcpServers": before["mcpServers"] | {"ask-google": ENTRY | {"env": DEADLINE}}}
    cli("install", "cursor", "--remove")
    assert path.read_text(encoding="utf-8") == json.dumps(before, indent=4)


@posix_only
def test_a_merge_keeps_the_mode_and_a_symlink(home):
    real = write(home / "dotfiles.json", "{}")
    real.chmod(0o640)
    link = home / ".cursor" / "mcp.json"
    link.parent.mkdir()
    link.symlink_to(real)
    register(clients()["cursor"])
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert list(parse(real)) == ["mcpServers"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vscode", '// mine\n{\n\t"servers": {\n\t\t"a": {"args": [1,],}, // a\n\t},\n}\n'),
        ("gemini-cli", '{\n  /* mine */\n  "mcpServers": {}\n}\n'),
        ("codex", '# mine\nnotes = """\na\n"""\n'),
    ],
)
def test_comments_and_line_ends_survive(name, text, newline):
    before = text.replace("\n", newline).encode()
    path = write_client_file(name, before)
    assert register(clients()[name]).is_changed
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(newline.encode())
    cli("install", name, "--remove")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("codex", '[mcp_servers.ask-google]\ncommand = "/old" # moved\nargs = [ "serve" ]\nrequired = true\n'),
        (
            "cursor",
            '{"mcpServers": {"ask-google": {\n"command": "/old", // moved\n"args": [ "serve" ],\n'
            '"env": {/* longer */ "ASK_GOOGLE_TIMEOUT_MS": "90000"}}}}',
        ),
    ],
)
def test_a_moved_program_is_all_that_changes_in_an_entry(name, text):
    path = write_client_file(name, text)
    register(clients()[name])
    assert path.read_text() == text.replace("/old", ESCAPED_PROGRAM)


def test_an_older_entrys_own_key_survives_and_is_not_shown():
    old = {"command": "npx", "args": ["old"], "env": {"GOOGLE_API_KEY": KEY, "NUMBER": 1, "UNSET": None}}
    path = write_client_file("claude-code", json.dumps({"mcpServers": {"ask-google": old}}))
    result = cli("install", "claude-code")
    assert parse(path)["mcpServers"]["ask-google"] == old | CLAUDE_CODE_ENTRY
    assert KEY not in result.output
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("claude-code", '{"mcpServers": {', "line 1 column 17"),
        ("claude-desktop", "{ // it reads no comments\n}", "line 1 column 3"),
        ("vscode", '/* one\ntwo */ {"a" 1}', "line 2 column 13"),
        ("cursor", "[]", "shape"),
        ("cursor", '{"mcpServers": []}', "shape"),
        ("cursor", '{"mcpServers": {"ask-google": {"env": "A=b"}}}', "shape"),
        ("cursor", '{"mcpServers": {}, "mcpServers": {}}', "appears twice"),
        ("cursor", b"\xe9", "utf-8"),
        pytest.param("cursor", "[" * 200_000, "cannot be changed", id="deep"),
        ("antigravity", '{"mcpServers": {"ask-google": {"serverUrl": "http://localhost"}}}', "remote server"),
        ("opencode", '{"mcp": {"servers": {"ask-google": {"url": "http://localhost"}}}}', "remote server"),
        ("codex", "[mcp_servers", "line 1"),
        ("codex", "[a]\nb = 1\nb = 2\n", "already exists"),
        ("codex", '[mcp_servers.ask-google]\nurl = "http://localhost"\n', "remote server"),
    ],
)
def test_a_file_that_cannot_be_changed_safely_is_left_alone(name, content, cause):
    path = write_client_file(name, content)
    before = path.read_bytes()
    result = cli("install", name)
    assert result.exit_code == 2
    assert path.read_bytes() == before
    assert cause in result.stderr
    assert ESCAPED_PROGRAM in result.stdout


def test_an_edit_that_would_change_anything_else_is_not_saved(monkeypatch):
    put = json_editing.put

    def put_and_change_the_theme(*arguments):
        return put(*arguments).replace("dark", "light")

    monkeypatch.setattr(json_editing, "put", put_and_change_the_theme)
    path = write_client_file("cursor", '{"theme": "dark"}')
    assert "cannot be edited safely" in cli("install", "cursor").stderr
    assert parse(path) == {"theme": "dark"}


def test_what_a_running_client_writes_meanwhile_is_not_lost(monkeypatch):
    path = write_client_file("claude-code", "{}")
    put = json_editing.put

    def put_while_the_client_writes(*arguments):
        path.write_text('{"numStartups": 2}')
        return put(*arguments)

    monkeypatch.setattr(json_editing, "put", put_while_the_client_writes)
    assert "Run the command again" in cli("install", "claude-code").stderr
    assert parse(path) == {"numStartups": 2}


def test_an_unknown_client_is_told_the_known_ones():
    result = cli("install", "emacs")
    assert result.exit_code == 2
    assert "opencode" in result.stderr
