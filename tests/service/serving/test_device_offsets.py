"""Stored device offsets, on SQLite and on PostgreSQL."""

from surefix.engine.online.device_state import DeviceOffsets
from surefix.service.access import keys
from surefix.service.access.roles import Role
from surefix.service.serving import device_offsets
from surefix.service.serving.device_offsets import OffsetStore
from surefix.service.serving.site_identity import SiteIdentity
from surefix.service.sites import sites


def open_store(db):
    store = OffsetStore(db, SiteIdentity("a", sites.get_site(db, "a").uid))
    store.load()
    return store


def test_only_the_latest_devices_of_a_key_are_kept(db, monkeypatch):
    key_id, store = keys.create_key(db, Role.LOCATOR).record.id, open_store(db)
    with monkeypatch.context() as patch:
        patch.setattr(device_offsets, "MAX_DEVICES_PER_KEY", 2)
        for index, device in enumerate("abac"):
            store.put(key_id, device, DeviceOffsets(index, 0))
            store.save()
    assert [open_store(db).get(key_id, device) for device in "abc"] == [(2, 0), None, (3, 0)]


def test_offsets_of_a_deleted_site_do_not_reach_its_successor(db):
    key_id, store = keys.create_key(db, Role.LOCATOR).record.id, open_store(db)
    store.put(key_id, "phone", DeviceOffsets(1, 0))
    sites.delete_site(db, "a")
    sites.put_site(db, "a")
    store.save()
    assert open_store(db).get(key_id, "phone") is None
