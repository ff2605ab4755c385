"""Mondrian bins: kinds of fix whose errors differ, and which are therefore calibrated separately.

Vovk, Gammerman and Shafer, Algorithmic Learning in a Random World (2005), chapter 4.
"""

from typing import NamedTuple

from surefix.engine.data.posterior import SINGLE

MAX_BINNED_RANGES = 3  # beyond three, one more range changes the errors little
MANY_RANGES = MAX_BINNED_RANGES + 1


class Bin(NamedTuple):
    kind: int = SINGLE
    range_count: int | None = None  # None for more than MAX_BINNED_RANGES, or with no range withheld


MAIN_BIN = Bin()
"""Single fixes from all that the phone measured."""


def list_range_counts(site_has_ranges: bool) -> list[int | None]:
    """The values of `Bin.range_count` that a site is calibrated for."""
    return [None, *range(MANY_RANGES)] if site_has_ranges else [None]


def select_bin(kind: int, range_count: int, site_has_ranges: bool) -> Bin:
    """On a site without ranges, none can have been withheld."""
    return Bin(kind, range_count if site_has_ranges and range_count < MANY_RANGES else None)
