"""The named host is reached only through a proxy on loopback."""

import ctypes
import os
import ssl
import sys
from pathlib import Path

import httpx2
import pytest

from ask_google.system.certificates import create_tls_context
from tests.certificates import issued, self_signed
from tests.conftest import cli

HOST = "gemini.test"
with_openssl = pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="the system verifies, not OpenSSL")


@pytest.fixture(autouse=True)
def behind_a_proxy(gemini, env):
    env(GOOGLE_GEMINI_BASE_URL=f"https://{HOST}", HTTPS_PROXY=gemini.url)


@pytest.fixture(autouse=True)
def chain_engine_that_wine_knows(monkeypatch):
    """Wine 8 refuses the settings of a certificate chain engine if they include the field that Windows 8 added."""
    if "WINEPREFIX" in os.environ and sys.platform == "win32":
        from truststore import _windows

        config = _windows.CERT_CHAIN_ENGINE_CONFIG

        def size_without_that_field(value):
            if type(value) is config:
                return config.dwExclusiveFlags.offset
            return ctypes.sizeof(value)

        monkeypatch.setattr(_windows, "sizeof", size_without_that_field)


def failure():
    """Ask a question, and return its error message, or None if it is answered."""
    result = cli("ask", "-m", "flash", "q")
    return result.stderr if result.exit_code else None


@pytest.mark.parametrize("make", [issued, self_signed])
def test_a_private_certificate_is_named_as_the_cause_and_works_once_trusted(gemini, env, make):
    gemini.tls, certificate = make(Path(), HOST)
    assert "set SSL_CERT_FILE" in failure()
    assert gemini.requests == []
    env(SSL_CERT_FILE=certificate)
    assert failure() is None


def test_only_the_users_own_file_adds_trust(gemini, home):
    gemini.tls, certificate = issued(Path.cwd(), HOST)
    Path(".env").write_text(f'SSL_CERT_FILE="{certificate}"', encoding="utf-8")
    assert "is not trusted" in failure()
    (home / ".env").write_text(f"SSL_CERT_FILE={certificate.name}", encoding="utf-8")
    assert "an absolute path" in failure()  # With a relative one, each project could bring its own.
    Path(".env").replace(home / ".env")
    assert failure() is None


@pytest.mark.parametrize(
    "saved",
    [
        ssl.PEM_cert_to_DER_cert,
        lambda pem: pem.encode("utf-8-sig"),
        lambda pem: pem.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["DER", "BOM", "UTF-16"],
)
def test_a_certificate_as_windows_saves_it(gemini, env, home, saved):
    gemini.tls, certificate = issued(home, HOST)
    (home / "société.cer").write_bytes(saved(certificate.read_text(encoding="ascii")))
    env(SSL_CERT_FILE=home / "société.cer")
    assert failure() is None


@pytest.mark.parametrize("content", [b"", b"0\x82\x01\x02 a .pfx", "-----BEGIN CERTIFICATE-----\né".encode()])
def test_any_other_file_is_refused_with_the_forms_that_work(env, home, content):
    (home / "ca").write_bytes(content)
    env(SSL_CERT_FILE=home / "ca")
    assert "not a certificate in PEM or DER form" in failure()
    assert "not a certificate in PEM or DER form" in cli("check-env").output


def test_the_systems_roots_stay_trusted(gemini, env, home, monkeypatch):
    gemini.tls, root = issued(home, HOST)
    create = httpx2.create_ssl_context

    def with_root(**options):
        context = create(**options)
        context.load_verify_locations(root)
        return context

    monkeypatch.setattr(httpx2, "create_ssl_context", with_root)
    _, other_certificate = issued(Path.cwd(), "other.test")
    env(SSL_CERT_FILE=other_certificate)
    assert failure() is None


@with_openssl
def test_a_file_adds_to_the_roots(home):
    def authorities(ca_file):
        return create_tls_context(ca_file, None, None).cert_store_stats()["x509_ca"]

    _, certificate = issued(home, HOST)
    assert authorities(certificate) == authorities(None) + 1


@pytest.mark.skipif(sys.platform == "darwin", reason="its own message names the cause")
@pytest.mark.parametrize(("options", "hint"), [({"host": "other.test"}, "another host"), ({"days_left": -1}, "date")])
def test_a_trusted_issuer_does_not_excuse_a_wrong_certificate(gemini, env, home, options, hint):
    gemini.tls, certificate = issued(home, **{"host": HOST} | options)
    env(SSL_CERT_FILE=certificate)
    assert hint in failure().splitlines()[-1]
    assert gemini.requests == []


@with_openssl
def test_strict_checks_are_named_as_the_cause(gemini, env, home, monkeypatch):
    gemini.tls, certificate = issued(home, HOST, follows_rfc=False)
    if sys.version_info < (3, 13):
        context = httpx2.create_ssl_context()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        monkeypatch.setattr(httpx2, "create_ssl_context", lambda **_: context)
    env(SSL_CERT_FILE=certificate)
    assert "strict checks that Python makes since 3.13" in failure()
