"""`surefix keys` and `surefix pair`. They work on the server's database, whether or not it is running."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from surefix.cli.options import DataDirectory
from surefix.service.access.roles import Role
from surefix.service.limits import (
    DEFAULT_ENROLMENT_DAYS,
    MAX_ENROLMENT_USES,
    MAX_LIFETIME_DAYS,
    SECONDS_PER_DAY,
)

if TYPE_CHECKING:
    from surefix.service.access.pairing import IssuedCode
    from surefix.service.runtime.address import Address
    from surefix.store.database import Database
    from surefix.store.tables.access import Key, Pairing

app = typer.Typer(
    help="Manage keys and the codes that give them.", no_args_is_help=True, rich_markup_mode=None
)
KeyRole = Annotated[
    Role,
    typer.Option(
        help="A viewer sees live positions, a locator gets fixes, a surveyor also uploads, an admin does all."
    ),
]
KeySite = Annotated[str | None, typer.Option(help="The only site that the key may use.")]
KeyName = Annotated[str | None, typer.Option(help="The name under which the key is listed.")]
_MIN_LIFETIME_DAYS = 1 / SECONDS_PER_DAY
KeyLifetime = Annotated[
    float | None,
    typer.Option(
        min=_MIN_LIFETIME_DAYS,
        max=MAX_LIFETIME_DAYS,
        metavar="DAYS",
        help="Lifetime of a key.  [default: unlimited]",
    ),
]


@app.command("create")
def create_key(
    role: KeyRole,
    site: KeySite = None,
    name: KeyName = None,
    rate_per_s: Annotated[
        float | None, typer.Option(min=0.01, max=1e9, help="The key's own rate limit.")
    ] = None,
    valid_days: KeyLifetime = None,
    data: DataDirectory = None,
) -> None:
    """Print a new key. It cannot be shown again."""
    from surefix.service.access import keys
    from surefix.service.runtime.settings import Settings
    from surefix.service.runtime.storage import has_database, open_database
    from surefix.service.sites.sites import list_sites

    settings = Settings.load(data=data)
    is_new_database, db = not has_database(settings), open_database(settings)
    expires_at = datetime.now(UTC) + timedelta(days=valid_days) if valid_days else None
    typer.echo(keys.create_key(db, role, site, name, rate_per_s, expires_at).secret)
    # Neither is an error, because a deployment script may create keys before the first start.
    if is_new_database:
        typer.echo(
            f"Warning: {settings.data} held no database, so a new one was created. "
            "If you meant an existing server, check --data.",
            err=True,
        )
    if site and site not in (site_ids := [each.id for each in list_sites(db)]):
        typer.echo(
            f"Warning: there is no site {site!r}, and the key is of no use until it is created. "
            f"Existing sites: {', '.join(site_ids) or 'none'}.",
            err=True,
        )


@app.command("list")
def list_keys(data: DataDirectory = None) -> None:
    """List the keys, with the ids by which they are revoked."""
    from surefix.service.access import keys

    typer.echo(format_keys(keys.list_keys(_open_database(data))))


@app.command("revoke")
def revoke_key(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="As `surefix keys list` shows it.")],
    data: DataDirectory = None,
) -> None:
    """Revoke a key and its codes. Running servers refuse it within a second."""
    from surefix.service.access import keys

    keys.revoke_key(_open_database(data), key_id)


@app.command("enrol")
def create_enrolment(
    site: Annotated[str, typer.Option(help="The only site that the keys may use.")],
    max_uses: Annotated[
        int, typer.Option(min=1, max=MAX_ENROLMENT_USES, help="How many keys the code gives.")
    ],
    valid_days: Annotated[
        float,
        typer.Option(
            min=_MIN_LIFETIME_DAYS, max=MAX_LIFETIME_DAYS, metavar="DAYS", help="Lifetime of the code."
        ),
    ] = DEFAULT_ENROLMENT_DAYS,
    key_valid_days: KeyLifetime = None,
    name: Annotated[str | None, typer.Option(help="Begins the name of each key.")] = None,
    data: DataDirectory = None,
) -> None:
    """Show a QR code that gives each of many phones a locator key."""
    from surefix.service.access import pairing

    issued = pairing.create_enrolment(
        _open_database(data),
        _load_address(data),
        site,
        name,
        max_uses=max_uses,
        valid_for_s=valid_days * SECONDS_PER_DAY,
        key_valid_for_s=key_valid_days and key_valid_days * SECONDS_PER_DAY,
    )
    _print_code(issued)


@app.command("codes")
def list_codes(data: DataDirectory = None) -> None:
    """List the pairing and enrolment codes, with the ids by which they are withdrawn."""
    from surefix.service.access.pairing import list_pairings

    typer.echo(format_codes(list_pairings(_open_database(data))))


@app.command("withdraw")
def withdraw_code(
    code_id: Annotated[str, typer.Argument(metavar="ID", help="As `surefix keys codes` shows it.")],
    revoke_keys: Annotated[
        bool, typer.Option("--revoke-keys", help="Also revoke the keys that it gave.")
    ] = False,
    data: DataDirectory = None,
) -> None:
    """Withdraw a pairing or enrolment code."""
    from surefix.service.access.pairing import withdraw_pairing

    withdraw_pairing(_open_database(data), code_id, revoke_keys=revoke_keys)


@app.command("console")
def print_console_link(data: DataDirectory = None) -> None:
    """Print a one-time link that signs a browser in as an admin for a day."""
    from surefix.service.access.pairing import create_console_link

    typer.echo(create_console_link(_open_database(data), _load_address(data)))


def pair(
    role: KeyRole = Role.SURVEYOR, site: KeySite = None, name: KeyName = None, data: DataDirectory = None
) -> None:
    """Show a QR code that pairs one phone. Only the link goes to stdout."""
    from surefix.service.access.pairing import create_pairing

    address = _load_address(data)
    _print_code(create_pairing(_open_database(data), address, role, site, name))


def format_keys(keys: Sequence[Key]) -> str:
    rows = [
        (
            key.id,
            key.role,
            key.site or "*",
            *map(_format_time, (key.created_at, key.expires_at, key.last_used_at)),
            key.state,
            key.name,
        )
        for key in keys
    ]
    return _format_table([("ID", "ROLE", "SITE", "CREATED", "EXPIRES", "LAST USED", "STATE", "NAME"), *rows])


def format_codes(codes: Sequence[Pairing]) -> str:
    rows = [
        (
            code.id,
            code.role,
            code.site or "*",
            f"{code.use_count}/{code.max_uses}",
            _format_time(code.expires_at),
            code.state,
            code.name,
        )
        for code in codes
    ]
    return _format_table([("ID", "ROLE", "SITE", "USES", "EXPIRES", "STATE", "NAME"), *rows])


def _format_time(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%dT%H:%M}" if time else "-"


def _format_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def _print_code(issued: IssuedCode) -> None:
    import segno

    segno.make(issued.link).terminal(sys.stderr, compact=True)
    uses = "once" if issued.record.max_uses == 1 else f"{issued.record.max_uses:,} times"
    until = f"{issued.record.expires_at.astimezone():%Y-%m-%d %H:%M}"
    typer.echo(
        f"Scan this with the phone, or paste the link into the app. It works {uses}, until {until}.", err=True
    )
    typer.echo(issued.link)
    if issued.address.warning:
        typer.echo(issued.address.warning, err=True)


def _open_database(data: Path | None) -> Database:
    from surefix.service.runtime.settings import Settings
    from surefix.service.runtime.storage import open_database

    return open_database(Settings.load(data=data), create=False)


def _load_address(data: Path | None) -> Address:
    from surefix.service.runtime.address import Address
    from surefix.service.runtime.settings import Settings

    return Address.load(Settings.load(data=data).data)
