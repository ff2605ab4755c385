"""Codes that a client redeems for a key of its own: pairing codes, enrolment codes and console links."""

import io
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

import segno
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError, NotFoundError
from surefix.service.access.keys import (
    IssuedKey,
    add_key,
    check_name,
    hash_secret,
    lock_keys,
    revoke_matching_keys,
)
from surefix.service.access.roles import Role
from surefix.service.limits import MAX_NAME_LENGTH
from surefix.service.runtime.address import Address
from surefix.service.sites.sites import find_site
from surefix.store.database import Database
from surefix.store.tables.access import Key, Pairing
from surefix.store.tables.base import get_utc_now

PAIRING_LIFETIME = timedelta(minutes=15)  # long enough to install the app and scan the code
CONSOLE_KEY_LIFETIME = timedelta(hours=24)  # one working day in the browser that opened the link
_RETENTION = timedelta(days=30)  # how long an expired code stays listed


@dataclass(frozen=True)
class IssuedCode:
    record: Pairing
    code: str
    address: Address

    @property
    def link(self) -> str:
        pin = {"fp": self.address.fingerprint} if self.address.fingerprint else {}
        return "surefix://pair?" + urlencode({"url": self.address.url, "code": self.code} | pin)

    def render_qr_svg(self) -> str:
        buffer = io.BytesIO()
        segno.make(self.link).save(buffer, "svg", scale=6, light="white", xmldecl=False)
        return buffer.getvalue().decode()


def create_pairing(
    db: Database,
    address: Address,
    role: Role,
    site: str | None,
    name: str | None,
    created_by: str | None = None,
) -> IssuedCode:
    """A code for one key."""
    record = Pairing(role=role.value, site=site, name=name or "", created_by=created_by)
    return _issue_code(db, address, record, PAIRING_LIFETIME)


def create_enrolment(
    db: Database,
    address: Address,
    site: str,
    name: str | None,
    *,
    max_uses: int,
    valid_for_s: float,
    key_valid_for_s: float | None = None,
    created_by: str | None = None,
) -> IssuedCode:
    """A code for up to `max_uses` locator keys of one site."""
    record = Pairing(
        kind="enrolment",
        role=Role.LOCATOR.value,
        site=site,
        name=name or "",
        max_uses=max_uses,
        key_valid_for_s=key_valid_for_s,
        created_by=created_by,
    )
    return _issue_code(db, address, record, timedelta(seconds=valid_for_s))


def create_console_link(db: Database, address: Address, open_site: str | None = None) -> str:
    """A URL that signs one browser in as an admin of all sites, and shows `open_site`."""
    record = Pairing(
        role=Role.ADMIN.value, name="Console", key_valid_for_s=CONSOLE_KEY_LIFETIME.total_seconds()
    )
    code = _issue_code(db, address, record, PAIRING_LIFETIME).code
    return f"{address.url}/#" + urlencode({"code": code} | ({"site": open_site} if open_site else {}))


def list_pairings(db: Database, site: str | None = None) -> Sequence[Pairing]:
    """All codes, or those tied to `site`, the last to expire first."""
    query = select(Pairing).order_by(Pairing.expires_at.desc())
    with db.read() as session:
        return session.scalars(query.where(Pairing.site == site) if site else query).all()


def get_pairing(db: Database, pairing_id: str, site: str | None = None) -> Pairing:
    with db.read() as session:
        return _find_pairing(session, pairing_id, site)


def withdraw_pairing(
    db: Database, pairing_id: str, site: str | None = None, *, revoke_keys: bool = False
) -> None:
    """Stop further redemptions. With `revoke_keys`, also revoke the keys that the code has given."""
    with db.write() as session:
        lock_keys(session)
        pairing = _find_pairing(session, pairing_id, site)
        pairing.withdrawn_at = pairing.withdrawn_at or get_utc_now()
        if revoke_keys:
            revoke_matching_keys(session, Key.pairing_id == pairing_id)


def redeem_pairing(db: Database, code: str, client_name: str | None) -> IssuedKey:
    with db.read() as session:  # a wrong code, which anyone can send, must not take the write lock
        _find_open_pairing(session, code)
    with db.write() as session:
        lock_keys(session)
        pairing = _find_open_pairing(session, code)
        pairing.use_count += 1
        name = pairing.name or client_name
        if pairing.kind == "enrolment":
            name = f"{pairing.name or 'Enrolled'} {pairing.use_count}" + (
                f": {client_name}" if client_name else ""
            )
        expires_at = (
            get_utc_now() + timedelta(seconds=pairing.key_valid_for_s) if pairing.key_valid_for_s else None
        )
        issued = add_key(
            session, Role(pairing.role), pairing.site, name and name[:MAX_NAME_LENGTH], None, expires_at
        )
        issued.record.pairing_id = pairing.id
        return issued


def _issue_code(db: Database, address: Address, record: Pairing, lifetime: timedelta) -> IssuedCode:
    """Store `record` under a new code, which expires no later than the key that creates it."""
    check_name(record.name)
    code = secrets.token_hex(16)
    record.digest, record.expires_at = hash_secret(code), get_utc_now() + lifetime
    with db.write() as session:
        lock_keys(session)
        if record.site is not None:
            find_site(session, record.site)
        if record.created_by:
            creator = session.get_one(Key, record.created_by)
            if creator.state != "valid":
                raise ConflictError(f"The key that creates this code is {creator.state}.")
            record.expires_at = min(record.expires_at, creator.expires_at or record.expires_at)
        session.execute(delete(Pairing).where(Pairing.expires_at < get_utc_now() - _RETENTION))
        session.add(record)
    return IssuedCode(record, code, address)


def _find_pairing(session: Session, pairing_id: str, site: str | None) -> Pairing:
    pairing = session.scalar(select(Pairing).filter_by(id=pairing_id))
    if pairing is None or (site and pairing.site != site):
        raise NotFoundError(f"There is no code with the id {pairing_id!r}.")
    return pairing


def _find_open_pairing(session: Session, code: str) -> Pairing:
    pairing = session.get(Pairing, hash_secret(code))
    if pairing is None or pairing.state != "open":
        raise NotFoundError("This pairing code is wrong, used, withdrawn or expired; ask for a new one.")
    return pairing
