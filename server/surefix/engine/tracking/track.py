"""A track, and the token in which its client carries it, so that any process can take the next step."""

import math
import struct
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from surefix.engine.data.posterior import NO_OTHER_FLOORS, OtherFloors
from surefix.engine.tracking.gaussian_filter import GaussianState
from surefix.engine.tracking.motion_models import MotionState
from surefix.engine.tracking.particle_filter import ParticleState
from surefix.engine.tracking.particles import PARTICLE_COUNT, STORED_PARTICLE, ParticleCloud
from surefix.engine.tracking.repeated_readings import MAX_REMEMBERED_READINGS, NO_MEMORY, ReadingMemory
from surefix.errors import InputError

NEVER_S = -1e15
MAX_MAGNITUDE = 1e15  # of any number in a token, so that its products stay finite
TOKEN_VERSION = 2
_VERSION_1_PREFIX, _VERSION_1_SIZE = struct.pack("<d", 1.0), 200

# A token is the header, the last scan, its readings, each filter's state if it has one, and a CRC-32.
_HEADER = struct.Struct("<B4?HQ4d")
_LAST_SCAN = struct.Struct("<3h4d")
_GAUSSIAN = struct.Struct("<dh20d")
_PARTICLES = struct.Struct("<3dhI4d")
_CHECKSUM = struct.Struct("<I")


@dataclass(slots=True)
class Track:
    """One phone's path. It is in the site's frame, so it outlives a change of model."""

    t_s: float = NEVER_S  # of the last scan
    zone_checksum: int = 0  # of the name of the zone last reported; 0 before the first
    memory: ReadingMemory = NO_MEMORY
    memory_age_s: float = 0.0
    does_memory_fit: bool = False  # the remembered readings fitted the map well
    is_outside: bool = False  # the last scan with a known AP was refused
    # Of the last accepted scan. A dead-reckoned fix inherits them.
    other_floors: OtherFloors = NO_OTHER_FLOORS
    variance_inflation: float = 0.0
    gaussian: GaussianState | None = None
    particles: ParticleState | None = None
    north_deg: float | None = None
    stride_scale: float | None = None

    def to_bytes(self) -> bytes:
        flags = self.does_memory_fit, self.is_outside, self.gaussian is not None, self.particles is not None
        estimates = (math.nan if value is None else value for value in (self.north_deg, self.stride_scale))
        header = len(self.memory.keys), self.zone_checksum, self.t_s, self.memory_age_s, *estimates
        parts = [
            _HEADER.pack(TOKEN_VERSION, *flags, *header),
            _LAST_SCAN.pack(*self.other_floors.floors, *self.other_floors.shares, self.variance_inflation),
            *(array.tobytes() for array in self.memory),
        ]
        if self.gaussian:
            age_s, floor, (mean, covariance) = self.gaussian
            parts.append(_GAUSSIAN.pack(age_s, floor, *mean.tolist(), *covariance.ravel().tolist()))
        if self.particles:
            (stored, *frame), *scalars = self.particles
            parts += [_PARTICLES.pack(*frame, *scalars), stored.tobytes()]
        body = b"".join(parts)
        return body + _CHECKSUM.pack(zlib.crc32(body))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of `to_bytes`. A token of release 0.1.0 starts a new track."""
        if len(data) == _VERSION_1_SIZE and data.startswith(_VERSION_1_PREFIX):
            return cls()
        try:
            return cls._parse_token(data)
        except ValueError, struct.error:
            raise InputError(
                "this is not a track from an earlier fix; send an empty one to start anew"
            ) from None

    @classmethod
    def _parse_token(cls, data: bytes) -> Self:
        body = data[: -_CHECKSUM.size]
        _require(_CHECKSUM.unpack(data[-_CHECKSUM.size :])[0] == zlib.crc32(body))
        version, does_memory_fit, is_outside, has_gaussian, has_particles, *header = _HEADER.unpack_from(body)
        count, zone_checksum, t_s, memory_age_s, *estimates = header
        _require(version == TOKEN_VERSION and count <= MAX_REMEMBERED_READINGS and memory_age_s >= 0)
        north_deg, stride_scale = (None if math.isnan(value) else value for value in estimates)
        _require_bounded(t_s, memory_age_s, north_deg or 0.0, stride_scale or 0.0)
        last_scan, memory_start = _LAST_SCAN.unpack_from(body, _HEADER.size), _HEADER.size + _LAST_SCAN.size
        other_floors, inflation = OtherFloors(last_scan[:3], last_scan[3:6]), last_scan[6]
        _require_bounded(*last_scan)
        _require(inflation >= 0)
        keys = np.frombuffer(body, np.uint16, count, memory_start).copy()
        memory = ReadingMemory(keys, np.frombuffer(body, np.uint8, count, memory_start + keys.nbytes).copy())
        gaussian_start = memory_start + 3 * count
        particles_start = gaussian_start + has_gaussian * _GAUSSIAN.size
        _require(has_particles or len(body) == particles_start)
        gaussian = _parse_gaussian(body[gaussian_start:particles_start]) if has_gaussian else None
        particles = _parse_particles(body[particles_start:]) if has_particles else None
        state = (
            memory,
            memory_age_s,
            does_memory_fit,
            is_outside,
            other_floors,
            inflation,
            gaussian,
            particles,
        )
        return cls(t_s, zone_checksum, *state, north_deg, stride_scale)


def _parse_gaussian(data: bytes) -> GaussianState:
    age_s, floor, *moments = _GAUSSIAN.unpack(data)
    _require_bounded(age_s, *moments)
    _require(age_s >= 0)
    motion = MotionState(np.array(moments[:4]), np.array(moments[4:]).reshape(4, 4))
    np.linalg.cholesky(motion.covariance + _ROUNDING_VARIANCE)  # raises a ValueError unless it is positive
    return GaussianState(age_s, floor, motion)


_ROUNDING_VARIANCE = 1e-3 * np.eye(4)


def _parse_particles(data: bytes) -> ParticleState:
    x_m, y_m, resolution_m, floor, seed, failure_probability, *ages = _PARTICLES.unpack_from(data)
    stored = np.frombuffer(data, STORED_PARTICLE, offset=_PARTICLES.size).copy()
    _require_bounded(x_m, y_m, resolution_m, *ages)
    _require(len(stored) == PARTICLE_COUNT and 0 <= failure_probability <= 1 and min(ages) >= 0)
    cloud = ParticleCloud(stored, x_m, y_m, resolution_m)
    return ParticleState(cloud, floor, seed, failure_probability, *ages)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("the token is damaged")


def _require_bounded(*values: float) -> None:
    _require(math.hypot(*values) <= 2 * MAX_MAGNITUDE)
