"""`surefix backup` and `surefix restore`."""

import signal
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from surefix.cli.keys import format_codes, format_keys
from surefix.cli.options import DataDirectory
from surefix.errors import InputError

if TYPE_CHECKING:
    from surefix.service.runtime.backup import BackupContents

_STANDARD_STREAM = Path("-")


def backup(
    file: Annotated[Path, typer.Argument(help="The .zip file to write, or - for stdout.")],
    data: DataDirectory = None,
) -> None:
    """Save everything that a server holds, while it runs.

    The file holds surveys and the server's private key, so keep it as safe as the server.
    """
    if file != _STANDARD_STREAM and file.suffix.lower() != ".zip":  # so that a mistake overwrites no database
        raise InputError(f"A backup's name ends in .zip, and {file} does not.")

    from surefix.formats.safe_write import write_atomically
    from surefix.service.runtime.backup import create_backup
    from surefix.service.runtime.settings import Settings

    _exit_cleanly_on_signals()
    with (
        nullcontext(sys.stdout.buffer)
        if file == _STANDARD_STREAM
        else write_atomically(file, 0o600) as output
    ):
        contents = create_backup(Settings.load(data=data), output)
    _print_summary("Saved", contents)


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `surefix backup`, or - for stdin.")],
    data: DataDirectory = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete the sites that the server holds. Its revocations stay.")
    ] = False,
) -> None:
    """Restore a backup to a server that holds no site.

    SQLite and PostgreSQL each accept a backup of the other.
    """
    from surefix.service.runtime.backup import restore_backup
    from surefix.service.runtime.settings import Settings

    _exit_cleanly_on_signals()
    with nullcontext(sys.stdin.buffer) if file == _STANDARD_STREAM else file.open("rb") as source:
        result = restore_backup(Settings.load(data=data), source, replace=replace)
    _print_summary("Restored", result.contents)
    if result.unverified_keys:
        typer.echo(
            "These keys are valid again, even if they were revoked after the backup. "
            f"Revoke those with `surefix keys revoke ID`.\n{format_keys(result.unverified_keys)}",
            err=True,
        )
    if result.unverified_codes:
        typer.echo(
            "These codes can be redeemed again. "
            f"Withdraw them with `surefix keys withdraw ID`.\n{format_codes(result.unverified_codes)}",
            err=True,
        )


def _exit_cleanly_on_signals() -> None:
    """By default these signals end the process without removing its temporary files."""
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) == signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(signal_number, lambda number, _: sys.exit(128 + number))


def _print_summary(verb: str, contents: BackupContents) -> None:
    counts = (f"{count:,} {name[:-1] if count == 1 else name}" for name, count in vars(contents).items())
    typer.echo(f"{verb} {', '.join(counts)}.", err=True)
