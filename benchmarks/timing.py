"""Timers for calls and commands."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import cycle
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.processes import Process
from surefix.api.decoding import decode_message
from surefix.api.schemas.fixes import LocateRequest
from surefix.engine.data.scans import Scans
from surefix.engine.locator import Locator
from surefix.engine.model import Model
from surefix.engine.tracking.track import Track
from surefix.simulator import readings_of

Call = Callable[[], object]
REQUEST_COUNT = 500  # distinct scans, so that the branch predictor cannot learn them
_ROUND_COUNT, _TURN_S = 10, 0.15  # long enough to warm the caches, short enough to share any slow period
_SAMPLING_S = 0.05  # between readings of the memory


def time_call(call: Call) -> float:
    start_s = time.perf_counter()
    call()
    return time.perf_counter() - start_s


@contextmanager
def use_one_core() -> Iterator[None]:
    """Surefix sizes its thread pools by the cores that the calling thread may use."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def time_in_turn(calls: Mapping[str, Call]) -> dict[str, float]:
    """The median time of each quick call. They take turns, so a busy moment slows all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(_ROUND_COUNT):
        for name, call in calls.items():
            call()
            turn_end_s = time.perf_counter() + _TURN_S
            while True:
                times[name].append(time_call(call))
                if time.perf_counter() > turn_end_s:
                    break
    return {name: median(duration_s) for name, duration_s in times.items()}


def time_with_peak(call: Call, gauge: Callable[[], float]) -> tuple[float, float]:
    """How long `call` takes, and the most that `gauge` shows meanwhile."""
    peak = gauge()
    with ThreadPoolExecutor(1) as pool:
        duration_s = pool.submit(time_call, call)
        while not duration_s.done():
            time.sleep(_SAMPLING_S)
            peak = max(peak, gauge())
    return duration_s.result(), peak


def sample_requests(scans: Scans) -> list[dict[str, Any]]:
    """Locate requests from all over a file, in its order."""
    indices = np.unique(np.linspace(0, len(scans) - 1, REQUEST_COUNT).astype(int))
    return [{"readings": readings_of(scans, i)} for i in indices.tolist()]


def cycle_arguments(call: Callable[[Any], object], arguments: Sequence[Any]) -> Call:
    """A call that takes the next of `arguments` each time."""
    upcoming: Iterator[Any] = cycle(arguments)
    return lambda: call(next(upcoming))


def prepare_fix(model: Model, scans: Scans, *, tracked: bool = False) -> Call:
    """All that the engine does for a decoded request: the fix, learning the phone, and what to range."""
    locator, clock = Locator(model), iter(range(2**62))
    phone, track = locator.create_device_state("phone"), Track() if tracked else None
    return cycle_arguments(
        lambda readings: locator.locate(readings, device_state=phone, track=track, t_s=float(next(clock))),
        [
            decode_message(LocateRequest, json.dumps(request).encode()).readings
            for request in sample_requests(scans)
        ],
    )


class CommandUsage(NamedTuple):
    wall_s: float
    cpu_s: float  # user and system, on all cores
    peak_mb: float


def measure_command(command: Sequence[object], environment: Mapping[str, str] = {}) -> CommandUsage:
    """Run `command`, which must succeed, with its output discarded."""

    def get_children_cpu_s() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start_cpu_s, start_s = get_children_cpu_s(), time.perf_counter()
    with Process(list(command), environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:

        def wait_for_exit() -> float:
            stderr = child.process.communicate()[1]
            if child.process.returncode:
                raise RuntimeError(f"{command} failed: {stderr.decode()}")
            return time.perf_counter()

        peak_mb = 0.0
        with ThreadPoolExecutor(1) as pool:
            end_s = pool.submit(wait_for_exit)
            while wait([end_s], _SAMPLING_S).not_done:
                peak_mb = max(peak_mb, child.measure_memory_mb(children=False))
    return CommandUsage(end_s.result() - start_s, get_children_cpu_s() - start_cpu_s, peak_mb)
