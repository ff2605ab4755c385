"""A fitted radio map: all that inference needs, and nothing of how it was fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.readings import Readings, encode_readings, encode_scans
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.inference import infer_batch
from surefix.engine.estimators.radiomap.infer.point_scores import LeafIndex
from surefix.engine.estimators.radiomap.infer.search import NO_PRIORS
from surefix.engine.estimators.radiomap.signals import SIGNAL_COUNT


@dataclass(frozen=True)
class ApNames:
    """A map's APs. An AP is a radio, which may have several BSSIDs."""

    aps: tuple[str, ...]  # one BSSID for each radio
    index: Mapping[str, int]  # of every BSSID's radio in `aps`

    @classmethod
    def from_radios(cls, radio_of: Mapping[str, str]) -> Self:
        """From each BSSID's representative."""
        aps = tuple(sorted(set(radio_of.values())))
        number = {name: i for i, name in enumerate(aps)}
        return cls(aps, {name: number[radio] for name, radio in radio_of.items()})

    def index_readings(self, scans: Scans) -> Ints:
        """For each reading, the index of its radio in `aps`, or -1."""
        return np.array([self.index.get(name, -1) for name in scans.aps], np.int32)[scans.ap]


def get_scan_offsets(device_offsets: Mapping[str, Sequence[float]], scans: Scans) -> Floats:
    """The offsets of each scan's device, with a column per signal."""
    names = (*scans.devices, "")
    return np.array([device_offsets.get(name, [0.0] * SIGNAL_COUNT) for name in names])[scans.device]


@dataclass(frozen=True)
class LikelihoodMap:
    names: ApNames
    tree: GridTree
    device_offsets: Mapping[str, Sequence[float]]  # per signal, of each device of the survey
    ap_floor: Floats  # NaN for an AP that is not mapped
    ap_xy_m: Floats  # in the site's frame
    use_std: bool
    north_deg: float | None = None  # compass north, counterclockwise from +y, if the survey has movement

    @cached_property
    def leaf_index(self) -> LeafIndex:
        return LeafIndex.from_tree(self.tree)

    def encode_scans(self, scans: Scans) -> Records:
        return self._apply_settings(encode_scans(scans, self.names.index_readings(scans)))

    def encode_readings(self, readings: Readings) -> Records:
        return self._apply_settings(encode_readings(readings, self.names.index))

    def _apply_settings(self, readings: Records) -> Records:
        if not self.use_std:
            readings["rtt_std_m"] = np.nan
        return readings

    def infer_scans(self, scans: Scans) -> Records:
        """A `POSTERIOR` record for each scan by itself."""
        offsets = get_scan_offsets(self.device_offsets, scans)
        readings, faults = self.encode_scans(scans), np.zeros(len(self.tree.aps), np.int8)
        return infer_batch(
            self.tree, scans.start.copy(), readings, np.arange(len(scans)), offsets, faults, NO_PRIORS
        )
