"""Where each MCP client keeps its servers, and the shape of an entry there."""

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
Section = tuple[str, ...]  # the keys that lead to a table of servers


@dataclass(frozen=True)
class McpClient:
    files: list[Path]  # all that it may read, the one that wins first
    entry: ServerEntry
    sections: tuple[Section, ...] = (("mcpServers",),)  # the one that wins first; a new entry goes in the last
    environment_field: str = "env"
    allows_comments: bool = True
    advice: str = ""

    @property
    def file(self) -> Path:
        # Path.exists would raise for a folder that we may not enter; reading the file reports that.
        return next(filter(os.path.exists, self.files), self.files[0])


def server_command() -> list[str]:
    """This installation, by absolute path: clients start servers with a PATH of their own."""
    script = Path(sysconfig.get_path("scripts"), executable_name("ask-google"))
    # -P keeps a project's own `ask_google` folder from being imported in our place.
    return [str(script), "serve"] if script.is_file() else [sys.executable, "-P", "-m", "ask_google", "serve"]


def clients() -> dict[str, McpClient]:
    home = Path.home()
    program, *arguments = server_command()
    entry: ServerEntry = {"command": program, "args": arguments}
    # These clients give up at 60 s; with a shorter deadline the agent gets our error and its remedy.
    with_deadline = entry | {"env": {"ASK_GOOGLE_TIMEOUT_MS": "55000"}}
    opencode_folder = _folder("XDG_CONFIG_HOME", home / ".config") / "opencode"
    return {
        # With alwaysLoad, Claude Code waits for the server before its first request.
        "claude-code": McpClient([_claude_code_file()], entry | {"alwaysLoad": True}, allows_comments=False),
        "claude-desktop": McpClient(
            [
                folder / "claude_desktop_config.json"
                for folder in (*_claude_msix_folders(), app_settings_folder("Claude"))
            ],
            with_deadline,
            allows_comments=False,
            advice="Restart Claude Desktop.",
        ),
        "cursor": McpClient([home / ".cursor" / "mcp.json"], with_deadline),
        "vscode": McpClient(
            [app_settings_folder("Code") / "User" / "mcp.json"], entry | {"type": "stdio"}, sections=(("servers",),)
        ),
        "codex": McpClient(
            [_folder("CODEX_HOME", home / ".codex") / "config.toml"], entry, sections=(("mcp_servers",),)
        ),
        "gemini-cli": McpClient(
            [_folder("GEMINI_CLI_HOME", home) / ".gemini" / "settings.json"],
            entry,
            advice="Gemini CLI starts servers only in a folder that you have trusted.",
        ),
        "antigravity": McpClient([home / ".gemini" / "config" / "mcp_config.json"], entry, allows_comments=False),
        "opencode": McpClient(
            [opencode_folder / name for name in ("opencode.jsonc", "opencode.json", "config.json")],
            {"type": "local", "command": [program, *arguments]},
            sections=(("mcp", "servers"), ("mcp",)),  # version 2 reads both, and version 1 the second
            environment_field="environment",
        ),
    }


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _claude_code_file() -> Path:
    """Early versions made `.config.json`, and Claude Code keeps to it where it has content."""
    early = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / ".config.json"
    with suppress(OSError):
        if early.stat().st_size:
            return early
    return _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"


def _claude_msix_folders() -> list[Path]:
    """Windows gives a packaged app a private AppData, whose files hide those in the usual one."""
    local = os.environ.get("LOCALAPPDATA")
    packages = sorted(Path(local, "Packages").glob("Claude_*")) if local else []
    return [package / "LocalCache" / "Roaming" / "Claude" for package in packages]
