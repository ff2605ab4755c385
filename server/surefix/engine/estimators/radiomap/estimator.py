"""The radio map estimator: learn what each AP looks like from each position, then invert that."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from surefix.engine.data.posterior import Estimates
from surefix.engine.data.scans import NO_SCANS, Scans
from surefix.engine.data.site_layout import SiteLayout
from surefix.engine.estimators.interface import ApPosition, Estimator
from surefix.engine.estimators.radiomap.fit.reference_points import thin_survey
from surefix.engine.estimators.radiomap.likelihood_map import LikelihoodMap
from surefix.errors import InputError

if TYPE_CHECKING:
    from surefix.engine.estimators.radiomap.fit.layout.layout_fit import LayoutFit, LayoutInputs
    from surefix.engine.estimators.radiomap.fit.site_fit import Priors, SiteFit


class RadioMap(Estimator):
    """Any subset of APs and signals works with one map. `use_std=False` ignores the ranges' own std."""

    method: ClassVar[str] = "radiomap"
    has_cheap_refit: ClassVar[bool] = True
    likelihood: LikelihoodMap
    layout_fit: LayoutFit | None = None
    layout_inputs: LayoutInputs | None = None
    _site_fit: SiteFit

    def __init__(self, use_std: bool = True) -> None:
        if not isinstance(use_std, bool):
            raise InputError(f"use_std must be true or false, not {use_std!r}")
        self.use_std = use_std

    @classmethod
    def from_likelihood(cls, likelihood: LikelihoodMap) -> Self:
        """An estimator that locates with a stored map. It cannot be refitted."""
        estimator = cls(likelihood.use_std)
        estimator.likelihood, estimator.aps = likelihood, likelihood.names.aps
        return estimator

    def fit(self, survey: Scans, layout: SiteLayout | None = None, unlabelled: Scans = NO_SCANS) -> Self:
        """With known AP positions in `layout`, `survey` may be empty, and `unlabelled` scans are used too."""
        from surefix.engine.estimators.radiomap.fit.site_fit import SiteFit  # locating must not import SciPy

        self.layout_fit = self.layout_inputs = None
        if layout is None:
            self._site_fit = SiteFit(survey, self.use_std, {}, {})
        else:
            from surefix.engine.estimators.radiomap.fit.layout.layout_fit import LayoutFit

            self.layout_fit = LayoutFit(layout, survey, unlabelled)
            inputs = self.layout_inputs = self.layout_fit.create_inputs(survey)
            self._site_fit = SiteFit(inputs.scans, self.use_std, inputs.priors, inputs.radio_of)
        self.likelihood = self._site_fit.build_map()
        for ap in self.layout_fit.aps if self.layout_fit else ():
            index = self.likelihood.names.index[ap.ap]
            self.likelihood.ap_floor[index], self.likelihood.ap_xy_m[index] = ap.floor, (ap.x_m, ap.y_m)
        self.aps = self.likelihood.names.aps
        return self

    def refit(self, part: Scans) -> Self:
        priors: Priors = {}
        if self.layout_fit:
            inputs = self.layout_fit.create_inputs(part)
            part, priors = inputs.scans, inputs.priors
        part = thin_survey(part)  # rebinding frees the fold's copy of a large survey
        other = copy(self)
        other.likelihood = replace(self.likelihood, tree=self._site_fit.build_partial_tree(part, priors))
        return other

    def estimate(self, scans: Scans) -> Estimates:
        return Estimates.from_posteriors(self.likelihood.infer_scans(scans))

    def get_ap_positions(self) -> dict[str, ApPosition]:
        rows = zip(self.aps, self.likelihood.ap_floor.tolist(), self.likelihood.ap_xy_m.tolist(), strict=True)
        return {ap: ApPosition(int(floor), *xy_m) for ap, floor, xy_m in rows if not np.isnan(floor)}
