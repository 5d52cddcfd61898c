"""Checks that a registered server will work when its client starts it."""

import asyncio
import os
from pathlib import Path

import mcp
from mcp.client.stdio import stdio_client

from ask_google.config.loader import HOME_FILE, Config
from ask_google.config.settings import KEY_PAGE, SPECS
from ask_google.errors import ConfigError
from ask_google.install.catalog import Entry

_START_TIMEOUT_S = 30


async def list_tools(entry: Entry) -> list[str]:
    """Start the command with the bare environment that a client would give it."""
    server = mcp.StdioServerParameters(
        command=entry["command"], args=entry["args"], env=entry.get("env"), cwd=Path.home()
    )
    try:
        with Path(os.devnull).open("w") as nowhere:  # noqa: ASYNC230
            async with asyncio.timeout(_START_TIMEOUT_S), mcp.Client(stdio_client(server, nowhere)) as client:
                return [tool.name for tool in (await client.list_tools()).tools]
    except Exception as error:
        raise ConfigError(
            f"The server is registered, but did not start ({type(error).__name__}).",
            f"Run `{entry['command']} {' '.join(entry['args'])}` to see why.",
        ) from error


def key_advice(config: Config, entry: Entry) -> list[str]:
    """Several clients pass on neither the shell's variables nor its folder, so only ~/.env is sure."""
    settings = config.settings
    in_reach = {*(entry.get("env") or ()), *config.home_names}
    advice = []
    for fields in (("own_api_key", "google_api_key"), ("quarry_api_key",), ("provider",), ("engine",)):
        names = {name for field in fields for name in (SPECS[field].name, SPECS[field].synonym)}
        if not names & in_reach and (origin := next(filter(None, map(settings.origins.get, fields)), None)):
            advice.append(
                f"{origin} may not reach the server, as several clients do not pass it on. Put it in {HOME_FILE}."
            )
    has_key = settings.api_key or in_reach & {"GOOGLE_API_KEY", "GEMINI_API_KEY", "ASK_GOOGLE_API_KEY"}
    if not has_key and settings.provider != "vertex" and settings.engine != "browser":
        advice.append(f"There is no API key yet. Get one at {KEY_PAGE}, and put GOOGLE_API_KEY=<key> in {HOME_FILE}.")
    return advice
