"""The compiled part of a live fix. It is one call from Python, since a call costs as much as its work."""

from typing import Any

import numpy as np

from surefix.engine.compiled import compiled, fix_signature
from surefix.engine.data.arrays import Records
from surefix.engine.data.posterior import Posterior, compute_spread
from surefix.engine.estimators.radiomap.infer.inference import NO_POSTERIOR
from surefix.engine.estimators.radiomap.infer.search import NO_PRIORS
from surefix.engine.online.adaptation import DeviceRecords, locate_and_adapt
from surefix.engine.online.ap_selector import ApSelector, count_selection, select_next_aps

type Conclusion = tuple[int, tuple[Any, ...]]
"""The number of selected APs, and the fields of a `Solution` after `range_next`.

It holds plain tuples, which reach Python several times faster than named ones.
"""

_compute_spread = compiled(compute_spread)


@compiled
def _conclude_scan(
    selector: ApSelector,
    readings: Records,
    records: DeviceRecords,
    posterior: Posterior,
    is_tracked: bool,
    count: int,
    request_time_s: float,
) -> Conclusion:
    """Selects up to `count` APs, and adds them to the load unless `request_time_s` is NaN."""
    count = select_next_aps(selector, readings, records, posterior, is_tracked, count)
    if not np.isnan(request_time_s):
        count_selection(selector, count, request_time_s)
    position, inflation = posterior.position, posterior.variance_inflation
    fields = (
        posterior.ap_count > 0,
        position.floor,
        posterior.other_floors.floors,
        posterior.other_floors.shares,
        position.x_m,
        position.y_m,
        _compute_spread(position.variance_x_m2, inflation),
        _compute_spread(position.variance_y_m2, inflation),
        np.sqrt((position.variance_x_m2 + position.variance_y_m2) / 2),
        posterior.kind,
        posterior.range_count,
        posterior.outlier_score,
        inflation,
    )
    return count, fields


@fix_signature
@compiled
def solve_single_scan(
    selector: ApSelector, readings: Records, records: DeviceRecords, count: int, request_time_s: float
) -> Conclusion:
    posterior = (
        locate_and_adapt(selector.tree, readings, records, NO_PRIORS) if len(readings) else NO_POSTERIOR
    )
    return _conclude_scan(selector, readings, records, posterior, False, count, request_time_s)


conclude_scan = fix_signature(_conclude_scan)
