"""Backups of a whole server.

A backup is a ZIP archive of an SQLite database, whichever kind the server uses, and the certificate that
phones pin. The archive's checksums reveal damage, and the database's migrations let later releases open it.
"""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from surefix.errors import ConflictError, InputError
from surefix.formats.safe_write import write_atomically
from surefix.service.access.keys import lock_keys, revoke_matching_keys
from surefix.service.runtime.certificate import PRIVATE_KEY_FILE
from surefix.service.runtime.settings import Settings
from surefix.service.runtime.storage import open_database
from surefix.store.copying import copy_rows, delete_rows
from surefix.store.database import Database, lock_server, open_anonymous_database
from surefix.store.tables.access import Key, Pairing
from surefix.store.tables.base import generate_id
from surefix.store.tables.sites import Site
from surefix.store.tables.surveys import Survey
from surefix.store.tables.training import StoredModel

_DATABASE_MEMBER = "surefix.db"


@dataclass(frozen=True)
class BackupContents:
    sites: int
    scans: int
    models: int
    keys: int  # not revoked


class RestoreResult(NamedTuple):
    contents: BackupContents
    # Valid now, but unknown to the target before the restore: they may have been revoked since the backup.
    unverified_keys: Sequence[Key]
    unverified_codes: Sequence[Pairing]


def create_backup(settings: Settings, file: BinaryIO) -> BackupContents:
    """Write a consistent snapshot to `file`. Safe while servers run."""
    with closing(open_database(settings, create=False)) as db, open_anonymous_database() as (copy, copy_file):
        copy.migrate()
        with db.read() as source, copy.write() as target:
            copy_rows(source, target)
            contents = _count_contents(target)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(_DATABASE_MEMBER, "w", force_zip64=True) as member:
                shutil.copyfileobj(copy_file, member)
            if (settings.data / PRIVATE_KEY_FILE).exists():
                archive.write(settings.data / PRIVATE_KEY_FILE, PRIVATE_KEY_FILE)
    return contents


def restore_backup(settings: Settings, file: BinaryIO, *, replace: bool = False) -> RestoreResult:
    """Restore in one transaction. Without `replace`, the target must hold no site."""
    with tempfile.TemporaryDirectory() as directory:
        certificate = _extract_backup(file, Path(directory))
        with closing(Database(f"sqlite:///{directory}/{_DATABASE_MEMBER}")) as backup:
            backup.migrate()
            with closing(open_database(settings)) as db, backup.read() as source, db.write() as target:
                result = _restore_rows(source, target, replace=replace)
                if certificate:
                    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
                    with write_atomically(settings.data / PRIVATE_KEY_FILE, 0o600) as key_file:
                        key_file.write(certificate)
                return result


def _restore_rows(source: Session, target: Session, *, replace: bool) -> RestoreResult:
    """The target's own keys and codes take precedence over the backup's, so its revocations stay."""
    lock_server(target)
    revision = lock_keys(target)
    replaced_site_ids = target.scalars(select(Site.id)).all()
    if replaced_site_ids and not replace:
        raise ConflictError(
            "This server already holds sites, which a restore never replaces without --replace. "
            "Or restore into a new data directory or an empty database."
        )
    own_keys, own_codes = target.scalars(select(Key)).all(), target.scalars(select(Pairing)).all()
    target.expunge_all()
    delete_rows(target)
    copy_rows(source, target)
    for key in own_keys:
        if key.revoked_at or not target.scalar(select(Key.revoked_at).filter_by(id=key.id)):
            target.merge(key)
    for code in own_codes:
        target.merge(code)
    if own_keys:  # a running server must load every key
        target.execute(update(Key).values(revision=revision))
    for site in target.scalars(select(Site).where(Site.id.in_(replaced_site_ids))):
        site.uid = generate_id()  # a running server must drop its state of the replaced site
    is_orphaned = Key.site.in_(replaced_site_ids) & Key.site.not_in(select(Site.id))
    revoke_matching_keys(target, is_orphaned | Key.revoked_at.is_not(None))  # also withdraws their codes
    known_digests = {key.digest for key in own_keys} | {code.digest for code in own_codes}
    keys = target.scalars(select(Key).order_by(Key.created_at))
    codes = target.scalars(select(Pairing))
    return RestoreResult(
        _count_contents(target),
        [key for key in keys if key.state == "valid" and key.digest not in known_digests],
        [code for code in codes if code.state == "open" and code.digest not in known_digests],
    )


def _extract_backup(file: BinaryIO, directory: Path) -> bytes | None:
    """Extract the database to `directory`, and return the certificate if there is one."""
    with tempfile.TemporaryFile() as seekable:
        shutil.copyfileobj(file, seekable)
        try:
            with zipfile.ZipFile(seekable) as archive:
                if archive.getinfo(_DATABASE_MEMBER).file_size > shutil.disk_usage(directory).free:
                    raise InputError(f"There is no room to unpack the backup in {directory.parent}.")
                archive.extract(_DATABASE_MEMBER, directory)
                return archive.read(PRIVATE_KEY_FILE) if PRIVATE_KEY_FILE in archive.namelist() else None
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
            raise InputError(f"This is not a Surefix backup, or it is damaged ({error}).") from None


def _count_contents(session: Session) -> BackupContents:
    counts = (
        func.count(Site.id),
        func.sum(Survey.scans),
        func.count(StoredModel.number),
        func.count(Key.id).filter(Key.revoked_at.is_(None)),
    )
    return BackupContents(*(session.scalar(select(count)) or 0 for count in counts))
