"""Throwaway keys for TLS and service-account tests."""

import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa


def private_key():
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return key, pem


def self_signed(folder, *hosts):
    """A server's TLS context, and the file that a client must trust."""
    key, pem = private_key()
    certificate = _builder("fake", key, hosts).sign(key, hashes.SHA256())
    return _files(folder, certificate, pem, certificate)


def issued(folder, host, *, days_left=1, follows_rfc=True):
    """The same, from a private CA. Many inspecting proxies leave out an extension that RFC 5280 requires."""
    (ca_key, _), (key, pem) = private_key(), private_key()
    ca = (
        _builder("ca", ca_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.KeyUsage(*[False] * 5, True, True, False, False), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(ca_key.public_key()), critical=False)
    )
    leaf = _builder("server", key, [host], issuer="ca", days_left=days_left)
    leaf = leaf.add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), False)  # for macOS
    if follows_rfc:
        identifier = x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key())
        leaf = leaf.add_extension(identifier, critical=False)
    return _files(folder, leaf.sign(ca_key, hashes.SHA256()), pem, ca.sign(ca_key, hashes.SHA256()))


def _builder(name, key, hosts=(), issuer=None, days_left=1):
    names = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (issuer or name, name))
    end = datetime.now(UTC) + timedelta(days_left)
    builder = x509.CertificateBuilder(*names, key.public_key(), x509.random_serial_number(), end - timedelta(2), end)
    return builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, hosts)), False) if hosts else builder


def _files(folder, certificate, key_pem, root):
    trusted, secret = folder / "certificate.pem", folder / "key.pem"
    trusted.write_bytes(root.public_bytes(serialization.Encoding.PEM))
    # The root is sent too: unlike Windows, Wine accepts a chain that stops short of one.
    chain = (each.public_bytes(serialization.Encoding.PEM) for each in dict.fromkeys([certificate, root]))
    secret.write_bytes(b"".join(chain) + key_pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(secret)
    return context, trusted
