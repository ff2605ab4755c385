"""The data that a model is trained or tested on, and how it has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from surefix.engine.data.site_layout import SiteLayout
from surefix.service.sites.ap_overrides import ApOverrides, query_ap_overrides
from surefix.service.sites.layout import query_layout
from surefix.store.tables.surveys import Survey
from surefix.store.tables.training import StoredModel

ChangeKind = Literal["added", "extended", "revised", "removed"]


class SurveyVersion(TypedDict):
    """A survey only grows, so its id and size identify its contents."""

    id: str
    name: str
    scans: int
    trusted_findings: list[str]  # suspect parts that the admin has chosen to train on


class TrainingInputs(TypedDict):
    surveys: list[SurveyVersion]
    excluded_aps: list[str]
    layout_digest: str | None  # None if it used no AP positions, and so no unlabelled surveys


class SurveyChange(TypedDict):
    kind: ChangeKind
    survey: str
    name: str


@dataclass(frozen=True)
class SiteData:
    """A site's surveys, oldest first, its AP overrides and its layout."""

    surveys: Sequence[Survey]
    overrides: ApOverrides
    layout: SiteLayout | None

    def list_training_surveys(self, *, with_unlabelled: bool) -> list[Survey]:
        surveys = (survey for survey in self.surveys if survey.included and not survey.test_walk)
        return [survey for survey in surveys if with_unlabelled or not survey.unlabelled]

    def list_test_walks(self, model: StoredModel) -> list[Survey]:
        """The test walks that `model` was not trained on."""
        test_walks = [
            survey
            for survey in self.surveys
            if survey.included and survey.test_walk and not survey.unlabelled
        ]
        if (inputs := get_inputs(model)) is None:
            return [survey for survey in test_walks if survey.created_at > model.created_at]
        trained_ids = {version["id"] for version in inputs["surveys"]}
        return [survey for survey in test_walks if survey.id not in trained_ids]

    def list_trained_surveys(self, inputs: TrainingInputs) -> list[SurveyVersion]:
        """The surveys of `inputs`, under their present names."""
        names = {survey.id: survey.name for survey in self.surveys}
        return [
            version | {"name": names.get(version["id"], version["name"])} for version in inputs["surveys"]
        ]

    def find_changes(self, inputs: TrainingInputs) -> list[SurveyChange]:
        """How the training surveys differ from those of `inputs`."""
        trained = {version["id"]: version for version in self.list_trained_surveys(inputs)}
        changes = []
        for survey in self.list_training_surveys(with_unlabelled=bool(inputs["layout_digest"])):
            if (version := trained.pop(survey.id, None)) != to_survey_version(survey):
                kind: ChangeKind = (
                    "added" if not version else "revised" if version["scans"] == survey.scans else "extended"
                )
                changes.append(SurveyChange(kind=kind, survey=survey.id, name=survey.name))
        return changes + [
            SurveyChange(kind="removed", survey=id_, name=version["name"]) for id_, version in trained.items()
        ]

    def find_model_changes(self, model: StoredModel) -> list[SurveyChange]:
        """For a model that did not record its inputs, only the surveys created after it are known."""
        if inputs := get_inputs(model):
            return self.find_changes(inputs)
        surveys = self.list_training_surveys(with_unlabelled=False)
        added = (survey for survey in surveys if survey.created_at > model.created_at)
        return [SurveyChange(kind="added", survey=survey.id, name=survey.name) for survey in added]


def get_inputs(model: StoredModel) -> TrainingInputs | None:
    return cast("TrainingInputs | None", model.inputs)


def query_site_data(session: Session, site_id: str) -> SiteData:
    surveys = session.scalars(select(Survey).filter_by(site_id=site_id).order_by(Survey.number)).all()
    overrides = query_ap_overrides(session, site_id)
    return SiteData(surveys, overrides, query_layout(session, site_id, overrides))


def to_survey_version(survey: Survey) -> SurveyVersion:
    trusted = sorted(key for key, is_trusted in survey.decisions.items() if is_trusted)
    return SurveyVersion(id=survey.id, name=survey.name, scans=survey.scans, trusted_findings=trusted)
