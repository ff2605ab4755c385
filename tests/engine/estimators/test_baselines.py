"""`forest` and `knn`: what every estimator owes, then what each paper describes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor

from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines import fingerprints
from surefix.engine.estimators.baselines.forest import Forest
from surefix.engine.estimators.baselines.knn import Knn
from surefix.engine.model import Model
from surefix.errors import InputError
from surefix.formats.model_file import dump_model
from surefix.formats.scan_file import read_scans
from surefix.simulator import Building, Phone

both = pytest.mark.parametrize(
    "make", [lambda: Forest(trees=15), lambda: Knn(ranges=3)], ids=["forest", "knn"]
)


@pytest.fixture(scope="module")
def site():
    building = Building(3, floors=2, aps=8)
    return building.survey(2, 5), building.scan_at(*building.random_points(200))


def drop_signals(scans, *signals):
    return replace(scans, **{name: np.full(len(scans.ap), np.nan, np.float32) for name in signals})


def compute_median_error(estimator, scans):
    return np.median(np.linalg.norm(estimator.estimate(scans).xy_m - scans.xy_m, axis=1))


def create_scans(xs, **signals):
    """Scans along the x axis from tables with a column per AP: a, b, c..."""
    scans, aps = next(iter(signals.values())).shape
    columns = {name: table.ravel() for name, table in signals.items()}
    start, ap = np.arange(scans + 1) * aps, np.tile(np.arange(aps), scans)
    return Scans.of("abcd"[:aps], start, ap, xy_m=np.column_stack([xs, np.zeros(scans)]), **columns)


@both
def test_finds_position_and_floor(make, site):
    survey, test = site
    fitted = make().fit(survey)
    assert compute_median_error(fitted, test) < 3
    assert np.mean(fitted.estimate(test).floor == test.floor) > 0.9


@both
def test_answers_do_not_depend_on_the_batch(make, site, monkeypatch):
    survey, test = site
    fitted = make().fit(survey)
    whole = fitted.estimate(test).xy_m
    np.testing.assert_allclose(fitted.estimate(test.take(np.array([7]))).xy_m[0], whole[7])
    monkeypatch.setattr(fingerprints, "MAX_TABLE_CELLS", 1000)
    np.testing.assert_allclose(fitted.estimate(test).xy_m, whole)
    assert fitted.estimate(test.take(np.arange(0))).xy_m.shape == (0, 2)


@both
def test_a_scan_with_no_known_ap_is_not_known(make, site):
    survey, _ = site
    scans = Scans.of(["stranger", survey.aps[0]], [0, 1, 1, 3], [0, 0, 1], rssi_dbm=[-40, -40, -60])
    assert make().fit(survey).estimate(scans).known.tolist() == [False, False, True]


@both
@pytest.mark.parametrize("missing", [("rssi_dbm", "rtt_rssi_dbm"), ("rtt_m", "rtt_std_m"), ("rssi_dbm",)])
def test_works_with_one_signal(make, site, missing):
    survey, test = (drop_signals(scans, *missing) for scans in site)
    assert compute_median_error(make().fit(survey), test) < 5


@both
def test_learns_from_walks_in_map_coordinates(make):
    walks = Building(4).walk(300, [Phone("a", passive_every_s=1), Phone("b", passive_every_s=1)])
    walks = replace(walks, xy_m=walks.xy_m + 5e7)
    assert compute_median_error(make().fit(walks.take(walks.walk == 0)), walks.take(walks.walk == 1)) < 3


@both
def test_a_large_survey_is_sampled(make, site, monkeypatch):
    survey, test = site
    whole = make().fit(survey)
    monkeypatch.setattr(fingerprints, "MAX_SCANS", 300)
    sampled = make().fit(survey)

    def count_bytes(estimator):
        return len(dump_model(Model(estimator, {})))

    assert count_bytes(sampled) < 0.7 * count_bytes(whole)
    assert compute_median_error(sampled, test) < 4


@given(st.lists(st.integers(0, 6), min_size=1, max_size=60), st.integers(1, 60))
def test_a_sample_takes_from_every_place_in_turn(places, size):
    place = np.array(places)
    chosen = fingerprints.sample_places_evenly(place, size)
    assert len(set(chosen)) == min(size, len(place))
    taken = np.bincount(place[chosen], minlength=7)
    assert ((taken >= taken.max() - 1) | (taken == np.bincount(place, minlength=7))).all()


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        (Forest, {"signals": "std"}),
        (Forest, {"trees": 0}),
        (Forest, {"trees": "many"}),
        (Knn, {"strategy": ["rssi"]}),
        (Knn, {"clusters": 2.5}),
        (Knn, {"std": "no"}),
        (Knn, {"ranges": 0, "rssis": 0}),
    ],
)
def test_a_bad_setting_is_named(method, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        method(**settings)


def test_a_signal_that_the_survey_lacks_is_refused(site):
    with pytest.raises(InputError, match="no ranges"):
        Forest("ranges").fit(drop_signals(site[0], "rtt_m"))
    with pytest.raises(InputError, match="no RSSI"):
        Knn(ranges=0).fit(drop_signals(site[0], "rssi_dbm", "rtt_rssi_dbm"))


@pytest.mark.parametrize(("signals", "columns"), [("both", [0, 1]), ("ranges", [0]), ("rssi", [1])])
def test_forest_is_scikit_learns_forest(site, signals, columns):
    survey, test = (drop_signals(scans, "rtt_rssi_dbm") for scans in site)

    def table(scans):
        fill = [("rtt_m", 100), ("rssi_dbm", -200)]
        parts = [np.nan_to_num(scans.to_table(name, sorted(survey.aps)), nan=value) for name, value in fill]
        return np.hstack([parts[i] for i in columns])

    origin = survey.xy_m.min(axis=0)
    peer = RandomForestRegressor(10, random_state=0).fit(table(survey), survey.xy_m - origin)
    ours = Forest(signals, trees=10).fit(survey).estimate(test)
    np.testing.assert_allclose(ours.xy_m, peer.predict(table(test)) + origin, atol=1e-4)


def test_forest_reproduces_table_5_for_the_room(datasets):
    survey, test = (read_scans(datasets / f"room/{part}.csv.gz", survey=True) for part in ("survey", "test"))
    miss_m = Forest().fit(survey).estimate(test).xy_m - test.xy_m
    assert np.sqrt(np.square(miss_m).mean(axis=0)).mean() == pytest.approx(0.38, abs=0.03)


@pytest.mark.parametrize(("strays", "named_x"), [(2, 0), (3, 10)])
def test_a_point_joins_a_cluster_that_holds_over_a_tenth_of_its_scans(strays, named_x):
    rssi = np.repeat([-40.0, -80.0], 20)[:, None]
    rssi[20 : 20 + strays] = -40
    xs = np.repeat([0.0, 10.0], 20)
    knn = Knn(clusters=2, rssis=0).fit(create_scans(xs, rssi_dbm=rssi, rtt_m=xs[:, None]))
    loud_but_far = create_scans([10], rssi_dbm=np.array([[-40]]), rtt_m=np.array([[10]]))
    assert knn.estimate(loud_but_far).xy_m[0, 0] == named_x


def test_a_cluster_without_points_is_dropped():
    xs = np.repeat([0.0, 10.0], 20)
    rssi = np.repeat([-40.0, -50.0], 20)[:, None]
    rssi[[0, 20]] = -95
    survey = create_scans(xs, rssi_dbm=rssi, rtt_m=xs[:, None])
    assert Knn(clusters=3).fit(survey).estimate(survey).known.all()


@pytest.fixture(scope="module")
def two_aps():
    """Only a's RSSI and b's range change from point to point."""
    xs, flat = np.repeat(np.arange(8.0), 10), np.ones(80)
    return create_scans(
        xs, rssi_dbm=np.column_stack([-40 - 3 * xs, -60 * flat]), rtt_m=np.column_stack([flat, xs])
    )


@pytest.mark.parametrize(
    ("strategy", "ranged", "rssi_tells"),
    [("rssi", "a", True), ("range", "b", False), ("separate", "b", True)],
)
def test_strategies_rank_by_their_signal(two_aps, strategy, ranged, rssi_tells):
    knn = Knn(clusters=1, strategy=strategy).fit(two_aps)
    assert set(knn.select_aps(drop_signals(two_aps, "rtt_m"), frozenset(), 1)) == {(ranged,)}
    assert (compute_median_error(knn.change_signal_mix(0, 1, False), two_aps) == 0) == rssi_tells


def test_the_next_ap_takes_the_turn_of_an_unheard_one(two_aps):
    knn = Knn(clusters=1).fit(two_aps)
    only_b = two_aps.keep_readings(two_aps.ap == 1)
    assert set(knn.select_aps(only_b, frozenset(), 1)) == {("b",)}
    assert set(knn.select_aps(two_aps, frozenset(), 0)) == {()}


def test_std_is_used_only_when_asked_for():
    xs = np.repeat(np.arange(6.0), 10)
    survey = create_scans(xs, rtt_m=np.ones((60, 1)), rtt_std_m=xs[:, None])
    assert compute_median_error(Knn(std=True).fit(survey), survey) == 0
    assert compute_median_error(Knn(std=False).fit(survey), survey) > 0


def test_knn_needs_no_range_but_those_that_it_chose(site):
    survey, test = (drop_signals(scans, "rtt_rssi_dbm") for scans in site)
    knn = Knn(ranges=2).fit(survey)
    chosen = knn.select_aps(drop_signals(test, "rtt_m", "rtt_std_m"), frozenset(), 3)
    assert max(map(len, chosen)) == 2
    asked = np.array([test.aps[ap] in chosen[scan] for scan, ap in zip(test.scan, test.ap, strict=True)])
    answered = np.bincount(test.scan, asked & np.isfinite(test.rtt_m)) == 2
    hidden = replace(test, rtt_m=np.where(asked, test.rtt_m, np.nan))
    assert answered.mean() > 0.3
    assert np.mean((knn.estimate(hidden).xy_m == knn.estimate(test).xy_m).all(axis=1)[answered]) > 0.98
