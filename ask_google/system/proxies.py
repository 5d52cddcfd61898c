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
    """Sends each request directly or through its proxy, on an `AsyncHTTPTransport` that has these options."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._proxies = urllib.request.getproxies()
        self._proxy_by_origin: dict[tuple[str, bytes], Background[str | None]] = {}
        # The direct transport is made now. That loads the rest of the library, which a request should not wait for.
        direct = httpx2.AsyncHTTPTransport(**options)
        self._transport_by_proxy: dict[str | None, httpx2.AsyncHTTPTransport] = {None: direct}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = await self._choose_proxy(request.url)
        if proxy not in self._transport_by_proxy:
            self._transport_by_proxy[proxy] = httpx2.AsyncHTTPTransport(proxy=proxy, **self._options)
        return await self._transport_by_proxy[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in list(self._transport_by_proxy.values()):
            await transport.aclose()

    async def _choose_proxy(self, url: httpx2.URL) -> str | None:
        if not self._proxies:
            return None
        origin = (url.scheme, url.netloc)
        if origin not in self._proxy_by_origin:
            # The choice is made in a thread, because checking the system's exceptions can wait for DNS.
            self._proxy_by_origin[origin] = Background(partial(_proxy_for, url, self._proxies))
        return await self._proxy_by_origin[origin].get()


def proxy_problem(url: str) -> ConfigError | None:
    """Return the error that the proxy settings would cause for a request to this URL, if any. Nothing is sent."""
    try:
        _proxy_for(httpx2.URL(url), urllib.request.getproxies())
    except ConfigError as problem:
        return problem
    return None


def _proxy_for(url: httpx2.URL, proxies: dict[str, str]) -> str | None:
    """Return the proxy for this URL, or None to go directly. `proxies` is the result of urllib's `getproxies`."""
    scheme = url.scheme if proxies.get(url.scheme) else "all"
    proxy = proxies.get(scheme)
    if not proxy:
        return None

    variable = _variable_that_sets(scheme, proxy)
    if variable:
        is_exception = _is_listed(url, proxies.get("no", ""))
    else:
        # The system's own programs also keep loopback off its proxy, without being told to.
        is_exception = _is_listed(url, _LOOPBACK) or urllib.request.proxy_bypass(url.host)
    if is_exception:
        return None

    proxy_url = proxy if "://" in proxy else f"http://{proxy}"
    with suppress(ValueError, httpx2.InvalidURL):
        if httpx2.Proxy(proxy_url).url.host:
            return proxy_url
    # The value may hold a password, so it is not shown.
    name = variable or "The system's proxy setting"
    raise ConfigError(f"{name} is not a valid proxy.", "Set it to an http://, https:// or socks5:// URL, or unset it.")


def _variable_that_sets(scheme: str, proxy: str) -> str | None:
    """Return the name of the variable that this proxy came from, or None if it came from the system's settings."""
    names = [name for name in os.environ if name.lower() == f"{scheme}_proxy"]
    # urllib prefers the name in lower case, which sorts last.
    for name in sorted(names, reverse=True):
        if os.environ.get(name) == proxy:
            return name
    return None


def _is_listed(url: httpx2.URL, no_proxy: str) -> bool:
    """Return whether a NO_PROXY list names the URL. urllib's own reading lacks networks, `*.` and schemes."""
    return any(_entry_matches(url, entry.strip().lower()) for entry in no_proxy.split(","))


def _entry_matches(url: httpx2.URL, entry: str) -> bool:
    """Return whether one entry, such as `*.corp.test`, `http://corp.test:81` or `10.0.0.0/8`, names the URL."""
    scheme, _, address = entry.rpartition("://")
    if scheme not in ("", "all", url.scheme):
        return False
    if address == "*":
        return True
    with suppress(ValueError):  # One of the two is a name, and not an IP address.
        return ip_address(url.host) in ip_network(address.strip("[]"), strict=False)

    domain = address.lstrip("*.").removesuffix("/")
    if not domain:
        return False
    # An international name is compared in the entry's own spelling: `xn--bcher-kva.test` or `bücher.test`.
    host = url.raw_host.decode() if address.isascii() else url.host
    is_ipv6 = ":" in host
    if is_ipv6:
        host = f"[{host}]"
    port = url.port or _DEFAULT_PORTS.get(url.scheme)
    return _is_within(host, domain) or _is_within(f"{host}:{port}", domain)


def _is_within(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")
