"""Whether the settings could reach Gemini at all, told without loading the SDK."""

import os
from pathlib import Path

from ask_google.config.settings import KEY_PAGE, Settings
from ask_google.errors import AuthError, ConfigError

CREDENTIALS_HINT = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file."


def require_access(settings: Settings) -> None:
    if settings.provider == "vertex":
        if not settings.vertex_project:
            raise ConfigError(
                f"{settings.origins.get('provider')} selects Vertex AI, but no project is set.",
                "Set ASK_GOOGLE_VERTEX_PROJECT.",
            )
    elif not settings.api_key:
        looked = "No API key: looked for GOOGLE_API_KEY and GEMINI_API_KEY in the environment, ./.env and ~/.env."
        raise AuthError(
            " ".join([looked, *settings.unused_files]),
            f"Get one at {KEY_PAGE} (search needs billing on), and run `ask-google login`.",
        )


def describe_access(settings: Settings) -> str:
    require_access(settings)
    if settings.provider != "vertex":
        return f"the key from {settings.api_key_origin}"
    # Full discovery would probe a metadata server, so that is left to a real call.
    if named := os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        if not Path(named).is_file():
            raise AuthError(f"GOOGLE_APPLICATION_CREDENTIALS names {named}, which is missing.", CREDENTIALS_HINT)
        return f"Vertex AI and the credentials in {named}"
    return "Vertex AI and Application Default Credentials (only --live tries them)"
