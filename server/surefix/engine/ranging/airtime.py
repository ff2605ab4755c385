"""The airtime that ranging takes, and the number of phones that a site can serve."""

from collections import Counter
from collections.abc import Mapping, Sequence

# One ranging exchange occupies an AP for about 30 ms. The rate is rounded down, as in Gonzalez Diaz, Zola
# and Martin-Escalona, Technologies 12(10):172, 2024.
RANGE_AIRTIME_S = 0.03
RANGES_PER_AP_PER_S = 30


def compute_traffic_share(ranged_aps: Sequence[tuple[str, ...]]) -> dict[str, float]:
    """The share of fixes that ranged each AP, busiest first. `ranged_aps` has one entry per fix."""
    request_counts = Counter(ap for aps in ranged_aps for ap in aps)
    return {ap: round(count / len(ranged_aps), 4) for ap, count in request_counts.most_common()}


def compute_phone_capacity(traffic_share: Mapping[str, float]) -> int | None:
    """The phones served at one fix a second: RANGES_PER_AP_PER_S / max(share). None if no AP is ranged."""
    busiest_share = max(traffic_share.values(), default=0)
    return int(RANGES_PER_AP_PER_S / busiest_share) if busiest_share else None
