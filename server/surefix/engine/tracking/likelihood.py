"""What a tracker needs to know of one scan."""

from typing import Protocol

from surefix.engine.data.arrays import Records
from surefix.engine.data.posterior import NO_PRIOR, Gaussian, Posterior


class Likelihood(Protocol):
    readings: Records  # READING; the tracker replaces them to correct their ages

    @property
    def north_deg(self) -> float | None:
        """Compass north on the map, counterclockwise from +y, if its survey recorded movement."""
        ...

    def condition(
        self, prior: Gaussian = NO_PRIOR, weight: float = 1.0, use_passive: bool = True
    ) -> Posterior:
        """The posterior from `prior` times the likelihood to the power `weight`."""
        ...

    def score_points(
        self, floor: int, points: Records, posterior: Posterior | None, use_passive: bool
    ) -> None:
        """Fill in each point's `cell`, `log_prior` and `log_likelihood`.

        `posterior` is what `condition` made of this scan. With None the scan is ignored, and the likelihood
        is flat.
        """
        ...

    def is_accepted(self, posterior: Posterior) -> bool:
        """Whether the scan fits well enough to give a fix."""
        ...

    def is_inlier(self, posterior: Posterior) -> bool:
        """Whether the scan fits as well as most do, so that nothing suggests a wrong position."""
        ...
