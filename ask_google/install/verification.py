"""Checks that a registered server will work when its client starts it."""

import asyncio
import os
from pathlib import Path

import mcp
from mcp.client.stdio import stdio_client

from ask_google.config.loader import HOME_FILE, Config
from ask_google.config.settings import KEY_PAGE, SPECS
from ask_google.engines.loading import Engines
from ask_google.errors import ConfigError

_START_TIMEOUT_S = 30


async def list_tools(command: list[str], environment: dict[str, str]) -> list[str]:
    """Start the command with the bare environment that a client would give it."""
    server = mcp.StdioServerParameters(command=command[0], args=command[1:], env=environment, cwd=Path.home())
    try:
        with Path(os.devnull).open("w") as nowhere:  # noqa: ASYNC230
            async with asyncio.timeout(_START_TIMEOUT_S), mcp.Client(stdio_client(server, nowhere)) as client:
                return [tool.name for tool in (await client.list_tools()).tools]
    except Exception as error:
        raise ConfigError(
            f"The server is registered, but did not start ({type(error).__name__}).",
            f"Run `{' '.join(command)}` to see why.",
        ) from error


def key_advice(config: Config, environment: dict[str, str]) -> list[str]:
    """Several clients pass on neither the shell's variables nor its folder, so only ~/.env is sure."""
    settings = config.settings
    in_reach = {*environment, *config.home_names}
    advice = []
    for fields in (("own_api_key", "google_api_key"), ("quarry_api_key",), ("provider",), ("engine",)):
        names = {name for field in fields for name in SPECS[field].names if name != SPECS[field].foreign_name}
        if not names & in_reach and (origin := next(filter(None, map(settings.origins.get, fields)), None)):
            remedy = f"Put it in {HOME_FILE}" + (" with `ask-google login`" if "google_api_key" in fields else "")
            advice.append(f"{origin} may not reach the server, as several clients do not pass it on. {remedy}.")
    has_key = settings.api_key or in_reach & {*SPECS["google_api_key"].names, *SPECS["own_api_key"].names}
    if not has_key and Engines(settings).answering().needs_api_key:
        advice.append(f"There is no API key yet. Get one at {KEY_PAGE}, and run `ask-google login` to store it.")
    return advice
