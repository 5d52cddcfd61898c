"""Where other programs, and their settings, are on each system."""

import os
import subprocess
import sys
from pathlib import Path

import platformdirs

_APPLES_GIT = Path("/usr/bin/git")


def executable_name(program: str) -> str:
    return f"{program}.exe" if sys.platform == "win32" else program


def find_git() -> Path | None:
    # A relative entry of PATH, or Windows' own search, would run a `git` that lies in the project.
    programs = (Path(folder, executable_name("git")) for folder in os.get_exec_path())
    found = (each for each in programs if each.is_absolute() and os.access(each, os.X_OK))
    return next((each for each in found if not _offers_to_install(each)), None)


def app_settings_folder(name: str) -> Path:
    """Where a desktop app such as VS Code keeps its settings."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / name
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming", name)
    return platformdirs.user_config_path(name)


def _offers_to_install(git: Path) -> bool:
    """Without Apple's developer tools, their `git` only opens a dialog."""
    if sys.platform == "darwin" and git == _APPLES_GIT:
        tools = subprocess.run([git.with_name("xcode-select"), "-p"], stdin=subprocess.DEVNULL, capture_output=True)
        return tools.returncode != 0
    return False
