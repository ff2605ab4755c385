"""Loading everything that a training job needs of a site."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from surefix.engine.data.scans import Scans
from surefix.engine.data.site_layout import SiteLayout
from surefix.errors import InputError
from surefix.service.runtime.memory import release_free_memory
from surefix.service.sites.layout import compute_layout_digest
from surefix.service.sites.survey_findings import SiteFinding, load_training_scans
from surefix.service.sites.survey_scans import load_scans
from surefix.service.training.inputs import TrainingInputs, query_site_data, to_survey_version
from surefix.service.training.reports import query_accuracy_target_m
from surefix.store.database import Database
from surefix.store.tables.surveys import Survey


@dataclass(frozen=True)
class TrainingData:
    survey: Scans | None  # the labelled scans; None only with a layout
    layout: SiteLayout | None
    unlabelled: Scans | None
    left_out: list[SiteFinding]  # suspect parts of the surveys
    accuracy_target_m: float
    inputs: TrainingInputs
    ap_sources: dict[str, str]


def load_training_data(db: Database, site_id: str, method: str) -> TrainingData:
    with db.read() as session:
        site_data, target_m = query_site_data(session, site_id), query_accuracy_target_m(session, site_id)
    layout = site_data.layout if method == "radiomap" else None
    ap_names = site_data.overrides.get_training_names()
    surveys = site_data.list_training_surveys(with_unlabelled=True)
    unlabelled_surveys = [survey for survey in surveys if survey.unlabelled]
    has_labels = len(surveys) > len(unlabelled_surveys)
    if unlabelled_surveys and not (layout or has_labels):
        raise InputError(
            "The site's surveys have no positions. Give its APs positions and train a radiomap model, "
            "or add a survey with positions."
        )
    labelled = load_training_scans(db, site_id, ap_names) if has_labels or not layout else None
    used_surveys, unlabelled = labelled.surveys if labelled else [], None
    ap_sources = find_ap_sources(labelled.scans, labelled.surveys) if labelled else {}
    if layout and unlabelled_surveys:
        used_surveys, unlabelled = (
            used_surveys + unlabelled_surveys,
            load_scans(db, unlabelled_surveys, ap_names),
        )
    for ap, *position in layout.aps if layout else ():  # a corrected position ends the AP's fault
        ap_sources[ap] = f"{ap_sources.get(ap, '')}{position}"
    inputs = TrainingInputs(
        surveys=list(map(to_survey_version, used_surveys)),
        excluded_aps=sorted(site_data.overrides.excluded),
        layout_digest=compute_layout_digest(layout),
    )
    survey, left_out = (labelled.scans, labelled.excluded) if labelled else (None, [])
    release_free_memory()  # of the survey checks
    return TrainingData(survey, layout, unlabelled, left_out, target_m, inputs, ap_sources)


def find_ap_sources(scans: Scans, surveys: Sequence[Survey]) -> dict[str, str]:
    """For each AP, the newest of `surveys` that has it, and its reading count there.

    Two models with the same source for an AP have the same newest evidence of it, so a fault that was
    confirmed under one also holds for the other.
    """
    readings = pl.DataFrame({"survey": scans.survey[scans.scan], "ap": scans.ap})
    counts = readings.group_by("survey", "ap").len().sort("survey")
    return {scans.aps[ap]: f"{surveys[index].id}/{count}" for index, ap, count in counts.rows()}
