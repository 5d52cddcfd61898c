"""Whether each engine could work, told without a network, an SDK or an event loop."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ask_google.config.settings import Settings
from ask_google.engines.browser.discovery import find_browser
from ask_google.engines.gemini.access import CREDENTIALS_HINT, require_access
from ask_google.errors import AskGoogleError, AuthError

Finding = str | AskGoogleError  # what the engine would work with, or why it cannot


class Readiness(NamedTuple):
    answering: Finding
    browser: Finding
    urls: list[str]  # that our own HTTP client would call


def readiness(settings: Settings) -> Readiness:
    browser = _trial(find_browser, settings)
    urls = [settings.quarry_base_url] if settings.quarry_api_key else []
    if settings.engine == "browser":
        return Readiness(browser, browser, urls)
    vertex_url = settings.vertex_base_url or "https://aiplatform.googleapis.com"
    urls.append(vertex_url if settings.provider == "vertex" else settings.gemini_base_url)
    return Readiness(_trial(_gemini_access, settings), browser, urls)


def needs_api_key(settings: Settings) -> bool:
    return settings.engine == "gemini" and settings.provider == "gemini"


def _trial(check: Callable[[Settings], object], settings: Settings) -> str | AskGoogleError:
    try:
        return str(check(settings))
    except AskGoogleError as error:
        return error


def _gemini_access(settings: Settings) -> str:
    require_access(settings)
    if settings.provider != "vertex":
        return f"the key from {settings.api_key_origin}"
    # Full discovery would probe a metadata server, so that is left to a real call.
    if named := os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        if not Path(named).is_file():
            raise AuthError(f"GOOGLE_APPLICATION_CREDENTIALS names {named}, which is missing.", CREDENTIALS_HINT)
        return f"Vertex AI and the credentials in {named}"
    return "Vertex AI and Application Default Credentials (only --live tries them)"
