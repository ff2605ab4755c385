"""The server's own certificate, and the fingerprint that phones pin."""

import os
import socket
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from surefix.errors import InputError
from surefix.formats.safe_write import write_atomically
from surefix.service.runtime.address import list_network_addresses

PRIVATE_KEY_FILE = "certificate-and-key.pem"
_VALIDITY_PERIOD = timedelta(days=20 * 365)  # a new certificate would mean pairing every phone again


def ensure_certificate(directory: Path, host: str) -> tuple[Path, Path]:
    """The files of the certificate and its key, created on first use and never replaced."""
    certificate, private_key = directory / "certificate.pem", directory / PRIVATE_KEY_FILE
    if not private_key.exists():
        with tempfile.NamedTemporaryFile(dir=directory) as temporary_file:  # readable by its owner alone
            temporary_file.write(
                _generate_certificate(
                    [host, socket.gethostname(), "localhost", "127.0.0.1", *list_network_addresses()]
                )
            )
            temporary_file.flush()
            os.fsync(temporary_file.fileno())
            with suppress(FileExistsError):  # another process was first
                os.link(temporary_file.name, private_key)
    with write_atomically(certificate) as file:  # replicas may share the directory
        file.write(_read_certificate(private_key).public_bytes(serialization.Encoding.PEM))
    return certificate, private_key


def get_fingerprint(path: Path, pin: bool | None) -> str | None:
    """The SHA-256 to pin. By default None if an authority signed the certificate, as it will be renewed."""
    certificate = _read_certificate(path)
    if pin is None:
        pin = certificate.issuer == certificate.subject
    return certificate.fingerprint(hashes.SHA256()).hex() if pin else None


def _read_certificate(path: Path) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificate(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} holds no certificate in PEM form.") from None


def _generate_certificate(hosts: list[str]) -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Surefix")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))  # a phone's clock may be behind
        .not_valid_after(now + _VALIDITY_PERIOD)
        .add_extension(
            x509.SubjectAlternativeName(map(_to_general_name, dict.fromkeys(hosts))), critical=False
        )
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private_key = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + private_key


def _to_general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
