"""Telling a site from a later one with the same id."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from surefix.store.tables.sites import Site


class SiteIdentity(NamedTuple):
    id: str
    uid: str


def lock_site_if_current(session: Session, site: SiteIdentity) -> bool:
    """Lock the site until the transaction ends. False if it has been deleted."""
    query = select(Site.id).filter_by(id=site.id, uid=site.uid).with_for_update(key_share=True)
    return session.scalar(query) is not None
