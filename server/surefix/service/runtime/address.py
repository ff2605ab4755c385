"""The URL at which clients reach the server, and whether it uses HTTPS."""

import json
from dataclasses import asdict, dataclass, replace
from ipaddress import ip_address
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import ifaddr

from surefix.errors import InputError
from surefix.formats.safe_write import write_atomically
from surefix.service.runtime.settings import Settings

_ADDRESS_FILE = "address.json"
_VIRTUAL_ADAPTER_PREFIXES = ("docker", "br-", "veth", "virbr", "vbox", "vmnet", "tun", "utun")


@dataclass(frozen=True)
class Address:
    url: str
    fingerprint: str | None = None  # of the certificate that phones pin

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    @property
    def warning(self) -> str | None:
        if self.is_local:
            return "Only this machine can reach that address. For a phone, serve with --host 0.0.0.0."
        return None

    def with_request_host(self, url: str) -> Self:
        """Prefer the host of a request from another machine, `url`, to the guessed one."""
        candidate = replace(self, url=f"{urlsplit(self.url).scheme}://{urlsplit(url).netloc}")
        return self if candidate.is_local or self.is_local else candidate

    def save(self, directory: Path) -> None:
        """Store the address for the commands that print links."""
        with write_atomically(directory / _ADDRESS_FILE) as file:  # replicas may share the directory
            file.write(json.dumps(asdict(self)).encode())

    @classmethod
    def load(cls, directory: Path) -> Self:
        try:
            return cls(**json.loads((directory / _ADDRESS_FILE).read_text()))
        except FileNotFoundError:
            raise InputError(f"No server has run in {directory}; start `surefix serve` first.") from None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def uses_https(settings: Settings) -> bool:
    if settings.tls == "auto":
        return settings.tls_cert is not None or not is_loopback(settings.host)
    return settings.tls == "on"


def list_network_addresses() -> list[str]:
    """This machine's IPv4 addresses, with those of physical adapters first."""
    adapters = sorted(
        ifaddr.get_adapters(), key=lambda adapter: adapter.nice_name.startswith(_VIRTUAL_ADAPTER_PREFIXES)
    )
    addresses = [
        ip_address(entry.ip) for adapter in adapters for entry in adapter.ips if isinstance(entry.ip, str)
    ]
    return [str(address) for address in addresses if not (address.is_loopback or address.is_link_local)]


def build_server_url(settings: Settings, port: int) -> str:
    if settings.public_url:
        return settings.public_url.rstrip("/")
    host = settings.host
    if host in ("0.0.0.0", "::"):
        host = next(iter(list_network_addresses()), "127.0.0.1")
    return f"{'https' if uses_https(settings) else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
