"""Sites and their floors."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from surefix.errors import ConflictError, NotFoundError
from surefix.service.access.keys import revoke_site_keys
from surefix.service.sites.preconditions import UNCONDITIONAL, Preconditions
from surefix.store.database import Database, lock_server
from surefix.store.tables.sites import Floor, Site, Zone
from surefix.store.tables.surveys import Survey


def find_site(session: Session, site_id: str, *, lock: bool = False) -> Site:
    """With `lock`, other writers to this site wait until the transaction ends."""
    site = session.get(Site, site_id, with_for_update={"key_share": True} if lock else None)
    if site is None:
        raise NotFoundError(
            f"There is no site {site_id!r}. An admin creates one in the console, or with PUT."
        )
    return site


def get_site(db: Database, site_id: str) -> Site:
    with db.read() as session:
        return find_site(session, site_id)


def list_sites(db: Database, site_filter: str | None = None) -> Sequence[Site]:
    query = select(Site).order_by(Site.id)
    with db.read() as session:
        return session.scalars(query.where(Site.id == site_filter) if site_filter else query).all()


def put_site(
    db: Database, site_id: str, name: str | None = None, preconditions: Preconditions = UNCONDITIONAL
) -> Site:
    with db.write() as session:
        lock_server(session)
        site = session.get(Site, site_id, with_for_update={"key_share": True})
        preconditions.check(f"The site {site_id!r}", exists=site is not None)
        site = site or Site(id=site_id, name=site_id, floors=[])
        site.name = name or site.name
        session.add(site)
        return site


def delete_site(db: Database, site_id: str) -> None:
    """Its keys go too, or they would open a later site with the same id."""
    with db.write() as session:
        session.delete(find_site(session, site_id, lock=True))
        revoke_site_keys(session, site_id)


def ensure_floor(site: Site, number: int) -> Floor:
    """The floor of a locked site, added if it is new."""
    for floor in site.floors:
        if floor.floor == number:
            return floor
    site.floors.append(Floor(floor=number, name=f"Floor {number}", plan=None))
    return site.floors[-1]


def put_floor(
    db: Database, site_id: str, number: int, name: str | None, preconditions: Preconditions
) -> Floor:
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        preconditions.check(f"Floor {number}", exists=any(floor.floor == number for floor in site.floors))
        floor = ensure_floor(site, number)
        floor.name = name or floor.name
        return floor


def delete_floor(db: Database, site_id: str, number: int) -> None:
    """Remove a floor that no survey is on, with its plan and zones."""
    with db.write() as session:
        site = find_site(session, site_id, lock=True)
        floor = session.get(Floor, (site_id, number))
        if floor is None:
            raise NotFoundError(f"The site has no floor {number}.")
        for survey in session.scalars(select(Survey).where(Survey.site_id == site_id)):
            if number in survey.floors:
                raise ConflictError(f"The survey {survey.name!r} has scans on this floor; delete it first.")
        session.delete(floor)
        session.execute(delete(Zone).where(Zone.site_id == site_id, Zone.floor == number))
        site.map_revision += 1
