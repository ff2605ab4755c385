"""A site's AP faults, from the views that the clients of all server processes hold.

Each key has one vote. A fault is confirmed when several keys report it and outnumber those that find the AP
sound, or when the only key that votes reports it. A confirmed fault is stored. It stands until the keys that
find the AP sound are at least as many as those that still report it, or until its witnesses are revoked.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import orjson
from sqlalchemy import delete, select

from surefix.engine.data.fixes import ClientView, FaultKind
from surefix.engine.online.ap_health import combine_client_views
from surefix.service.runtime.shared_cache import SharedCache
from surefix.service.serving.site_identity import SiteIdentity, lock_site_if_current
from surefix.store.database import Database
from surefix.store.tables.serving import ApFault

VIEW_TTL_S = 1800  # a key's view is a vote for this long after its last fix
_MIN_WITNESSES_FOR_ALL = 2  # one key's report never changes another key's fixes
_MAX_STORED_WITNESSES = 20  # enough to survive revocations; a popular site has thousands


@dataclass(frozen=True)
class SiteFault:
    kind: FaultKind
    test: str  # the list of a ClientView that can clear it
    detail: str
    witnesses: frozenset[str]  # key digests
    confirmed: bool

    @property
    def applies_to_all(self) -> bool:
        return self.confirmed and len(self.witnesses) >= _MIN_WITNESSES_FOR_ALL


class HealthReport(NamedTuple):
    faults: dict[str, SiteFault]
    tested_aps: frozenset[str]  # that some client has recently found sound


def update_faults(
    stored: Mapping[str, SiteFault], views: Mapping[str, ClientView], is_revoked: Callable[[str], bool]
) -> dict[str, SiteFault]:
    """All faults, given the confirmed ones and the current view of each key."""
    faults = {}
    for ap, combined in combine_client_views(list(views.values())).items():
        findings = {key: view["faults"][ap] for key, view in views.items() if ap in view["faults"]}
        test = next(finding["test"] for finding in findings.values() if finding["kind"] == combined.kind)
        confirmed = combined.confirmed or len(views) == 1
        faults[ap] = SiteFault(combined.kind, test, combined.detail, frozenset(findings), confirmed)
    sound_counts = {
        "ranged": Counter(ap for view in views.values() for ap in view["ranged"]),
        "heard": Counter(ap for view in views.values() for ap in view["heard"]),
    }
    for ap, fault in stored.items():
        reporters = faults[ap].witnesses if ap in faults else frozenset()
        witnesses = frozenset(key for key in fault.witnesses if not is_revoked(key))
        sound_count = sound_counts[fault.test][ap]
        if not witnesses or (sound_count and sound_count >= len(reporters)):
            continue
        if len(witnesses) < _MAX_STORED_WITNESSES:
            witnesses |= reporters
        faults[ap] = replace(fault, witnesses=witnesses)
    return faults


class ApHealthAggregator:
    """The methods block. `ap_sources` says, for each AP of the model, which stored faults apply."""

    def __init__(
        self,
        db: Database,
        shared_cache: SharedCache,
        site: SiteIdentity,
        version: str,
        ap_sources: Mapping[str, str],
        is_revoked: Callable[[str], bool],
    ) -> None:
        self._db, self._shared_cache, self._topic = db, shared_cache, f"{site.uid}:{version}:views"
        self._site = site
        self._ap_sources, self._is_revoked = ap_sources, is_revoked

    def read_confirmed(self) -> dict[str, SiteFault]:
        with self._db.read() as session:
            rows = session.scalars(select(ApFault).filter_by(site_id=self._site.id)).all()
        return {
            row.ap: SiteFault(cast(FaultKind, row.kind), row.test, row.detail, frozenset(row.witnesses), True)
            for row in rows
            if row.source == self._ap_sources.get(row.ap)
        }

    def update(self, own_views: Mapping[str, ClientView]) -> HealthReport:
        """Publish this process's views, by key digest, and store the changes to the confirmed faults."""
        encoded_views = {key: orjson.dumps(view) for key, view in own_views.items()}
        self._shared_cache.put(self._topic, encoded_views, VIEW_TTL_S)
        all_views = self._shared_cache.get_all(self._topic).items()
        views = {key: orjson.loads(view) for key, view in all_views if not self._is_revoked(key)}
        stored = self.read_confirmed()
        faults = update_faults(stored, views, self._is_revoked)
        confirmed = {ap: fault for ap, fault in faults.items() if fault.confirmed}
        if confirmed != stored:
            self._store_changes(stored, confirmed)
        return HealthReport(
            faults, frozenset(ap for view in views.values() for ap in view["ranged"] + view["heard"])
        )

    def _store_changes(self, old: Mapping[str, SiteFault], new: Mapping[str, SiteFault]) -> None:
        with self._db.write() as session:
            if not lock_site_if_current(session, self._site):
                return
            for ap in old.keys() | new.keys():
                row_key = {"site_id": self._site.id, "ap": ap, "source": self._ap_sources[ap]}
                if (fault := new.get(ap)) is None:
                    session.execute(delete(ApFault).filter_by(**row_key))
                elif fault != old.get(ap):
                    values = {"kind": fault.kind, "test": fault.test, "detail": fault.detail}
                    session.merge(ApFault(**row_key, **values, witnesses=sorted(fault.witnesses)))
