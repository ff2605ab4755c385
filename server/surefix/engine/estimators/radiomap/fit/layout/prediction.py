"""What the known APs are expected to look like from anywhere on a floor, before any scan was taken there."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely

from surefix.engine.data.arrays import Bools, Floats
from surefix.engine.estimators.radiomap.fit.layout.area import MAX_RANGING_DISTANCE_M, sample_area
from surefix.engine.estimators.radiomap.fit.layout.prior_points import (
    MAX_POINT_COUNT,
    MIN_SPACING_M,
    FloorPrior,
)
from surefix.engine.estimators.radiomap.fit.layout.range_model import RangeModel
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT, SIGNALS

MEAN_PER_NOISE, SD_PER_NOISE = 1.3, 1.6  # of the skewed range noise, in scales of its short side
STOREY_HEIGHT_M, FLOOR_LOSS_DB = 3.5, 15.0  # the loss is that of an office floor in ITU-R P.1238
FLOOR_RANGE_SD_M = 2.0  # added through a floor, where the direct path is often lost
MAX_RANGE_THROUGH_FLOOR_M = 20.0
SHADOWING_SD_DB, UNKNOWN_POWER_SD_DB = 6.0, 10.0
PRIOR_POWER_READINGS = 5  # the weight of the floor's mean power in an AP's own, in readings


@dataclass(frozen=True)
class FloorAps:
    """The known APs of one floor. Arrays have a row per AP."""

    names: tuple[str, ...]
    model: RangeModel
    can_range: Bools
    gain_db: Floats  # above the typical path loss; NaN if the site's scans have no RSSI
    rssi_sd_db: float = UNKNOWN_POWER_SD_DB

    def fit_gains(self, xy_m: Floats, rssi_dbm: Floats) -> Self:
        """From scans at `xy_m`, with a row of `rssi_dbm` each."""
        excess_db = rssi_dbm - _predict_rssi(self.model.compute_distances(xy_m[:, None]))
        counts = (~np.isnan(excess_db)).sum(axis=0)
        if not counts.any():
            gain_db = np.full(len(self.names), np.nan if len(xy_m) else 0.0)
            return replace(self, gain_db=gain_db, rssi_sd_db=UNKNOWN_POWER_SD_DB)
        total_db = np.nansum(excess_db, axis=0) + PRIOR_POWER_READINGS * np.nanmean(excess_db)
        gain_db = total_db / (counts + PRIOR_POWER_READINGS)
        return replace(self, gain_db=gain_db, rssi_sd_db=SHADOWING_SD_DB)


def _predict_rssi(distance_m: Floats) -> Floats:
    return SIGNALS[RSSI].predict(np.array(SIGNALS[RSSI].prior_mean), distance_m)


def predict_floor(floor: int, area: shapely.Geometry, aps_by_floor: Mapping[int, FloorAps]) -> FloorPrior:
    """The signals of this floor's APs and of those one floor away, over `area`."""
    xy_m, spacing_m = sample_area(area, MIN_SPACING_M, MAX_POINT_COUNT)
    names: list[str] = []
    means, sds = [], []
    for ap_floor, aps in aps_by_floor.items():
        if (floor_count := abs(ap_floor - floor)) > 1:
            continue
        horizontal_m = np.linalg.norm(xy_m[:, None] - aps.model.xy_m, axis=2)
        distance_m = np.hypot(horizontal_m, aps.model.height_m + STOREY_HEIGHT_M * (ap_floor - floor))
        noise_m = aps.model.compute_noise(distance_m)
        mean, sd = np.empty((2, SIGNAL_COUNT, *distance_m.shape))
        mean[RANGE] = np.where(
            aps.can_range, aps.model.predict(distance_m) + MEAN_PER_NOISE * noise_m, np.nan
        )
        mean[RSSI] = _predict_rssi(distance_m) + aps.gain_db - FLOOR_LOSS_DB * floor_count
        sd[RANGE], sd[RSSI] = np.hypot(SD_PER_NOISE * noise_m, FLOOR_RANGE_SD_M * floor_count), aps.rssi_sd_db
        mean[:, distance_m > (MAX_RANGE_THROUGH_FLOOR_M if floor_count else MAX_RANGING_DISTANCE_M)] = np.nan
        names += aps.names
        means.append(mean.transpose(0, 2, 1))
        sds.append(sd.transpose(0, 2, 1))
    return FloorPrior(area, xy_m, spacing_m, tuple(names), np.hstack(means), np.hstack(sds))
