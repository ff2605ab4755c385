"""Survey scans in the order and at the times in which a walker would meet them, for calibrating tracks."""

from dataclasses import replace

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.groups import label_rows
from surefix.engine.data.places import compute_place_centres, stack_floors
from surefix.engine.data.posterior import FUSED, TRACKED
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.fit.north import estimate_north_deg
from surefix.engine.tracking.simulated_movement import simulate_movement
from surefix.engine.validation.folds import Folds
from surefix.engine.validation.scenarios import MAX_PASSIVE_AGE_S, WALKING_SPEED_M_S, Scenario

MAX_WALKED_SCANS = 2500  # bounds the time of calibration
RUN_SCAN_COUNT = 60  # a longer survey is sampled in runs that are long enough for a track to settle
MAX_STOP_COUNT = 400  # likewise for a survey of standing points
STAY_SCAN_COUNT = 6  # the first round walks on at once, and the second stays this long at each point
UNSCORED_DETOUR_FACTOR = 3  # a route prefers held-out points that are up to this many times as far
# These bound the time of calibrating fixes with movement. A site with ranges replays its tours five times.
MAX_FUSED_SCANS, MAX_FUSED_SCANS_WITH_RANGES = 3000, 600
FUSED_RUN_SCAN_COUNT = 30  # it divides RUN_SCAN_COUNT, so that no run spans a gap in the sample


def create_tracking_scenarios(folds: Folds) -> dict[int, Scenario]:
    """By kind of fix: the survey's own walks and one more that visits its standing points."""
    survey = folds.survey
    walked, walked_t_s = _sample_walks(survey, folds.is_held_out)
    stood, stood_t_s = _plan_rounds(survey, folds.place, folds.is_held_out)
    source = np.concatenate([walked, stood])
    walk = np.concatenate([survey.walk[walked], np.full(len(stood), survey.walk.max(initial=-1) + 1)])
    tours = survey.take(source)
    age_s = np.where(tours.scan < len(walked), tours.age_s, 0)
    tours = replace(tours, walk=walk, t_s=np.concatenate([walked_t_s, stood_t_s]), age_s=age_s)
    unknown = np.full(len(tours), np.nan, np.float32)
    without_movement = replace(tours, east_m=unknown, north_m=unknown, steps=unknown)
    return {
        TRACKED: Scenario(without_movement, source, is_tracked=True),
        FUSED: _create_fused_scenario(folds, tours, source),
    }


def _create_fused_scenario(folds: Folds, tours: Scans, source: Ints) -> Scenario:
    """Runs of the tours with movement. Each may appear twice: with every passive scan, and with few."""
    rng = np.random.default_rng(0)
    run = label_rows(tours.walk, np.arange(len(tours)) // FUSED_RUN_SCAN_COUNT)
    run_count, is_scored = int(run.max(initial=-1)) + 1, folds.is_held_out[source]
    scored_places = np.unique(np.column_stack([run, folds.place[source]])[is_scored], axis=0)
    place_count = np.tile(np.bincount(scored_places[:, 0], minlength=run_count), 2)
    order = np.argsort(-np.sqrt(place_count) * rng.uniform(0.1, 1, 2 * run_count))
    max_scans = MAX_FUSED_SCANS if np.isnan(tours.rtt_m).all() else MAX_FUSED_SCANS_WITH_RANGES
    is_within_limit = np.cumsum(np.tile(np.bincount(run), 2)[order]) <= max_scans
    walk = np.concatenate([run, run + run_count])
    rows = np.flatnonzero(np.isin(walk, order[is_within_limit & (place_count[order] > 0)]))
    scans = replace(tours.take(rows % max(len(tours), 1)), walk=walk[rows])
    scans = _add_missing_movement(scans, estimate_north_deg(folds.survey) or 0.0, rng)
    scans = _throttle_passive_scans(scans, scans.walk >= run_count)
    return Scenario(scans, np.tile(source, 2)[rows], is_tracked=True)


def _add_missing_movement(scans: Scans, north_deg: float, rng: np.random.Generator) -> Scans:
    """Simulate the movement of each walk that recorded none."""
    simulated = simulate_movement(scans, north_deg, rng)
    is_recorded = np.isin(scans.walk, scans.walk[np.hypot(scans.east_m, scans.north_m) > 0])
    return replace(
        scans,
        east_m=np.where(is_recorded, scans.east_m, simulated.east_m),
        north_m=np.where(is_recorded, scans.north_m, simulated.north_m),
        steps=np.where(is_recorded, scans.steps, simulated.steps),
    )


def _throttle_passive_scans(scans: Scans, is_throttled: Bools) -> Scans:
    """The marked scans keep passive readings only as often as Android allows. Ranges all stay."""
    _, first_scan, walk = np.unique(scans.walk, return_index=True, return_inverse=True)
    period = ((scans.t_s - scans.t_s[first_scan][walk]) // MAX_PASSIVE_AGE_S).astype(np.int64)
    starts_period = (np.diff(period, prepend=-1) != 0) | (np.diff(walk, prepend=-1) != 0)
    is_withheld = (is_throttled & ~starts_period)[scans.scan]
    scans = replace(scans, rssi_dbm=np.where(is_withheld, np.nan, scans.rssi_dbm))
    return scans.keep_readings(~is_withheld | ~np.isnan(scans.rtt_m))


def _sample_walks(survey: Scans, is_held_out: Bools) -> tuple[Ints, Floats]:
    walking = np.flatnonzero(survey.walk >= 0)
    index = walking[np.argsort(survey.walk[walking], kind="stable")]
    if len(index) > MAX_WALKED_SCANS:
        run = np.arange(len(index)) // RUN_SCAN_COUNT
        priority = np.bincount(run, is_held_out[index]) * np.random.default_rng(0).uniform(
            0.5, 1, run[-1] + 1
        )
        index = index[np.isin(run, np.argsort(-priority)[: MAX_WALKED_SCANS // RUN_SCAN_COUNT])]
    return index, np.where(np.isnan(survey.t_s[index]), index, survey.t_s[index])


def _plan_rounds(survey: Scans, place: Ints, is_held_out: Bools) -> tuple[Ints, Floats]:
    """Two rounds from each point to the nearest one not yet visited, in opposite directions."""
    standing = np.flatnonzero(survey.walk < 0)
    standing = standing[np.argsort(place[standing], kind="stable")]
    places, first_scan, scan_count = np.unique(place[standing], return_index=True, return_counts=True)
    if not len(places):
        return standing, np.empty(0)
    points = stack_floors(*compute_place_centres(survey, place))[places]
    is_unvisited, is_scored = np.ones(len(places), np.bool_), np.isin(places, place[is_held_out])
    route = [int(is_scored.argmax())]
    while len(route) < min(len(places), MAX_STOP_COUNT):
        is_unvisited[route[-1]] = False
        cost_m = np.linalg.norm(points - points[route[-1]], axis=1) * np.where(
            is_scored, 1, UNSCORED_DETOUR_FACTOR
        )
        route.append(int(np.where(is_unvisited, cost_m, np.inf).argmin()))
    visits = [(stop, 0) for stop in route] + [
        (stop, k + 1) for stop in route[::-1] for k in range(STAY_SCAN_COUNT)
    ]
    stop, repetition = np.array(visits).T
    step_m = np.linalg.norm(np.diff(points[stop], axis=0, prepend=points[stop[:1]]), axis=1)
    t_s = np.cumsum(np.where(step_m > 0, step_m / WALKING_SPEED_M_S, 1.0))
    return standing[first_scan[stop] + repetition * scan_count[stop] // (1 + STAY_SCAN_COUNT)], t_s
