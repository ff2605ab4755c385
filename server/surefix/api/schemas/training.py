"""Training jobs and the models they make."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field

from surefix.api.schemas.common import Label, RequestModel, ResponseModel


class TrainRequest(RequestModel):
    method: Literal["radiomap", "forest", "knn"] = "radiomap"
    settings: dict[Label, Label | bool | int | float] = Field(
        {}, max_length=32, description="The method's own settings."
    )
    split: bool = Field(False, description="Calibrate on one strict split instead of folds.")
    activate: Literal["unless_worse", "always", "never"] = "unless_worse"


class JobPublic(ResponseModel):
    id: str
    site: str = Field(validation_alias=AliasChoices("site", "site_id"))
    state: Literal["queued", "running", "succeeded", "failed"]
    progress: float = Field(description="From 0 to 1.")
    message: str
    error: str | None = Field(description="Why it failed.")
    model: int | None
    activated: bool | None = Field(description="If false, `message` says why.")
    created_at: datetime
    finished_at: datetime | None


class TrainedSurvey(ResponseModel):
    id: str
    name: str
    scans: int = Field(description="At the time of training.")


class SurveyChange(ResponseModel):
    kind: Literal["added", "extended", "revised", "removed"] = Field(
        description="`revised`: other findings are trusted. `removed`: deleted, left out, or now a test walk."
    )
    survey: str
    name: str


class TestResult(ResponseModel):
    scan_counts: dict[str, int] = Field(description="By the id of each test walk.")
    rmse_m: float | None
    error_p90_m: float | None


class ModelPublic(ResponseModel):
    number: int
    method: str
    active: bool
    calibration: Literal["survey", "model"] = Field(
        description="`model`: too few places are surveyed for a guarantee."
    )
    damaged: bool = Field(description="Its file could not be read.")
    created_at: datetime
    held_back: str | None = Field(description="Why training did not activate it.")
    scans: int
    max_confidence: float
    rmse_m: float | None = Field(description="On held-out places.")
    format_version: int
    outdated_format: bool = Field(description="An earlier release trained it, and retraining improves it.")
    surveys: list[TrainedSurvey] | None = Field(description="Null for a model of release 0.1.0.")
    survey_changes: list[SurveyChange] = Field(description="Since it was trained.")
    test: TestResult | None = Field(
        description="On the test walks. In a list it is null until the model has been fetched by number."
    )


class ModelDetail(ModelPublic):
    report: dict[str, Any] = Field(description="On held-out places.")
    test_report: dict[str, Any] | None = Field(description="On the test walks that it was not trained on.")


class TrainingUpdate(RequestModel):
    accuracy_target_m: Annotated[float, Field(ge=0.1, le=100)] | None = Field(
        description="The error that 90% of fixes should stay within. Null restores the default."
    )


class TrainingStatus(ResponseModel):
    accuracy_target_m: float
    active_model: int | None
    serving_model: int | None = Field(
        description="The model that answers on this server. It differs if the active one failed to load."
    )
    survey_changes: list[SurveyChange] = Field(description="Since the active model was trained.")
    retraining_reasons: list[str] = Field(description="Empty if the active model is up to date.")
