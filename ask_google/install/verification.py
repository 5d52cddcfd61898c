"""Checks that a registered server will start, and will find its key and settings, when its client runs it."""

import asyncio
import os
from pathlib import Path

import mcp
from mcp.client.stdio import stdio_client

from ask_google.config.layers import HOME_FILE
from ask_google.config.loader import Config
from ask_google.config.settings import KEY_PAGE, SPECS, Settings
from ask_google.engines.loading import Engines
from ask_google.errors import ConfigError

_START_TIMEOUT_S = 30
# Either of these fields of Settings can hold the Gemini key.
_GEMINI_KEY_FIELDS = ("own_api_key", "google_api_key")
# The server would fail, or use another service, without these settings. The fields in one tuple are alternatives.
_ESSENTIAL_SETTINGS = (_GEMINI_KEY_FIELDS, ("quarry_api_key",), ("provider",), ("engine",))


async def list_tools(command: list[str], environment: dict[str, str]) -> list[str]:
    """Start the server with the bare environment that a client would give it, and return the names of its tools."""
    server = mcp.StdioServerParameters(command=command[0], args=command[1:], env=environment, cwd=Path.home())
    try:
        with Path(os.devnull).open("w") as discarded_log:  # noqa: ASYNC230
            transport = stdio_client(server, discarded_log)
            async with asyncio.timeout(_START_TIMEOUT_S), mcp.Client(transport) as client:
                listing = await client.list_tools()
    except Exception as error:
        raise ConfigError(
            f"The server is registered, but did not start ({type(error).__name__}).",
            f"Run `{' '.join(command)}` to see why.",
        ) from error
    return [tool.name for tool in listing.tools]


def key_advice(config: Config, environment: dict[str, str]) -> list[str]:
    """Return a warning for each key or essential setting that the server may not get.

    Several clients pass on neither the shell's variables nor its working folder. The server is sure to get only what
    is in ~/.env, and the `environment` that its entry sets.
    """
    settings = config.settings
    sure_variables = {*environment, *config.home_names}

    advice = []
    for fields in _ESSENTIAL_SETTINGS:
        origin = _origin_of_any(fields, settings)
        if origin is None or sure_variables & _variable_names(fields):
            continue
        remedy = f"Put it in {HOME_FILE}"
        if fields == _GEMINI_KEY_FIELDS:
            remedy += " with `ask-google login`"
        advice.append(f"{origin} may not reach the server, as several clients do not pass it on. {remedy}.")

    has_key = settings.api_key or sure_variables & _variable_names(_GEMINI_KEY_FIELDS)
    if not has_key and Engines(settings).answering().needs_api_key:
        advice.append(f"There is no API key yet. Get one at {KEY_PAGE}, and run `ask-google login` to store it.")
    return advice


def _origin_of_any(fields: tuple[str, ...], settings: Settings) -> str | None:
    """Return where the first of these fields that the user has set was set, or None if they have set none."""
    for field in fields:
        if origin := settings.origins.get(field):
            return origin
    return None


def _variable_names(fields: tuple[str, ...]) -> set[str]:
    """Return the variables that can set these fields, except any that we only borrow from another program."""
    names: set[str] = set()
    for field in fields:
        spec = SPECS[field]
        names.update(name for name in spec.names if name != spec.foreign_name)
    return names
