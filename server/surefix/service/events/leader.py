"""Leader election, and the leader's step: detect events and commit them."""

from collections.abc import Callable, Mapping

from surefix.service.events.bus import EventBus, LeaseLostError
from surefix.service.events.detector import Detector, convert_to_event_id
from surefix.service.events.records import Checkpoint, DeviceUpdate, EventBatch, LiveDevice, SiteStatus

_TAKEOVER_GRACE_S = 2  # after an outage, replicas send their backlog before any device counts as lost


class Leader:
    """Every process has one. It is idle unless the process holds the lease."""

    def __init__(
        self, bus: EventBus, process_id: str, lost_after_s: float, get_name: Callable[[str], str | None]
    ) -> None:
        self._bus, self._process_id = bus, process_id
        self._lost_after_s, self._get_name = lost_after_s, get_name
        self._detector: Detector | None = None
        self._expires_from_s = 0.0

    @property
    def devices(self) -> Mapping[str, LiveDevice] | None:
        """The live devices of all sites by id, or None unless this process is the leader."""
        return self._detector.state.devices if self._detector else None

    def run_step(self, sites: Mapping[str, SiteStatus], now_s: float) -> list[DeviceUpdate]:
        """Return the committed updates. After any failure, the next step starts from the checkpoint."""
        detector, self._detector = self._detector, None
        is_takeover = not (detector and self._bus.renew_lease())
        if is_takeover:
            detector = self._take_over(sites, now_s)
        if detector is None:
            return []
        observations = self._bus.take_observations(now_s)
        detection = detector.detect_events(
            observations,
            sites,
            now_s,
            expire=now_s >= self._expires_from_s,
            emit_positions=bool(observations) and self._bus.are_positions_requested(),
        )
        if observations or detection.events or is_takeover:
            changes = Checkpoint(
                detector.state.last_event_id, detector.state.sites, detection.changed_devices
            )
            batch = EventBatch(detection.previous_id, self._process_id, detection.events)
            try:
                self._bus.commit(changes, detection.removed_devices, batch)
            except LeaseLostError:
                return []
        self._detector = detector
        return detection.updates

    def resign(self) -> None:
        """Let another process take over without waiting for the lease to expire."""
        if self._detector:
            self._detector = None
            try:
                self._bus.release_lease()
            except LeaseLostError:
                return

    def _take_over(self, sites: Mapping[str, SiteStatus], now_s: float) -> Detector | None:
        if not self._bus.acquire_lease():
            return None
        state = self._bus.load_checkpoint() or Checkpoint(convert_to_event_id(now_s), dict(sites), {})
        self._expires_from_s = now_s + _TAKEOVER_GRACE_S if state.devices else now_s
        devices = dict(state.devices)
        return Detector(
            Checkpoint(state.last_event_id, state.sites, devices), self._lost_after_s, self._get_name
        )
