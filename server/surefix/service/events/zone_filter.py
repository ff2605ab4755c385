"""Hysteresis on zone probabilities, so that a device on a border does not alternate between zones.

Entry and exit are one-sided CUSUM tests (Page 1954, "Continuous inspection schemes"). With p the
probability of a zone, each fix updates one of

    entry_evidence = max(0, entry_evidence + p - ENTRY_PROBABILITY)
    exit_evidence  = max(0, exit_evidence + ln(EXIT_PROBABILITY / max(p, MIN_PROBABILITY)))

For a device on a border, a calibrated p is uniform on [0, 1] from fix to fix, so any fixed pair of
thresholds on p itself would be crossed often. The exit evidence has a negative drift there. Its threshold
starts low, so that a device that walks on is followed at once, and then rises with each fix:

    threshold += THRESHOLD_GAIN * (SETTLED_THRESHOLD + BORDER_THRESHOLD * 4 p (1 - p) - threshold)

The constants were chosen on held-out parts of surveys; benchmarks/event_accuracy.py measures their effect.

A device is in several zones only if they overlap, which p(A) + p(B) > 1 proves.
"""

import math
from collections.abc import Mapping

from msgspec import Struct, field

ENTRY_PROBABILITY = 0.5  # of zones that do not overlap, only one can be more likely than this
ENTRY_THRESHOLD = 0.15  # one fix at 65%, or two at 58%
EXIT_PROBABILITY = 0.2  # below this, a fix is evidence that the device has left the zone
MIN_PROBABILITY = 0.02  # the resolution of the probabilities; limits the evidence of one fix to 2.3
INITIAL_THRESHOLD = 0.2  # one fix at 16%
SETTLED_THRESHOLD = 4.0  # two fixes that rule the zone out, so that a single outlier causes no exit
BORDER_THRESHOLD = 10.0  # up to five more such fixes, for a device that has stayed on a border
THRESHOLD_GAIN = 0.1  # a device has settled after about ten fixes
NO_POINT_SHARE = 0.1  # of the threshold; a fix without a point says little, but ten in a row cause an exit
MIN_OVERLAP_PROBABILITY = 0.05  # above the sampling error of the probabilities


class ZoneFilter(Struct, array_like=True, gc=False):
    """`visits` has the exit evidence and threshold of each current zone on `floor`, the smallest first."""

    floor: int | None = None
    visits: dict[str, tuple[float, float]] = field(default_factory=dict)
    entry_floor: int | None = None  # zone names are unique only within a floor
    entry_evidence: dict[str, float] = field(default_factory=dict)

    @property
    def zone(self) -> str | None:
        return next(iter(self.visits), None)

    def update(self, floor: int | None, probabilities: Mapping[str, float]) -> tuple[list[str], list[str]]:
        """Return the zones that one fix leaves and those that it enters, each in the order of crossing.

        `floor` is None without a point. `probabilities` lists the zones of that floor, the smallest first.
        """
        exited = []
        for zone, (evidence, threshold) in self.visits.items():
            p = probabilities.get(zone, 0.0) if floor == self.floor else 0.0
            if floor is None:
                evidence += NO_POINT_SHARE * threshold
            else:
                evidence = max(0.0, evidence + math.log(EXIT_PROBABILITY / max(p, MIN_PROBABILITY)))
            if evidence >= threshold:
                exited.append(zone)
            elif floor is not None:
                threshold += THRESHOLD_GAIN * (
                    SETTLED_THRESHOLD + BORDER_THRESHOLD * 4 * p * (1 - p) - threshold
                )
            self.visits[zone] = evidence, threshold
        for zone in exited:
            del self.visits[zone]
        return exited, self._enter_zones(floor, probabilities)

    def _enter_zones(self, floor: int | None, probabilities: Mapping[str, float]) -> list[str]:
        previous = self.entry_evidence if floor == self.entry_floor else {}
        self.entry_floor, self.entry_evidence = floor, {}
        entered = []
        for zone, probability in probabilities.items():
            evidence = previous.get(zone, 0.0) + probability - ENTRY_PROBABILITY
            if evidence <= 0 or (zone in self.visits and floor == self.floor):
                continue
            if evidence >= ENTRY_THRESHOLD and self._overlaps_current_zones(
                floor, probability, probabilities
            ):
                entered.append(zone)
                self.floor, self.visits[zone] = floor, (0.0, INITIAL_THRESHOLD)
            else:
                self.entry_evidence[zone] = min(evidence, ENTRY_THRESHOLD)
        if entered and len(self.visits) > 1:
            self.visits = {z: self.visits[z] for z in probabilities if z in self.visits}
        return entered[::-1]

    def _overlaps_current_zones(
        self, floor: int | None, probability: float, probabilities: Mapping[str, float]
    ) -> bool:
        return all(
            floor == self.floor and probability + probabilities.get(zone, 0.0) >= 1 + MIN_OVERLAP_PROBABILITY
            for zone in self.visits
        )
