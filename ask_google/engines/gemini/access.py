"""Checks that the settings have a key or a project with which to reach Gemini. It does not load the SDK."""

import os
from pathlib import Path

from ask_google.config.paths import expand_home
from ask_google.config.settings import KEY_PAGE, Settings
from ask_google.errors import AuthError, ConfigError

CREDENTIALS_HINT = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file."


def require_access(settings: Settings) -> None:
    """Raise if the provider lacks what it needs: a project for Vertex AI, or a key for the Gemini API."""
    if settings.provider == "vertex":
        if not settings.vertex_project:
            origin = settings.origins.get("provider")
            raise ConfigError(f"{origin} selects Vertex AI, but no project is set.", "Set ASK_GOOGLE_VERTEX_PROJECT.")
    elif not settings.api_key:
        raise _missing_key_error(settings)


def describe_access(settings: Settings) -> str:
    """Return the credentials that a request would use, as in "the key from ~/.env", or raise if there are none."""
    require_access(settings)
    if settings.provider != "vertex":
        return f"the key from {settings.api_key_origin}"

    # A full search for default credentials would contact a metadata server, so it is left to a real request.
    named_file = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
    if not named_file:
        return "Vertex AI and Application Default Credentials (only --live tries them)"
    if not Path(named_file).is_file():
        raise AuthError(f"GOOGLE_APPLICATION_CREDENTIALS names {named_file}, which is missing.", CREDENTIALS_HINT)
    return f"Vertex AI and the credentials in {named_file}"


def _missing_key_error(settings: Settings) -> AuthError:
    summary = "No API key: looked for GOOGLE_API_KEY and GEMINI_API_KEY in the environment, ./.env and ~/.env."
    hint = f"Get one at {KEY_PAGE} (search needs billing on), and run `ask-google login`."
    if suggestion := vertex_suggestion():
        hint = f"{hint} {suggestion}"
    return AuthError(" ".join([summary, *settings.unused_files]), hint)


def vertex_suggestion() -> str | None:
    """Return how to use Vertex AI instead of a key, if this machine seems set up for Google Cloud."""
    # google-auth's own search for credentials would contact a metadata server.
    # `Path.is_file` would raise for a folder that we may not enter.
    if os.path.isfile(_default_credentials_file()):  # noqa: PTH113
        sign = "Application Default Credentials are present"
    elif os.environ.get("GOOGLE_CLOUD_PROJECT"):
        sign = "GOOGLE_CLOUD_PROJECT is set"
    else:
        return None
    return (
        f"Or, since {sign}, use Vertex AI, which needs no key: "
        "set ASK_GOOGLE_PROVIDER=vertex, and ASK_GOOGLE_VERTEX_PROJECT to the project to bill."
    )


def _default_credentials_file() -> Path:
    """Return the file in which google-auth would look for Application Default Credentials."""
    if named_file := os.environ.get("GOOGLE_APPLICATION_CREDENTIALS"):
        return Path(named_file)
    if named_folder := os.environ.get("CLOUDSDK_CONFIG"):
        gcloud_folder = Path(named_folder)
    elif os.name == "nt":
        gcloud_folder = Path(os.environ.get("APPDATA", ""), "gcloud")
    else:
        gcloud_folder = expand_home("~/.config/gcloud")
    return gcloud_folder / "application_default_credentials.json"
