"""The health of a site's APs, and excluding or replacing one."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import APIRouter

from surefix.api.dependencies import Db, Server, SiteForTraining
from surefix.api.schemas.aps import ApOverridePublic, ApOverrideUpdate, ApState
from surefix.api.schemas.common import Label
from surefix.errors import ConflictError
from surefix.service.serving import ap_states
from surefix.service.sites import ap_overrides

router = APIRouter(prefix="/v1/sites/{site}", tags=["fixes"])


@router.get("/aps", response_model=list[ApState])
async def list_aps(site: SiteForTraining, server: Server) -> list[ap_states.ApState]:
    """The active model's APs, with their health and recent airtime."""
    with suppress(ConflictError):  # the site has no model
        return await (await server.sites.get(site)).list_aps()
    return []


@router.get("/ap-overrides", response_model=list[ApOverridePublic])
def list_ap_overrides(site: SiteForTraining, db: Db) -> Any:
    return ap_overrides.list_ap_overrides(db, site)


@router.put("/ap-overrides/{ap:path}", response_model=ApOverridePublic)
async def put_ap_override(site: SiteForTraining, ap: Label, update: ApOverrideUpdate, server: Server) -> Any:
    """Exclude an AP, or declare that it replaces another. It applies to fixes at once, and to training."""
    override = await asyncio.to_thread(
        ap_overrides.put_ap_override, server.db, site, ap, _list_siblings(server, site, ap), **dict(update)
    )
    await server.sites.refresh()
    return override


@router.delete("/ap-overrides/{ap:path}", status_code=204)
async def delete_ap_override(site: SiteForTraining, ap: Label, server: Server) -> None:
    await asyncio.to_thread(
        ap_overrides.delete_ap_override, server.db, site, ap, _list_siblings(server, site, ap)
    )
    await server.sites.refresh()


def _list_siblings(server: Server, site: str, ap: str) -> list[str]:
    served = server.sites.ready.get(site)
    return ap_overrides.list_sibling_bssids(served.model, ap) if served else []
