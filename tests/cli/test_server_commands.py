"""`serve`, `keys`, `pair` and `worker`, each as a process."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

BATCH = {"scans": [{"scan_id": "1", "x_m": 0, "y_m": 0, "readings": [{"ap": "a", "rssi_dbm": -50}]}]}


@contextmanager
def run_server(data):
    """Yields a client and what the server printed; ends with kill -9."""
    command = [sys.executable, "-m", "surefix.cli", "serve", "--data", data, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            printed = [process.stdout.readline()]
            while printed[-1] and "http" not in printed[-1]:
                printed.append(process.stdout.readline())
            with httpx.Client(base_url=printed[-1].split()[-1], timeout=60, trust_env=False) as client:
                yield client, printed
        finally:
            process.kill()
        log = process.stderr.read()
        assert "sfx_" not in log and all(json.loads(line)["event"] for line in log.splitlines())


def test_from_first_start_to_a_revoked_key(surefix, tmp_path):
    with run_server(tmp_path) as (client, printed):
        assert client.base_url.host == "127.0.0.1"
        client.headers["Authorization"] = f"Bearer {printed[0].split()[-1]}"
        assert client.put("/v1/sites/a", json={}).is_success
        pairing = surefix("pair", "--site", "a", "--data", tmp_path)
        assert "█" in pairing.stderr
        code = parse_qs(urlsplit(pairing.stdout.strip()).query)["code"][0]
        phone = client.post("/v1/pairings/redeem", json={"code": code, "name": "Pixel"}).json()
        client.headers["Authorization"] = f"Bearer {phone['key']}"
        assert client.put("/v1/sites/a/surveys/s/batches/1", json=BATCH).is_success
    (key,) = surefix("keys", "create", "--role", "surveyor", "--data", tmp_path).stdout.splitlines()
    with run_server(tmp_path) as (client, printed):
        assert "sfx_" not in "".join(printed)
        client.headers["Authorization"] = f"Bearer {key}"
        assert client.get("/v1/sites/a/surveys").json()[0]["scans"] == 1
        surefix("keys", "revoke", client.get("/v1/me").json()["id"], "--data", tmp_path)
        assert client.get("/v1/me").status_code == 401
        taken = surefix("serve", "--data", tmp_path, "--port", client.base_url.port, check=False)
        assert "Cannot listen" in taken.stderr
    listed = surefix("keys", "list", "--data", tmp_path).stdout
    assert "Pixel" in listed and listed.count("revoked") == 1


def test_worker_check_reflects_broker_availability(surefix, broker, tmp_path):
    command, environment = (
        ("worker", "--check", "--data", tmp_path),
        os.environ | {"SUREFIX_BROKER_URL": broker.url},
    )
    surefix(*command, env=environment)
    broker.stop()
    failed = surefix(*command, env=environment, check=False)
    assert failed.returncode == 1 and "broker cannot be reached" in failed.stderr


def test_invalid_arguments_are_reported(surefix, tmp_path):
    assert "--data" in surefix("keys", "list", "--data", tmp_path / "typo", check=False).stderr
    assert "SUREFIX_BROKER_URL" in surefix("worker", "--data", tmp_path, check=False).stderr


def test_key_for_an_unknown_site_or_a_new_database_gets_a_warning(surefix, tmp_path):
    command = ("keys", "create", "--role", "locator", "--data", tmp_path / "typo")
    assert "held no database" in surefix(*command).stderr
    result = surefix(*command, "--site", "ofice", "--valid-days", 1)
    assert "no site 'ofice'" in result.stderr and "database" not in result.stderr


def test_enrolment_code_is_created_listed_and_withdrawn(surefix, server):
    server.add_site("a")
    data = ("--data", server.backend.settings.data)
    link = surefix("keys", "enrol", "--site", "a", "--max-uses", 5, *data).stdout.strip()
    redemption = {"code": parse_qs(urlsplit(link).query)["code"][0]}
    assert server.admin.post("/v1/pairings/redeem", json=redemption).json()["role"] == "locator"
    code_id, _, _, uses, *_ = surefix("keys", "codes", *data).stdout.splitlines()[1].split()
    surefix("keys", "withdraw", code_id, *data)
    assert (uses, server.admin.post("/v1/pairings/redeem", json=redemption).status_code) == ("1/5", 404)


@pytest.mark.parametrize("tls", ["on", "proxy"])
def test_health_check_of_the_image_follows_the_tls_setting(surefix, serve, tls):
    server = serve(tls=tls, public_url="https://surefix.test")
    variables = {"SUREFIX_HOST": "0.0.0.0", "SUREFIX_PORT": str(server.listener.port), "SUREFIX_TLS": tls}
    surefix("serve", "--check", env=os.environ | variables)
    server.stop()
    assert surefix("serve", "--check", env=os.environ | variables, check=False).returncode == 1
