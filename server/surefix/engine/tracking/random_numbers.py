"""Random numbers that are a function of a seed and a counter, so that every replica draws the same."""

from statistics import NormalDist
from typing import Any

import numpy as np

from surefix.engine.compiled import compiled

FIELD_BITS = 10  # one hash yields six independent fields
LEVEL_COUNT = 1 << FIELD_BITS
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((k + 0.5) / LEVEL_COUNT) for k in range(LEVEL_COUNT)])

type RandomBits = Any
"""A uint64."""


@compiled
def draw_bits(seed: int, counter: int) -> RandomBits:
    """The output function of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014)."""
    bits = np.uint64(seed * 65536 + counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@compiled
def _get_level(bits: RandomBits, field: int) -> int:
    return int(bits >> np.uint64(field * FIELD_BITS) & np.uint64(LEVEL_COUNT - 1))


@compiled
def get_uniform(bits: RandomBits, field: int) -> float:
    """A number strictly between 0 and 1, from `field` 0 to 5."""
    return (_get_level(bits, field) + 0.5) / LEVEL_COUNT


@compiled
def get_normal(bits: RandomBits, field: int) -> float:
    """A standard normal number, from `field` 0 to 5."""
    return float(_NORMAL_QUANTILES[_get_level(bits, field)])
