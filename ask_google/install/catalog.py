"""Lists the MCP clients that we can register with: where each keeps its servers, and what our entry there holds."""

import os
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ask_google.system.programs import app_settings_folder, executable_name

SERVER_NAME = "ask-google"
ServerEntry = dict[str, Any]
# These are the keys that lead from the top of a settings file to a value, such as ("mcp", "servers").
KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class McpClient:
    """How one client keeps its list of MCP servers."""

    files: list[Path]  # These are all the files that it may read, beginning with the one that wins.
    entry: ServerEntry
    # These lead to its tables of servers, beginning with the one that wins. A new entry goes in the last.
    sections: tuple[KeyPath, ...] = (("mcpServers",),)
    environment_field: str = "env"  # This field of an entry holds the server's environment variables.
    allows_comments: bool = True
    advice: str = ""  # The user is told this after the server is registered.

    @property
    def file(self) -> Path:
        """The file to edit, which is the first that exists, or else the first of all."""
        for path in self.files:
            # Path.exists would raise for a folder that we may not enter. Reading the file reports that more clearly.
            if os.path.exists(path):  # noqa: PTH110
                return path
        return self.files[0]


def server_command() -> list[str]:
    """Return the command that starts this installation's server. Its path is absolute, as a client has its own PATH."""
    script = Path(sysconfig.get_path("scripts"), executable_name("ask-google"))
    if script.is_file():
        return [str(script), "serve"]
    # -P keeps a folder named `ask_google` in the user's project from being imported in our place.
    return [sys.executable, "-P", "-m", "ask_google", "serve"]


def clients() -> dict[str, McpClient]:
    """Return every client that we know, by the name that the `install` command takes."""
    home = Path.home()
    program, *arguments = server_command()
    entry: ServerEntry = {"command": program, "args": arguments}
    # Some clients give up on a call after 60 s. With a shorter deadline, the agent gets our error and its remedy.
    entry_with_deadline = entry | {"env": {"ASK_GOOGLE_TIMEOUT_MS": "55000"}}
    opencode_folder = _folder_from("XDG_CONFIG_HOME", default=home / ".config") / "opencode"

    return {
        "claude-code": McpClient(
            files=[_claude_code_file()],
            # With alwaysLoad, Claude Code waits for the server before its first request.
            entry=entry | {"alwaysLoad": True},
            allows_comments=False,
        ),
        "claude-desktop": McpClient(
            files=[folder / "claude_desktop_config.json" for folder in _claude_desktop_folders()],
            entry=entry_with_deadline,
            allows_comments=False,
            advice="Restart Claude Desktop.",
        ),
        "cursor": McpClient(
            files=[home / ".cursor" / "mcp.json"],
            entry=entry_with_deadline,
        ),
        "vscode": McpClient(
            files=[app_settings_folder("Code") / "User" / "mcp.json"],
            entry=entry | {"type": "stdio"},
            sections=(("servers",),),
        ),
        "codex": McpClient(
            files=[_folder_from("CODEX_HOME", default=home / ".codex") / "config.toml"],
            entry=entry,
            sections=(("mcp_servers",),),
        ),
        "gemini-cli": McpClient(
            files=[_folder_from("GEMINI_CLI_HOME", default=home) / ".gemini" / "settings.json"],
            entry=entry,
            advice="Gemini CLI starts servers only in a folder that you have trusted.",
        ),
        "antigravity": McpClient(
            files=[home / ".gemini" / "config" / "mcp_config.json"],
            entry=entry,
            allows_comments=False,
        ),
        "opencode": McpClient(
            files=[opencode_folder / name for name in ("opencode.jsonc", "opencode.json", "config.json")],
            entry={"type": "local", "command": [program, *arguments]},
            # Version 2 reads both of these tables, and version 1 only the second.
            sections=(("mcp", "servers"), ("mcp",)),
            environment_field="environment",
        ),
    }


def _folder_from(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _claude_code_file() -> Path:
    # Early versions of Claude Code made this file, and later ones keep to it if it is not empty.
    early_file = _folder_from("CLAUDE_CONFIG_DIR", default=Path.home() / ".claude") / ".config.json"
    with suppress(OSError):
        if early_file.stat().st_size > 0:
            return early_file
    return _folder_from("CLAUDE_CONFIG_DIR", default=Path.home()) / ".claude.json"


def _claude_desktop_folders() -> list[Path]:
    """Return the folders in which Claude Desktop may keep its settings, beginning with the one that wins."""
    folders = []
    # Windows gives an app from an MSIX package a private AppData, whose files hide those in the usual one.
    if local_app_data := os.environ.get("LOCALAPPDATA"):
        for package in sorted(Path(local_app_data, "Packages").glob("Claude_*")):
            folders.append(package / "LocalCache" / "Roaming" / "Claude")
    folders.append(app_settings_folder("Claude"))
    return folders
