"""How a simulated signal travels, and what a phone measures of it.

    rssi  = power - 24 log10(d) - 3.5 walls - 16 floors + shadowing(place) + noise
    range = offset + d + 0.25 walls + 1.0 floors + multipath(place) + noise + outliers

Shadowing and multipath are fixed at a position and different half a metre away, as in real buildings. That is
what makes scans at one point near copies of each other.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.simulator.layout import Layout

SENSITIVITY_DBM = -88.0
_RANGING_DBM = -84.0  # half of the ranging attempts fail at this strength
_FAILURE_RATE = 0.02  # at any strength
_RSSI_NOISE_DB = 2.0
_SHADOWING_DB = 3.0
_MULTIPATH_M = 0.45  # in line of sight; walls add to it
_OUTLIER_RATE = 0.02  # ranges that followed a reflection
_WILD_RATE = 0.0005  # ranges hundreds of metres off, with an ordinary std
_SINGLE_SUCCESS_RATE = 0.02  # bursts that report a std of 0
_STOREY_M = 3.5
_AP_ABOVE_PHONE_M = 1.2
_MAX_FLOORS_CROSSED = 2
_PAIRS_PER_CHUNK = 1_000_000  # of points and APs; bounds the memory
_TEXTURE_CELLS, _TEXTURE_CELL_M = 512, 0.125


@dataclass(frozen=True)
class Transmitters:
    """The APs of a building, one entry each."""

    floor: Ints
    xy_m: Floats
    power_dbm: Floats  # at 1 m; minus infinity when switched off
    offset_m: Floats
    is_ranging: Bools  # answers ranging requests
    texture_offset: Ints  # into the multipath texture, in cells


@dataclass(frozen=True)
class Paths:
    """The noiseless signal of each AP that may be heard at each point, ordered by point and AP."""

    point: Ints
    ap: Ints
    rssi_dbm: Floats
    range_m: Floats

    def take(self, rows: Ints) -> Paths:
        return Paths(self.point[rows], self.ap[rows], self.rssi_dbm[rows], self.range_m[rows])


def trace_paths(layout: Layout, aps: Transmitters, floor: Ints, xy_m: Floats) -> Paths:
    """The paths to the given points."""
    parts = []
    step = max(1, _PAIRS_PER_CHUNK // len(aps.floor))
    for first in range(0, max(len(floor), 1), step):
        chunk_xy_m, chunk_floor = xy_m[first : first + step], floor[first : first + step]
        near = np.flatnonzero(
            np.isin(
                aps.floor,
                np.unique(chunk_floor)[:, None] + np.arange(-_MAX_FLOORS_CROSSED, _MAX_FLOORS_CROSSED + 1),
            )
        )
        floors = aps.floor[near] - chunk_floor[:, None]
        walls = layout.count_walls(chunk_xy_m[:, None], aps.xy_m[near])
        distance = np.sqrt(
            (chunk_xy_m[:, :1] - aps.xy_m[near, 0]) ** 2
            + (chunk_xy_m[:, 1:] - aps.xy_m[near, 1]) ** 2
            + (floors * _STOREY_M + _AP_ABOVE_PHONE_M) ** 2
        )
        rssi = aps.power_dbm[near] - 24 * np.log10(distance) - 3.5 * walls - 16 * np.abs(floors)
        audible = (rssi > SENSITIVITY_DBM - 2 * _SHADOWING_DB) & (np.abs(floors) <= _MAX_FLOORS_CROSSED)
        point, column = np.nonzero(audible)
        ap, walls = near[column], walls[audible]
        cell = (
            np.floor(chunk_xy_m / _TEXTURE_CELL_M).astype(np.int32)[point]
            + aps.texture_offset[ap]
            + 97 * chunk_floor[point, None]
        )
        shadowing, multipath = _generate_texture()[cell[:, 0] % _TEXTURE_CELLS, cell[:, 1] % _TEXTURE_CELLS].T
        excess_m = 0.25 * walls + np.abs(floors[audible]) + _MULTIPATH_M * np.sqrt(1 + walls / 2) * multipath
        parts.append(
            (
                (point + first).astype(np.int32),
                ap.astype(np.int32),
                (rssi[audible] + _SHADOWING_DB * shadowing).astype(np.float32),
                (aps.offset_m[ap] + distance[audible] + excess_m).astype(np.float32),
            )
        )
    return Paths(*map(np.concatenate, zip(*parts, strict=True)))


def measure_rssi(rssi_dbm: Floats, rng: np.random.Generator) -> Floats:
    """One measurement of each signal's strength; NaN below `SENSITIVITY_DBM`."""
    measured = rssi_dbm + _RSSI_NOISE_DB * rng.standard_normal(len(rssi_dbm), np.float32)
    return np.where(measured > SENSITIVITY_DBM, measured, np.float32(np.nan))


def measure_ranges(paths: Paths, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """One ranging burst over each path: the range and its reported std, NaN where the burst failed."""
    count = len(paths.ap)
    weakness = np.clip((-55 - paths.rssi_dbm) / 30, 0, None)
    std = (0.12 + 0.3 * weakness**2) * np.exp(0.5 * rng.standard_normal(count, np.float32))
    error = std * rng.standard_normal(count, np.float32)
    error_kind = np.searchsorted(
        np.cumsum([_OUTLIER_RATE, _WILD_RATE, _SINGLE_SUCCESS_RATE]), rng.random(count, np.float32)
    )
    reflected, wild, single = (np.flatnonzero(error_kind == kind) for kind in range(3))
    error[reflected] += rng.exponential(4.0, len(reflected))
    std[reflected] *= 3
    error[wild] += rng.uniform(100, 2000, len(wild))
    error[single] *= 4
    std[single] = 0
    success = (1 - _FAILURE_RATE) / (1 + np.exp((_RANGING_DBM - paths.rssi_dbm) / 2))
    failed = rng.random(count, np.float32) > success
    error[failed] = std[failed] = np.nan
    return paths.range_m + error, std


@cache
def _generate_texture() -> Floats:
    """Two tiling random fields of unit variance, each with a short and a long correlation length."""
    noise = np.random.default_rng(0).standard_normal((2, _TEXTURE_CELLS, _TEXTURE_CELLS))
    y_frequency, x_frequency = (
        np.fft.fftfreq(_TEXTURE_CELLS, _TEXTURE_CELL_M),
        np.fft.rfftfreq(_TEXTURE_CELLS, _TEXTURE_CELL_M),
    )
    frequency = np.hypot(y_frequency[:, None], x_frequency)
    spectrum = sum(scale_m * np.exp(-((np.pi * scale_m * frequency) ** 2)) for scale_m in (0.3, 2.0))
    fields = np.fft.irfft2(np.fft.rfft2(noise) * spectrum)
    texture: Floats = np.moveaxis(fields / fields.std(), 0, -1).astype(np.float32, order="C")
    return texture
