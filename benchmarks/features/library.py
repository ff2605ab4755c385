"""The features of the Python library."""

import pandas  # type: ignore[import-untyped]

import surefix
from benchmarks.features.workload import Timings, Workload, time_calls
from surefix.engine.data.site_layout import KnownAp
from surefix.engine.tracking.track import Track
from surefix.formats.scan_file import read_table, write_csv
from surefix.simulator import Building


def load_kernels() -> None:
    """Compile every kernel, so that no interface's time includes that."""
    building = Building(size_m=(14, 10))
    walk = building.walk(20, movement=True)
    aps = zip(building.aps, building.transmitters.xy_m.tolist(), strict=True)
    surefix.train(
        aps=[KnownAp(ap, 0, x_m, y_m) for ap, (x_m, y_m) in aps],
        area=(0, 0, *building.size_m),
        unlabelled=walk,
    )
    locator = surefix.Locator(surefix.train(building.survey()))
    locator.locate_all(walk).to_frame()
    locator.locate_all(walk, ranged=2, track=True)
    locator.locate([], track=Track())


def time_features(workload: Workload) -> Timings:
    """Also writes the file `model`, which the commands use."""
    survey_path, model_path = workload.directory / "survey.csv", workload.directory / "model"
    table = read_table(survey_path)
    pandas_frame = pandas.read_csv(survey_path)
    yield from time_calls(
        {
            "import the survey": lambda: surefix.read_scans(survey_path),
            "import it from a Polars frame": lambda: surefix.read_scans(table),
            "import it from a pandas frame": lambda: surefix.read_scans(pandas_frame),
            "export the survey": lambda: write_csv(table),
            "train": lambda: surefix.save_model(surefix.train(table), model_path),
            "train without a survey": lambda: surefix.train(
                aps=workload.directory / "aps.csv",
                area=workload.area,
                unlabelled=workload.directory / "unlabelled.csv",
            ),
        }
    )
    model, walk = surefix.load_model(model_path), surefix.read_scans(workload.directory / "walk.csv")
    locator = surefix.Locator(model)
    fixes = locator.locate_all(walk)

    def track_each_scan() -> None:
        track, state = Track(), locator.create_device_state("phone")
        for request in workload.requests:
            locator.locate(request["readings"], device_state=state, track=track, t_s=request["t_s"])

    yield from time_calls(
        {
            "grade the model on the walk": lambda: surefix.evaluate(model, walk),
            "locate the walk": lambda: locator.locate_all(walk),
            "convert its fixes to a frame": fixes.to_frame,
            "replay the walk with 2 ranges": lambda: locator.locate_all(walk, ranged=2),
            "track the walk": lambda: locator.locate_all(walk, track=True),
            "track it with movement": lambda: locator.locate_all(workload.walk, track=True),
            "track it scan by scan": track_each_scan,
        }
    )
