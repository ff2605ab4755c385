"""Offsets of single APs that the map cannot know, learnt from one client's residuals.

An AP that replaces another at the same position has its own power and range offset. So has a range by
802.11az to an AP that was surveyed by 802.11mc, and the other way round.
"""

import numpy as np

from surefix.engine.compiled import Record, compiled, inlined
from surefix.engine.data.arrays import Records
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.outlier_score import compute_residual
from surefix.engine.estimators.radiomap.signals import RANGE, RSSI, SIGNAL_COUNT
from surefix.engine.estimators.radiomap.signals.range import MAX_STD_M

SETTLED_PLACES = 6  # until then the range has little weight, and the AP is not tested for faults
WINDOW_PLACES = 30  # the offset averages the multipath of about this many
MAX_STEP = (15.0, 5.0)  # in dB and metres; a larger residual is an outlier

AP_OFFSET = np.dtype(
    [
        ("offset", np.float32, SIGNAL_COUNT),
        ("place_count", np.uint8, SIGNAL_COUNT),
        ("is_replaced", np.bool_),
        ("has_other_protocol", np.bool_),  # in the latest scan that ranged it
    ],
    align=True,
)


@inlined
def has_ap_offsets(tree: GridTree, readings: Records, ap_offsets: Records) -> bool:
    """Whether an AP of the scan has an offset of its own. This also records each range's protocol."""
    has_offsets = False
    for reading in readings:
        if reading.ap >= 0:
            own = ap_offsets[reading.ap]
            if not np.isnan(reading.rtt_m):
                own.has_other_protocol = reading.rtt_az != tree.aps[reading.ap].is_az
            has_offsets |= own.is_replaced or own.has_other_protocol
    return has_offsets


@compiled
def correct_readings(readings: Records, ap_offsets: Records) -> Records:
    """A copy of the readings, less the APs' own offsets."""
    corrected = readings.copy()
    for reading in corrected:
        if reading.ap >= 0:
            own = ap_offsets[reading.ap]
            if own.is_replaced or own.has_other_protocol:
                reading.rtt_m -= own.offset[RANGE]
                reading.rssi_dbm -= own.offset[RSSI]
                reading.rtt_rssi_dbm -= own.offset[RSSI]
                if own.place_count[RANGE] < SETTLED_PLACES:
                    reading.rtt_std_m = MAX_STD_M
    return corrected


@compiled
def learn_ap_offsets(tree: GridTree, observation: Record, cell: int, own: Record) -> bool:
    """Move the offsets towards the residuals of a corrected observation. Returns whether they are settled."""
    is_settled = True
    for signal in range(SIGNAL_COUNT):
        if (own.is_replaced or (own.has_other_protocol and signal == RANGE)) and not np.isnan(
            observation.value[signal]
        ):
            residual = compute_residual(tree, observation, cell, signal).value
            own.place_count[signal] = min(own.place_count[signal] + 1, WINDOW_PLACES)
            # The position has absorbed about half of the offset, hence the step of twice the mean's.
            step = min(max(residual, -MAX_STEP[signal]), MAX_STEP[signal])
            own.offset[signal] += 2 * step / (own.place_count[signal] + 1)
            is_settled &= own.place_count[signal] >= SETTLED_PLACES
    return is_settled
