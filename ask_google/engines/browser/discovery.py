"""Finds an installed browser. We download none."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from ask_google.config.paths import expand_home
from ask_google.config.settings import Settings
from ask_google.errors import ConfigError

_EXTRA_MODULES = ("playwright", "bs4", "lxml", "markdownify")
# Each channel's commands on PATH, its macOS app, and its path under a Windows program folder.
_CHANNELS = {
    "chrome": (
        ("google-chrome", "google-chrome-stable"),
        "Google Chrome",
        "Google/Chrome/Application/chrome.exe",
    ),
    "msedge": (
        ("microsoft-edge", "microsoft-edge-stable"),
        "Microsoft Edge",
        "Microsoft/Edge/Application/msedge.exe",
    ),
    "chromium": (("chromium", "chromium-browser"), "Chromium", "Chromium/Application/chrome.exe"),
}


def find_browser(settings: Settings) -> Path:
    if not all(map(find_spec, _EXTRA_MODULES)):
        raise ConfigError(
            "The browser engine's libraries are not installed.",
            'Install the [browser] extra: in a clone, uv tool install --force ".[browser]".',
        )
    if chosen := settings.browser_executable:
        if not chosen.is_file():
            raise ConfigError(f"There is no browser at {chosen}.", "Correct ASK_GOOGLE_BROWSER_EXECUTABLE.")
        return chosen
    channels = [settings.browser_channel] if settings.browser_channel else list(_CHANNELS)
    for channel in channels:
        commands, app, windows_path = _CHANNELS[channel]
        windows_roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
        places = [
            *(Path(found) for found in map(shutil.which, commands) if found),
            *(expand_home(f"{root}/Applications/{app}.app/Contents/MacOS/{app}") for root in ("", "~")),
            *(Path(root, windows_path) for root in windows_roots),
        ]
        if found := next(filter(Path.is_file, places), None):
            return found
    raise ConfigError(
        f"No browser was found (looked for {', '.join(channels)}).",
        "Install Chrome, Edge or Chromium, or set ASK_GOOGLE_BROWSER_EXECUTABLE.",
    )
