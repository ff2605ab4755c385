"""Backup and restore, from either database to the other."""

import io
import os
import signal
import stat
import subprocess

import pytest
from sqlalchemy import event, select

from benchmarks.processes import SUREFIX
from surefix.errors import InputError
from surefix.service.runtime.backup import create_backup, restore_backup
from surefix.service.runtime.settings import Settings
from surefix.service.runtime.storage import open_database
from surefix.service.sites import sites
from surefix.simulator.picture import floor_plan
from surefix.store.copying import copy_rows
from surefix.store.tables import Base
from surefix.store.tables.sites import Site
from surefix.store.tables.surveys import Survey
from tests.operations.site import (
    BUILDING,
    SITE,
    fetch_stored_scan_ids,
    get_batch_scan_ids,
    get_serving_model,
    put_batch,
)
from tests.servers import wait_until

CORE_TABLES = ("keys", "pairings", "floors", "zones", "batches", "uploaded_scans", "models", "jobs")
ZONE = {"name": "Hall", "floor": 0, "polygons_m": [[[[0, 0], [9, 0], [9, 9]]]]}


def read_all_rows(db):
    with db.read() as session:
        return {
            name: session.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in Base.metadata.tables.items()
        }


def test_a_running_server_moves_to_postgresql_and_back(restore_site, serve, postgres, tmp_path):
    restore_site(data=tmp_path / "0")
    server = serve(tmp_path / "0", tls="on")
    server.admin.put(f"{SITE}/floors/0/plan?width_m=16", content=floor_plan(BUILDING.layout, 0))
    server.admin.post(f"{SITE}/zones", json={"zones": [ZONE]})
    server.admin.post("/v1/pairings", json={"role": "surveyor"})
    put_batch(server.admin, 0)
    key, pinned = server.admin_key, server.listener.address.fingerprint
    for move, database_url in enumerate((postgres.create_database(), None), 1):
        saved, settings = io.BytesIO(), Settings(data=tmp_path / str(move), database_url=database_url)
        server.stop()  # saves the times of last use, which would otherwise change during the comparison
        contents, rows = create_backup(server.backend.settings, saved), read_all_rows(server.backend.db)
        assert all(rows[name] for name in CORE_TABLES)
        assert restore_backup(settings, io.BytesIO(saved.getvalue())).contents == contents
        assert read_all_rows(open_database(settings)) == rows
        server = serve(settings.data, database_url=database_url, tls="on")
        phone = server.create_client(key)
        assert (get_serving_model(phone), server.listener.address.fingerprint) == (2, pinned)
        assert [put_batch(phone, number).json()["duplicate"] for number in (0, move)] == [True, False]
    assert fetch_stored_scan_ids(phone) == get_batch_scan_ids(0, 1, 2)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_backup_is_a_consistent_snapshot(kind, restore_site, request, tmp_path):
    url = request.getfixturevalue("postgres").create_database() if kind == "postgresql" else None
    restore_site(data=tmp_path / "live", database_url=url)
    live = open_database(Settings(data=tmp_path / "live", database_url=url))
    copy, before = open_database(Settings(data=tmp_path / "copy")), read_all_rows(live)
    reader = open_database(Settings(data=tmp_path / "live", database_url=url))

    @event.listens_for(reader.engine, "before_cursor_execute")
    def delete_site_midway(_connection, _cursor, statement, *_):
        if statement.endswith(f"FROM {Survey.__tablename__}"):
            sites.delete_site(live, "a")

    with reader.read() as source, copy.write() as target:
        copy_rows(source, target)
    assert not read_all_rows(live)[Site.__tablename__]
    assert read_all_rows(copy) == before


def test_a_damaged_backup_restores_nothing(backup_file, tmp_path):
    good, settings = backup_file.read_bytes(), Settings(data=tmp_path)
    for bad in (b"", b"scan_id,ap\n", good[:-100], good[:9000] + bytes(8) + good[9008:]):
        with pytest.raises(InputError, match="damaged"):
            restore_backup(settings, io.BytesIO(bad))
    assert not list(tmp_path.iterdir())


def test_backup_and_restore_commands(surefix, backup_file, tmp_path):
    one, other, file = tmp_path / "one", tmp_path / "other", tmp_path / "new.zip"
    summary = surefix("restore", backup_file, "--data", one).stderr
    assert "1 site, 160 scans, 2 models" in summary and "valid again" in summary
    assert "never replaces" in surefix("restore", backup_file, "--data", one, check=False).stderr
    assert ".zip" in surefix("backup", one / "surefix.db", "--data", one, check=False).stderr
    surefix("backup", file, "--data", one)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "--data" in surefix("backup", file, "--data", other, check=False).stderr
    assert file.stat().st_size, "a failed backup leaves the last one"
    with subprocess.Popen([*SUREFIX, "backup", "-", "--data", one], stdout=subprocess.PIPE) as piped:
        assert "2 models" in surefix("restore", "-", "--data", other, stdin=piped.stdout).stderr


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_restore_keeps_the_revocations_that_the_target_knows(kind, restore_site, serve, request, tmp_path):
    url = request.getfixturevalue("postgres").create_database() if kind == "postgresql" else None
    restore_site(data=tmp_path / "data", database_url=url)
    server, backup = serve(database_url=url), io.BytesIO()
    leaked = server.admin.post("/v1/keys", json={"role": "admin"}).json()
    code = server.create_client(leaked["key"]).post("/v1/pairings", json={"role": "admin"}).json()["code"]
    create_backup(server.backend.settings, backup)
    server.admin.delete(f"/v1/keys/{leaked['id']}")
    server.admin.post(f"{SITE}/models/1/activate")
    server.add_site("later")
    later_key, later_site_key = server.create_key("locator"), server.create_key("locator", "later")

    result = restore_backup(server.backend.settings, io.BytesIO(backup.getvalue()), replace=True)
    assert (result.unverified_keys, result.unverified_codes) == ([], [])
    clients = map(server.create_client, (leaked["key"], later_key, later_site_key))
    assert [client.get("/v1/me").status_code for client in clients] == [401, 200, 401]
    assert server.admin.post("/v1/pairings/redeem", json={"code": code}).status_code == 404
    wait_until(lambda: get_serving_model(server.admin) == 2)

    result = restore_backup(Settings(data=tmp_path / "new"), io.BytesIO(backup.getvalue()))
    assert leaked["id"] in [key.id for key in result.unverified_keys]
    assert [code.role for code in result.unverified_codes] == ["admin"]


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_interrupted_backup_leaves_no_file(signal_number, restore_site, tmp_path):
    restore_site(data=tmp_path / "data")
    (output_directory := tmp_path / "output").mkdir()
    os.mkfifo(fifo := tmp_path / "data/certificate-and-key.pem")  # blocks the backup at its last step
    command = [*SUREFIX, "backup", output_directory / "backup.zip", "--data", tmp_path / "data"]
    environment = os.environ | {"TMPDIR": str(output_directory)}
    with subprocess.Popen(command, env=environment) as process, fifo.open("wb"):
        process.send_signal(signal_number)
        assert process.wait() != 0
    assert not list(output_directory.iterdir())
