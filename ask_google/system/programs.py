"""Where other programs, and their settings, are on each system."""

import os
import subprocess
import sys
from pathlib import Path

import platformdirs

_APPLES_GIT = Path("/usr/bin/git")


def executable_name(program: str) -> str:
    """Return the name of the program's file on this system."""
    return f"{program}.exe" if sys.platform == "win32" else program


def find_git() -> Path | None:
    """Return the first `git` on PATH that is safe to run, or None if there is none."""
    for folder in os.get_exec_path():
        git = Path(folder, executable_name("git"))
        # A relative entry of PATH, or Windows' own search, would run a `git` that lies in the project.
        if git.is_absolute() and os.access(git, os.X_OK) and not _only_offers_to_install(git):
            return git
    return None


def app_settings_folder(name: str) -> Path:
    """Return the folder in which a desktop app, such as VS Code, keeps its settings."""
    # platformdirs serves only for the rest, since it follows XDG_CONFIG_HOME even on macOS, and does not read APPDATA.
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / name
    if sys.platform == "win32":
        roaming_folder = os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming"
        return Path(roaming_folder, name)
    return platformdirs.user_config_path(name)


def _only_offers_to_install(git: Path) -> bool:
    """Return whether this is Apple's `git` on a Mac without the developer tools, where it only opens a dialog."""
    if sys.platform == "darwin" and git == _APPLES_GIT:
        print_tools_folder = [str(git.with_name("xcode-select")), "-p"]
        result = subprocess.run(print_tools_folder, stdin=subprocess.DEVNULL, capture_output=True)
        return result.returncode != 0
    return False
