"""The active model of every site, held in memory and replaced when the database names another."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import select

from surefix.errors import ConflictError, NotFoundError, UnavailableError
from surefix.service.access.key_cache import KeyCache
from surefix.service.events.records import SiteStatus
from surefix.service.events.service import EventService
from surefix.service.runtime.logs import log, log_event
from surefix.service.runtime.shared_cache import SharedCache
from surefix.service.serving.site_identity import SiteIdentity
from surefix.service.sites.ap_overrides import ApOverrides, query_ap_overrides
from surefix.service.sites.site_map import load_site_map
from surefix.service.training import models
from surefix.store.database import Database
from surefix.store.tables.sites import Site

if TYPE_CHECKING:  # these import the engine, which is slow, and an empty server needs none of it
    from surefix.service.serving.served_site import ServedSite
    from surefix.service.serving.site_context import SiteContext


class _SiteVersion(NamedTuple):
    uid: str
    active_model: int | None
    map_revision: int


class SiteRegistry:
    """Use it from the event loop only. A model loads in a thread while the previous one answers."""

    def __init__(
        self, db: Database, shared_cache: SharedCache, key_cache: KeyCache, events: EventService
    ) -> None:
        self._db, self._shared_cache, self._key_cache, self._events = db, shared_cache, key_cache, events
        self.ready: dict[str, ServedSite] = {}
        self._versions: dict[str, _SiteVersion] = {}
        self._refresh_lock = asyncio.Lock()

    async def get(self, site_id: str) -> ServedSite:
        if site_id not in self.ready:
            await self.refresh()
        if site_id in self.ready:
            return self.ready[site_id]
        if site_id not in self._versions:
            raise NotFoundError(f"There is no site {site_id!r}.")
        if await asyncio.to_thread(models.has_damaged_model, self._db, site_id):
            raise ConflictError("The site's model is damaged and there is no earlier one; train again.")
        if self._versions[site_id].active_model is None:
            raise ConflictError("The site has no active model yet; import a survey and train.")
        raise ConflictError("The site's model failed to load; the server's log says why.")

    async def refresh(self) -> None:
        """Apply the changes in the database."""
        async with self._refresh_lock:
            versions = await asyncio.to_thread(self._read_versions)
            for site_id, version in list(self._versions.items()):
                if site_id not in versions or versions[site_id].uid != version.uid:
                    del self._versions[site_id]
                    self.ready.pop(site_id, None)
            for site_id, version in versions.items():
                if version != self._versions.get(site_id):
                    with suppress(NotFoundError):  # the site or the model was deleted meanwhile
                        await self._update_site(site_id, version)
                        self._versions[site_id] = version

    def get_statuses(self) -> dict[str, SiteStatus]:
        """Return each served site's model and confirmed faults, by uid. Their changes become events."""
        return {
            served.context.site.uid: SiteStatus(
                site_id, served.number, {ap: fault.kind for ap, fault in served.confirmed_faults.items()}
            )
            for site_id, served in self.ready.items()
        }

    async def sync(self, *, force: bool = False) -> None:
        for served in list(self.ready.values()):
            await served.sync(force=force)

    async def save_offsets(self) -> None:
        for served in list(self.ready.values()):
            served.store_offsets()
            await asyncio.to_thread(served.context.offsets.save)

    def _read_versions(self) -> dict[str, _SiteVersion]:
        with self._db.read() as session:
            rows = session.execute(select(Site.id, Site.uid, Site.active_model, Site.map_revision))
            return {row.id: _SiteVersion(row.uid, row.active_model, row.map_revision) for row in rows}

    async def _update_site(self, site_id: str, version: _SiteVersion) -> None:
        if version.active_model is None:
            self.ready.pop(site_id, None)
            return
        if current := self.ready.get(site_id):
            with suppress(UnavailableError):  # stores its latest faults and offsets, for the next model
                await current.sync(force=True)
        context = (
            current.context
            if current
            else await asyncio.to_thread(self._create_context, site_id, version.uid)
        )
        site_map = await asyncio.to_thread(load_site_map, self._db, site_id)
        if served := await asyncio.to_thread(self._load_first_usable, context, version.active_model, current):
            served.set_map(site_map)
            self.ready[site_id] = served

    def _create_context(self, site_id: str, uid: str) -> SiteContext:
        from surefix.service.serving.site_context import SiteContext

        record_fix = partial(self._events.record_fix, site_id, uid)
        return SiteContext(
            SiteIdentity(site_id, uid), self._db, self._shared_cache, self._key_cache, record_fix
        )

    def _load_first_usable(
        self, context: SiteContext, active: int, current: ServedSite | None
    ) -> ServedSite | None:
        """The active model or, if that cannot be loaded, the last one before it that can."""
        site_id = context.site.id
        with self._db.read() as session:
            fallbacks = models.query_fallback_models(session, site_id)
            overrides = query_ap_overrides(session, site_id)
        for number in dict.fromkeys([active, *fallbacks]):
            if current and (current.number, current.overrides) == (number, overrides):
                return current
            try:
                return self._load_model(context, number, overrides)
            except UnavailableError, NotFoundError:
                raise
            except models.UnreadableModelError:
                with suppress(UnavailableError):  # a full disk must not stop the fallback
                    models.mark_damaged(self._db, site_id, number)
            except Exception:  # a bug, which must not stop the other sites from being served
                log.exception("model failed to load", extra={"fields": {"site": site_id, "model": number}})
        return current

    def _load_model(self, context: SiteContext, number: int, overrides: ApOverrides) -> ServedSite:
        from surefix.service.serving.served_site import ServedSite

        model = models.open_model(self._db, context.site.id, number)
        with self._db.read() as session:
            ap_sources = models.find_model(session, context.site.id, number).ap_sources or {}
        context.offsets.load()
        served = ServedSite(context, number, model, ap_sources, overrides)
        log_event("model loaded", site=context.site.id, model=number)
        return served
