"""Which certificate authorities are trusted: the system's, and those that the settings add."""

import ssl
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import webencodings

from ask_google.config.settings import Settings
from ask_google.errors import ConfigError

_HAS_OWN_VERIFIER = sys.platform in ("win32", "darwin")
_MAX_FILE_BYTES = 1 << 24
# OpenSSL's X509_V_ERR numbers, and Windows' CERT_E ones.
_FAILS_STRICT_CHECKS = {78, *range(80, 94)}
_OUT_OF_DATE = {9, 10, 0x800B0101}
_FOR_ANOTHER_HOST = {62, 64, 0x800B010F}


def tls_context(settings: Settings) -> ssl.SSLContext:
    context = httpx2.create_ssl_context(trust_env=False)  # or the variables would replace the system's roots
    if _HAS_OWN_VERIFIER and _needs_openssl(settings):
        context = ssl.create_default_context()
    _add_certificates(context, settings)
    return context


def verification_hint(errors: list[ssl.SSLCertVerificationError]) -> str:
    """Windows tries its own roots and then the added ones, with an error for each."""
    codes = {getattr(error, "verify_code", None) for error in errors}
    if codes & _FAILS_STRICT_CHECKS:
        return (
            "It fails the strict checks that Python makes since 3.13, so SSL_CERT_FILE cannot help. Behind a proxy "
            "that inspects traffic, ask for certificates that follow RFC 5280, or install ask-google with Python 3.12."
        )
    if codes & _OUT_OF_DATE:
        return "Check this computer's date. If that is right, the certificate has to be renewed."
    if codes & _FOR_ANOTHER_HOST:
        return "It is for another host. Check the base URL, and whether this network wants you to sign in."
    return "Behind a proxy that inspects traffic, set SSL_CERT_FILE in ~/.env to the path of its CA certificate."


def _needs_openssl(settings: Settings) -> bool:
    """The verifiers of Windows and macOS are handed neither a folder, nor a server's self-signed certificate."""
    trial = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    _add_certificates(trial, settings)
    counts = trial.cert_store_stats()
    return bool(settings.ssl_cert_dir and not settings.ssl_cert_file) or counts["x509"] > counts["x509_ca"] == 0


def _add_certificates(context: ssl.SSLContext, settings: Settings) -> None:
    if settings.ssl_cert_dir:
        context.load_verify_locations(capath=settings.ssl_cert_dir)
    if not (path := settings.ssl_cert_file):
        return
    name = settings.origins.get("ssl_cert_file", "SSL_CERT_FILE")
    try:
        _add_file(context, path)
    except (ssl.SSLError, ValueError) as error:
        raise ConfigError(
            f"{name} is not a certificate in PEM or DER form: {path}",
            "Export the CA certificate as Base-64 X.509 (PEM). A .p7b or .pfx file cannot be used.",
        ) from error
    except OSError as error:
        raise ConfigError(f"{name} cannot be read: {path}: {error.strerror}.", "Check the path.") from error


def _add_file(context: ssl.SSLContext, path: Path) -> None:
    # Images and package managers often name the system's own bundle, which is slow to load a second time.
    with suppress(OSError):
        if not _HAS_OWN_VERIFIER and path.samefile(ssl.get_default_verify_paths().openssl_cafile):
            return
    with path.open("rb") as file:
        data = file.read(_MAX_FILE_BYTES)
    try:
        context.load_verify_locations(cafile=path)
    except ssl.SSLError:  # Windows exports DER, and PowerShell writes UTF-16
        text = webencodings.decode(data, "utf-8")[0].encode("ascii", "ignore").decode()
        context.load_verify_locations(cadata=text if "-----BEGIN" in text else data)
