"""Recorded scans, located in order as a server would get them. Files and calibration both come this way."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled, fix_signature
from surefix.engine.data.arrays import Ints, Records
from surefix.engine.data.posterior import NO_PRIOR, POSTERIOR, SINGLE, Estimates, Gaussian, Posterior
from surefix.engine.data.readings import list_movements
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.inference import infer_posterior
from surefix.engine.estimators.radiomap.infer.observations import OBSERVATION
from surefix.engine.estimators.radiomap.infer.search import NO_PRIORS, Priors, search_tree
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.engine.online.adaptation import DeviceRecords
from surefix.engine.online.ap_selector import ApSelector, count_selection, select_next_aps
from surefix.engine.online.device_state import DeviceState
from surefix.engine.online.lookahead import locate_in_order
from surefix.engine.online.scan_likelihood import TRACKER, ScanLikelihood, locate_scan
from surefix.engine.online.solver import Solutions
from surefix.engine.ranging.load import Load
from surefix.engine.ranging.masking import mask_ranges
from surefix.engine.ranging.plan import RangingPlan
from surefix.engine.tracking.track import Track


class PlannedMap(NamedTuple):
    likelihood: LikelihoodMap
    plan: RangingPlan | None


def replay_scans(
    scans: Scans,
    maps: Sequence[PlannedMap],
    map_index: Ints,
    states: Mapping[int, DeviceState],
    outlier_limit: float,
    ranged: int | None,
    track: bool,
) -> Solutions:
    """Locate each scan on the map that `map_index` names. The maps are of one site and have the same APs.

    `states` is by `scans.device`. With `ranged`, only that many selected APs keep their ranges. With
    `track`, each walk is followed, and scans without a time are taken to be 1 s apart.
    """
    likelihood = maps[0].likelihood
    readings, asked = likelihood.encode_scans(scans), None
    if ranged is None and not track:
        posteriors = _replay_independent(scans, readings, maps, map_index, states)
    else:
        load, start = Load.create(maps[0].plan), scans.start.tolist()
        ranged_maps = () if ranged is None else maps
        selectors = [ApSelector.create(one.likelihood.tree, one.plan, load) for one in ranged_maps]
        tracks: dict[int, Track] = defaultdict(Track)
        scan_counts: Counter[int] = Counter()
        results, asked = [], []
        columns = (column.tolist() for column in (map_index, scans.walk, scans.device, scans.t_s))
        for i, (movement, number, walk, device, t_s) in enumerate(
            zip(list_movements(scans), *columns, strict=True)
        ):
            scan_counts[walk] += 1
            t_s = scan_counts[walk] if math.isnan(t_s) else t_s
            own_track = tracks[walk] if track and walk >= 0 else None
            own_readings, state = readings[start[i] : start[i + 1]], states[device]
            if ranged is not None:
                selector = selectors[number]
                predicted = own_track and TRACKER.predict_position(own_track, t_s)
                own_readings, count = _mask_unselected(
                    selector, own_readings, state.records, predicted or NO_PRIOR, int(ranged)
                )
                asked.append(
                    tuple(likelihood.names.aps[ap] for ap in selector.selection.aps[:count].tolist())
                )
            scan = ScanLikelihood(maps[number].likelihood, own_readings, state, outlier_limit)
            results.append(locate_scan(scan, own_track, t_s, movement))
        posteriors = np.array(results, POSTERIOR)
    kind, range_count, outlier_score = (posteriors[name] for name in ("kind", "range_count", "outlier_score"))
    return Solutions(
        Estimates.from_posteriors(posteriors),
        kind,
        range_count,
        outlier_score,
        None if ranged is None else asked,
    )


def _replay_independent(
    scans: Scans,
    readings: Records,
    maps: Sequence[PlannedMap],
    map_index: Ints,
    states: Mapping[int, DeviceState],
) -> Records:
    """With every range and no tracks, devices do not affect each other."""
    posteriors, start = np.zeros(len(scans), POSTERIOR), scans.start.copy()
    order = np.lexsort((map_index, scans.device))
    boundaries = np.flatnonzero(np.diff(scans.device[order]) | np.diff(map_index[order])) + 1
    for group in np.split(order, boundaries) if len(scans) else ():
        tree, state = maps[map_index[group[0]]].likelihood.tree, states[int(scans.device[group[0]])]
        locate_in_order(tree, start, readings, group, state.records, posteriors)
    return posteriors


@fix_signature
@compiled
def _mask_unselected(
    selector: ApSelector, readings: Records, records: DeviceRecords, predicted: Gaussian, count: int
) -> tuple[Records, int]:
    """The scan of a phone that was told which APs to range, and their number. Nothing is learnt from this."""
    if count:
        passive = mask_ranges(readings, selector.selection.aps[:0])
        posterior = _locate_before_ranging(selector.tree, passive, records, predicted)
        count = select_next_aps(selector, passive, records, posterior, False, count)
        count_selection(selector, count, 0.0)
    return mask_ranges(readings, selector.selection.aps[:count]), count


@compiled
def _locate_before_ranging(
    tree: GridTree, passive: Records, records: DeviceRecords, predicted: Gaussian
) -> Posterior:
    """By a track's prediction, or by the passive scan if that is NO_PRIOR."""
    if np.isnan(predicted.variance_x_m2):
        return infer_posterior(tree, passive, records.device[0].offset[:], records.monitor.faults, NO_PRIORS)
    result = search_tree(
        tree, np.empty(0, OBSERVATION), False, Priors(predicted, NO_PRIOR, 1.0, 0.0), NO_PRIOR
    )
    return Posterior(
        result.position, result.other_floors, result.cell, 0.0, 1, 0, 0.0, False, SINGLE, 0.0, 0.0
    )
