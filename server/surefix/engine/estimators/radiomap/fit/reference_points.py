"""A floor's survey, summarised as what each AP looks like from each reference point."""

from dataclasses import dataclass

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.groups import (
    compute_group_means,
    compute_group_medians,
    label_rows,
    sample_groups_evenly,
)
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNALS
from surefix.engine.estimators.radiomap.signals.interface import Signal

STANDING_BIN_M = 0.1  # scans this close share their multipath
WALKING_BIN_M = 0.4  # positions along a walk are interpolated, and no better than this
MAX_POINTS_PER_FLOOR = 2000  # the Gaussian process costs the cube of this
MIN_SCANS_PER_POINT = 4  # enough for a median that resists one outlier
MAX_SCANS_PER_POINT = 40  # more would not change a median
MAX_SCANS_PER_FLOOR = 30_000  # bounds the cost of a huge survey
CLIP_DEVIATIONS = 4  # median absolute deviations, or about 2.7 standard deviations


@dataclass(frozen=True)
class Summary:
    """One signal, with a row per AP and a column per point."""

    count: Floats
    centre: Floats  # NaN where the count is 0
    scatter: Floats  # the variance of single readings about the centre, after clipping
    weight: Floats  # the mean weight of the readings; 1 when they are typical


@dataclass(frozen=True)
class ReferencePoints:
    """The reference points of one floor and the APs heard on it."""

    xy_m: Floats
    device: Ints  # meaningful only if the points were kept apart by device
    aps: Ints
    summaries: tuple[Summary, ...]  # one per signal
    heard_count: Floats  # scans in which the AP appeared
    trial_count: Floats  # scans in which it would have appeared, had it been audible
    is_outdated: Bools  # the point was surveyed only before the AP moved or was installed

    @property
    def range(self) -> Summary:
        return self.summaries[RANGE]

    @property
    def rssi(self) -> Summary:
        return self.summaries[RSSI]


def assign_points(floor: Scans, by_device: bool = False) -> Ints:
    """The point of each scan: the smallest square bins that keep their number within bounds."""
    bin_m = np.where(floor.walk < 0, STANDING_BIN_M, WALKING_BIN_M)
    while True:
        point = label_rows(*np.round(floor.xy_m.T / bin_m).astype(np.int64))
        if point.max() < MAX_POINTS_PER_FLOOR:
            return label_rows(point, floor.device) if by_device else point
        bin_m = np.maximum(bin_m, bin_m.min() * max(1.1, (point.max() / MAX_POINTS_PER_FLOOR) ** 0.5))


def thin_survey(survey: Scans) -> Scans:
    """Only as many scans of each point as its summary needs."""
    keep = np.zeros(len(survey), np.bool_)
    for floor in np.unique(survey.floor):
        on_floor = survey.floor == floor
        point = assign_points(survey.drop_readings().take(on_floor), by_device=True)
        scan_count = np.clip(
            MAX_SCANS_PER_FLOOR // (point.max() + 1), MIN_SCANS_PER_POINT, MAX_SCANS_PER_POINT
        )
        keep[on_floor] = sample_groups_evenly(label_rows(point, survey.survey[on_floor]), int(scan_count))
    return survey if keep.all() else survey.take(keep)


def summarise_floor(floor: Scans, first_survey: Ints, by_device: bool = False) -> ReferencePoints:
    """An AP counts as missed only in surveys from its `first_survey` on."""
    point = assign_points(floor, by_device)
    point_count = int(point.max()) + 1
    aps, row = np.unique(floor.ap, return_inverse=True)
    shape = (len(aps), point_count)
    slot = row * point_count + point[floor.scan]

    def count_readings(readings: Bools | slice) -> Floats:
        return np.bincount(slot[readings], minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)

    # Only a passive scan can show that an AP is inaudible; a ranging request may not have asked for it.
    is_passive = np.bincount(floor.scan, ~np.isnan(floor.age_s), len(floor)) > 0
    is_trial = is_passive if is_passive.any() else ~is_passive
    trial_count = count_readings(~is_trial[floor.scan])
    for since in np.unique(first_survey[aps]):
        trials = np.bincount(point, is_trial & (floor.survey >= since), point_count)
        trial_count[first_survey[aps] == since] += trials
    newest_survey = np.zeros(point_count, np.int64)
    np.maximum.at(newest_survey, point, floor.survey)
    return ReferencePoints(
        xy_m=np.column_stack([compute_group_means(point, axis, point_count) for axis in floor.xy_m.T]),
        device=floor.device[np.unique(point, return_index=True)[1]],
        aps=aps,
        summaries=tuple(_summarise_signal(floor, signal, slot, shape) for signal in SIGNALS),
        heard_count=count_readings(slice(None)),
        trial_count=trial_count,
        is_outdated=newest_survey < first_survey[aps, None],
    )


def _summarise_signal(floor: Scans, signal: Signal, slot: Ints, shape: tuple[int, int]) -> Summary:
    """The centre is the weighted mean after clipping about the median, which outliers cannot move."""
    values = getattr(floor, signal.column)
    is_measured = ~np.isnan(values)
    values, weight = values[is_measured], signal.compute_weights(floor)[is_measured]
    slots, group = np.unique(slot[is_measured], return_inverse=True)
    median = compute_group_medians(group, values, len(slots))
    deviation = values - median[group]
    clip = np.maximum(
        signal.min_clip, CLIP_DEVIATIONS * compute_group_medians(group, np.abs(deviation), len(slots))
    )
    deviation = np.clip(deviation, -clip[group], clip[group])
    mean_weight = compute_group_means(group, weight, len(slots))
    shift = compute_group_means(group, deviation * weight, len(slots)) / mean_weight
    scatter = compute_group_means(group, (deviation - shift[group]) ** 2, len(slots))

    def expand(measured: Floats | Ints, fill: float) -> Floats:
        table = np.full(shape, fill, np.float32)
        table.flat[slots] = measured
        return table

    return Summary(
        expand(np.bincount(group), 0),
        expand(median + shift, np.nan),
        expand(scatter, 0),
        expand(mean_weight, np.nan),
    )
