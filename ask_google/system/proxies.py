"""The proxy variables. One that is not valid stops only the requests that would go through it."""

import os
from typing import Any

import httpx2

# httpx2 has no public way to read the variables by its own rules without refusing all for one bad value.
from httpx2._utils import URLPattern, get_environment_proxies

from ask_google.errors import ConfigError


class _Refusing(httpx2.AsyncBaseTransport):
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        raise _not_valid(self._pattern)


def proxy_mounts(**options: Any) -> dict[str, httpx2.AsyncBaseTransport | None]:
    """A transport with these options for each proxy, and None for each exception in NO_PROXY."""
    mounts: dict[str, httpx2.AsyncBaseTransport | None] = {}
    for pattern, proxy in get_environment_proxies().items():
        if proxy is None:
            mounts[pattern] = None
        else:
            mounts[pattern] = (
                httpx2.AsyncHTTPTransport(proxy=proxy, **options) if _is_valid(proxy) else _Refusing(pattern)
            )
    return mounts


def proxy_problem(url: str) -> ConfigError | None:
    """The error that a request to this URL would meet."""
    proxies = get_environment_proxies()
    for pattern in sorted(proxies, key=URLPattern):
        if URLPattern(pattern).matches(httpx2.URL(url)):
            return _not_valid(pattern) if (proxy := proxies[pattern]) and not _is_valid(proxy) else None
    return None


def _is_valid(proxy: str) -> bool:
    try:
        return bool(httpx2.Proxy(proxy).url.host)
    except (ValueError, httpx2.InvalidURL):
        return False


def _not_valid(pattern: str) -> ConfigError:
    variable = pattern.replace("://", "_proxy")
    name = next((each for each in (variable, variable.upper()) if os.environ.get(each)), "The system's proxy setting")
    # The value may hold a password, so it is not shown.
    return ConfigError(f"{name} is not a valid proxy.", "Set it to an http://, https:// or socks5:// URL, or unset it.")
