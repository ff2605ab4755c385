"""What the engine has learnt from one client's scans: its phone's offsets, and which APs have changed."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from surefix.engine.data.arrays import Bools
from surefix.engine.data.fixes import ClientView, Finding
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT
from surefix.engine.online.adaptation import DEVICE, DeviceRecords
from surefix.engine.online.ap_monitor import (
    AP_STATISTICS,
    MIN_TESTS,
    PRESENCE,
    PROBE_INTERVAL_SCANS,
    RECOVERY_RATE,
    SITE_FAULT,
    ApMonitor,
)
from surefix.engine.online.ap_offsets import AP_OFFSET
from surefix.engine.online.offset_learning import SLAB_SD

# The prior probability that a device reads as assumed.
KNOWN_SPIKE_PROBABILITY, NEW_SPIKE_PROBABILITY = 0.99, 0.4
MIN_OFFSET_CONSISTENCY = 0.97  # |mean residual| / mean |residual|; those of a moved AP change sign


class DeviceOffsets(NamedTuple):
    """How much higher a phone reads than the map."""

    range_m: float
    rssi_db: float


class SiteChanges(NamedTuple):
    """What is known of each AP for all clients of a site."""

    is_faulty: Bools
    is_replaced: Bools


class DeviceState:
    """It holds no position, and belongs to one model. Get one from `Locator.create_device_state`."""

    def __init__(self, aps: Sequence[str] = (), offset: Sequence[float] | None = None) -> None:
        """A state that applies `offset`, given per signal, and learns nothing until that is enabled."""
        self._aps = aps
        monitor = ApMonitor(*(np.zeros(len(aps), dtype) for dtype in (AP_STATISTICS, np.int8, AP_OFFSET)))
        self.records = DeviceRecords(np.zeros(1, DEVICE), monitor)
        self._arrays = self.records.device, monitor.statistics, monitor.faults, monitor.offsets
        self._device = self.records.device[0]
        self._device["offset"] = self._device["trained_offset"] = offset or [0.0] * SIGNAL_COUNT
        self._device["spike_probability"] = 1.0
        self._site_changes: SiteChanges | None = None

    @classmethod
    def create(
        cls, likelihood: LikelihoodMap, device: str | None, offset: Sequence[float] | None = None
    ) -> Self:
        """With the device's surveyed offsets, or else `offset`. Unnamed scans may each have their own."""
        state = cls(likelihood.names.aps, likelihood.device_offsets.get(device or "", offset))
        if not device:
            state._device["own_offset_probability"] = likelihood.tree.settings["own_offset_probability"][0]
        return state

    def enable_monitoring(self, place_size_m: float, outlier_limit: float) -> None:
        self._device["place_size_m"], self._device["outlier_limit"] = place_size_m, outlier_limit

    def enable_offset_learning(self, is_known_device: bool) -> None:
        spike_probability = KNOWN_SPIKE_PROBABILITY if is_known_device else NEW_SPIKE_PROBABILITY
        self._device["spike_probability"] = spike_probability
        self._device["offset_variance"] = (1 - spike_probability) * np.square(SLAB_SD)

    @property
    def byte_count(self) -> int:
        return sum(array.nbytes for array in self._arrays)

    def to_bytes(self) -> bytes:
        return b"".join(array.tobytes() for array in self._arrays)

    def restore(self, saved: bytes) -> None:
        """Take on the result of `to_bytes`. Bytes of another model are ignored if they do not fit."""
        if len(saved) == self.byte_count:
            position = 0
            for array in self._arrays:
                array[:] = np.frombuffer(saved, array.dtype, len(array), position)
                position += array.nbytes

    @property
    def offsets(self) -> DeviceOffsets:
        offset = self._device["offset"].tolist()
        return DeviceOffsets(offset[RANGE], offset[RSSI])

    def apply_site_changes(self, changes: SiteChanges) -> None:
        """Stop using the site's faulty APs, and forget what was learnt of an AP before it was replaced."""
        if changes is not self._site_changes:
            self._site_changes = changes
            monitor = self.records.monitor
            statistics, faults, offsets = monitor.statistics, monitor.faults, monitor.offsets
            has_changed = offsets["is_replaced"] != changes.is_replaced
            statistics[has_changed] = faults[has_changed] = offsets[has_changed] = 0
            offsets["is_replaced"] = changes.is_replaced
            is_new = changes.is_faulty & (faults & SITE_FAULT == 0)
            statistics["skip_until_scan"][is_new] = self._device["scan_count"] + PROBE_INTERVAL_SCANS
            faults[:] = faults & ~SITE_FAULT | changes.is_faulty * SITE_FAULT

    def create_view(self) -> ClientView:
        """The APs that this client finds faulty, and those that it has tested and finds healthy."""
        statistics, faults = self.records.monitor.statistics, self.records.monitor.faults
        is_faulty = faults & ~SITE_FAULT != 0
        has_passed = (statistics["test_count"] >= MIN_TESTS) & (statistics["fault_rate"] < RECOVERY_RATE)
        ranged, heard = (
            [self._aps[ap] for ap in np.flatnonzero(has_passed[:, test] & ~is_faulty).tolist()]
            for test in (RANGE, PRESENCE)
        )
        findings = {self._aps[ap]: self._describe_fault(ap) for ap in np.flatnonzero(is_faulty).tolist()}
        return ClientView(faults=findings, ranged=ranged, heard=heard)

    def _describe_fault(self, ap: int) -> Finding:
        statistics, faults = self.records.monitor.statistics[ap], self.records.monitor.faults[ap]
        if faults & 1 << PRESENCE:
            return Finding(
                kind="dead", test="heard", detail="no longer heard where the survey always heard it"
            )
        if not faults & 1 << RANGE:
            return Finding(kind="moved", test="heard", detail="its signal strength no longer matches the map")
        mean_m, absolute_m = statistics["mean_residual_m"], statistics["mean_absolute_residual_m"]
        if abs(mean_m) > MIN_OFFSET_CONSISTENCY * absolute_m and not faults & 1 << RSSI:
            detail = f"its ranges read {abs(mean_m):.1f} m {'long' if mean_m > 0 else 'short'} everywhere"
            return Finding(kind="offset", test="ranged", detail=detail)
        return Finding(
            kind="moved", test="ranged", detail=f"its ranges miss the map by about {absolute_m:.1f} m"
        )
