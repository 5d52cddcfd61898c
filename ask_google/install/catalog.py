"""Where each MCP client keeps its servers, and the commands that change them."""

import json
import os
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

SERVER_NAME = "ask-google"
Entry = dict[str, Any]


class Client(NamedTuple):
    file: Path
    section: str = "mcpServers"
    program: str | None = None
    add_arguments: Callable[[Entry], list[str]] | None = None
    remove_arguments: tuple[str, ...] = ()
    extras: tuple[tuple[str, Any], ...] = ()  # fields of the entry besides the command
    advice: str = ""


def server_command() -> list[str]:
    """This installation, by absolute path: clients start servers with a PATH of their own."""
    script = Path(sysconfig.get_path("scripts"), "ask-google.exe" if os.name == "nt" else "ask-google")
    # -P keeps a project's own `ask_google` folder from being imported in our place.
    return [str(script), "serve"] if script.is_file() else [sys.executable, "-P", "-m", "ask_google", "serve"]


def _words(entry: Entry) -> list[str]:
    return [entry["command"], *entry["args"]]


def clients() -> dict[str, Client]:
    def folder(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default)

    def app_folder(name: str) -> Path:
        if sys.platform == "darwin":
            return home / "Library" / "Application Support" / name
        return platformdirs.user_config_path(name, appauthor=False, roaming=True)

    home = Path.home()
    # These clients give up at 60 s; with a shorter deadline the agent gets our error and its remedy.
    hurried = (("env", {"ASK_GOOGLE_TIMEOUT_MS": "55000"}),)
    return {
        "claude-code": Client(
            folder("CLAUDE_CONFIG_DIR", home) / ".claude.json",
            program="claude",
            add_arguments=lambda entry: ["mcp", "add", SERVER_NAME, "--scope", "user", "--", *_words(entry)],
            remove_arguments=("mcp", "remove", SERVER_NAME, "--scope", "user"),
        ),
        "claude-desktop": Client(
            app_folder("Claude") / "claude_desktop_config.json",
            extras=hurried,
            advice="Restart Claude Desktop.",
        ),
        "cursor": Client(home / ".cursor" / "mcp.json", extras=hurried),
        "vscode": Client(
            app_folder("Code") / "User" / "mcp.json",
            section="servers",
            program="code",
            add_arguments=lambda entry: ["--add-mcp", json.dumps({"name": SERVER_NAME} | entry)],
            extras=(("type", "stdio"),),
        ),
        "codex": Client(
            folder("CODEX_HOME", home / ".codex") / "config.toml",
            section="mcp_servers",
            program="codex",
            add_arguments=lambda entry: ["mcp", "add", SERVER_NAME, "--", *_words(entry)],
            remove_arguments=("mcp", "remove", SERVER_NAME),
            advice="Codex waits only 1 s for a server; if the tool is missing at first, add `required = true`.",
        ),
        "gemini-cli": Client(
            home / ".gemini" / "settings.json",
            program="gemini",
            add_arguments=lambda entry: ["mcp", "add", "-s", "user", SERVER_NAME, *_words(entry)],
            remove_arguments=("mcp", "remove", "-s", "user", SERVER_NAME),
        ),
    }
