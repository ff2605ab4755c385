"""Keys and codes under concurrency, on SQLite and on PostgreSQL."""

from contextlib import suppress

from sqlalchemy import select

from surefix.errors import NotFoundError
from surefix.service.access import keys, pairing
from surefix.service.access.key_cache import KeyCache
from surefix.service.access.roles import Role
from surefix.service.runtime.address import Address
from surefix.store.tables.access import Key, Pairing
from surefix.store.tables.base import get_utc_now
from tests.databases import run_concurrently


def test_pairing_code_is_single_use_and_expires(db):
    address = Address("https://surefix.test")
    code = pairing.create_pairing(db, address, Role.SURVEYOR, "a", None).code

    def redeem_code(_):
        with suppress(NotFoundError):
            return pairing.redeem_pairing(db, code, "phone")

    assert sum(map(bool, run_concurrently(redeem_code))) == 1
    code = pairing.create_pairing(db, address, Role.SURVEYOR, "a", None).code
    with db.write() as session:
        session.scalar(select(Pairing).filter_by(use_count=0)).expires_at = get_utc_now()
    assert redeem_code(0) is None


def test_the_first_key_is_shown_once_and_stored_hashed(db):
    shown = []
    run_concurrently(lambda _: keys.create_first_key(db, shown.append))
    assert len(shown) == 1
    with db.read() as session:
        assert shown[0] not in str(session.execute(select(Key.__table__)).all())


def test_concurrent_redemptions_respect_the_limit_and_reach_the_key_cache(db):
    address, cache = Address("https://surefix.test"), KeyCache(db)
    code = pairing.create_enrolment(db, address, "a", None, max_uses=4, valid_for_s=60).code

    def redeem_code(_):
        with suppress(NotFoundError):
            secret = pairing.redeem_pairing(db, code, None).secret
            cache.refresh()
            cache.record_use(cache.find(secret))
            return secret

    assert len(set(filter(None, run_concurrently(redeem_code)))) == 4
    cache.save_uses()
    assert all(key.last_used_at for key in keys.list_keys(db))
