"""The health check of a server on this machine, such as the one in the same container."""

import httpx

from surefix.errors import UnavailableError
from surefix.service.runtime.address import uses_https
from surefix.service.runtime.settings import Settings

_TIMEOUT_S = 10  # above the timeouts of the database and the broker, which /readyz waits for
_LOOPBACK_BY_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def check_readiness(settings: Settings) -> None:
    """Raise UnavailableError unless the server that runs with `settings` answers /readyz with 200."""
    host = _LOOPBACK_BY_WILDCARD.get(settings.host, settings.host)
    url = httpx.URL(
        scheme="https" if uses_https(settings) else "http", host=host, port=settings.port, path="/readyz"
    )
    try:
        # The certificate may name another host, and the request carries no secret.
        response = httpx.get(url, verify=False, trust_env=False, timeout=_TIMEOUT_S)
    except httpx.TransportError as error:
        raise UnavailableError(f"{url} cannot be reached: {error}") from None
    if not response.is_success:
        raise UnavailableError(f"{url} returned {response.status_code}: {response.text}")
