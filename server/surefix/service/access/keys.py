"""Creating, listing and revoking API keys. Only their digests are stored."""

import hashlib
import re
import secrets
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from surefix.errors import InputError, NotFoundError
from surefix.service.access.roles import Role
from surefix.service.limits import ID_PATTERN, MAX_NAME_LENGTH
from surefix.store.database import Database, lock_server
from surefix.store.tables.access import Key, Pairing
from surefix.store.tables.base import get_utc_now


class IssuedKey(NamedTuple):
    record: Key
    secret: str


def hash_secret(secret: str) -> str:
    """SHA-256. Secrets are long and random, so a slow password hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def lock_keys(session: Session) -> int:
    """Serialize changes to keys and codes until the transaction ends, and return the next revision."""
    lock_server(session, "keys")
    return (session.scalar(select(func.max(Key.revision))) or 0) + 1


def check_name(name: str | None) -> None:
    if name and (len(name) > MAX_NAME_LENGTH or not name.strip() or re.search(r"[\x00-\x1f\x7f]", name)):
        raise InputError(f"name must be one line of 1 to {MAX_NAME_LENGTH} characters.")


def add_key(
    session: Session,
    role: Role,
    site: str | None,
    name: str | None,
    rate_per_s: float | None = None,
    expires_at: datetime | None = None,
) -> IssuedKey:
    check_name(name)
    if site is not None and not re.fullmatch(ID_PATTERN, site):
        raise InputError(
            f"{site!r} is no site id: use up to 64 letters, digits, dots, dashes or underscores."
        )
    secret = "sfx_" + secrets.token_urlsafe(32)
    key = Key(
        digest=hash_secret(secret),
        role=role.value,
        site=site,
        name=name or role.value,
        rate_per_s=rate_per_s,
        expires_at=expires_at,
        revision=lock_keys(session),
    )
    session.add(key)
    return IssuedKey(key, secret)


def create_key(
    db: Database,
    role: Role,
    site: str | None = None,
    name: str | None = None,
    rate_per_s: float | None = None,
    expires_at: datetime | None = None,
) -> IssuedKey:
    if expires_at and expires_at <= get_utc_now():
        raise InputError(f"expires_at: {expires_at.isoformat()} is in the past.")
    with db.write() as session:
        return add_key(session, role, site, name, rate_per_s, expires_at)


def create_first_key(db: Database, show: Callable[[str], None]) -> None:
    """Create and `show` an admin key if there has never been one. It is stored only if `show` returns."""
    with db.write() as session:
        lock_keys(session)
        if not session.scalar(select(Key.id).where(Key.role == Role.ADMIN.value).limit(1)):
            show(add_key(session, Role.ADMIN, None, "first admin").secret)


def list_keys(db: Database, site: str | None = None) -> Sequence[Key]:
    """All keys, or those tied to `site`, oldest first."""
    query = select(Key).order_by(Key.created_at)
    with db.read() as session:
        return session.scalars(query.where(Key.site == site) if site else query).all()


def revoke_key(db: Database, key_id: str, site: str | None = None) -> None:
    """Revoke a key and withdraw the codes that it created. If `site` is given, the key must be tied to it."""
    with db.write() as session:
        key = session.get(Key, key_id)
        if key is None or (site and key.site != site):
            raise NotFoundError(f"There is no key with the id {key_id!r}.")
        revoke_matching_keys(session, Key.id == key_id)


def revoke_site_keys(session: Session, site: str) -> None:
    """Revoke the keys that are tied to `site`, and delete its codes."""
    revoke_matching_keys(session, Key.site == site)
    session.execute(delete(Pairing).where(Pairing.site == site))


def revoke_matching_keys(session: Session, condition: ColumnElement[bool]) -> None:
    revision = lock_keys(session)
    revocation = update(Key).where(condition, Key.revoked_at.is_(None))
    session.execute(revocation.values(revoked_at=get_utc_now(), revision=revision))
    withdrawal = update(Pairing).where(
        Pairing.created_by.in_(select(Key.id).where(condition)), Pairing.withdrawn_at.is_(None)
    )
    session.execute(withdrawal.values(withdrawn_at=get_utc_now()))
