"""One scan of one device on a radio map, behind the interface that a tracker takes."""

from dataclasses import dataclass

import numpy as np

from surefix.engine.compiled import compiled, fix_signature
from surefix.engine.data.arrays import Records
from surefix.engine.data.posterior import NO_PRIOR, Gaussian, Posterior
from surefix.engine.data.readings import Movement, compute_passive_age
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.inference import NO_POSTERIOR
from surefix.engine.estimators.radiomap.infer.observations import blank_faulty_aps, create_observations
from surefix.engine.estimators.radiomap.infer.point_scores import LeafIndex, score_points
from surefix.engine.estimators.radiomap.infer.search import NO_PRIORS, Priors
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.engine.online.adaptation import DeviceRecords, locate_and_adapt
from surefix.engine.online.ap_offsets import correct_readings, has_ap_offsets
from surefix.engine.online.device_state import DeviceState
from surefix.engine.tracking.track import Track
from surefix.engine.tracking.tracker import Tracker

INLIER_LIMIT_SHARE = 0.45  # of the outlier limit; most held-out scans score below this
MAX_EXCESS_AGE_S = 1.5  # a reading this much older than its scan is cached from an earlier one
TRACKER = Tracker()
_locate_and_adapt = fix_signature(locate_and_adapt)


@dataclass(slots=True)
class ScanLikelihood:
    radio_map: LikelihoodMap
    readings: Records
    device_state: DeviceState
    outlier_limit: float

    @property
    def tree(self) -> GridTree:
        return self.radio_map.tree

    @property
    def north_deg(self) -> float | None:
        return self.radio_map.north_deg

    def condition(
        self, prior: Gaussian = NO_PRIOR, weight: float = 1.0, use_passive: bool = True
    ) -> Posterior:
        if not len(self.readings):
            return NO_POSTERIOR
        readings = self.readings if prior is NO_PRIOR else _keep_latest_scan(self.readings, use_passive)
        priors = NO_PRIORS if prior is NO_PRIOR else Priors(prior, NO_PRIOR, float(weight))
        return _locate_and_adapt(self.tree, readings, self.device_state.records, priors)

    def score_points(
        self, floor: int, points: Records, posterior: Posterior | None, use_passive: bool
    ) -> None:
        readings = self.readings[:0] if posterior is None else _keep_latest_scan(self.readings, use_passive)
        is_complete, records = posterior is not None and posterior.is_complete, self.device_state.records
        _score_readings(self.tree, self.radio_map.leaf_index, readings, records, is_complete, floor, points)

    def is_accepted(self, posterior: Posterior) -> bool:
        return posterior.ap_count > 0 and posterior.outlier_score <= self.outlier_limit

    def is_inlier(self, posterior: Posterior) -> bool:
        return posterior.ap_count > 0 and posterior.outlier_score <= INLIER_LIMIT_SHARE * self.outlier_limit


@compiled
def _keep_latest_scan(readings: Records, use_passive: bool) -> Records:
    """Without cached passive readings, which a track has already used, or without any passive readings."""
    max_age_s, kept = compute_passive_age(readings) + MAX_EXCESS_AGE_S, readings.copy()
    for reading in kept:
        if not use_passive or reading.age_s > max_age_s:
            reading.rssi_dbm = np.nan
    return kept


@fix_signature
@compiled
def _score_readings(
    tree: GridTree,
    index: LeafIndex,
    readings: Records,
    records: DeviceRecords,
    is_complete: bool,
    floor: int,
    points: Records,
) -> None:
    if has_ap_offsets(tree, readings, records.monitor.offsets):
        readings = correct_readings(readings, records.monitor.offsets)
    observations = create_observations(tree, readings, records.device[0].offset[:], True, True)
    if len(observations):
        observations = blank_faulty_aps(observations, records.monitor.faults)
    score_points(tree, index, observations, is_complete, floor, points)


def locate_scan(
    scan: ScanLikelihood, track: Track | None, t_s: float, movement: Movement | None
) -> Posterior:
    """The step that serving, replay and calibration share. It updates the device state and the track."""
    return scan.condition() if track is None else TRACKER.update(track, scan, t_s, movement)
