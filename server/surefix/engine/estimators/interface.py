"""The interface that every positioning method offers to training and to the fix pipeline."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from surefix.engine.data.posterior import Estimates
from surefix.engine.data.scans import Scans

if TYPE_CHECKING:
    from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap


class ApPosition(NamedTuple):
    floor: int
    x_m: float
    y_m: float


class Estimator(ABC):
    """A positioning method. Its settings are the keyword arguments of its constructor.

    A method that sets `likelihood` also gets tracking, device offsets, AP monitoring, a ranging plan and
    the status "outside". Every method gets calibrated regions and zones.
    """

    method: ClassVar[str]
    has_cheap_refit: ClassVar[bool] = False  # then a small survey is divided into more folds
    aps: tuple[str, ...] = ()  # known once fitted
    likelihood: LikelihoodMap | None = None

    @abstractmethod
    def fit(self, survey: Scans) -> Self:
        """Learn from `survey` and return self."""

    @abstractmethod
    def refit(self, part: Scans) -> Self:
        """A new estimator with the same settings that has learnt from `part` of the same survey."""

    @abstractmethod
    def estimate(self, scans: Scans) -> Estimates:
        """Locate each scan by itself."""

    def get_ap_positions(self) -> dict[str, ApPosition]:
        """Where each AP seems to stand, if the method estimates that."""
        return {}

    def select_aps(self, scans: Scans, ranging_aps: frozenset[str], count: int) -> list[tuple[str, ...]]:
        """For each scan, the APs to range if there is no ranging plan. By default they are the loudest."""
        can_answer = (scans.index_aps(tuple(ranging_aps)) >= 0) & ~scans.rtt_failed
        order = np.lexsort((-np.nan_to_num(scans.rssi_dbm, nan=-np.inf), ~can_answer, scans.scan))
        return [
            tuple(scans.aps[scans.ap[i]] for i in order[first : min(first + count, end)] if can_answer[i])
            for first, end in zip(scans.start[:-1], scans.start[1:], strict=True)
        ]
