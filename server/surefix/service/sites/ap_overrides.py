"""An admin's decisions about APs: excluding one, and declaring that one replaces another."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from surefix.engine.data.scans import normalize_ap
from surefix.errors import ConflictError, InputError, NotFoundError
from surefix.service.limits import MAX_AP_OVERRIDES
from surefix.service.sites.sites import find_site
from surefix.store.database import Database, upsert_rows
from surefix.store.tables.serving import ApFault, ApOverride

if TYPE_CHECKING:
    from surefix.engine.model import Model


class Override(NamedTuple):
    ap: str
    excluded: bool
    replaces: str | None


@dataclass(frozen=True)
class ApOverrides:
    excluded: frozenset[str] = frozenset()
    predecessors: Mapping[str, str] = field(default_factory=dict)  # the replaced AP, by its replacement

    def get_lineage(self, ap: str) -> list[str]:
        """`ap` and the APs that were at its position before it, newest first."""
        lineage = [ap]
        while lineage[-1] in self.predecessors:
            lineage.append(self.predecessors[lineage[-1]])
        return lineage

    def list_lineages(self) -> list[list[str]]:
        """The lineage of each AP that has an override and has not been replaced itself."""
        current = (self.excluded | self.predecessors.keys()) - set(self.predecessors.values())
        return [self.get_lineage(ap) for ap in sorted(current)]

    def get_training_names(self) -> dict[str, str | None]:
        """Training treats a lineage as one AP under its oldest name, or drops it (None) if it is excluded."""
        return {
            ap: None if lineage[0] in self.excluded else lineage[-1]
            for lineage in self.list_lineages()
            for ap in lineage
        }

    def resolve(self, model: Model) -> ResolvedOverrides:
        ap_by_bssid = map_bssids_to_aps(model)
        replacements, unused = {}, set()
        for lineage in self.list_lineages():
            known = list(dict.fromkeys(ap_by_bssid[ap] for ap in lineage if ap in ap_by_bssid))
            unused.update(known if lineage[0] in self.excluded else known[1:])
            if known and lineage[0] not in ap_by_bssid:
                replacements[lineage[0]] = known[0]
        return ResolvedOverrides(replacements, frozenset(unused))


@dataclass(frozen=True)
class ResolvedOverrides:
    """The overrides in terms of one model's APs."""

    replacements: dict[str, str]  # the model's AP, by the BSSID that now takes its place
    unused: frozenset[str]  # excluded, or replaced by an AP that the model also has


def map_bssids_to_aps(model: Model) -> dict[str, str]:
    """The model's AP for each BSSID that it knows. Training merges the BSSIDs of one radio into one AP."""
    if likelihood := model.estimator.likelihood:
        return {bssid: model.aps[index] for bssid, index in likelihood.names.index.items()}
    return {ap: ap for ap in model.aps}


def list_sibling_bssids(model: Model, ap: str) -> list[str]:
    """The other BSSIDs of the radio that has the BSSID `ap`."""
    ap, ap_by_bssid = normalize_ap(ap), map_bssids_to_aps(model)
    return [bssid for bssid, merged in ap_by_bssid.items() if merged == ap_by_bssid.get(ap) and bssid != ap]


def query_ap_overrides(session: Session, site_id: str) -> ApOverrides:
    rows = session.scalars(select(ApOverride).filter_by(site_id=site_id)).all()
    return ApOverrides(
        frozenset(row.ap for row in rows if row.excluded),
        {row.ap: row.replaces for row in rows if row.replaces},
    )


def list_ap_overrides(db: Database, site_id: str) -> list[ApOverride]:
    with db.read() as session:
        find_site(session, site_id)
        return list(session.scalars(select(ApOverride).filter_by(site_id=site_id).order_by(ApOverride.ap)))


def put_ap_override(
    db: Database, site_id: str, ap: str, siblings: Collection[str], *, excluded: bool, replaces: str | None
) -> Override:
    """An exclusion also excludes `siblings`, or the next training would keep the radio under their names."""
    with db.write() as session:
        find_site(session, site_id, lock=True).map_revision += 1
        predecessors = query_ap_overrides(session, site_id).predecessors
        exclusions = [Override(sibling, True, predecessors.get(sibling)) for sibling in siblings if excluded]
        return store_ap_overrides(session, site_id, [*exclusions, Override(ap, excluded, replaces)])[-1]


def store_ap_overrides(session: Session, site_id: str, overrides: Iterable[Override]) -> list[Override]:
    """Validate and store overrides of a locked site, and return them with normalized names."""
    overrides = [
        Override(normalize_ap(ap), excluded, old and normalize_ap(old)) for ap, excluded, old in overrides
    ]
    stored = query_ap_overrides(session, site_id)
    if len(stored.excluded.union(stored.predecessors, (each.ap for each in overrides))) > MAX_AP_OVERRIDES:
        raise InputError(f"A site may have at most {MAX_AP_OVERRIDES:,} AP overrides.")
    predecessors = dict(stored.predecessors)
    successors = {old: new for new, old in predecessors.items()}
    replaced_aps: set[str] = set()
    for ap, excluded, replaces in overrides:
        if not (excluded or replaces):
            raise InputError("Set excluded or replaces. To remove an override, use DELETE.")
        successors.pop(previous := predecessors.pop(ap, ""), None)
        if not replaces:
            continue
        lineage = ApOverrides(predecessors=predecessors).get_lineage(replaces)
        if ap in lineage:
            raise InputError(f"replaces: {ap} cannot replace itself or an AP that has replaced it.")
        if replaces in successors:
            raise ConflictError(f"{successors[replaces]} already replaces {replaces}.")
        predecessors[ap], successors[replaces] = replaces, ap
        replaced_aps.update(lineage if replaces != previous else ())
    session.execute(delete(ApFault).filter_by(site_id=site_id).where(ApFault.ap.in_(replaced_aps)))
    upsert_rows(session, ApOverride, ({"site_id": site_id, **each._asdict()} for each in overrides))
    return overrides


def delete_ap_override(db: Database, site_id: str, ap: str, siblings: Collection[str]) -> None:
    """Also removes the exclusions of `siblings`."""
    with db.write() as session:
        find_site(session, site_id, lock=True).map_revision += 1
        override = session.get(ApOverride, (site_id, normalize_ap(ap)))
        if override is None:
            raise NotFoundError(f"The AP {ap!r} has no override.")
        session.delete(override)
        is_sibling = (ApOverride.site_id == site_id) & ApOverride.ap.in_(siblings)
        session.execute(delete(ApOverride).where(is_sibling, ApOverride.replaces.is_(None)))
        session.execute(update(ApOverride).where(is_sibling).values(excluded=False))


def rename_aps(table: pl.DataFrame, ap_names: Mapping[str, str | None]) -> pl.DataFrame:
    """The scan table with the APs of `ap_names` renamed, or dropped if they map to None."""
    if not ap_names:
        return table
    labels = table["ap"].drop_nulls().unique()
    renamed = {label: ap_names[ap] for label in labels if (ap := normalize_ap(label)) in ap_names}
    dropped = [label for label, name in renamed.items() if name is None]
    ap_text = pl.col("ap").cast(pl.String)
    kept = table.filter(~ap_text.is_in(dropped).fill_null(False))
    return kept.with_columns(ap_text.replace(renamed).cast(table["ap"].dtype)) if renamed else table
