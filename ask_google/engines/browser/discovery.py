"""Finds a browser that the user has installed. We never download one."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ask_google.config.paths import expand_home
from ask_google.config.settings import Settings
from ask_google.errors import ConfigError

# The package's [browser] extra installs these.
_REQUIRED_MODULES = ("playwright", "bs4", "lxml", "markdownify")
_WINDOWS_PROGRAM_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")


class _InstallLocations(NamedTuple):
    """Where one browser is installed on each system."""

    commands: tuple[str, ...]  # These are looked up on PATH.
    macos_app: str
    windows_path: str  # This is relative to one of the program folders.


_LOCATIONS_BY_CHANNEL = {
    "chrome": _InstallLocations(
        commands=("google-chrome", "google-chrome-stable"),
        macos_app="Google Chrome",
        windows_path="Google/Chrome/Application/chrome.exe",
    ),
    "msedge": _InstallLocations(
        commands=("microsoft-edge", "microsoft-edge-stable"),
        macos_app="Microsoft Edge",
        windows_path="Microsoft/Edge/Application/msedge.exe",
    ),
    "chromium": _InstallLocations(
        commands=("chromium", "chromium-browser"),
        macos_app="Chromium",
        windows_path="Chromium/Application/chrome.exe",
    ),
}


def find_browser(settings: Settings) -> Path:
    """Return the program of the browser to drive. Raise if there is none, or the libraries to drive it are missing."""
    if not all(find_spec(module) for module in _REQUIRED_MODULES):
        raise ConfigError(
            "The browser engine's libraries are not installed.",
            'Install the [browser] extra: in a clone, uv tool install --force ".[browser]".',
        )

    if executable := settings.browser_executable:
        if not executable.is_file():
            raise ConfigError(f"There is no browser at {executable}.", "Correct ASK_GOOGLE_BROWSER_EXECUTABLE.")
        return executable

    channels = [settings.browser_channel] if settings.browser_channel else list(_LOCATIONS_BY_CHANNEL)
    for channel in channels:
        for path in _possible_paths(_LOCATIONS_BY_CHANNEL[channel]):
            if path.is_file():
                return path
    raise ConfigError(
        f"No browser was found (looked for {', '.join(channels)}).",
        "Install Chrome, Edge or Chromium, or set ASK_GOOGLE_BROWSER_EXECUTABLE.",
    )


def _possible_paths(locations: _InstallLocations) -> list[Path]:
    paths = []
    for command in locations.commands:
        if program := shutil.which(command):
            paths.append(Path(program))

    app = locations.macos_app
    for folder in ("/Applications", "~/Applications"):
        paths.append(expand_home(f"{folder}/{app}.app/Contents/MacOS/{app}"))

    for variable in _WINDOWS_PROGRAM_FOLDERS:
        if program_folder := os.environ.get(variable):
            paths.append(Path(program_folder, locations.windows_path))
    return paths
