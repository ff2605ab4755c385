"""Serving one site with one model. The constructor blocks; everything else runs on the event loop."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from functools import partial

import shapely

from surefix.engine.data.readings import Movement, Reading
from surefix.engine.data.scans import is_two_sided, normalize_ap
from surefix.engine.locator import Locator
from surefix.engine.model import Model
from surefix.engine.tracking.track import Track
from surefix.engine.zones import Zone
from surefix.errors import InputError
from surefix.service.access.roles import Caller
from surefix.service.serving.ap_health import ApHealthAggregator, HealthReport, SiteFault
from surefix.service.serving.ap_states import ApState, list_ap_states
from surefix.service.serving.devices import Device, DeviceRegistry
from surefix.service.serving.fix_message import FixMessage, to_fix_message
from surefix.service.serving.queries import (
    BatchQuery,
    LocateQuery,
    format_track,
    get_movement,
    parse_track,
)
from surefix.service.serving.ranging_stats import WINDOW_S
from surefix.service.serving.site_context import SiteContext
from surefix.service.sites.ap_overrides import ApOverrides, map_bssids_to_aps
from surefix.service.sites.site_map import SiteMap

_HEALTH_INTERVAL_S = 3  # device states change slowly, so they are shared less often than airtime
_MAX_FIXES_WITHOUT_RANGING = 10  # a client that ignores `range_next` for longer is taken not to range
_STEP_S = 0.005  # of a batch, after which other requests run
_WARM_UP_SCAN_COUNT = 8  # so that at least one is accepted


class ServedSite:
    def __init__(
        self,
        context: SiteContext,
        number: int,
        model: Model,
        ap_sources: Mapping[str, str],
        overrides: ApOverrides,
    ) -> None:
        self.context, self.number, self.model, self.overrides = context, number, model, overrides
        self.map = SiteMap()
        self._resolved = overrides.resolve(model)
        self._locator = Locator(model)
        self._locator.set_ap_replacements(self._resolved.replacements)
        successors = {old: new for new, old in self._resolved.replacements.items()}
        # For each BSSID in use, the name under which its AP is ranged and listed.
        ap_by_bssid = map_bssids_to_aps(model) | self._resolved.replacements
        self._ap_names = {
            bssid: successors.get(ap, ap)
            for bssid, ap in ap_by_bssid.items()
            if ap not in self._resolved.unused
        }
        # State that was learnt under another model or other replacements does not apply.
        version = f"{number}.{zlib.crc32(repr(sorted(self._resolved.replacements.items())).encode())}"
        self._devices = DeviceRegistry(
            self._locator, version, context.shared_cache, context.site.uid, context.offsets
        )
        sources = {ap: f"{ap_sources.get(ap, '')} {successors.get(ap, '')}" for ap in model.aps}
        self._aggregator = ApHealthAggregator(
            context.db, context.shared_cache, context.site, version, sources, context.key_cache.is_revoked
        )
        self._health = HealthReport(self._aggregator.read_confirmed(), frozenset())
        self._health_updated_at = float("-inf")
        self._apply_faults()
        self._load_kernels()

    @property
    def confirmed_faults(self) -> dict[str, SiteFault]:
        """Those of APs that an admin has not excluded."""
        faults = self._health.faults.items()
        return {ap: fault for ap, fault in faults if fault.confirmed and ap not in self._resolved.unused}

    def count_known_aps(self, bssids: Iterable[str]) -> int:
        return len({self._ap_names[bssid] for bssid in bssids if bssid in self._ap_names})

    def set_map(self, site_map: SiteMap) -> None:
        self.map = site_map
        self._locator.set_zones(site_map.zones)

    async def locate(self, caller: Caller, query: LocateQuery) -> FixMessage:
        track, self.context.used_at = parse_track(query.track), time.monotonic()
        device = self._devices.use_device(caller, query.device) or await self._add_device(
            caller, query.device
        )
        readings = self._select_readings(query.readings)
        if self._record_ranging(readings):
            device.last_ranged_fix = device.fix_count
        fix = self._locator.locate(
            readings,
            query.confidence,
            device_state=device.state,
            track=track,
            t_s=time.time() if query.t_s is None else query.t_s,
            movement=get_movement(query),
            ranges=query.ranges,
            radius_m=query.radius_m,
            count_load=_will_range(device, query),
        )
        if self._resolved.unused:  # the engine probes a faulty AP from time to time
            fix.range_next = [ap for ap in fix.range_next if ap in self._ap_names]
        message = to_fix_message(fix, self.number, self.map.georeference)
        message["track"] = format_track(track)
        if query.share_as:
            self.context.record_fix(caller.id, query.share_as, fix, message)
        return message

    async def locate_batch(self, caller: Caller, batch: BatchQuery) -> AsyncIterator[list[FixMessage]]:
        """The fixes in parts, between which other requests run. Only the last fix of all has the track."""
        track, self.context.used_at = parse_track(batch.track), time.monotonic()
        for index, scan in enumerate(batch.scans if track else ()):
            if scan.t_s is None:
                raise InputError(f"scans[{index}].t_s: required in a batch with a track")
        messages: list[FixMessage] = []
        step_ends_at = time.perf_counter() + _STEP_S
        for scan in batch.scans:
            if messages and time.perf_counter() > step_ends_at:
                yield messages
                await asyncio.sleep(0)
                messages, step_ends_at = [], time.perf_counter() + _STEP_S
            device = self._devices.use_device(caller, scan.device) or await self._add_device(
                caller, scan.device
            )
            readings = self._select_readings(scan.readings)
            self._record_ranging(readings)
            fix = self._locator.locate(
                readings,
                batch.confidence,
                device_state=device.state,
                track=track,
                t_s=scan.t_s,
                movement=get_movement(scan),
                ranges=0,
            )
            messages.append(to_fix_message(fix, self.number, self.map.georeference))
        if messages:
            messages[-1]["track"] = format_track(track)
            yield messages

    async def sync(self, *, force: bool = False) -> None:
        """Exchange ranging load and AP health with the other processes, if either is due or with `force`."""
        context = self.context
        async with context.sync_lock:
            if force or time.monotonic() - context.used_at < 2 * WINDOW_S:
                counts = await asyncio.to_thread(
                    context.ranging.exchange_counts, self._locator.take_request_counts()
                )
                self._locator.add_request_counts(counts)
            if force or time.monotonic() - self._health_updated_at > _HEALTH_INTERVAL_S:
                self._health = await asyncio.to_thread(
                    self._aggregator.update, await self._devices.publish_changes()
                )
                self._health_updated_at = time.monotonic()
                self._apply_faults()

    def store_offsets(self) -> None:
        self._devices.store_offsets()

    async def list_aps(self) -> list[ApState]:
        await self.sync(force=True)
        totals = await asyncio.to_thread(self.context.ranging.read_totals)
        return list_ap_states(self.model, self._resolved, self._health, totals)

    async def _add_device(self, caller: Caller, name: str | None) -> Device:
        """Load a device that is not in memory. It may be the first of its key, which changes the faults."""
        is_new_key = caller.digest not in self._devices.key_digests
        device = await self._devices.add_device(caller, name)
        if is_new_key and self._health.faults:
            self._apply_faults()
        return device

    def _apply_faults(self) -> None:
        """A fault with one witness applies only while this process serves no other key."""
        faulty = (
            ap
            for ap, fault in self.confirmed_faults.items()
            if fault.applies_to_all or self._devices.key_digests <= fault.witnesses
        )
        self._locator.set_site_faults(self._resolved.unused.union(faulty))

    def _select_readings(self, readings: Sequence[Reading]) -> Sequence[Reading]:
        if self._resolved.unused:  # the baseline methods know no faults
            readings = [
                reading for reading in readings if normalize_ap(reading.ap) not in self._resolved.unused
            ]
        return readings

    def _record_ranging(self, readings: Sequence[Reading]) -> bool:
        """Update each AP's count of consecutive failures. False if the scan has no ranging result."""
        failure_counts, names, has_result = self.context.ranging.consecutive_failures, self._ap_names, False
        for reading in readings:
            is_failure = reading.rtt_failed
            if has_result and not (is_failure or failure_counts):  # as for most readings, nothing changes
                continue
            if (is_failure or reading.rtt_m is not None) and is_two_sided(reading.rtt_mode):
                has_result = True
                if ap := names.get(reading.ap) or names.get(normalize_ap(reading.ap)):
                    if is_failure:
                        failure_counts[ap] += 1
                    elif ap in failure_counts:
                        del failure_counts[ap]
        return has_result

    def _load_kernels(self) -> None:
        """Compiling or loading a kernel on its first use would block the event loop.

        The particle filter starts only from an accepted scan, which a reading of a single AP usually is.
        """
        state, track = self._locator.create_device_state("warm-up"), Track()
        locate = partial(self._locator.locate, device_state=state, count_load=False)
        for t_s, ap in enumerate(self.model.aps[:_WARM_UP_SCAN_COUNT]):
            readings = [{"ap": ap, "rssi_dbm": -70.0}]
            fix = locate(readings, ranges=0, radius_m=1.0, count_load=True)  # selects no AP, so adds no load
            self._locator.set_zones([Zone("warm-up", floor, shapely.box(0, 0, 1, 1)) for floor in fix.floors])
            for step_s, movement in ((0, None), (0.5, Movement(0.5, 0.0, 1.0))):
                locate(readings, track=track, t_s=t_s + step_s, movement=movement)
        self._locator.set_zones(())


def _will_range(device: Device, query: LocateQuery) -> bool:
    """Whether the client is expected to range the APs that it is given, so that they count as load."""
    if device.last_ranged_fix and device.fix_count - device.last_ranged_fix <= _MAX_FIXES_WITHOUT_RANGING:
        return True
    asks_for_ranges = query.ranges is not None or query.radius_m is not None
    # Unnamed scans may come from many phones that each make their first fix.
    return asks_for_ranges and (device.name is None or device.fix_count <= _MAX_FIXES_WITHOUT_RANGING)
