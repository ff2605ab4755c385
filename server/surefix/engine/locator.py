"""Fixes from a model, one at a time as a server gets them, or a file at once."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from surefix.engine.data.fixes import Fix, Fixes
from surefix.engine.data.limits import MAX_RANGES
from surefix.engine.data.readings import Movement, Readings
from surefix.engine.data.scans import Scans
from surefix.engine.model import Model
from surefix.engine.online.device_state import DeviceOffsets, DeviceState
from surefix.engine.online.fix_pipeline import FixPipeline
from surefix.engine.online.solver import Query
from surefix.engine.tracking.track import Track
from surefix.engine.zones import Zone, Zones
from surefix.errors import InputError


class Locator:
    """Serves one model. It is not thread-safe, and a fix takes only microseconds."""

    def __init__(self, model: Model, clock: Callable[[], float] = time.monotonic) -> None:
        self.model = model
        self._pipeline = FixPipeline(model, clock)

    def locate(
        self,
        readings: Readings,
        confidence: float = 0.9,
        *,
        device_state: DeviceState | None = None,
        track: Track | None = None,
        t_s: float | None = None,
        movement: Movement | None = None,
        ranges: int | None = None,
        radius_m: float | None = None,
        count_load: bool = True,
    ) -> Fix:
        """One fix, which also updates `device_state` and `track`.

        A reading is a dict with the keys of the HTTP API, or an object with those attributes. The fix's
        `range_next` holds `ranges` APs or, with `radius_m`, the fewest that should reach that radius.
        They count towards the APs' load unless `count_load` is false, as for a client that never ranges.
        """
        _check_range_count(ranges)
        radius_test = None if radius_m is None else self._pipeline.create_radius_test(confidence, radius_m)
        query = Query(readings, device_state, track, t_s, movement, ranges, radius_test, count_load)
        return self._pipeline.locate(query, confidence)

    def locate_all(
        self, scans: Scans, confidence: float = 0.9, *, ranged: int | None = None, track: bool = False
    ) -> Fixes:
        """Every scan in order, learning each device as a server would. The locator itself is not changed.

        `ranged` replays the ranging protocol with that many APs, and `track` follows each walk.
        """
        if not isinstance(scans, Scans):
            raise TypeError(f"scans must come from surefix.read_scans, and not be a {type(scans).__name__}")
        _check_range_count(ranged)
        return self._pipeline.locate_all(scans, confidence, ranged, track)

    def create_device_state(
        self, device: str | None, saved: bytes | None = None, offsets: DeviceOffsets | None = None
    ) -> DeviceState:
        """The state of one client, to pass with each of its scans.

        `saved` comes from `to_bytes` under the same model. `offsets`, learnt under an earlier model, are
        the starting point for a device that is not in this model's survey.
        """
        state = self._pipeline.solver.create_device_state(device, offsets)
        if saved is not None:
            state.restore(saved)
        return state

    def set_site_faults(self, aps: Iterable[str]) -> None:
        """Stop using and ranging these APs for every client, and take back all others."""
        self._pipeline.solver.set_site_faults(aps)

    def set_ap_replacements(self, replacements: Mapping[str, str]) -> None:
        """Read each new BSSID as the surveyed one that it maps to, whose position it has taken.

        `range_next` then names the new BSSID, and each client learns its offsets.
        """
        self._pipeline.solver.set_ap_replacements(replacements)

    def set_zones(self, zones: Sequence[Zone]) -> None:
        self._pipeline.zones = Zones(zones) if zones else None

    def take_request_counts(self) -> dict[str, int]:
        """How often each AP was named in `range_next` since the last call."""
        return self._pipeline.solver.take_request_counts()

    def add_request_counts(self, counts: Mapping[str, int]) -> None:
        """Count the requests that other processes handed out towards each AP's load."""
        self._pipeline.solver.add_request_counts(counts)


def _check_range_count(count: int | None) -> None:
    if count is not None and not 0 <= count <= MAX_RANGES:
        raise InputError(f"the number of APs to range must lie between 0 and {MAX_RANGES}, not {count}")
