"""Serving the API on a port, with or without TLS."""

import socket
import ssl
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn

from surefix.api.app import Application
from surefix.errors import InputError
from surefix.service.limits import MAX_SCAN_BYTES
from surefix.service.runtime.address import Address, build_server_url, uses_https
from surefix.service.runtime.backend import Backend
from surefix.service.runtime.certificate import ensure_certificate, get_fingerprint
from surefix.service.runtime.settings import Settings
from surefix.service.training.queue import Trainer, train_in_subprocess

_KEEP_ALIVE_TIMEOUT_S = 75  # longer than proxies and phones keep theirs, so that they are the ones to close
_SHUTDOWN_TIMEOUT_S = 10  # below the 15 s that docker-compose.yml allows


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, backend: Backend) -> None:
        super().__init__(config)
        self._backend = backend

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uvicorn waits for open responses, and an event stream never ends by itself."""
        self._backend.events.streams.close()
        await super().shutdown(sockets)


class Listener:
    """Binds its port in the constructor, so that `address` is known even with port 0."""

    def __init__(self, settings: Settings, trainer: Trainer = train_in_subprocess) -> None:
        if settings.tls == "proxy" and not settings.public_url:
            raise InputError("Behind a proxy the server must be told its address with --public-url.")
        if settings.tls_key and not settings.tls_cert:
            raise InputError("--tls-key needs --tls-cert.")
        if uses_https(settings) and (settings.public_url or "").startswith("http:"):
            raise InputError("The server will speak HTTPS, so --public-url must begin with https://.")
        self._socket = _bind_socket(settings.host, settings.port)
        try:
            self._create_server(settings, trainer)
        except BaseException:
            self._socket.close()
            raise

    def _create_server(self, settings: Settings, trainer: Trainer) -> None:
        self.port: int = self._socket.getsockname()[1]
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.gettempdir()  # chosen by a trial write at first use, which a full disk would fail
        url, https = build_server_url(settings, self.port), uses_https(settings)
        self.certificate, key = settings.tls_cert, settings.tls_key
        if https and self.certificate is None:
            self.certificate, key = ensure_certificate(settings.data, urlsplit(url).hostname or "localhost")
        self.address = Address(
            url, get_fingerprint(self.certificate, settings.pin) if self.certificate else None
        )
        context = _create_tls_context(self.certificate, key) if https and self.certificate else None
        self.backend = Backend(settings, trainer)
        self.address.save(settings.data)
        self.app = Application(self.backend, self.address)
        config = uvicorn.Config(
            self.app,
            ssl_context_factory=(lambda *_: context) if context else None,
            lifespan="on",
            log_config=None,
            access_log=False,  # it would log query strings, and so keys
            server_header=False,
            proxy_headers=False,  # nothing depends on the client's address
            timeout_keep_alive=_KEEP_ALIVE_TIMEOUT_S,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_S,
            ws_max_size=MAX_SCAN_BYTES,
        )
        self._server = _Server(config, self.backend)

    def run(self) -> None:
        """Serve until the process is interrupted."""
        self._server.run([self._socket])

    @contextmanager
    def serve_in_background(self) -> Iterator[None]:
        """Serve from a thread while the block runs."""
        thread = threading.Thread(target=self.run, name="server", daemon=True)
        thread.start()
        while not self._server.started:
            thread.join(0.01)
            if not thread.is_alive():
                raise InputError("The server could not start; its log says why.")
        try:
            yield
        finally:
            self._server.should_exit = True
            thread.join()


def _bind_socket(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def _create_tls_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key)
    except OSError as error:
        reason = f"{key or certificate} holds no private key for the certificate in {certificate}"
        raise InputError(f"{reason} ({error.strerror}).") from None
    return context
