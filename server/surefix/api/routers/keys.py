"""Keys and codes. An admin who is tied to a site sees and creates only those of that site."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request

from surefix.api.dependencies import CurrentCaller, Db, KeyManager, Server, authorize
from surefix.api.schemas.common import Id
from surefix.api.schemas.keys import (
    EnrolmentCreate,
    KeyCreate,
    KeyPublic,
    Me,
    NewKey,
    PairingCreate,
    PairingPublic,
    PairingSummary,
    Redemption,
)
from surefix.service.access import keys, pairing
from surefix.service.access.roles import Permission
from surefix.service.runtime.address import Address

router = APIRouter(prefix="/v1", tags=["keys"])


async def _get_link_address(server: Server, request: Request) -> Address:
    address: Address = request.app.state.address
    return address if server.settings.public_url else address.with_request_host(str(request.base_url))


LinkAddress = Annotated[Address, Depends(_get_link_address)]


def _to_new_key(issued: keys.IssuedKey) -> NewKey:
    return NewKey(
        **dict(Me.model_validate(issued.record)), key=issued.secret, expires_at=issued.record.expires_at
    )


def _to_new_pairing(issued: pairing.IssuedCode) -> PairingPublic:
    return PairingPublic(
        **dict(PairingSummary.model_validate(issued.record)),
        code=issued.code,
        link=issued.link,
        qr_svg=issued.render_qr_svg(),
        warning=issued.address.warning,
    )


@router.get("/me", response_model=Me)
async def get_me(caller: CurrentCaller) -> Any:
    """The id, role, site and name of the request's key."""
    return caller


@router.get("/keys")
def list_keys(caller: KeyManager, server: Server) -> list[KeyPublic]:
    """Oldest first, including revoked and expired keys."""
    return [
        KeyPublic.model_validate(key).model_copy(update={"last_used_at": server.key_cache.get_last_use(key)})
        for key in keys.list_keys(server.db, caller.site)
    ]


@router.post("/keys", status_code=201)
def create_key(body: KeyCreate, caller: KeyManager, db: Db) -> NewKey:
    authorize(caller, Permission.MANAGE_KEYS, body.site)
    if body.rate_per_s:  # all sites share the server's capacity
        authorize(caller, Permission.MANAGE_KEYS, None)
    return _to_new_key(keys.create_key(db, body.role, body.site, body.name, body.rate_per_s, body.expires_at))


@router.delete("/keys/{id}", status_code=204)
def revoke_key(id: Id, caller: KeyManager, server: Server) -> None:
    """Revoke a key, and withdraw the codes that it created."""
    keys.revoke_key(server.db, id, caller.site)
    server.key_cache.refresh()


@router.post("/pairings", status_code=201)
def create_pairing(body: PairingCreate, caller: KeyManager, db: Db, address: LinkAddress) -> PairingPublic:
    """A link and its QR code, valid for one phone and for 15 minutes."""
    authorize(caller, Permission.MANAGE_KEYS, body.site)
    return _to_new_pairing(pairing.create_pairing(db, address, body.role, body.site, body.name, caller.id))


@router.post("/enrolments", status_code=201)
def create_enrolment(
    body: EnrolmentCreate, caller: KeyManager, db: Db, address: LinkAddress
) -> PairingPublic:
    """A code that gives each of many phones a locator key. It is listed and redeemed as a pairing code."""
    authorize(caller, Permission.MANAGE_KEYS, body.site)
    return _to_new_pairing(pairing.create_enrolment(db, address, **dict(body), created_by=caller.id))


@router.get("/pairings", response_model=list[PairingSummary])
def list_pairings(caller: KeyManager, db: Db) -> Any:
    """Pairing and enrolment codes, without the codes themselves."""
    return pairing.list_pairings(db, caller.site)


@router.get("/pairings/{id}", response_model=PairingSummary)
def get_pairing(id: Id, caller: KeyManager, db: Db) -> Any:
    return pairing.get_pairing(db, id, caller.site)


@router.delete("/pairings/{id}", status_code=204)
def withdraw_pairing(
    id: Id,
    caller: KeyManager,
    server: Server,
    revoke_keys: Annotated[bool, Query(description="Also revoke the keys that the code has given.")] = False,
) -> None:
    pairing.withdraw_pairing(server.db, id, caller.site, revoke_keys=revoke_keys)
    server.key_cache.refresh()


@router.post("/pairings/redeem", status_code=201)
def redeem_pairing(redemption: Redemption, db: Db) -> NewKey:
    """Exchange a pairing or enrolment code for a key. This route needs no key."""
    return _to_new_key(pairing.redeem_pairing(db, redemption.code, redemption.name))
