"""`surefix serve` and `surefix worker`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from surefix.cli.options import DataDirectory
from surefix.errors import InputError


def serve(
    data: DataDirectory = None,
    host: Annotated[
        str | None, typer.Option(help="Address to listen on; 0.0.0.0 for the network.  [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free port.  [default: 8000]")] = None,
    public_url: Annotated[
        str | None, typer.Option(help="The address that pairing links give to phones.")
    ] = None,
    tls: Annotated[
        Literal["auto", "on", "proxy"] | None,
        typer.Option(
            help="auto: HTTPS beyond loopback, or with --tls-cert. on: always. "
            "proxy: plain HTTP, behind a proxy that speaks HTTPS.  [default: auto]"
        ),
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="Your certificate (PEM), or your proxy's.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key, if in a file of its own.")] = None,
    pin: Annotated[
        bool | None, typer.Option(help="Whether phones pin the certificate.  [default: if it is self-signed]")
    ] = None,
    allowed_origins: Annotated[
        str | None, typer.Option(help="Origins of web pages that may call the API, separated by commas.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check that the server with these options is ready.")
    ] = False,
) -> None:
    """Run the API and the console.

    The first start shows an admin key, once. Options can also be set as SUREFIX_<OPTION>.
    """
    from surefix.service.runtime.logs import configure_logs
    from surefix.service.runtime.memory import limit_malloc_arenas, tune_garbage_collection
    from surefix.service.runtime.readiness import check_readiness
    from surefix.service.runtime.settings import Settings

    settings = Settings.load(
        data=data,
        host=host,
        port=port,
        public_url=public_url,
        tls=tls,
        tls_cert=tls_cert,
        tls_key=tls_key,
        pin=pin,
        allowed_origins=allowed_origins,
    )
    if check:
        check_readiness(settings)
        return
    limit_malloc_arenas()

    from surefix.api.listener import Listener
    from surefix.service.access.keys import create_first_key

    configure_logs(settings.log_level)
    listener = Listener(settings)
    if settings.broker_url:  # a cluster keeps its output in logs, where no key belongs
        typer.echo("Make keys with `surefix keys create --role admin`.")
    else:
        create_first_key(
            listener.backend.db, lambda key: typer.echo(f"Admin key, shown only this once: {key}")
        )
    if listener.address.fingerprint:
        typer.echo(f"Certificate SHA-256: {listener.address.fingerprint}")
    typer.echo(f"Surefix is at {listener.address.url}")
    tune_garbage_collection()
    with suppress(KeyboardInterrupt):
        listener.run()


def worker(
    data: DataDirectory = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check that the database and the broker answer.")
    ] = False,
) -> None:
    """Run training jobs for servers that share a broker.

    Set SUREFIX_BROKER_URL and SUREFIX_DATABASE_URL as for the servers.
    """
    from surefix.service.runtime.logs import configure_logs, log_event
    from surefix.service.runtime.settings import Settings
    from surefix.service.runtime.shared_cache import open_shared_cache
    from surefix.service.runtime.storage import open_database
    from surefix.service.training.queue import JobQueue
    from surefix.store.database import Database

    settings = Settings.load(data=data)
    if not settings.broker_url:
        raise InputError("A worker needs SUREFIX_BROKER_URL. A server with no broker trains by itself.")
    if check:
        Database(settings.database).ping()
        open_shared_cache(settings.broker_url).ping()
        return
    configure_logs(settings.log_level)
    queue = JobQueue(settings, open_database(settings))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: queue.stop())
    log_event("worker ready")
    queue.work()
