"""The records that pass between the parts of the event pipeline.

Those that cross the broker are structs or named tuples, which msgspec encodes as arrays in field order.
"""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, field

from surefix.service.events.zone_filter import ZoneFilter


class EventType(StrEnum):
    ENTER = "enter"
    EXIT = "exit"
    LOST = "lost"
    POSITION = "position"
    AP_FAULT = "ap_fault"
    AP_RECOVERED = "ap_recovered"
    MODEL = "model"


ZONE_EVENT_TYPES = frozenset({EventType.ENTER, EventType.EXIT, EventType.LOST})
ADMIN_EVENT_TYPES = frozenset({EventType.AP_FAULT, EventType.AP_RECOVERED, EventType.MODEL})
DEFAULT_EVENT_TYPES = ZONE_EVENT_TYPES | ADMIN_EVENT_TYPES


@lru_cache(maxsize=8192)
def compute_device_id(site_id: str, key_id: str, share_as: str) -> str:
    """Return 16 hex digits. `key_id` is hashed in, so that no client can move the device of another key."""
    return hashlib.blake2b(f"{site_id}/{key_id}/{share_as}".encode(), digest_size=8).hexdigest()


class Observation(Struct, array_like=True, gc=False):
    """One shared fix, or with `fix_json` None the request to forget the device."""

    at_s: float  # Unix time
    site_uid: str
    device_id: str
    site_id: str = ""
    key_id: str = ""
    share_as: str = ""
    fix_json: str | None = None  # as in the response, without the track token
    floor: int | None = None  # None if the fix has no point
    x_m: float = 0.0
    y_m: float = 0.0
    radius_m: float | None = None
    zone_probabilities: dict[str, float] = field(default_factory=dict)


class LiveDevice(Struct, array_like=True, gc=False):
    """A device that is sharing: its latest observation, and its zone as the events report it."""

    observation: Observation
    zone_filter: ZoneFilter
    size_bytes: int = 0  # as counted against the limit of its key

    @property
    def floor(self) -> int | None:
        return self.zone_filter.floor if self.zone_filter.visits else self.observation.floor


class SiteStatus(Struct, array_like=True, gc=False):
    """The state of a site whose changes are admin events."""

    site_id: str
    model: int | None
    faults: dict[str, str]  # the kind of each confirmed fault, by AP


class Event(NamedTuple):
    id: int
    type: str
    site_uid: str
    site_id: str
    json: str


class EventBatch(NamedTuple):
    """The events of one commit. `previous_id`, the last id before them, reveals a missing batch."""

    previous_id: int
    producer: str  # the id of the process that committed the batch
    events: list[Event]


@dataclass(slots=True)
class Checkpoint:
    """The detector's state. In a commit, `devices` holds only those that changed."""

    last_event_id: int
    sites: dict[str, SiteStatus]  # by site uid
    devices: dict[str, LiveDevice]  # by device id


class DeviceUpdate(NamedTuple):
    """What the recorder needs to know of an observation that the detector accepted, or of a lost device."""

    observation: Observation
    zone: str | None
    is_lost: bool = False
