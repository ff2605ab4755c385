"""The state of each AP as admins see it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from surefix.engine.ranging.airtime import RANGE_AIRTIME_S

if TYPE_CHECKING:
    from surefix.engine.model import Model
    from surefix.service.serving.ap_health import HealthReport
    from surefix.service.serving.ranging_stats import RangingTotals
    from surefix.service.sites.ap_overrides import ResolvedOverrides

Health = Literal["ok", "unknown", "moved", "dead", "offset", "not_ranging", "overloaded", "excluded"]

_MIN_CONSECUTIVE_FAILURES = 10  # even if half of all ranges fail, a sound AP has this run once in 1,000
_MAX_AIRTIME = 2 / 3  # beyond it requests start to queue, and little time is left for the AP's data


class ApState(TypedDict):
    ap: str
    replaces: str | None
    position: Mapping[str, Any] | None
    health: Health
    detail: str | None
    clients: int
    confirmed: bool
    ranges_per_s: float
    airtime: float


def list_ap_states(
    model: Model, overrides: ResolvedOverrides, report: HealthReport, ranging: RangingTotals
) -> list[ApState]:
    """A replacement AP is listed in place of the AP whose map it uses."""
    positions = {position["ap"]: position for position in model.report["aps"]}
    successors = {old: new for new, old in overrides.replacements.items()}
    states = []
    for ap in model.aps:
        name = successors.get(ap, ap)
        fault = None if ap in overrides.unused else report.faults.get(ap)
        ranges_per_s = ranging.requests_per_s.get(name, 0.0)
        airtime, failure_count = ranges_per_s * RANGE_AIRTIME_S, ranging.consecutive_failures.get(name, 0)
        health: Health
        if ap in overrides.unused:
            health, detail = "excluded", "an admin has excluded or replaced it"
        elif fault:
            health, detail = fault.kind, fault.detail
        elif failure_count >= _MIN_CONSECUTIVE_FAILURES:
            health, detail = "not_ranging", f"its last {failure_count:,} ranging attempts failed"
        elif airtime > _MAX_AIRTIME:
            health, detail = "overloaded", f"ranging requests ask for {airtime:.0%} of its airtime"
        elif ap in report.tested_aps:
            health, detail = "ok", None
        else:
            health, detail = "unknown", "too few recent scans have tested it"
        states.append(
            ApState(
                ap=name,
                replaces=ap if name != ap else None,
                position=positions.get(ap),
                health=health,
                detail=detail,
                clients=len(fault.witnesses) if fault else 0,
                confirmed=bool(fault and fault.confirmed),
                ranges_per_s=ranges_per_s,
                airtime=airtime,
            )
        )
    return sorted(states, key=lambda state: state["ap"])
