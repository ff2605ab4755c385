"""Tracking with the phone's own steps and heading, and tracking when scans are repeated or arrive in bursts.

Every fix uses only the past. `plaza` has real movement from a rough step detector. On the other sites
the movement is simulated. The model of `plaza` learns north from the movement in its survey.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from benchmarks import peers, sites, timing, walks
from benchmarks.best_knn import run_best_knn
from benchmarks.cache import train_cached
from benchmarks.tables import Cell, Table, Target, compute_mean_ratio, format_percent, tabulate_targets
from surefix.api.schemas.fixes import LocateRequest
from surefix.engine.data.arrays import Bools
from surefix.engine.data.places import stack_floors
from surefix.engine.data.readings import list_movements
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap import RadioMap
from surefix.engine.locator import Locator
from surefix.engine.model import Model
from surefix.engine.tracking.simulated_movement import simulate_movement
from surefix.engine.tracking.track import Track
from surefix.simulator import Building, Phone, readings_of

SITE = "plaza"
MAX_DISTANCE_M = 3.0  # from the nearest survey scan, of the test scans that the targets count
ROTATIONS_DEG = (90, 137)
FOREST_SITE = "building"  # a forest's `predict` takes about as long on any site, and this one fits quickly


class Score(NamedTuple):
    mean_error_m: float
    rmse_m: float
    held: float  # of the answered scans
    misled: float  # of all scans
    refused: float
    median_radius_m: float

    def list_cells(self) -> list[Cell]:
        shares = map(format_percent, (self.held, self.misled, self.refused))
        return [self.mean_error_m, *shares, self.median_radius_m]


_SCORE_HEADINGS = ["mean error (m)", "held", "misled", "refused", "median radius (m)"]


def score_walks(model: Model, scans: Scans, is_scored: Bools | None = None, *, track: bool = True) -> Score:
    fixes = Locator(model).locate_all(scans, track=track)
    is_scored = np.ones(len(scans), np.bool_) if is_scored is None else is_scored
    is_answered = is_scored & (fixes.status == "ok")
    error_m, radius_m = np.hypot(*(fixes.xy_m - scans.xy_m)[is_answered].T), fixes.radius_m[is_answered]
    held = float(np.mean((error_m <= radius_m) & fixes.lists_floor(scans.floor)[is_answered]))
    answered = float(is_answered.sum() / is_scored.sum())
    errors_m = float(error_m.mean()), float(np.sqrt(np.mean(error_m**2)))
    return Score(*errors_m, held, (1 - held) * answered, 1 - answered, float(np.median(radius_m)))


@cache
def _find_scans_near_survey() -> Bools:
    survey, test = (sites.load_scans(SITE, part) for part in ("survey", "test"))
    distance_m = KDTree(stack_floors(survey.xy_m, survey.floor)).query(stack_floors(test.xy_m, test.floor))[0]
    is_near: Bools = distance_m <= MAX_DISTANCE_M
    return is_near


def _score_rates(model: Model, test: Scans) -> dict[str, Score]:
    cases = {"a scan every 2 s": test, "one scan in 30 s": walks.throttle_scans(test)}
    return {rate: score_walks(model, scans, _find_scans_near_survey()) for rate, scans in cases.items()}


def _forget_north(model: Model) -> Model:
    assert model.estimator.likelihood
    likelihood = replace(model.estimator.likelihood, north_deg=None)
    return replace(model, estimator=RadioMap.from_likelihood(likelihood))


def _measure_plaza() -> tuple[Table, list[Target]]:
    survey, test, model = (
        sites.load_scans(SITE, "survey"),
        sites.load_scans(SITE, "test"),
        sites.train_model(SITE),
    )
    is_near, still = _find_scans_near_survey(), walks.remove_movement(test)
    knn_m = float(run_best_knn(survey, test).error_m[is_near].mean())
    single, tracked = (score_walks(model, still, is_near, track=track) for track in (False, True))
    scores = {"single scans": single, "tracked without movement": tracked} | _score_rates(model, test)
    targets = [
        Target("tracked without movement / single", tracked.mean_error_m / single.mean_error_m, at_most=1)
    ]
    for rate, ratio in (("a scan every 2 s", 1.45), ("one scan in 30 s", 1.15)):
        targets.append(Target(f"{rate}, best kNN / ours", knn_m / scores[rate].mean_error_m, ratio))
        targets.append(Target(f"{rate}, held", scores[rate].held, 0.85, style=".1%"))
    for angle_deg in ROTATIONS_DEG:
        rotated_model = train_cached(walks.rotate_frame(survey, angle_deg))
        for rate, score in _score_rates(rotated_model, walks.rotate_frame(test, angle_deg)).items():
            scores[case := f"{rate}, frame rotated by {angle_deg} degrees"] = score
            targets.append(
                Target(f"{case} / unrotated", score.mean_error_m / scores[rate].mean_error_m, 0.9, 1.1)
            )
    for rate, score in _score_rates(_forget_north(model), test).items():
        scores[f"{rate}, north not known from the survey"] = score
    pocket_deg = np.random.default_rng(0).uniform(0, 360, int(test.walk.max()) + 1)[test.walk]
    for case, scans in {
        "one scan in 30 s, repeated without ages": walks.remove_ages(walks.repeat_scans(test)),
        "a scan every 2 s, zero steps as on a cart": walks.zero_movement(test),
        "a scan every 2 s, a random heading on each walk": walks.rotate_compass(test, pocket_deg),
    }.items():
        scores[case] = score_walks(model, scans, is_near)
    return Table(
        f"`{SITE}`",
        ["case", "best kNN / ours", *_SCORE_HEADINGS],
        [[case, knn_m / score.mean_error_m, *score.list_cells()] for case, score in scores.items()],
        f"The {is_near.sum():,} test scans within {MAX_DISTANCE_M:g} m of a survey scan. Best kNN gets "
        f"every scan, and its mean error is {knn_m:.2f} m. Rows from the third on have movement. A rotated "
        "site is trained anew. Data: Indoor Location Competition 2.0, by XYZ10 and Microsoft Research.",
    ), targets


@cache
def _simulate_site() -> tuple[Model, Scans]:
    building = Building(seed=5, aps=12, size_m=(48, 30))
    return train_cached(building.survey(2.5, 4)), building.walk(120, [Phone()] * 12, movement=True)


def _list_sites(names: tuple[str, ...]) -> dict[str, tuple[Model, Scans]]:
    return {name: (sites.train_model(name), sites.load_scans(name, "test")) for name in names}


def _measure_repeats() -> tuple[Table, list[Target]]:
    rows: list[list[Cell]] = []
    misled: dict[str, list[float]] = {}
    for site, (model, test) in (
        _list_sites((SITE, *sites.WALKS_WITH_STD)) | {"simulated": _simulate_site()}
    ).items():
        test = walks.remove_movement(test)
        passive = walks.remove_ranges(test)
        for case, scans in {
            "one scan in 30 s, with ages": walks.repeat_scans(passive),
            "one scan in 30 s, without ages": walks.remove_ages(walks.repeat_scans(passive)),
            "a burst": walks.send_in_burst(test),
        }.items():
            score = score_walks(model, scans)
            rows.append([site, case, *score.list_cells()])
            misled.setdefault(case, []).append(score.misled)
    note = "No request has movement. Those with one scan in 30 s have no ranges, and repeat the last scan."
    return Table("Repeated scans and bursts", ["site", "case", *_SCORE_HEADINGS], rows, note), [
        Target(f"{case}, no movement: misled on the worst site", max(shares), at_most=0.15, style=".1%")
        for case, shares in misled.items()
    ]


def _measure_ranging_sites() -> tuple[Table, list[Target]]:
    rng = np.random.default_rng(0)
    cases = {
        name: (model, simulate_movement(test, 50, rng))
        for name, (model, test) in _list_sites(sites.WALKS).items()
    }
    model, test = cases["simulated"] = _simulate_site()
    cases["simulated, RSSI only"] = model, walks.remove_ranges(test)
    cases["simulated, one RSSI scan in 30 s"] = model, walks.repeat_scans(walks.remove_ranges(test))
    rows: list[list[Cell]] = []
    rmses_m = []
    for name, (model, test) in cases.items():
        without, fused, cart = (
            score_walks(model, scans)
            for scans in (walks.remove_movement(test), test, walks.zero_movement(test))
        )
        rows.append(
            [
                name,
                without.rmse_m,
                fused.rmse_m,
                format_percent(fused.held),
                cart.rmse_m,
                format_percent(cart.held),
            ]
        )
        rmses_m.append((fused.rmse_m, without.rmse_m))
    return Table(
        "Simulated movement",
        ["site", "RMSE without (m)", "with movement", "held", "with false zeros", "held"],
        rows,
        "The five real walks are retimed to four scans a second, so most of their scans have no whole step.",
    ), [
        Target(
            "five walks, with / without movement",
            compute_mean_ratio(*zip(*rmses_m[: len(sites.WALKS)], strict=True)),
            at_most=1,
        ),
        Target(
            "the same on the worst site", max(fused / without for fused, without in rmses_m), at_most=1.05
        ),
    ]


def _prepare_fused_fix(model: Model, scans: Scans) -> timing.Call:
    """A request of the longest walk in turn, with the token's parsing and packing."""
    walk = scans.take(scans.walk == np.bincount(scans.walk).argmax())
    readings = [
        LocateRequest.model_validate({"readings": readings_of(walk, i)}).readings for i in range(len(walk))
    ]
    locator, movements, indices, token = Locator(model), list_movements(walk), count(), b""
    state = locator.create_device_state("phone")

    def locate_next() -> None:
        nonlocal token
        i = next(indices) % len(walk)
        track = Track.from_bytes(token) if i else Track()
        locator.locate(
            readings[i], device_state=state, track=track, t_s=walk.t_s[i].item(), movement=movements[i]
        )
        token = track.to_bytes()

    return locate_next


