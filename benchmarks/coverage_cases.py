"""The hard cases of the coverage benchmark. The tests assert some of them too."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks import sites
from benchmarks.cache import train_cached
from surefix.engine.data.arrays import Bools
from surefix.engine.data.groups import rank_in_group
from surefix.engine.data.scans import Scans
from surefix.engine.locator import Locator
from surefix.engine.model import Model

MIN_OFF_AREA_M = 0.5
OFFSET_SD_M, OFFSET_SD_DB = 0.8, 5.0
UNKNOWN_AP_COUNT = 12


@dataclass(frozen=True)
class Outcome:
    """Shares are of all scans, except `held`, which is of the answered ones."""

    refused: float
    misled: float
    held: float
    size: float  # the median radius over the 90th percentile of the errors
    mean_error_m: float
    right_floor: float
    floor_count: float


def measure_outcome(model: Model, scans: Scans) -> Outcome:
    fixes = Locator(model).locate_all(scans)
    is_answered, error_m = fixes.status == "ok", np.hypot(*(fixes.xy_m - scans.xy_m).T)
    is_held = (error_m <= fixes.radius_m) & fixes.lists_floor(scans.floor)
    if not is_answered.any():
        return Outcome(1.0, 0.0, np.nan, np.nan, np.nan, 0.0, np.nan)
    return Outcome(
        refused=float(np.mean(~is_answered)),
        misled=float(np.mean(np.isfinite(fixes.radius_m) & ~is_held)),
        held=float(is_held[is_answered].mean()),
        size=float(np.median(fixes.radius_m[is_answered]) / np.quantile(error_m[is_answered], 0.9)),
        mean_error_m=float(error_m[is_answered].mean()),
        right_floor=float(np.mean(is_answered & (fixes.floor == scans.floor))),
        floor_count=float(np.isfinite(fixes.floors[is_answered]).sum(axis=1).mean()),
    )


def _measure_off_area(site: str, is_surveyed: Bools, is_off_area: Bools) -> Outcome:
    model = train_cached(sites.load_scans(site, "survey").take(is_surveyed))
    return measure_outcome(model, sites.load_scans(site, "test").take(is_off_area))


def measure_beside_line(site: str, y_m: float) -> Outcome:
    survey_y_m, test_y_m = (sites.load_scans(site, part).xy_m[:, 1] for part in ("survey", "test"))
    return _measure_off_area(site, np.isclose(survey_y_m, y_m), np.abs(test_y_m - y_m) > MIN_OFF_AREA_M)


def measure_beyond_edge(site: str, min_x_m: float = -np.inf, max_x_m: float = np.inf) -> Outcome:
    survey_x_m, test_x_m = (sites.load_scans(site, part).xy_m[:, 0] for part in ("survey", "test"))
    is_off_area = (test_x_m < min_x_m - MIN_OFF_AREA_M) | (test_x_m > max_x_m + MIN_OFF_AREA_M)
    return _measure_off_area(site, (min_x_m < survey_x_m) & (survey_x_m < max_x_m), is_off_area)


def measure_top_floor(site: str) -> Outcome:
    survey_floor, test_floor = (sites.load_scans(site, part).floor for part in ("survey", "test"))
    return _measure_off_area(site, survey_floor < survey_floor.max(), test_floor == survey_floor.max())


def truncate_scans(scans: Scans, ap_count: int, *, keep_loudest: bool) -> Scans:
    """Each scan's loudest APs, or a random choice."""
    priority = -scans.rssi_dbm if keep_loudest else np.random.default_rng(0).random(len(scans.ap))
    order = np.argsort(priority, kind="stable")
    keep = np.zeros(len(order), np.bool_)
    keep[order] = rank_in_group(scans.scan[order]) < ap_count
    return scans.keep_readings(keep)


def create_relocated_scans(aps: tuple[str, ...]) -> Scans:
    """One scan for each AP, in which it is loud among unknown APs. No position on the site is right."""
    names = (*aps, *(f"unknown {number}" for number in range(UNKNOWN_AP_COUNT)))
    ap = [[own, *range(len(aps), len(names))] for own in range(len(aps))]
    rssi_dbm = np.tile([-50, *np.linspace(-55, -77, UNKNOWN_AP_COUNT)], len(aps))
    start = np.arange(len(aps) + 1) * (UNKNOWN_AP_COUNT + 1)
    return Scans.of(names, start, np.ravel(ap), rssi_dbm=rssi_dbm, xy_m=np.full((len(aps), 2), 1e6))


def add_scan_offsets(scans: Scans) -> Scans:
    """The scans without their devices, and each as from another phone."""
    rng = np.random.default_rng(0)
    offset_m, offset_db = (
        rng.normal(0, sd, len(scans)).astype(np.float32)[scans.scan] for sd in (OFFSET_SD_M, OFFSET_SD_DB)
    )
    return replace(
        scans,
        device=np.full_like(scans.device, -1),
        rtt_m=scans.rtt_m + offset_m,
        rssi_dbm=scans.rssi_dbm + offset_db,
        rtt_rssi_dbm=scans.rtt_rssi_dbm + offset_db,
    )


def switch_off_ap(scans: Scans, ap: int) -> Scans:
    return scans.keep_readings(scans.ap != ap)
