"""Range masking: a recorded scan as it would have been, had only some APs been ranged."""

import numpy as np

from surefix.engine.compiled import compiled
from surefix.engine.data.arrays import Ints, Records
from surefix.engine.data.readings import compute_passive_age


@compiled
def mask_ranges(readings: Records, asked_aps: Ints) -> Records:
    """A copy of one scan's `READING` records. An asked AP with no recorded range has failed."""
    masked, has_passive = readings.copy(), not np.isnan(compute_passive_age(readings))
    for reading in masked:
        is_asked = has_answered = False
        for ap in asked_aps:
            is_asked |= ap == reading.ap
        if is_asked:
            for sibling in readings:
                has_answered |= sibling.ap == reading.ap and not np.isnan(sibling.rtt_m)
        else:
            reading.rtt_m = reading.rtt_std_m = np.nan
            if has_passive:  # otherwise the RSSI of the ranging results stands in for a passive scan
                reading.rtt_rssi_dbm = np.nan
        reading.rtt_failed = is_asked and not has_answered
    return masked