def _measure_speed() -> tuple[Table, list[Target]]:
    survey = sites.load_scans(FOREST_SITE, "survey")
    survey = survey.take(np.arange(0, len(survey), 4))
    features = peers.build_features(survey, survey)
    forest = peers.create_regressor().fit(features, survey.xy_m)
    times_s = timing.time_in_turn(
        {
            "forest": timing.cycle_arguments(forest.predict, list(features[::50, None])),
            SITE: _prepare_fused_fix(sites.train_model(SITE), sites.load_scans(SITE, "test")),
            "simulated": _prepare_fused_fix(*_simulate_site()),
        }
    )
    forest_s = times_s.pop("forest")
    return Table(
        "Time of a fix with movement",
        ["site", "ours (ms)", "the forest's `predict` (ms)"],
        [[site, 1e3 * time_s, 1e3 * forest_s] for site, time_s in times_s.items()],
        f"Ours includes parsing and packing the token. The forest is fitted on a quarter of `{FOREST_SITE}`.",
    ), [Target("a fix with movement / the forest, at worst", max(times_s.values()) / forest_s, at_most=0.2)]


def create_tables() -> Iterator[Table]:
    findings = [
        measure() for measure in (_measure_plaza, _measure_repeats, _measure_ranging_sites, _measure_speed)
    ]
    yield tabulate_targets(target for _, targets in findings for target in targets)
    yield from (table for table, _ in findings)
