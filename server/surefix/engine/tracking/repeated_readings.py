"""Recognises the passive readings that a phone reports again from its cache, with or without their ages."""

from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Ints, Records

MAX_REMEMBERED_READINGS = 380  # of 3 bytes each, so that the token stays under 8 kB
AGE_STEP_S, MAX_AGE_STEPS = 0.25, 255  # a remembered age is one byte
MIN_CACHED_SHARE = 0.6  # of unchanged RSSIs; fresh scans of a phone at rest repeat fewer by chance
MIN_IDENTICAL_READINGS = 4  # a scan of this many RSSIs is never identical by chance, whatever its ages say
AGE_TOLERANCE_S = 0.5  # clients round their ages, and measure them at a slightly different time
AGE_DECAY_S = 4.0  # the evidence of a walker's reading falls by 1/e in about this time


class ReadingMemory(NamedTuple):
    """The passive readings of the last scan that had any."""

    keys: Ints  # uint16: a hash of the AP and the RSSI
    age_steps: Ints  # uint8: the age at that scan


NO_MEMORY = ReadingMemory(np.empty(0, np.uint16), np.empty(0, np.uint8))


class ScanNovelty(NamedTuple):
    passive_share: float  # of the passive evidence that no earlier scan had; 0 without passive readings
    passive_age_s: float  # the mean age of that evidence; NaN if there is none
    has_ranges: bool


def recognise_repeats(
    readings: Records, memory: ReadingMemory, elapsed_s: float
) -> tuple[Records, ReadingMemory, ScanNovelty]:
    """The readings with the true ages of repeats, their memory, and what is new in them.

    `elapsed_s` is the time since the scan of `memory`.
    """
    readings = readings.copy()
    keys, age_steps, share, age_s, has_ranges = _age_repeats(readings, *memory, elapsed_s)
    return readings, ReadingMemory(keys, age_steps), ScanNovelty(share, age_s, has_ranges)


@compiled
def _hash_reading(ap: int, rssi_dbm: float) -> np.uint16:
    """Multiplicative hashing (Knuth, The Art of Computer Programming, volume 3, section 6.4)."""
    value = ap * 8192 + int(min(max(rssi_dbm, -200.0), 200.0) * 16)
    return np.uint16(value * 0x1E3779B97F4A7C15 >> 40)


@compiled
def _age_repeats(
    readings: Records, old_keys: Ints, old_age_steps: Ints, elapsed_s: float
) -> tuple[Ints, Ints, float, float, bool]:
    keys, rows = np.empty(len(readings), np.uint16), np.empty(len(readings), np.int64)
    matched_steps = np.empty(len(readings), np.int16)  # the remembered age plus 1, or 0 without a match
    count = match_count = 0
    has_ranges = False
    for row in range(len(readings)):
        reading = readings[row]
        has_ranges |= reading.ap >= 0 and not np.isnan(reading.rtt_m)
        if reading.ap >= 0 and not np.isnan(reading.rssi_dbm):
            key, steps = _hash_reading(reading.ap, reading.rssi_dbm), np.int16(0)
            for k in range(len(old_keys)):
                steps = max(steps, np.int16((old_keys[k] == key) * (old_age_steps[k] + 1)))
            keys[count], rows[count], matched_steps[count] = key, row, steps
            count, match_count = count + 1, match_count + int(steps > 0)
    remembered_count = min(count, MAX_REMEMBERED_READINGS)
    is_identical = match_count >= max(remembered_count, MIN_IDENTICAL_READINGS)
    is_cached = match_count >= MIN_CACHED_SHARE * remembered_count
    age_steps = np.empty(count, np.uint8)
    total_weight = new_weight = weighted_age_s = 0.0
    for i in range(count):
        reading = readings[rows[i]]
        has_age = reading.age_s >= 0
        age_s = reading.age_s if has_age else 0.0
        is_repeated = matched_steps[i] > 0 and (
            age_s > max(elapsed_s - AGE_TOLERANCE_S, elapsed_s / 2) if has_age else is_cached
        )
        if (is_identical and not is_repeated) or (is_repeated and not has_age):
            is_repeated, age_s = True, max(age_s, max(matched_steps[i] - 1, 0) * AGE_STEP_S + elapsed_s)
            reading.age_s = age_s
        age_steps[i] = min(age_s / AGE_STEP_S + 0.5, MAX_AGE_STEPS)
        weight = np.exp(-min(age_s / AGE_DECAY_S, 50.0))
        total_weight += weight
        if not is_repeated:
            new_weight, weighted_age_s = new_weight + weight, weighted_age_s + weight * age_s
    share = new_weight / total_weight if count else 0.0
    mean_age_s = weighted_age_s / new_weight if new_weight else np.nan
    return keys[:remembered_count], age_steps[:remembered_count], share, mean_age_s, has_ranges
