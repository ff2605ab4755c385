"""Checks for mistakes in a survey's positions, which compare the survey with itself and need no model."""

from surefix.engine.evaluation.survey_checks.findings import Finding
from surefix.engine.evaluation.survey_checks.screening import check_survey, exclude_findings, screen_survey

__all__ = ["Finding", "check_survey", "exclude_findings", "screen_survey"]
