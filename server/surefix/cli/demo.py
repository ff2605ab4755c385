"""`surefix demo`: a server of its own, a simulated building, and things to try."""

import json
import logging
import math
import shlex
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from surefix.cli.progress import progress_bar

if TYPE_CHECKING:
    from surefix.api.listener import Listener
    from surefix.service.demo import Demo

_SAMPLE_FIX_COUNT = 6
_SAMPLE_EVENT_COUNT = 8


def demo(
    host: Annotated[str, typer.Option(help="Address to listen on; 0.0.0.0 lets a phone join.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    seconds: Annotated[
        float | None, typer.Option(min=0, help="Stop after serving this long, and not at Ctrl-C.")
    ] = None,
) -> None:
    """Survey a simulated building, train, and serve it.

    Simulated phones walk about until you press Ctrl-C. Nothing is kept afterwards.
    """
    import ssl
    from tempfile import TemporaryDirectory

    import httpx

    from surefix.api.listener import Listener
    from surefix.api.routers.simulated import create_simulated_router
    from surefix.engine import compile_progress
    from surefix.service.access.keys import create_key
    from surefix.service.access.roles import Role
    from surefix.service.demo import SITE, Demo
    from surefix.service.runtime.logs import configure_logs
    from surefix.service.runtime.settings import Settings

    configure_logs("warning")
    logging.getLogger(compile_progress.__name__).propagate = False  # to stderr as plain text, not as JSON
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), TemporaryDirectory(prefix="surefix-demo-") as directory:
        # Not from the environment, whose SUREFIX_DATABASE_URL may name a database that matters.
        settings = Settings.model_construct(data=Path(directory), host=host, port=port, log_level="warning")
        listener = Listener(settings)
        _, admin_key = create_key(listener.backend.db, Role.ADMIN, name="Demo admin")
        admin = httpx.Client(
            base_url=listener.address.url,
            headers={"Authorization": f"Bearer {admin_key}"},
            verify=ssl.create_default_context(cafile=listener.certificate),
            trust_env=False,
            timeout=120,
        )
        site = Demo(admin)
        listener.app.api.include_router(create_simulated_router(SITE, site.building))
        with listener.serve_in_background(), admin:
            _set_up_site(site)
            _show_fixes(site)
            user_steps = site.simulate_users()
            _show_events(site, user_steps)
            site.enable_history()
            _show_requests(site, listener)
            _show_links(site, listener)
            end = time.monotonic() + (math.inf if seconds is None else seconds)
            while time.monotonic() < end:
                time.sleep(1 - time.monotonic() % 1)
                next(user_steps)


def _set_up_site(site: Demo) -> None:
    site.create_site()
    floors, aps, scans = site.building.floors, len(site.building.aps), site.upload_survey()
    typer.echo(f"Surveyed a simulated building: {floors} floors, {aps} APs, {scans:,} scans.")
    typer.echo("Training...")
    with progress_bar("Training") as progress:
        site.train(progress)


def _show_fixes(site: Demo) -> None:
    format_row = "  {:<21}  {:<21}  {:>7}  {:>10}  {:<6}  {}".format
    format_position = "floor {} ({:4.1f}, {:4.1f})".format
    typer.secho("\nFixes at random points", bold=True)
    typer.echo(format_row("truth", "fix", "error", "90% circle", "inside", "zone"))
    for floor, xy_m, fix in site.locate_random_points(_SAMPLE_FIX_COUNT):
        point, circle = fix["point"], fix["circle"]
        if not circle:
            typer.echo(f"  {format_position(floor, *xy_m):<21}  {fix['status']}")
            continue
        error_m = math.dist(xy_m, (point["x_m"], point["y_m"]))
        inside = floor in fix["floors"] and error_m <= circle["radius_m"]
        estimate = format_position(point["floor"], point["x_m"], point["y_m"])
        sizes = f"{error_m:.2f} m", f"{circle['radius_m']:.2f} m"
        typer.echo(
            format_row(
                format_position(floor, *xy_m), estimate, *sizes, "yes" if inside else "no", fix["zone"] or ""
            )
        )


def _show_events(site: Demo, user_steps: Iterator[None]) -> None:
    typer.secho("\nZone events of simulated phones", bold=True)
    for event in site.collect_events(user_steps, _SAMPLE_EVENT_COUNT):
        typer.echo("  {type:<5}  {device:<5}  floor {floor}  {zone}".format_map(event))


def _show_requests(site: Demo, listener: Listener) -> None:
    from surefix.service.demo import SITE_PATH

    def print_curl(title: str, path: str, role: str, *options: str) -> None:
        trust = ("--cacert", str(listener.certificate)) if listener.certificate else ()
        authorization = ("-H", f"Authorization: Bearer {site.create_key(role, 'curl')}")
        command = ["curl", f"{listener.address.url}{SITE_PATH}/{path}", *trust, *authorization, *options]
        typer.secho(f"\n{title}", bold=True)
        typer.echo(f"  {shlex.join(command)}")

    body = json.dumps(site.create_sample_request(), separators=(",", ":"))
    print_curl(
        "Ask for a fix yourself", "locate", "locator", "-H", "Content-Type: application/json", "-d", body
    )
    print_curl("Follow the events", "events", "viewer", "--no-buffer")


def _show_links(site: Demo, listener: Listener) -> None:
    import segno

    from surefix.service.access.pairing import create_console_link
    from surefix.service.demo import SITE

    pairing = site.create_pairing()
    typer.secho("\nPair the Android app, which will use a simulated radio", bold=True)
    if not pairing["warning"]:
        segno.make(pairing["link"]).terminal(sys.stdout, compact=True)
    typer.echo(f"  {pairing['link']}")
    if pairing["warning"]:
        typer.echo(f"  {pairing['warning']}")

    typer.secho("\nOpen the console, whose Live and History pages show the simulated phones", bold=True)
    typer.echo(f"  {create_console_link(listener.backend.db, listener.address, SITE)}")
    typer.echo("  The link signs one browser in, within 15 minutes.")
    if listener.certificate:
        typer.echo("  The browser will warn of the certificate, which the demo has just made.")
    typer.echo("\nPress Ctrl-C to stop.")
