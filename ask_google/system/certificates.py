"""Which certificate authorities are trusted: the system's, and those that the user adds."""

import ssl
import sys
from pathlib import Path

import httpx2
import webencodings

from ask_google.errors import ConfigError

# Windows and macOS verify certificates themselves. Elsewhere OpenSSL does.
_SYSTEM_VERIFIES = sys.platform in ("win32", "darwin")

# The small numbers are OpenSSL's X509_V_ERR codes, and the hexadecimal ones are Windows' CERT_E codes.
_FAILS_STRICT_CHECKS = {78, *range(80, 94)}
_OUT_OF_DATE = {9, 10, 0x800B0101}
_FOR_ANOTHER_HOST = {62, 64, 0x800B010F}


def create_tls_context(ca_file: Path | None, ca_folder: Path | None, ca_file_origin: str | None) -> ssl.SSLContext:
    """Return a TLS context that trusts the system's roots, and also the certificates in this file and folder.

    An error about the file begins with `ca_file_origin`, which says where it was set: "SSL_CERT_FILE in ~/.env".
    """
    origin = ca_file_origin or "SSL_CERT_FILE"
    if _SYSTEM_VERIFIES and _needs_openssl(ca_file, ca_folder, origin):
        context = ssl.create_default_context()
    else:
        # With `trust_env`, SSL_CERT_FILE and SSL_CERT_DIR would replace the system's roots.
        context = httpx2.create_ssl_context(trust_env=False)
    _add_certificates(context, ca_file, ca_folder, origin)
    return context


def verification_hint(errors: list[ssl.SSLCertVerificationError]) -> str:
    """Return advice for a certificate that was not trusted.

    There may be several errors, because Windows tries its own roots and then the added ones.
    """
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


def _needs_openssl(ca_file: Path | None, ca_folder: Path | None, origin: str) -> bool:
    """Return whether the added certificates are of a kind that Windows and macOS are never handed to verify with.

    Those kinds are a folder, and a server's self-signed certificate, which is not that of an authority.
    """
    if ca_folder and not ca_file:
        return True
    trial = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    _add_certificates(trial, ca_file, ca_folder, origin)
    counts = trial.cert_store_stats()
    has_certificates = counts["x509"] > 0
    has_authorities = counts["x509_ca"] > 0
    return has_certificates and not has_authorities


def _add_certificates(context: ssl.SSLContext, ca_file: Path | None, ca_folder: Path | None, origin: str) -> None:
    if ca_folder:
        context.load_verify_locations(capath=ca_folder)
    # Images and package managers often name the system's own bundle, which is slow to load a second time.
    if not ca_file or _is_loaded_by_default(ca_file):
        return
    try:
        _add_file(context, ca_file)
    except (ssl.SSLError, ValueError) as error:
        raise ConfigError(
            f"{origin} is not a certificate in PEM or DER form: {ca_file}",
            "Export the CA certificate as Base-64 X.509 (PEM). A .p7b or .pfx file cannot be used.",
        ) from error
    except OSError as error:
        raise ConfigError(f"{origin} cannot be read: {ca_file}: {error.strerror}.", "Check the path.") from error


def _is_loaded_by_default(ca_file: Path) -> bool:
    if _SYSTEM_VERIFIES:
        return False
    try:
        return ca_file.samefile(ssl.get_default_verify_paths().openssl_cafile)
    except OSError:
        return False


def _add_file(context: ssl.SSLContext, ca_file: Path) -> None:
    data = ca_file.read_bytes()
    try:
        context.load_verify_locations(cafile=ca_file)
    except ssl.SSLError:
        # OpenSSL reads only plain PEM from a file, but Windows exports DER, and PowerShell writes UTF-16.
        text, _encoding = webencodings.decode(data, "utf-8")
        ascii_text = text.encode("ascii", "ignore").decode()
        is_pem = "-----BEGIN" in ascii_text
        context.load_verify_locations(cadata=ascii_text if is_pem else data)
