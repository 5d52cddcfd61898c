"""Each named host is reached only through a proxy on loopback."""

import socket
import sys
import urllib.request
from contextlib import suppress

import pytest

from ask_google.system.proxies import proxy_problem
from tests.conftest import ask_json, cli
from tests.fakes.gemini import Gemini


@pytest.mark.parametrize("scheme", ["http://", "socks5://", ""])
def test_proxy_variables(gemini, env, scheme):
    env(GOOGLE_GEMINI_BASE_URL="http://gemini.test", ALL_PROXY=f"{scheme}127.0.0.1:{gemini.port}")
    assert ask_json("-m", "flash", "q")["grounding_status"] == "grounded"


@pytest.mark.parametrize("way_round", ["HTTP_PROXY", "NO_PROXY"])
def test_a_bad_proxy_stops_only_the_requests_that_would_use_it(gemini, env, way_round):
    env(ALL_PROXY="socks://127.0.0.1:1/")
    assert "ALL_PROXY is not a valid proxy" in cli("ask", "-m", "flash", "q").stderr
    assert gemini.requests == []
    env(**{way_round: gemini.url if way_round == "HTTP_PROXY" else "localhost,127.0.0.0/8,::1"})
    assert ask_json("-m", "flash", "q")["grounding_status"] == "grounded"


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("corp.test", "https://corp.test", "https://notcorp.test"),
        (" a.test , CORP.test,", "https://gw.corp.test:8443", "https://corp.test.example."),
        (".corp.test", "https://gw.corp.test", "https://gw.test"),
        ("*.corp.test", "https://gw.corp.test", "https://gwcorp.test"),
        ("corp.test:8443", "https://corp.test:8443", "https://corp.test"),
        ("corp.test:443", "https://corp.test", "http://corp.test"),
        ("http://corp.test/", "http://corp.test", "https://corp.test"),
        ("192.0.2.7/24", "http://192.0.2.200:81", "http://192.0.3.1"),
        ("192.0.2.1:81", "http://192.0.2.1:81", "http://192.0.2.1:82"),
        ("::1", "http://[::1]:81", "http://[::2]"),
        ("[::1]:81", "http://[::1]:81", "http://[::1]"),
        ("2001:db8::/32", "http://[2001:db8::5]", "http://192.0.2.1"),
        ("xn--bcher-kva.test", "https://bücher.test", "https://bucher.test"),
        ("a.test,*", "https://b.test", None),
    ],
)
def test_no_proxy(env, no_proxy, direct, proxied):
    env(ALL_PROXY="ftp://refused.test", NO_PROXY=no_proxy)  # Nothing is sent, and a refusal shows the choice.
    assert proxy_problem(direct) is None
    if proxied is not None:
        assert proxy_problem(proxied)


@pytest.fixture
def system_proxy(monkeypatch):
    """A proxy with *.corp.test as its exception. On Windows, urllib reads that from a registry key of the test's."""
    with Gemini() as proxy:
        if sys.platform == "win32":
            import winreg

            name = rf"Software\ask-google-test-{proxy.port}"
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, name) as key:
                winreg.SetValueEx(key, "ProxyEnable", 0, winreg.REG_DWORD, 1)
                winreg.SetValueEx(key, "ProxyServer", 0, winreg.REG_SZ, f"127.0.0.1:{proxy.port}")
                winreg.SetValueEx(key, "ProxyOverride", 0, winreg.REG_SZ, "*.corp.test")
            open_key = winreg.OpenKey

            def open_our_key_for_internet_settings(root, path, *rest):
                if "Internet" in path:
                    path = name
                return open_key(root, path, *rest)

            monkeypatch.setattr(winreg, "OpenKey", open_our_key_for_internet_settings)
            yield proxy
            with suppress(OSError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, name)
        else:
            monkeypatch.setattr(urllib.request, "getproxies", lambda: {"http": proxy.url})
            monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: host.endswith(".corp.test"))
            yield proxy


@pytest.mark.parametrize(("host", "is_direct"), [("127.0.0.1", True), ("gw.corp.test", True), ("gemini.test", False)])
def test_the_systems_proxy_never_sees_the_key_for_one_of_its_exceptions(
    gemini, system_proxy, env, monkeypatch, host, is_direct
):
    look_up = socket.getaddrinfo

    def resolve_to_loopback(name, *rest, **options):
        return look_up("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_to_loopback)
    for older_pythons_look_up in ("gethostbyname", "getfqdn"):
        monkeypatch.setattr(socket, older_pythons_look_up, lambda name: name)
    env(GOOGLE_GEMINI_BASE_URL=f"http://{host}:{gemini.port}")
    ask_json("-m", "flash", "q")
    assert len(gemini.requests) == (1 if is_direct else 0)
    assert len(system_proxy.requests) == (0 if is_direct else 1)
