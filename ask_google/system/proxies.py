"""Which proxy a request goes through: the proxy variables decide, or else the settings of Windows or macOS.

httpx2 can read them by itself, but it misses the system's exceptions, and fails every request for one bad value.
"""

import os
import urllib.request
from contextlib import suppress
from functools import partial
from ipaddress import ip_address, ip_network
from typing import Any

import httpx2

from ask_google.errors import ConfigError
from ask_google.system.concurrency import Background

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK = "localhost,127.0.0.0/8,::1"


class ProxyRouter(httpx2.AsyncBaseTransport):
    """Sends each request directly or through its proxy, on a transport with these options."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._proxies = urllib.request.getproxies()
        self._choices: dict[tuple[str, bytes], Background[str | None]] = {}
        # Making the first transport loads the rest of the library, which a request should not wait for.
        self._transports: dict[str | None, httpx2.AsyncHTTPTransport] = {None: httpx2.AsyncHTTPTransport(**options)}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url, proxy = request.url, None
        if self._proxies:
            # Checking the system's exceptions can wait for DNS.
            choice = Background(partial(_proxy_for, url, self._proxies))
            proxy = await self._choices.setdefault((url.scheme, url.netloc), choice).get()
        if proxy not in self._transports:
            self._transports[proxy] = httpx2.AsyncHTTPTransport(proxy=proxy, **self._options)
        return await self._transports[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in list(self._transports.values()):
            await transport.aclose()


def proxy_problem(url: str) -> ConfigError | None:
    """The error that a request to this URL would meet."""
    try:
        _proxy_for(httpx2.URL(url), urllib.request.getproxies())
    except ConfigError as problem:
        return problem
    return None


def _proxy_for(url: httpx2.URL, proxies: dict[str, str]) -> str | None:
    scheme = url.scheme if proxies.get(url.scheme) else "all"
    if not (proxy := proxies.get(scheme)):
        return None
    variables = [name for name, value in os.environ.items() if name.lower() == f"{scheme}_proxy" and value == proxy]
    if variables:
        is_exception = _is_listed(url, proxies.get("no", ""))
    else:  # the system's own programs keep loopback off its proxy too, without being told
        is_exception = _is_listed(url, _LOOPBACK) or urllib.request.proxy_bypass(url.host)
    if is_exception:
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    with suppress(ValueError, httpx2.InvalidURL):
        if httpx2.Proxy(proxy).url.host:
            return proxy
    # The value may hold a password, so it is not shown.
    name = max(variables, default="The system's proxy setting")  # lower case wins
    raise ConfigError(f"{name} is not a valid proxy.", "Set it to an http://, https:// or socks5:// URL, or unset it.")


def _is_listed(url: httpx2.URL, no_proxy: str) -> bool:
    """urllib's reading of NO_PROXY lacks networks, `*.` and schemes."""
    return any(_matches(url, entry.strip().lower()) for entry in no_proxy.split(","))


def _matches(url: httpx2.URL, entry: str) -> bool:
    scheme, _, place = entry.rpartition("://")
    if scheme not in ("", "all", url.scheme):
        return False
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(place.strip("[]"), strict=False)
    name = url.raw_host.decode() if place.isascii() else url.host
    host = f"[{name}]" if ":" in name else name
    domain = place.lstrip("*.").removesuffix("/")
    spellings = (host, f"{host}:{url.port or _DEFAULT_PORTS.get(url.scheme)}")
    return place == "*" or (bool(domain) and any(f".{each}".endswith(f".{domain}") for each in spellings))
