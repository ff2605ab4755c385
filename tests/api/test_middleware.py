"""Response headers, cross-origin requests, and authentication under load."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from surefix.errors import InputError
from surefix.service.runtime.settings import Settings
from tests.servers import wait_until

ORIGIN = "https://map.example"
PREFLIGHT = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}


def test_fast_path_sets_the_default_headers(trained, scan):
    headers = trained.admin.post("/v1/sites/a/locate", json=scan).raise_for_status().headers
    assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff")


def test_no_origin_is_allowed_by_default(trained):
    response = trained.create_client().options("/v1/sites", headers=PREFLIGHT | {"Origin": ORIGIN})
    assert "access-control-allow-origin" not in response.headers


def test_allowed_origin_passes_the_preflight_and_can_read_errors(serve, monkeypatch):
    monkeypatch.setenv("SUREFIX_ALLOWED_ORIGINS", "https://Map.example/, http://localhost:5173")
    client = serve().create_client()
    for origin, expected in ((ORIGIN, ORIGIN), ("https://other.example", None)):
        preflight = client.options("/v1/sites/a/locate", headers=PREFLIGHT | {"Origin": origin})
        unauthorized = client.get("/v1/me", headers={"Origin": origin})
        assert (preflight.is_success, unauthorized.status_code) == (bool(expected), 401)
        assert unauthorized.headers.get("access-control-allow-origin") == expected


@pytest.mark.parametrize("origin", ["map.example", "https://map.example/page"])
def test_malformed_origin_is_rejected(origin):
    with pytest.raises(InputError, match="allowed_origins"):
        Settings.load(allowed_origins=origin)


def test_reads_are_answered_while_many_writers_wait_for_the_database(server):
    with ThreadPoolExecutor(20) as pool:
        with server.backend.db.write() as session:
            session.connection()  # takes SQLite's write lock, as a long import does
            writes = [pool.submit(server.admin.delete, f"/v1/sites/{number}") for number in range(20)]
            wait_until(lambda: server.backend.db.engine.pool.checkedout() > 20, timeout_s=30)
            assert server.admin.get("/v1/sites").status_code == 200
        assert {write.result().status_code for write in writes} == {404}
