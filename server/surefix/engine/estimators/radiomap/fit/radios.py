"""Which BSSIDs belong to one radio. They share its airtime and its errors, so they count as one AP."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from surefix.engine.data.arrays import Floats
from surefix.engine.data.groups import label_rows
from surefix.engine.data.scans import BSSID, Scans

MIN_SHARED_SCANS = 10  # for a steady median
MAX_RANGE_DIFFERENCE_M, MAX_RSSI_DIFFERENCE_DB = 0.4, 2.0  # the noise between two frames of one radio
MAX_SAMPLE_SCANS = 5000  # bounds the cost of a huge survey
MAX_ADDRESS_DIFFERENCE = 16  # vendors vary the first octet, or the low bits of the last


def group_radios(survey: Scans) -> dict[str, str]:
    """For each BSSID, the one that stands for its radio: the sibling that answered ranging most.

    Similar addresses are not enough, since neighbouring units and bands have them too. The two must
    also agree in frequency, range and RSSI, as far as those were measured.
    """
    if not len(survey.ap):
        return {}
    range_counts = np.bincount(survey.ap, ~np.isnan(survey.rtt_m), len(survey.aps))
    radio = {survey.aps[i]: survey.aps[i] for i in np.unique(survey.ap)}
    families = defaultdict(list)
    for ap in (survey.aps[i] for i in np.argsort(-range_counts, kind="stable")):
        if ap in radio and BSSID.fullmatch(ap):
            families[ap[3:14]].append(ap)
    sample = survey.take(np.arange(0, len(survey), 1 + len(survey) // MAX_SAMPLE_SCANS))
    order = np.argsort(sample.ap, kind="stable")
    readings_by_ap = dict(
        zip(
            sample.aps,
            np.split(order, np.searchsorted(sample.ap[order], np.arange(1, len(sample.aps)))),
            strict=True,
        )
    )
    columns = (sample.frequency_mhz, sample.rtt_m, sample.rssi_dbm)
    for family in families.values():
        for first, second in combinations(family, 2):
            are_ungrouped = radio[first] == first and radio[second] == second
            if are_ungrouped and abs(int(first[15:], 16) - int(second[15:], 16)) < MAX_ADDRESS_DIFFERENCE:
                a, b = readings_by_ap[first], readings_by_ap[second]
                _, in_a, in_b = np.intersect1d(sample.scan[a], sample.scan[b], return_indices=True)
                if len(in_a) >= MIN_SHARED_SCANS and _is_one_radio(
                    *(np.abs(c[a[in_a]] - c[b[in_b]]) for c in columns)
                ):
                    radio[second] = first
    return radio


def drop_sibling_readings(scans: Scans) -> Scans:
    """One reading per AP index and scan, preferably with a range."""
    slot, keep = label_rows(scans.scan, scans.ap), np.ones(len(scans.ap), np.bool_)
    order = np.lexsort((np.isnan(scans.rtt_m), slot))
    keep[order[1:][np.diff(slot[order]) == 0]] = False
    return scans.keep_readings(keep)


def _is_one_radio(frequency_mhz: Floats, range_m: Floats, rssi_db: Floats) -> bool:
    """The arguments are two BSSIDs' absolute differences in each scan."""
    if (frequency_mhz > 0).any():
        return False
    agreements = [
        np.median(difference[is_measured]) <= limit
        for difference, limit in ((range_m, MAX_RANGE_DIFFERENCE_M), (rssi_db, MAX_RSSI_DIFFERENCE_DB))
        if (is_measured := np.isfinite(difference)).sum() >= MIN_SHARED_SCANS
    ]
    return bool(agreements) and all(agreements)
