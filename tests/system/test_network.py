"""Network failures, link resolving and gateways. Each named host is reached only through a proxy on loopback."""

import gzip
import socket

import pytest

from ask_google.models import REDIRECT_HOST
from tests.certificates import self_signed
from tests.conftest import KEY, ask_json, cli
from tests.fakes.gemini import chunk, event, grounded, metadata, support
from tests.fakes.server import HANG, Reply, Server


def test_each_network_failure_is_named(gemini, env, monkeypatch):
    def cause():
        return cli("ask", "-m", "flash", "q").stderr.splitlines()[0]

    env(ASK_GOOGLE_MAX_RETRIES=0, GOOGLE_GEMINI_BASE_URL="https://gemini.test", HTTPS_PROXY=gemini.url)
    gemini.will(Reply([], 407))
    assert cause().startswith("[API_ERROR] The proxy refused")
    env(HTTPS_PROXY="ftp://user:hunter2@127.0.0.1")
    assert cause() == "[CONFIG_ERROR] HTTPS_PROXY is not a valid proxy."
    env(HTTPS_PROXY=gemini.url, SSL_CERT_FILE="missing.pem")
    assert cause().startswith("[CONFIG_ERROR] SSL_CERT_FILE in the environment cannot be read")

    with Server() as gone:
        env(HTTPS_PROXY=None, SSL_CERT_FILE=None, GOOGLE_GEMINI_BASE_URL=gone.url)
    assert cause().startswith("[API_ERROR] Could not connect")

    def no_such_host(*arguments, **options):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", no_such_host)
    env(GOOGLE_GEMINI_BASE_URL="http://gemini.test")
    assert cause().startswith("[API_ERROR] The DNS look-up")


def test_resolving_links(gemini, env, home):
    tls, certificate = self_signed(home, REDIRECT_HOST, "page.test", "other.test")
    locations = {"/a": "https://page.test/1", "/b": "https://page.test/1", "/script": "javascript:alert(1)"}
    urls = [f"https://{REDIRECT_HOST}/{path}" for path in ("a", "b", "dead", "script", "slow")]
    urls.append("https://other.test/")
    gemini.will(Reply([event("Fact.", "STOP", metadata(map(chunk, urls), [support("Fact.", "Fact.", 0, 1, 2)]))]))

    def redirect(request):
        if request.path in locations:
            return Reply([], 302, {"location": locations[request.path]})
        return Reply([HANG]) if request.path == "/slow" else Reply([], 404)

    with Server(tls) as proxy:
        proxy.will(redirect)
        env(HTTPS_PROXY=proxy.url, SSL_CERT_FILE=certificate)
        assert [source["url"] for source in ask_json("-m", "flash", "q")["sources"]] == urls
        assert proxy.requests == []
        result = ask_json("-m", "flash", "--resolve-links", "q")
    assert [source["url"] for source in result["sources"]] == ["https://page.test/1", *urls[2:]]
    assert result["answer"] == "Fact.[1,2]"
    assert len(proxy.requests) == 5
    for request in proxy.requests:
        assert request.method == "HEAD"
        assert request.headers["host"] == REDIRECT_HOST
        assert KEY not in str(request.headers)


def test_a_gateways_url_framing_and_compression(gemini, env):
    framing = b": keep-alive\n\nevent: message\nid: 1\n"
    events = [framing + step.replace(b"data: ", b"data:", 1) for step in grounded("So.").steps]
    gemini.will(Reply([gzip.compress(b"".join(events))], headers={"content-encoding": "gzip"}))
    env(GOOGLE_GEMINI_BASE_URL=f"{gemini.url}/gateway/v1beta/")
    assert ask_json("-m", "flash", "q")["answer"] == "So.[1]"
    [request] = gemini.requests
    assert request.path.startswith("/gateway/v1beta/models/")


@pytest.mark.parametrize("status", [200, 500])
def test_the_size_cap_counts_decompressed_bytes(gemini, status):
    gemini.will(Reply([gzip.compress(b"data: " + b"x" * 40_000_000, 1)], status, {"content-encoding": "gzip"}))
    assert "passed 32,000,000 bytes" in cli("ask", "-m", "flash", "q").stderr
    assert len(gemini.requests) == 1
