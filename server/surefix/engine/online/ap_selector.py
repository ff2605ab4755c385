"""The APs that one device should range next: the plan's candidates, less those that it skips."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surefix.engine.compiled import Struct, compiled, create_stack_array
from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.limits import MAX_RANGES
from surefix.engine.data.posterior import Gaussian, Posterior
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.online.adaptation import DeviceRecords
from surefix.engine.online.ap_monitor import should_skip_ap
from surefix.engine.ranging.load import Load, add_requests, compute_price
from surefix.engine.ranging.plan import CANDIDATE, CANDIDATE_COUNT, RangingPlan
from surefix.engine.ranging.selection import Selection, is_worth_asking, select_aps

STEP_VARIANCE_M2 = 0.3  # a tracked position loses about this much per axis before the next fix


@dataclass(frozen=True, eq=False)
class ApSelector(Struct):
    """A map, the tables of its ranging plan, and the latest selection."""

    tree: GridTree
    cell_cluster: Ints
    candidates: Records  # it has no rows on a site without ranges
    passive_covariance_m2: Floats
    load: Load
    selection: Selection

    @classmethod
    def create(cls, tree: GridTree, plan: RangingPlan | None, load: Load) -> Self:
        return cls(
            tree,
            np.array(plan.cell_cluster if plan else [], np.int16),
            plan.candidates[:, :CANDIDATE_COUNT].copy() if plan else np.empty((0, 0), CANDIDATE),
            np.array(plan.passive_covariance_m2 if plan else [[]], np.float64, order="C"),
            load,
            Selection(np.zeros(MAX_RANGES, np.int64), np.zeros((MAX_RANGES, 2))),
        )


@compiled
def select_next_aps(
    selector: ApSelector,
    readings: Records,
    records: DeviceRecords,
    posterior: Posterior,
    is_tracked: bool,
    count: int,
) -> int:
    """Select up to `count` APs for the scan that follows `posterior`, and return their number."""
    if not (count and len(selector.candidates)):
        return 0
    cell = posterior.cell if posterior.ap_count else -1
    cluster = selector.cell_cluster[cell] if posterior.ap_count else -1
    # The covariance that the next fix will have before its ranges.
    floor, x_m, y_m, xx, xy, yy = posterior.position
    if is_tracked:
        xx, yy = xx + STEP_VARIANCE_M2, yy + STEP_VARIANCE_M2
    elif posterior.range_count:
        xx, xy, yy = selector.passive_covariance_m2[cluster]
    candidates, prices = selector.candidates[cluster], create_stack_array(CANDIDATE_COUNT, np.float64)
    for k in range(len(candidates)):
        ap, prices[k] = candidates[k].ap, np.inf
        if is_worth_asking(ap, readings) and not should_skip_ap(
            records.monitor, ap, records.device[0].scan_count, count > 1
        ):
            prices[k] = compute_price(selector.load, ap, count)
    position = Gaussian(floor, x_m, y_m, xx, xy, yy)
    return select_aps(selector.tree, candidates, prices, cell, position, count, selector.selection)


@compiled
def count_selection(selector: ApSelector, count: int, now_s: float) -> None:
    """Add the first `count` APs of the latest selection to the load."""
    for ap in selector.selection.aps[:count]:
        add_requests(selector.load, ap, 1, now_s)
        selector.load.own_requests[ap] += 1
