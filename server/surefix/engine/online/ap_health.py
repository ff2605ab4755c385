"""The health of a site's APs, from what its clients found by themselves.

A client's own finding changes only its own fixes. It takes several to put an AP out of use for all.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from surefix.engine.data.fixes import ClientView, FaultKind

__all__ = ["ClientView", "Fault", "combine_client_views"]

MIN_CONFIRMING_CLIENTS = 2  # so that one faulty or hostile client cannot disable an AP


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    detail: str
    clients: int
    confirmed: bool  # by several clients, and by more than find the AP healthy


def combine_client_views(views: Sequence[ClientView]) -> dict[str, Fault]:
    """Every AP that some client finds faulty. Each view is one vote."""
    findings_by_ap = defaultdict(list)
    for view in views:
        for ap, finding in view["faults"].items():
            findings_by_ap[ap].append(finding)
    healthy_votes = {
        "ranged": Counter(ap for view in views for ap in view["ranged"]),
        "heard": Counter(ap for view in views for ap in view["heard"]),
    }
    faults = {}
    for ap, findings in findings_by_ap.items():
        kind = Counter(finding["kind"] for finding in findings).most_common(1)[0][0]
        typical = next(finding for finding in findings if finding["kind"] == kind)
        is_confirmed = (
            len(findings) >= MIN_CONFIRMING_CLIENTS and len(findings) > healthy_votes[typical["test"]][ap]
        )
        faults[ap] = Fault(kind, typical["detail"], len(findings), is_confirmed)
    return faults
