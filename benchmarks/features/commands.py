"""The features of the command line."""

from collections.abc import Mapping
from contextlib import chdir

from benchmarks.features.workload import Timings, Workload
from benchmarks.processes import SUREFIX
from benchmarks.timing import measure_command


def time_offline_commands(workload: Workload) -> Timings:
    layout = f"--aps aps.csv --area={','.join(map(str, workload.area))} --unlabelled unlabelled.csv"
    commands = {
        "train": "fit survey.csv --output fitted.model",
        "train without a survey": f"fit {layout} --output layout.model",
        "locate the walk": "locate model walk.csv",
        "replay the walk with 2 ranges": "locate model walk.csv --ranged 2",
        "track the walk": "locate model walk.csv --track",
        "track it with movement": "locate model movement.csv --track",
    }
    return _time_commands(workload, commands)


def time_backup(workload: Workload) -> Timings:
    commands = {
        "back up the server": "backup backup.zip --data data",
        "restore it": "restore backup.zip --data restored",
    }
    return _time_commands(workload, commands)


def _time_commands(workload: Workload, commands: Mapping[str, str]) -> Timings:
    for feature, command in commands.items():
        with chdir(workload.directory):
            usage = measure_command([*SUREFIX, *command.split()])
        yield feature, usage.wall_s
