"""Keys, their limits, pairing and TLS."""

import hashlib
import ssl
from urllib.parse import parse_qs, urlsplit

import pytest

from surefix.api.listener import Listener
from surefix.errors import InputError
from surefix.service.runtime.address import Address, uses_https
from surefix.service.runtime.certificate import ensure_certificate
from surefix.service.runtime.settings import Settings


def create_pairing_link(server):
    assert server.admin.post("/v1/pairings", json={"site": "typo"}).status_code == 404
    server.add_site("a")
    pairing = server.admin.post("/v1/pairings", json={"site": "a"}).json()
    assert pairing["link"].startswith("surefix://pair?") and pairing["qr_svg"].startswith("<svg")
    return {name: value for name, (value,) in parse_qs(urlsplit(pairing["link"]).query).items()}


def fetch_fingerprint(server):
    pem = ssl.get_server_certificate(("127.0.0.1", server.listener.port))
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest()


def test_a_phone_pairs_over_pinned_https_and_is_revoked(serve, tmp_path):
    server = serve(tls="on")
    link = create_pairing_link(server)
    assert (link["url"], link["fp"]) == (
        f"https://127.0.0.1:{server.listener.port}",
        fetch_fingerprint(server),
    )
    redemption = {"code": link["code"], "name": "Pixel"}
    key = server.create_client().post("/v1/pairings/redeem", json=redemption).json()
    assert server.create_client().post("/v1/pairings/redeem", json=redemption).status_code == 404
    phone = server.create_client(key["key"])
    assert phone.get("/v1/me").json() == {"id": key["id"], "role": "surveyor", "site": "a", "name": "Pixel"}
    assert key["key"] not in server.admin.get("/v1/keys").text
    server.admin.delete(f"/v1/keys/{key['id']}")
    assert phone.post("/v1/sites/a/locate", json={"readings": []}).status_code == 401
    server.stop()
    assert fetch_fingerprint(serve(tls="on")) == link["fp"]
    assert (tmp_path / "data/certificate-and-key.pem").stat().st_mode & 0o077 == 0


def test_custom_certificate_is_served_and_pinned_by_default(serve, tmp_path):
    certificate, key = ensure_certificate(tmp_path, "surefix.test")
    server = serve(tls_cert=certificate, tls_key=key)
    assert create_pairing_link(server)["fp"] == fetch_fingerprint(server)
    assert "fp" not in create_pairing_link(serve(tls_cert=certificate, tls_key=key, pin=False))
    with pytest.raises(InputError, match="no private key"):
        Listener(Settings(data=tmp_path, port=0, tls_cert=certificate))


def test_behind_a_proxy_links_name_the_proxy(tmp_path):
    with pytest.raises(InputError, match="public-url"):
        Listener(Settings(data=tmp_path, port=0, tls="proxy"))
    listener = Listener(Settings(data=tmp_path, port=0, tls="proxy", public_url="https://surefix.test/"))
    with listener.serve_in_background():
        assert listener.address == Address.load(tmp_path) == Address("https://surefix.test", None)


@pytest.mark.parametrize(
    ("host", "https"),
    [
        ("127.0.0.1", False),
        ("::1", False),
        ("localhost", False),
        ("0.0.0.0", True),
        ("::", True),
        ("pi.lan", True),
    ],
)
def test_https_is_the_default_beyond_loopback(host, https):
    assert uses_https(Settings(host=host)) is https
    assert not uses_https(Settings(host=host, tls="proxy"))


def test_links_use_the_request_host_unless_it_is_loopback():
    guess = Address("https://192.0.2.7:8000", "ab")
    assert guess.with_request_host("https://pi.lan:8000/") == Address("https://pi.lan:8000", "ab")
    assert guess.with_request_host("https://localhost:8000/") == guess


def test_rate_limit_applies_per_key(server):
    key = server.admin.post("/v1/keys", json={"role": "locator", "rate_per_s": 0.05}).json()["key"]
    slow = server.create_client(key)
    responses = [slow.get("/v1/me") for _ in range(6)]
    assert [response.status_code for response in responses] == [200] * 4 + [429] * 2
    assert 1 <= int(responses[-1].headers["retry-after"]) <= 20
    assert server.admin.get("/v1/me").status_code == 200
