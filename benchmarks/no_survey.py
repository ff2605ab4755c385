"""Models from the APs' published positions, on single test scans of six sites. The survey's
scans are used without their positions, and the area is the box around the APs and the survey plus 1 m. Every
site has the same settings. Errors are 2-D RMSE in metres, and ratios are geometric means over sites.
"""

from collections.abc import Iterator
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from benchmarks import peers, sites
from benchmarks.tables import Cell, Table, Target, compute_mean_ratio, format_percent, tabulate_targets
from surefix.engine.data.places import find_places
from surefix.engine.data.scans import Scans
from surefix.engine.data.site_layout import SiteLayout
from surefix.engine.estimators.radiomap.fit.cleaning import MAX_RANGE_M
from surefix.engine.evaluation.runs import run_replay
from surefix.engine.model import Model
from surefix.engine.training import train
from surefix.formats.ap_file import read_aps
from surefix.service.training.fitting import create_layout

SITES = ("theatre", *sites.WALKS)
AREA_MARGIN_M, SURVEYED_PLACE_COUNT = 1.0, 10
_MAX_TRILATERATED_SCANS = 500  # evenly spaced; fixes the RMSE to a few percent


class Score(NamedTuple):
    rmse_m: float
    held: float
    size: float
    refused: float


def read_layout(site: str) -> SiteLayout:
    aps = read_aps(sites.get_path(site, "survey").with_name("aps.csv"))
    xy_m = np.vstack([sites.load_scans(site, "survey").xy_m, [(ap.x_m, ap.y_m) for ap in aps]])
    return create_layout(aps, [*(xy_m.min(axis=0) - AREA_MARGIN_M), *(xy_m.max(axis=0) + AREA_MARGIN_M)])


def train_with_places(survey: Scans, layout: SiteLayout, place_count: int, seed: int = 0) -> Model:
    """`place_count` random places keep their positions, and all other scans lose theirs."""
    place = find_places(survey)
    is_labelled = np.isin(place, np.random.default_rng(seed).permutation(place.max() + 1)[:place_count])
    return train(survey.take(is_labelled), layout=layout, unlabelled=survey.take(~is_labelled))


def score_model(model: Model, test: Scans) -> Score:
    run = run_replay(model, test)
    coverage = run.compute_coverage()
    assert coverage
    size = coverage["radius_m"] / run.compute_error_percentiles()[90]
    return Score(run.compute_errors()["rmse_m"], coverage["circle"], size, 1 - run.answered_share)


def compute_trilateration_rmse(layout: SiteLayout, test: Scans) -> float:
    """Unweighted non-linear least squares from the APs' centroid, clipped to the area."""
    test = test.take(np.arange(0, len(test), 1 + len(test) // _MAX_TRILATERATED_SCANS))
    ap_xy_m = np.array([(ap.x_m, ap.y_m) for ap in layout.aps])
    errors_m, corners_m = [], np.array(layout.areas[0].rings[0])
    for range_m, truth_m in zip(test.to_table("rtt_m", [ap.ap for ap in layout.aps]), test.xy_m, strict=True):
        if (is_ranged := np.abs(range_m) < MAX_RANGE_M).sum() >= 3:
            fit = least_squares(
                lambda xy_m, aps_m, measured_m: np.hypot(*(aps_m - xy_m).T) - measured_m,
                ap_xy_m[is_ranged].mean(axis=0),
                args=(ap_xy_m[is_ranged], range_m[is_ranged]),
                method="lm",
            )
            errors_m.append(
                np.hypot(*(np.clip(fit.x, corners_m.min(axis=0), corners_m.max(axis=0)) - truth_m))
            )
    return float(np.sqrt(np.mean(np.square(errors_m))))


def _format_score(score: Score) -> list[Cell]:
    return [score.rmse_m, format_percent(score.held), score.size, format_percent(score.refused)]


def create_tables() -> Iterator[Table]:
    trilateration, forest, finding_count = [], [], 0
    walked: list[Score] = []
    checked: list[Score] = []
    for site in SITES:
        survey, test, layout = (
            sites.load_scans(site, "survey"),
            sites.load_scans(site, "test"),
            read_layout(site),
        )
        trilateration.append(compute_trilateration_rmse(layout, test))
        forest.append(peers.compute_rmse(survey, test, "forest"))
        for scores, place_count in ((walked, 0), (checked, SURVEYED_PLACE_COUNT)):
            model = train_with_places(survey, layout, place_count)
            scores.append(score_model(model, test))
            finding_count += len(model.layout.findings if model.layout else ())
    headings = ["ours", "held at 90%", "size", "refused"]
    for title, name, baseline, scores, note in (
        (
            "AP positions and unlabelled scans",
            "least squares",
            trilateration,
            walked,
            f"Least squares is clipped to the area, and skips ranges over {MAX_RANGE_M:g} m and scans with "
            "fewer than three. "
            "Size is the median radius over the 90th percentile of the error. "
            "The test walks repeat the unlabelled walks' lines.",
        ),
        (
            "With ten surveyed places",
            "fully surveyed forest",
            forest,
            checked,
            "The places are one random draw. The regions are calibrated on them.",
        ),
    ):
        rows = [
            [site, peer, *_format_score(score)]
            for site, peer, score in zip(SITES, baseline, scores, strict=True)
        ]
        yield Table(title, ["site", name, *headings], rows, note)
    yield tabulate_targets(
        [
            Target(
                "RMSE, least squares / ours",
                compute_mean_ratio(trilateration, (one.rmse_m for one in walked)),
                2.3,
            ),
            Target("held at 90%, at the worst site", min(one.held for one in walked), 0.85, style=".1%"),
            Target("size", geometric_mean(one.size for one in walked), at_most=1.8),
            Target(
                "RMSE with ten places, fully surveyed forest / ours",
                compute_mean_ratio(forest, (one.rmse_m for one in checked)),
                1.3,
            ),
            Target("APs wrongly reported as misplaced or swapped", finding_count, at_most=0, style=".0f"),
        ]
    )
